"""Someone else changes a file between the model's read and its write."""

import fcntl
import os
import subprocess

import pytest

from harmless_core.testing import COMMAND
from harmless_hookspecs import YES, Answer


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read", "edit", "permissions")
    kit.settings["permissions.mode"] = "accept-edits"


async def read_then_change(kit):
    kit.write("f", "one\ntwo\n")
    await kit.call("read_file", path="f")
    return kit.write("f", "one\nTWO\n")


async def test_the_same_content_with_a_new_time_passes(kit):
    file = kit.write("f", "one\n")
    await kit.call("read_file", path="f")
    os.utime(file, (1, 1))
    assert (await kit.call("write_file", path="f", content="new")).text == "Updated f."


@pytest.mark.parametrize("padding", [0, 200_000])
async def test_overwriting_changed_content_is_refused_until_it_is_read_again(kit, padding):
    start = "line\n" * padding
    file = kit.write("f", start + "old")
    times = file.stat().st_atime_ns, file.stat().st_mtime_ns
    await kit.call("read_file", path="./f", limit=1)
    os.utime(kit.write("f", start + "OLD"), ns=times)
    result = await kit.call("write_file", path=str(file), content="mine")
    assert "changed since you last saw it" in result.text and file.read_text() == start + "OLD"
    await kit.call("read_file", path="f", limit=1)
    await kit.call("write_file", path="f", content="mine")
    assert file.read_text() == "mine"


async def test_an_edit_applies_with_a_notice_and_does_not_license_an_overwrite(kit):
    file = await read_then_change(kit)
    result = await kit.call("replace", path="f", old_string="one", new_string="1")
    assert not result.is_error and "has changed since" in result.text
    assert (await kit.call("write_file", path="f", content="1\ntwo\n")).is_error
    assert file.read_text() == "1\nTWO\n"


async def test_the_models_own_changes_count_as_seen(kit):
    kit.write("f", "a")
    await kit.call("read_file", path="f")
    await kit.call("replace", path="f", old_string="a", new_string="b")
    await kit.call("write_file", path="f", content="c")
    assert (await kit.call("write_file", path="f", content="d")).text == "Updated f."


async def test_writing_what_is_there_or_a_file_that_is_gone_loses_nothing(kit):
    file = await read_then_change(kit)
    assert (
        "Nothing to change" in (await kit.call("write_file", path="f", content="one\nTWO\n")).text
    )
    file.unlink()
    assert (await kit.call("write_file", path="f", content="x")).text == "Created f."


async def test_what_was_seen_follows_resume_and_rewind(kit):
    await read_then_change(kit)
    await kit.call("read_file", path="f")
    session = await kit.restart()
    session.rewind(session.turns[-1].id)
    assert "changed since" in (await kit.call("write_file", path="f", content="x")).text


async def approve_after(kit, action):
    kit.settings["permissions.mode"] = "ask"

    async def answerer(session, question):
        action()
        return Answer(YES)

    (await kit.session()).answerer = answerer


@pytest.mark.parametrize("existed", [True, False])
async def test_a_change_during_approval_stops_an_overwrite_of_a_file_never_read(kit, existed):
    if existed:
        kit.write("f", "")
    await approve_after(kit, lambda: kit.write("f", "the user's"))
    assert "during the approval" in (await kit.call("write_file", path="f", content="x")).text
    assert (kit.project / "f").read_text() == "the user's"


async def test_an_edit_keeps_a_change_made_during_approval(kit):
    file = kit.write("f", "a\n")
    await approve_after(kit, lambda: kit.write("f", "a\nb\n"))
    result = await kit.call("replace", path="f", old_string="a", new_string="A")
    assert "has changed" in result.text and file.read_text() == "A\nb\n"


async def test_a_link_that_moves_during_approval_is_not_followed(kit):
    link, other = kit.project / "link", kit.write("other", "")
    link.symlink_to(kit.write("first", ""))
    await approve_after(kit, lambda: (link.unlink(), link.symlink_to(other)))
    assert "no longer leads" in (await kit.call("write_file", path="link", content="x")).text
    assert other.read_text() == ""


def test_edits_from_several_processes_all_land(kit):
    file = kit.write("f", "".join(f"old {number}.\n" for number in range(100)))
    processes = []
    for first in range(4):
        replies = ""
        for number in range(first, 100, 4):
            edit = f'path = "f", old_string = "old {number}.", new_string = "newer {number}."'
            replies += f'[[reply]]\ncalls = [{{ name = "replace", arguments = {{ {edit} }} }}]\n'
        script = kit.write(f"../{first}.toml", f'{replies}[[reply]]\ntext = "Done."\n')
        flags = ["--model", "mock", "--mock-script", script, "--permission-mode", "accept-edits"]
        processes.append(subprocess.Popen([*COMMAND, *flags, "-p", "Go."], cwd=kit.project))
    assert [process.wait(120) for process in processes] == [0] * 4
    assert file.read_text() == "".join(f"newer {number}.\n" for number in range(100))


async def test_a_lock_that_is_never_freed_fails_the_edit(kit, monkeypatch):
    monkeypatch.setattr("harmless_edit.transaction.PATIENCE", 0.05)
    file, folder = kit.write("f", "old"), os.open(kit.project, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    result = await kit.call("replace", path="f", old_string="old", new_string="new")
    os.close(folder)
    assert result.is_error and "locked" in result.text and file.read_text() == "old"
