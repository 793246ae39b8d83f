import json
import shlex

import pytest

from fakes.shipping import TOKEN
from harmless_hookspecs import YES, Answer


async def test_preview_then_commit_with_approval(kit, yard):
    kit.write("new.py", "two = 2\n")
    preview = await kit.command("/ship")
    assert "Needs review: feature" in preview
    assert not kit.model.requests
    kit.model.says("Count to two").says("Count to two").says("Count to two")
    assert yard.git("status", "--short") == "?? new.py"
    assert "Add --yes" in await yard.fails("/ship commit --all", 4)
    kit.answer("no", "yes")
    assert "declined" in await yard.fails("/ship commit --all")
    assert yard.git("status", "--short") == "?? new.py"
    await kit.command("/ship commit --all")
    assert kit.questions[-1].detail == "Count to two\n\n  ?? new.py"
    assert yard.git("show", "--format=%s", "--name-only") == "Count to two\n\nnew.py"
    assert "ship" not in await (await kit.session()).tools()


async def test_staged_only_and_a_message_that_stays_text(kit, yard):
    await yard.fails("/ship commit", 2)
    kit.write("a.txt", "a")
    assert "give --all" in await yard.fails("/ship commit --staged-only -y")
    yard.git("add", "a.txt")
    kit.write("a.txt", TOKEN)
    await yard.fails("/ship commit --staged-only -y -m ' '", 2)
    assert "message:1" in await yard.fails(f"/ship commit --staged-only -y -m {TOKEN}")
    message = '--amend $(echo > x) `id`; "é"\n\n# kept'
    await kit.command(f"/ship commit --staged-only -y -m {shlex.quote(message)}")
    assert yard.git("log", "-1", "--format=%B") == message
    assert yard.git("status", "--short") == "M a.txt"


@pytest.mark.parametrize("ignored", ["", "__pycache__/"])
async def test_all_leaves_out_pythons_caches(kit, yard, ignored):
    yard.commit(".gitignore", ignored)
    for name in "__pycache__/a.pyc", "sub/__pycache__/b.pyc", "sub/b.py":
        kit.write(name, "b")
    assert "1 file," in await kit.command("/ship commit --all -y -m B")
    assert yard.git("show", "--format=", "--name-only") == "sub/b.py"
    assert "Changes: 0 files" in await kit.command("/ship")


async def test_stops_at_hazards_wherever_they_are(kit, yard):
    kit.write(".gitattributes", "* -diff\n")
    kit.write("app.py", "one = 1\n" + "<" * 7 + " HEAD\n")
    kit.write("sub/new file.txt", f"\n\n{TOKEN}")
    said = await yard.fails("/ship commit --all -y")
    assert "app.py:2: a conflict marker" in said
    assert "sub/new file.txt:3: likely an API token" in said
    assert TOKEN not in said
    assert yard.git("diff", "--cached") == ""
    yard.git("add", "sub")
    kit.write("sub/new file.txt", "clean now")
    assert "new file.txt:3" in await yard.fails("/ship commit --staged-only -y")
    assert json.loads(await yard.fails("/shipcheck --json"))["verdict"] == "blocked"


async def test_a_secret_written_while_the_question_waits(kit, yard):
    async def approve(*_):
        kit.write("late.txt", TOKEN)
        return Answer(YES)

    kit.write("a.txt", "a")
    (await kit.session()).answerer = approve
    assert "late.txt:1" in await yard.fails("/ship commit --all -m A")
    assert yard.git("log", "--format=%s") == "Start"


async def test_unscanned_files_and_the_size_limit(kit, yard):
    kit.settings["ship.unscanned"] = ["samples/**"]
    kit.write("samples/key.txt", TOKEN)
    with kit.write("big.bin", "").open("wb") as file:
        file.truncate(33_000_000)
    assert "too much to scan" in await yard.fails("/ship commit --all -y")
    (kit.project / "big.bin").unlink()
    await kit.command("/ship commit --all -y -m A")
    assert "Pushed 1 commit" in await kit.command("/ship push -y")


@pytest.mark.parametrize(
    ("setting", "value", "code", "words"),
    [
        ("plan.start", True, 1, "plan mode is on"),
        ("permissions.deny", ["Bash(git commit *)", "Bash(git push origin feature)"], 1, "denies"),
        ("permissions.ask", ["Bash(git *)"], 4, "wants a person"),
    ],
)
async def test_yes_overrides_no_guard(kit, yard, setting, value, code, words):
    kit.settings[setting] = value
    yard.commit("a.txt", "a")
    kit.write("b.txt", "b")
    assert words in await yard.fails("/ship commit --all --yes -m B", code)
    assert words in await yard.fails("/ship push --yes", code)
    assert yard.git("status", "--short") == "?? b.txt"
    assert list(yard.pushed()) == ["main"]


async def test_the_repositorys_hook_can_refuse(kit, yard):
    kit.write(".git/hooks/pre-commit", "#!/bin/sh\necho lint says no\nexit 1\n").chmod(0o755)
    kit.write("a.txt", "a")
    assert "lint says no" in await yard.fails("/ship commit --all -y -m A")


async def test_tests_block_and_count_only_for_their_commit(kit, yard):
    kit.settings["checks.commands"] = ["cd . && sh check.sh"]
    kit.write("check.sh", "exit 1")
    await yard.fails("/ship commit --all --tests", 4)
    assert "the tests failed" in await yard.fails("/ship commit --all --tests -y")
    kit.write("check.sh", "exit 0")
    await kit.command("/ship commit --all --tests -y -m A")
    assert (await kit.command("/shipcheck")).startswith("Ready: feature")
    kit.write("check.sh", "exit 2")
    assert "Tests: not run" in await kit.command("/shipcheck")


async def test_no_repository_then_a_first_commit_from_a_shell(kit):
    kit.enable("ship")
    assert await (await kit.session()).run_command("/shipcheck") == 2
    for name, text in {"HEAD": "ref: refs/heads/main\n", "objects/x": "", "refs/.x": ""}.items():
        kit.write(f".git/{name}", text)
    kit.write("a.txt", "a")
    done = kit.run("ship", "commit", "--all", "--yes")
    assert done.returncode == 0
    assert "only names the files. No model is chosen" in done.stderr
    assert "on main: Add a.txt" in done.stdout
    assert await (await kit.session()).run_command("/ship push -y") == 1
    assert "git remote add" in kit.notices[-1]


async def test_handoff_keeps_denied_files_back_and_feeds_the_commit(kit, yard):
    kit.settings["permissions.deny"] = ["Read(private.txt)"]
    yard.commit("private.txt", "quiet words", "Add notes")
    kit.write("app.py", "one = 11\n")
    kit.write("new.py", "two = 2\n")
    draft = {"commit": "Count on\n\nWhy.", "changelog": ["Counts"], "release": "It counts."}
    kit.model.says("No JSON.").says(f"```json\n{json.dumps(draft)}\n```")
    assert "--local" in await yard.fails("/handoff")
    assert "- Add notes\n- Update app.py, new.py" in await kit.command("/handoff --local")
    assert json.loads(await kit.command("/handoff --json")) == draft
    sent = kit.model.requests[-1].messages[0].text
    assert "+one = 11" in sent
    assert "two = 2" in sent
    assert "quiet words" not in sent
    await kit.command("/ship commit --all -y")
    assert yard.git("log", "-1", "--format=%B") == draft["commit"]
    kit.write("new.py", TOKEN)
    assert "Nothing was drafted" in await yard.fails("/handoff")
