"""File tools and confined commands share the session's temporary files."""

import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def name(kit):
    kit.enable("read", "edit")
    path = Path(f"/tmp/harmless-test-{os.urandom(6).hex()}")
    yield str(path)
    path.unlink(missing_ok=True)


async def test_a_tool_reads_and_edits_what_a_command_saved(kit, sh, name):
    for path in (name, "$TMPDIR/out"):
        await sh(f"echo saved > {path}")
        assert "saved" in (await kit.call("read_file", path=path)).text
        await kit.call("write_file", path=path, content="edited")
        assert (await sh(f"cat {path}")).text == "edited\nExit code: 0"
    assert not kit.questions


async def test_a_command_runs_what_a_tool_put_in_tmpdir(kit, sh, name):
    await kit.call("write_file", path="$TMPDIR/try.sh", content="echo ran")
    assert (await sh("sh $TMPDIR/try.sh")).text == "ran\nExit code: 0"
    assert not kit.questions


async def test_a_file_for_the_real_tmp_asks_stays_there_and_is_shown(kit, sh, name):
    await sh("true")
    kit.answer("yes", "yes")
    for word in ("one", "two"):
        await kit.call("write_file", path=name, content=f"echo {word}")
        assert (await sh(f"sh {name}")).text == f"{word}\nExit code: 0"
    await kit.stop()
    assert Path(name).read_text() == "echo two"
    assert len(kit.questions) == 2


async def test_a_link_in_tmp_leads_a_tool_nowhere(kit, sh, name, outside):
    await sh(f"ln -s {outside} {name}; ln -s {outside} $TMPDIR/link")
    for folder in (name, "$TMPDIR/link"):
        assert (await kit.call("read_file", path=f"{folder}/kept.txt")).is_error
        assert (await kit.call("write_file", path=f"{folder}/new", content="")).is_error
    assert os.listdir(outside) == ["kept.txt"]
