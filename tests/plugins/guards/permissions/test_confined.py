"""A rule refuses nothing that the sandbox makes harmless, and only while the sandbox will hold."""

import subprocess

import pytest

from fakes.plugins import plugin
from fakes.sandboxes import BACKENDS, use_backend
from harmless_hookspecs import Ask, ConfigError
from harmless_permissions.commands import explained

PRIVATE = "TODO private"
SWEEP = "grep -rn TODO ."


@pytest.fixture
def git(kit):
    return lambda *words: subprocess.run(["git", *words], cwd=kit.project, check=True)


@pytest.fixture(params=list(BACKENDS))
def sh(request, kit, git):
    kit.enable("shell", "permissions", "sandbox")
    use_backend(kit, request.param)
    rules = ["Read(.env)", "Read(Vault/**)", "Edit(vendor/**)", "Bash(git push --force *)"]
    kit.settings |= {"permissions.mode": "accept-edits", "permissions.deny": rules}
    for name in (".env", "web/.env", "vault/key"):
        kit.write(name, PRIVATE)
    kit.write("a.py", "TODO public")
    kit.write(".gitignore", ".env\nvault\n")
    git("init", "-q")
    git("add", ".")

    async def run(command, **arguments):
        text = (await kit.call("run_shell", command=command, **arguments)).text
        assert PRIVATE not in text
        return text

    return run


@pytest.mark.parametrize("mode", ["ask", "accept-edits"])
async def test_a_search_passes_over_what_is_denied(kit, sh, mode):
    kit.settings["permissions.mode"] = mode
    for line in (SWEEP, "grep -r --include=*.py TODO", "git grep TODO", "git diff --cached ."):
        assert (await explained(await kit.session(), f"Bash({line})")).verdict == "allow"
        assert "TODO public" in await sh(line), line
    assert "was denied" in await sh("cat .env")
    assert not kit.questions


async def test_everyday_work_meets_no_question_and_no_refusal(kit, sh):
    junk, kept = kit.write("web/a.pyc", ""), kit.write("vendor/a.pyc", "")
    for line in (
        "git checkout -b fix && git commit -m \"$(cat <<'EOF'\nDon't read .env\nEOF\n)\"",
        "n=$(ls | wc -l); [ $n -gt 0 ] && echo $((n + 1))",
        "tar cf /tmp/a.tar --exclude=.env web",
    ):
        assert "Exit code: 0" in await sh(line), line
    for line in ("find . -name '*.pyc' -delete", "cp -r web w; mv web v; cat w/.e* v/.e*"):
        assert "was denied" not in await sh(line), line
    assert (junk.exists(), kept.exists(), kit.questions) == (False, True, [])
    await sh('eval "$x"')
    assert kit.questions[0].person_only


async def test_the_refusal_stays_where_the_sandbox_would_not_hold(kit, sh, isolated_home):
    kit.settings["permissions.ask"] = ["Bash(make *)"]
    kit.write(isolated_home / "other/.env", PRIVATE)
    for line in (f"{SWEEP}; make", f"{SWEEP} > .envrc", "make -f .env", "grep -r TODO ~/other"):
        assert "was denied" in await sh(line), line
    assert "was denied" in await sh(SWEEP, outside=True)
    assert not kit.questions


async def test_a_yes_to_another_guard_does_not_uncover_the_file(kit, sh):
    kit.add(plugin("careful", check_tool_call=lambda: Ask("Sure?")))
    kit.answer("yes", "yes")
    assert "the rule Read(.env)" in await sh(SWEEP)
    assert "TODO public" in await sh("grep TODO a.py")


async def test_what_git_has_stored_is_refused_to_git(kit, sh, git):
    git("add", "-f", "web/.env")
    assert "was denied" in await sh("git grep --cached TODO")
    git("commit", "-qm", "with it")
    git("rm", "-q", "--cached", "web/.env")
    git("commit", "-qm", "without it")
    for line in ("git grep TODO HEAD~", "git log -p web", "git archive HEAD~ web/.env"):
        assert "was denied" in await sh(line), line
    assert "TODO public" in await sh(SWEEP)


async def test_explain_takes_a_bare_shell_line(kit, sh):
    wanted = {"git push o --force": "deny", "ls": "allow", "A=1 make > .envrc": "ask"}
    session = await kit.session()
    assert {line: (await explained(session, line)).verdict for line in wanted} == wanted
    for faulty in ("Bash(ls", "Bash ls", "https://a.test"):
        with pytest.raises(ConfigError, match="not a valid rule"):
            await explained(session, faulty)
