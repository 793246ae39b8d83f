import json
import os
import subprocess
import time

import pytest

from fakes.plugins import plugin
from harmless_core.testing import COMMAND
from harmless_hookspecs import Session, Write, tool


async def test_nothing_changes_without_a_yes(kit, sh):
    await sh("echo x > f")
    assert "remove   f" in await kit.command("/undo --dry-run")
    assert await (await kit.session()).run_command("/undo") == 4
    assert "Add --yes" in kit.notices[-1]
    kit.answer("no")
    assert await (await kit.session()).run_command("/undo") == 1
    assert (kit.project / "f").exists()
    kit.answer("yes")
    assert (await kit.command("/undo")).endswith("\nUndone. `/redo` brings it back.")
    assert "remove   f" in kit.questions[-1].detail
    assert not (kit.project / "f").exists()


async def test_checkpoints_lists_turns_and_shows_a_diff(kit, undo, refusal):
    assert "No turn" in await kit.command("/checkpoints")
    kit.write("f", "old\n")
    kit.model.calls("replace", path="f", old_string="old", new_string="new \x1b[2J").says("Done.")
    await kit.ask("Renew\nit \x1b[2J")
    await kit.call("write_file", path="g\nh", content="")
    await undo()
    newer, older = json.loads(await kit.command("/checkpoints --json"))
    assert (newer["state"], older["state"]) == ("undone", "saved")
    assert older["files"] == [{"path": "f", "status": "changed", "why": ""}]
    assert "added    g\\nh" in await kit.command("/checkpoints")
    shown = await kit.command(f"/checkpoints {older['turn'][:6]}")
    assert '"Renew it \\x1b[2J"' in shown
    assert "-old\n+new \\x1b[2J" in shown
    assert "no checkpoint of a turn 'of'" in await refusal("/checkpoints of")


async def test_a_session_undoes_its_own_turns_and_a_fork_those_it_shares(kit, sh):
    await sh("echo x > f")
    assert await (await kit.harness.new_session()).run_command("/undo --yes") == 1
    assert await (await (await kit.session()).fork()).run_command("/undo --yes") == 0
    assert not (kit.project / "f").exists()


async def test_another_process_undoes_and_the_resumed_model_hears_of_it(kit, sh):
    await sh("echo x > made.txt")
    session_id = (await kit.session()).id
    await kit.stop()
    done = kit.run("undo", "--yes")
    assert (done.returncode, os.listdir(kit.project)) == (0, []), done.stderr
    kit.model.says("I see.")
    await (await kit.harness.resume_session(session_id)).prompt("Go on.")
    assert any("undid" in each.text for each in kit.model.requests[-1].messages)


def test_a_call_that_was_killed_is_undone_but_not_what_came_after(kit):
    kit.write("precious", "old")
    kit.write(
        "../work.sh",
        "rm precious; sleep 0.8; : > ../ready; until [ -e ../end ]; do sleep 0.05; done",
    )
    call = '{ name = "run_shell", arguments = { command = "sh ../work.sh" } }'
    script = kit.write("../script.toml", f"[[reply]]\ncalls = [{call}]\n")
    flags = ["--model", "mock", "--mock-script", script, "--permission-mode", "always-approve"]
    kit.write("docs/old", "")
    with subprocess.Popen([*COMMAND, *flags, "-p", "Go."], cwd=kit.project) as process:
        while not (kit.project.parent / "ready").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    kit.write("../end", ""), kit.write("docs/users", "mine")
    report = json.loads(kit.run("undo", "--yes", "--json").stdout)
    assert (kit.project / "precious").read_text() == "old"
    assert [(row["path"], row["status"]) for row in report["left"]] == [("docs/users", "uncertain")]
    assert (kit.project / "docs/users").exists()


@pytest.mark.parametrize("folder", ["project", "renamed"])
def test_a_traced_call_that_was_killed_is_undone(kit, traced, tree, folder):
    kit.write("precious", "old"), kit.write("d/f", "old")
    before = tree()
    line = "rm precious; mv d e; echo x > e/f; sleep 60"
    call = f'{{ name = "run_shell", arguments = {{ command = "{line}" }} }}'
    script = kit.write("../script.toml", f"[[reply]]\ncalls = [{call}]\n")
    kit.write(kit.home / "config.toml", f'[sandbox]\nbackend = "{traced}"\n')
    flags = ["--model", "mock", "--mock-script", script, "--permission-mode", "accept-edits"]
    with subprocess.Popen([*COMMAND, *flags, "-p", "Go."], cwd=kit.project) as process:
        while not ((path := kit.project / "e/f").exists() and path.read_text() == "x\n"):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    kit.project = kit.project.rename(kit.project.with_name(folder))
    mine = kit.write("mine", "mine")
    assert kit.run("undo", "--yes").returncode == 0
    mine.unlink()
    assert tree(kit.project) == before


async def test_writes_that_a_tool_has_authorised_as_it_ran_are_undone(kit):
    @tool(effects=[])
    async def late(session: Session) -> None:
        await session.authorise([Write("old.txt"), Write("new/file.txt")])
        for name in ("old.txt", "new/file.txt"):
            await session.files.write(session.resolve(name), b"changed")

    kit.add(plugin(tools=[late]))
    old = kit.write("old.txt", "precious")
    await kit.call("late")
    assert old.read_text() == "changed"
    await kit.command("/undo --yes")
    assert (old.read_text(), (kit.project / "new/file.txt").exists()) == ("precious", False)
