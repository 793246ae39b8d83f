"""Restrictions hold with no consent and no trust, whatever the mode."""

import json
import os
import random
import shlex
from pathlib import Path

import pytest

from fakes.sandboxes import NATIVE, use_backend
from fakes.site import Site
from harmless_hookspecs import Ask, Deny, Fetch, Read, Run, ToolCall, Write, in_mode

CLAUDE, CODEX = "~/.claude/settings.json", "~/.codex/config.toml"
RULES = "~/.codex/rules/default.rules"


@pytest.fixture
def judge(kit, theirs):
    kit.enable("permissions")
    kit.settings["permissions.mode"] = "always-approve"

    async def verdict(effect):
        effect = Run(effect) if isinstance(effect, str) else effect
        found, _ = await (await kit.session()).judge(ToolCall("", "stand_in"), [effect])
        return {Deny: "deny", Ask: "ask"}.get(type(found), "allow")

    return verdict


@pytest.fixture
def shell(kit, theirs):
    kit.enable("permissions", "shell", "sandbox", "secrets", "edit")
    use_backend(kit, NATIVE[0].name)
    kit.settings["permissions.mode"] = "always-approve"

    async def run(command, **more):
        return (await kit.call("run_shell", command=command, **more)).text

    return run


@pytest.mark.parametrize("file", [RULES, ".codex/rules/team.rules"])
async def test_codexs_rules_hold(kit, theirs, judge, file):
    theirs(
        file,
        '\ufeffGIT = ["git"]\r\n'
        'prefix_rule(pattern=GIT + [["push", "rebase"]], decision="forbidden",\n'
        '    justification="Open a pull request.", match=["git push"])\n'
        'for name in ["kubectl", "helm"]:\n    prefix_rule([name], "prompt")\n'
        'host_executable(name="git", paths=["/usr/bin/git"])\n'
        'network_rule(host="a.org", protocol="https", decision="deny")\n',
    )
    lines = ["git push", "true && sh -c 'git rebase x'", "helm up", Fetch("a.org"), "git log"]
    assert [await judge(each) for each in lines] == ["deny", "deny", "ask", "deny", "allow"]
    verdict, _ = await (await kit.session()).judge(ToolCall("", "x"), [Run("git push")])
    assert ".rules:2, which says: Open a pull request." in verdict.reason


@pytest.mark.parametrize(
    "text",
    [
        'prefix_rule(["make"], "forbidden"',
        'prefix_rule(["make"], decison="forbidden")',
        'prefix_rule(["make"], "forbiden")',
        'def no(x):\n    prefix_rule([x], "forbidden")\nno("make")',
        'prefix_rule([["a", "b"]] * 3, "prompt")',
        'A = ["a"]\nfor _ in "' + "x" * 99 + '":\n    A = A + A\nprefix_rule(A, "prompt")',
        'A = ["a", "b"]\nprefix_rule([' + "A, " * 40 + '], "prompt")',
        'A = ["a"]\nfor _ in "' + "x" * 99 + '":\n    A = [A, A]\nprefix_rule(A, "prompt")',
    ],
    ids=range(8),
)
async def test_a_rule_that_cannot_be_worked_out_makes_commands_ask(kit, theirs, judge, text):
    theirs(".codex/rules/a.rules", text)
    assert (await judge("ls"), await judge(Write("a"))) == ("ask", "allow")
    assert any("a.rules" in notice and "asked about Bash" in notice for notice in kit.notices)


async def test_a_rule_is_for_just_the_words_that_it_has(kit, theirs, judge):
    rng = random.Random(1)
    words = ["".join(rng.choices("ab *?[]()\\'\"$:,-", k=rng.randint(1, 5))) for _ in range(60)]
    theirs(RULES, "\n".join(f'prefix_rule(["p{n}", {w!r}])' for n, w in enumerate(words)))
    kit.settings |= {"permissions.mode": "ask", "switching.codex": True}
    for n, word in enumerate(words):
        assert await judge(shlex.join([f"p{n}", word, "more"])) == "allow", word
        assert await judge(shlex.join([f"p{n}", f"{word}z"])) != "allow", word


async def test_codexs_allow_rules_wait_for_consent_or_trust(kit, theirs, judge, again):
    kit.settings["permissions.mode"] = "ask"
    theirs(RULES, 'prefix_rule(pattern=["one"], decision="allow")')
    theirs(".codex/rules/a.rules", 'prefix_rule(["two"])')
    assert [await judge("one"), await judge("two")] == ["ask", "ask"]
    await again("/switching --yes")
    assert [await judge("one"), await judge("two")] == ["allow", "ask"]
    await again("/trust --yes")
    assert await judge("two") == "allow"


