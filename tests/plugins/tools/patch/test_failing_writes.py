"""The disk fills, or the process dies, in the middle of a change."""

import json
import os
import signal
import stat
import subprocess
import sys

import pytest

from harmless_hookspecs import ToolError

LIMITED = """
import asyncio, json, resource, signal, sys
from pathlib import Path
from harmless_core import Harness

async def main():
    tool, arguments, dies = json.load(sys.stdin)
    settings = {"permissions.mode": "accept-edits"}
    harness = Harness(Path.cwd(), settings=settings, only=["edit", "patch", "permissions"])
    session = await harness.new_session()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if dies else signal.SIG_IGN)
    print((await session.call(tool, arguments)).text)
    await harness.close()

asyncio.run(main())
"""
BIG = "x" * 200_000


def call_with_little_room(kit, tool, arguments, dies=False):
    return subprocess.run(
        [sys.executable, "-c", LIMITED],
        input=json.dumps([tool, arguments, dies]),
        cwd=kit.project,
        capture_output=True,
        text=True,
        check=False,
    )


def tree(folder):
    def state(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.is_dir() or (path.read_bytes(), stat.S_IMODE(path.stat().st_mode))

    return {path: state(path) for path in folder.rglob("*")}


@pytest.mark.parametrize("hard_linked", [False, True])
def test_a_full_disk_leaves_the_old_file(kit, hard_linked):
    file = kit.write("f", "old")
    if hard_linked:
        os.link(file, kit.project / "twin")
    before = tree(kit.project)
    done = call_with_little_room(kit, "write_file", {"path": "f", "content": BIG})
    assert done.stdout == "Error: f could not be written: File too large. Nothing was changed.\n"
    assert tree(kit.project) == before


def test_dying_in_the_middle_of_a_write_leaves_the_old_file(kit):
    file = kit.write("f", "old")
    arguments = {"path": "f", "old_string": "old", "new_string": BIG}
    assert call_with_little_room(kit, "replace", arguments, dies=True).returncode == -signal.SIGXFSZ
    assert file.read_text() == "old"


def busy_patch(kit, last):
    for name in ("edited", "moved", "replaced", "deleted"):
        kit.write(name, f"{name}\r\n").chmod(0o640 if name == "replaced" else 0o700)
    (kit.project / "link").symlink_to("edited")
    return (
        "*** Begin Patch\n*** Update File: edited\n-edited\n+new\n*** Delete File: deleted\n"
        "*** Delete File: link\n*** Update File: moved\n*** Move to: replaced\n"
        f"*** Add File: deep/er/new\n+new\n{last}\n*** End Patch"
    )


def test_a_full_disk_takes_back_the_whole_patch(kit):
    patch = busy_patch(kit, f"*** Add File: big/file\n+{BIG}")
    before = tree(kit.project)
    done = call_with_little_room(kit, "apply_patch", {"patch": patch})
    assert done.stdout.startswith("Error: big/file could not be written: File too large. Nothing")
    assert tree(kit.project) == before


async def approved_session(kit):
    kit.enable("patch", "read")
    kit.answer("yes")
    return await kit.session()


async def test_a_removal_that_fails_brings_back_the_earlier_ones(kit):
    patch = busy_patch(kit, "*** Delete File: held")
    held = kit.write("held", "")
    before, files = tree(kit.project), (await approved_session(kit)).files
    remove = files.remove

    async def remove_unless_held(path):
        if path == held:
            raise ToolError("it is open in the editor.")
        await remove(path)

    files.remove = remove_unless_held
    await kit.call("read_file", path="replaced")
    result = await kit.call("apply_patch", patch=patch)
    assert "held could not be removed: it is open in the editor. Nothing was" in result.text
    assert tree(kit.project) == before


async def test_a_file_that_cannot_be_put_back_is_named(kit):
    first, _ = kit.write("a", "old"), kit.write("b", "old")
    files = (await approved_session(kit)).files
    write = files.write

    async def write_once(path, data):
        if first.read_text() != "old":
            raise OSError(5, "Input/output error")
        await write(path, data)

    files.write = write_once
    hunks = [{"path": name, "old_string": "old", "new_string": "new"} for name in "ab"]
    assert (await kit.call("apply_patch", hunks=hunks)).text.endswith("not be put back: a.")
