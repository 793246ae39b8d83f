import pytest

from harmless_hookspecs import OpenSession, in_mode, shown_mode


@pytest.fixture
async def turns(kit):
    """Three turns: the first makes a.txt, the second only talks, the third changes both files."""
    kit.enable("undo", "read", "edit", "permissions", "plan")
    kit.settings["permissions.mode"] = "accept-edits"
    await kit.call("write_file", path="a.txt", content="1\n2\n3\n4\n5\n")
    kit.model.says("Hm.")
    await kit.ask("second")
    kit.model.calls("write_file", path="a.txt", content="one\n2\n3\n4\n5\n")
    kit.model.calls("write_file", path="b.txt", content="b").says("Done.")
    await kit.ask("third")
    return await kit.session()


def files(kit):
    return {path.name: path.read_text() for path in kit.project.glob("*.txt")}


@pytest.mark.parametrize(
    ("part", "left", "names"),
    [("both", 1, 1), ("conversation", 1, 2), ("files", 3, 1), ("no", 3, 2)],
)
async def test_the_picker_takes_back_either_or_both(kit, turns, part, left, names):
    kit.answer("2", part)
    await kit.command("/rewind")
    which, what = kit.questions
    notes = [choice.note for choice in which.choices]
    assert notes == ["turn 1, changed a.txt", "turn 2", "turn 3, changed 2 files"]
    assert what.detail.split() == ["revert", "a.txt", "remove", "b.txt"]
    assert (len(turns.turns), len(files(kit))) == (left, names)
    assert files(kit)["a.txt"].startswith("1" if names == 1 else "one")
    told = any("undid the file changes" in message.text for message in turns.messages)
    assert told == (part == "files")


async def test_many_turns_go_back_and_come_again(kit, turns):
    before = files(kit)
    await kit.command("/rewind 1 --both")
    assert (files(kit), list(turns.turns)) == ({}, [])
    await kit.command("/redo --yes")
    await kit.command("/redo --yes")
    assert files(kit) == before


async def test_the_users_edits_stay(kit, turns):
    kit.write("a.txt", "one\n2\n3\n4\nmine\n")
    kit.write("b.txt", "mine")
    assert await turns.run_command("/rewind 2 --files") == 1
    assert files(kit) == {"a.txt": "1\n2\n3\n4\nmine\n", "b.txt": "mine"}


async def test_a_dropped_turns_files_go_back_only_past_it(kit, turns):
    assert "Files are not reverted" in await kit.command("/rewind 3")
    await kit.call("write_file", path="c.txt", content="c")
    session = await kit.restart()
    await kit.command("/rewind 3 --both")
    assert sorted(files(kit)) == ["a.txt", "b.txt"]
    await kit.command("/rewind 2 --both")
    assert (files(kit), len(session.turns)) == ({"a.txt": "1\n2\n3\n4\n5\n"}, 1)


async def test_clear_keeps_the_choices_and_the_budget_but_no_message(kit, turns):
    await turns.use(effort="high")
    await kit.command("/mode ask")
    await kit.command("/plan on")
    await kit.command("/clear")
    [opened] = kit.events_of(OpenSession)
    fresh = kit.harness.live_sessions[opened.session_id]
    assert (opened.replaces, list(fresh.transcript), fresh.effort) == (True, [], "high")
    assert shown_mode(fresh).name == "plan"
    assert in_mode(fresh, "ask")
    assert fresh.budget is turns.budget
    assert len(kit.harness.read_session(turns.id).turns) == 3


async def test_a_checkpoint_that_was_pruned_is_not_taken_for_no_change(kit, turns):
    kit.settings["undo.keep_turns"] = 1
    await kit.stop()
    await kit.call("write_file", path="c.txt", content="c")
    old = await kit.harness.resume_session(turns.id)
    old.subscribe(lambda _, event: kit.events.append(event))
    assert await old.run_command("/rewind 1 --both") == 1
    assert "too old" in kit.notices[-1]
    assert (len(old.turns), len(files(kit))) == (3, 3)