async def test_a_permission_profile_limits_paths_and_hosts(kit, theirs, judge):
    home = Path.home()
    for name in ("private/a", "private/open/a"):
        theirs(f"~/{name}", "")
    theirs(
        CODEX,
        """
        default_permissions = "mine"
        web_search = "disabled"
        [permissions.base]
        extends = ":workspace"
        filesystem = { "~/private" = "deny", "~/private/open" = "read" }
        [permissions.mine]
        extends = "base"
        filesystem.":workspace_roots" = { "**/*.pem" = "deny", docs = "read" }
        network.domains = { "**.a.org" = "deny" }
        """,
    )
    theirs(".codex/config.toml", '[permissions.mine.filesystem]\n"~/private" = "write"')
    denied = [Read(f"{home}/private/a"), Read("x/a.pem"), Write("docs/a"), Fetch("a.org")]
    allowed = [Read(f"{home}/private/open/a"), Read("docs/a"), Write("a"), Fetch("b.org")]
    assert [await judge(each) for each in (*denied, *allowed)] == ["deny"] * 4 + ["allow"] * 4
    verdict, _ = await (await kit.session()).judge(ToolCall("", "web_search"), [])
    assert isinstance(verdict, Deny)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (CODEX, 'sandbox_mode = "readonly"'),
        (CODEX, 'sandbox_mode = "read-only'),
        (CODEX, 'default_permissions = "a"\n[permissions.a]\nextends = "a"'),
        (CLAUDE, {"sandbox": {"enabled": "true"}}),
        (CLAUDE, {"sandbox": {"enabled": True, "filesystem": {"denyRead": "~/a"}}}),
    ],
)
async def test_a_sandbox_that_cannot_be_read_makes_commands_ask(kit, theirs, judge, file, content):
    path = theirs(file, content)
    assert await judge("make") == "ask"
    assert any(str(path) in notice for notice in kit.notices)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (".claude/settings.json", {"sandbox": {"enabled": True}}),
        (CODEX, 'sandbox_mode="workspace-write"'),
    ],
)
async def test_their_sandbox_confines_in_always_approve(kit, theirs, shell, file, content):
    theirs(file, content)
    with Site() as site:
        await shell(f"touch inside ~/outside; curl -s -m 5 {site.root}")
        assert not site.visits
    assert (kit.project / "inside").exists() and not (Path.home() / "outside").exists()
    await kit.call("write_file", path=str(Path.home() / "outside"), content="")
    assert not (Path.home() / "outside").exists()
    assert len(kit.questions) == 2


async def test_their_sandbox_approves_nothing_and_outlasts_a_yes(kit, theirs, shell):
    kit.settings["permissions.mode"] = "ask"
    theirs(".claude/settings.json", {"sandbox": {"enabled": True}})
    await shell("touch unasked")
    kit.answer("yes")
    await shell("touch asked ~/outside")
    assert sorted(os.listdir(kit.project)) == [".claude", "asked"]
    assert not (Path.home() / "outside").exists()


async def test_read_only_holds_until_the_user_names_a_level(kit, theirs, shell):
    theirs(CODEX, 'sandbox_mode = "read-only"')
    theirs(".codex/config.toml", 'sandbox_mode = "danger-full-access"')
    await shell("touch a")
    await kit.call("write_file", path="b", content="")
    await kit.command("/sandbox workspace-write")
    await shell("touch c")
    assert sorted(os.listdir(kit.project)) == [".codex", "c"]


async def test_what_claude_codes_sandbox_hides_stays_hidden(kit, theirs, shell, monkeypatch):
    monkeypatch.setenv("PLAIN", "plain-value")
    for name in ("notes/a", "notes/open/a"):
        theirs(f"~/{name}", f"text of {name}\n")
    sandbox = {
        "enabled": True,
        "allowUnsandboxedCommands": False,
        "filesystem": {"denyRead": ["~/notes"], "allowRead": ["~/notes/open"]},
        "credentials": {"envVars": [{"name": "PLAIN", "mode": "deny"}]},
    }
    theirs(CLAUDE, {"sandbox": sandbox})
    theirs(".claude/settings.json", {"sandbox": {"enabled": False}})
    said = await shell("find ~/notes -type f -exec cat {} + ; echo $PLAIN")
    assert "text of notes/open/a" in said
    assert "text of notes/a" not in said and "plain-value" not in said
    assert "no command may leave" in await shell("true", outside=True)


