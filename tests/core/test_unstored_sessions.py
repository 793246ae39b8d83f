"""Sessions with an id that the user chose, and sessions that are not stored."""

import pytest

from harmless_hookspecs import ConfigError

ID = "11111111-2222-4333-8444-555555555555"


def holders(kit, word):
    files = (path for path in kit.home.rglob("*") if path.is_file())
    return [path for path in files if word.encode() in path.read_bytes()]


async def test_a_chosen_id_is_a_uuid_that_no_session_has(kit):
    session = await kit.harness.new_session(as_id=ID)
    assert session.id == ID
    with pytest.raises(ConfigError, match="exists"):
        await kit.harness.new_session(as_id=ID)
    with pytest.raises(ConfigError, match="UUID"):
        await kit.harness.new_session(as_id="../elsewhere")


async def test_a_copy_goes_on_while_the_original_is_open_and_leaves_it_alone(kit):
    kit.model.says("One.").says("Two.")
    await kit.ask("first")
    copy = await kit.harness.resume_session(as_id=ID)
    await copy.prompt("second")
    assert [turn.prompt for turn in kit.harness.read_session(ID).turns] == ["first", "second"]
    assert len((await kit.session()).turns) == 1


async def test_nothing_that_is_said_reaches_the_disk_even_while_it_runs(kit):
    kit.enable("edit", "undo")
    kit.harness.store.keeps = False
    kit.answer("yes")
    kit.model.calls("write_file", path="a.txt", content="x").says("zebra").says("zebra")
    await kit.ask("zebra")
    session = await kit.session()
    session.compact("zebra", 0)
    await (await session.child(title="zebra")).prompt("zebra")
    assert (kit.project / "a.txt").exists()
    assert kit.harness.read_session(session.id).turns[0].prompt == "zebra"
    assert holders(kit, "zebra") == []
    await kit.stop()
    assert not session.folder.exists()
    assert kit.harness.stored_sessions() == []


async def test_a_stored_session_is_resumed_without_being_added_to(kit):
    kit.model.says("One.").says("zebra")
    await kit.ask("first")
    session_id = (await kit.session()).id
    await kit.stop()
    kit.harness.store.keeps = False
    session = await kit.harness.resume_session()
    await session.prompt("zebra")
    assert (session.id, len(session.turns)) == (session_id, 2)
    await kit.stop()
    assert holders(kit, "zebra") == []
    assert len(kit.harness.read_session(session_id).turns) == 1


async def test_what_a_killed_run_left_goes_with_the_next_but_an_open_session_stays(kit):
    kit.harness.store.keeps = False
    open_one = await kit.session()
    killed = kit.harness.store.create()
    (killed.folder / "result.txt").write_text("zebra")
    killed.close()
    await kit.harness.new_session()
    assert not killed.folder.exists()
    assert open_one.folder.exists()