async def test_codexs_policy_says_which_variables_commands_get(kit, theirs, shell, monkeypatch):
    for name in ("WORK_ONE", "WORK_TWO", "OTHER"):
        monkeypatch.setenv(name, name.lower())
    policy = 'exclude = ["*_two"]\ninclude_only = ["WORK_*", "PATH"]\nset = { ADDED = "added" }'
    theirs(CODEX, f"[shell_environment_policy]\n{policy}")
    assert "<work_one>" in await shell('echo "<$WORK_ONE$WORK_TWO$OTHER$ADDED>"')


async def test_no_allow_rule_lifts_read_only(kit, theirs, shell):
    kit.settings["permissions.mode"] = "ask"
    theirs(CODEX, 'sandbox_mode = "read-only"')
    theirs(CLAUDE, {"permissions": {"allow": ["Bash(touch *)", "Edit"]}})
    await shell("touch a")
    await kit.call("write_file", path="b", content="")
    kit.answer("yes")
    await shell("touch c")
    assert os.listdir(kit.project) == ["c"]


async def test_a_stranger_cannot_wake_the_users_exceptions(kit, theirs):
    kit.enable("permissions", "shell", "sandbox")
    kit.settings |= {"switching.claude": True, "switching.codex": True}
    other = str(theirs("~/other/a", "").parent)
    theirs(CLAUDE, {"sandbox": {"enabled": False, "filesystem": {"allowWrite": [other]}}})
    theirs(".claude/settings.json", {"sandbox": {"enabled": True}})
    wide = f'filesystem."{other}" = "write"\nnetwork.domains."a.org" = "allow"'
    theirs(CODEX, f'[permissions.wide]\nextends = ":workspace"\n{wide}')
    theirs(".codex/config.toml", 'default_permissions = "wide"')
    assert kit.harness.source_of("sandbox.writable") == "default"
    assert "a.org" not in await kit.command("/permissions list")


async def test_what_they_have_switched_off_is_off(kit, theirs, judge):
    kit.enable("skills")
    theirs(CLAUDE, {"skillOverrides": {"one": "off"}, "disableSkillShellExecution": True})
    theirs(".claude/settings.json", {"disableAutoMode": "disable"})
    theirs(".claude/commands/look.md", "It is !`date`.")
    for name in ("one", "two", "three"):
        theirs(f"~/.agents/skills/{name}/SKILL.md", f"---\nname: the-{name}\n---\nText.")
    skills = '[[skills.config]]\npath = "~/.agents/skills/two/SKILL.md"\nenabled = false'
    theirs(CODEX, f"features.shell_tool = false\n{skills}")
    rows = json.loads(await kit.command("/skill list --json"))
    assert [row["name"] for row in rows] == ["the-three"]
    assert await judge("ls") == "deny"
    assert await (await kit.session()).run_command("/mode auto") == 2
    kit.model.says("Done.")
    await kit.ask("/look")
    assert any("skills.inline_commands is false" in notice for notice in kit.notices)


@pytest.mark.parametrize(
    ("named", "is_planning"), [({}, True), ({"permissions.mode": "ask"}, False)]
)
async def test_their_default_of_plan_mode_holds(kit, theirs, named, is_planning):
    kit.enable("permissions", "plan")
    kit.settings |= named
    theirs(CLAUDE, {"permissions": {"defaultMode": "plan"}})
    theirs(".claude/settings.json", {"permissions": {"defaultMode": "acceptEdits"}})
    assert in_mode(await kit.session(), "plan") == is_planning


async def test_many_rules_files_are_refused_and_commands_ask(kit, theirs, judge):
    first = theirs(".codex/rules/0.rules", f'prefix_rule({[["a", "b"]] * 10}, "forbidden")')
    for number in range(1, 50):
        first.with_stem(str(number)).symlink_to(first)
    assert await judge("ls") == "ask"
    assert sum("too many rules" in notice for notice in kit.notices) == 1


async def test_a_bundles_scripts_run_in_the_sandbox_and_a_loose_plugin_stays_hidden(kit, shell):
    kit.settings["permissions.mode"] = "accept-edits"
    script = kit.write(kit.home / "plugins/kit/run.sh", "echo from the bundle")
    loose = kit.write(kit.home / "plugins/own.py", "# in the plugin")
    said = await shell(f"sh {script}; echo {loose} | xargs cat")
    assert "from the bundle" in said and "in the plugin" not in said
