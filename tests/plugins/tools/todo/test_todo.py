import json
import random

import pytest

from harmless_hookspecs import Note, ToolError
from harmless_todo import Change, all_todos, changed, open_todos, status_items

PLAN = [
    {"id": "read", "content": "Read the parser", "status": "completed"},
    {"id": "fix", "content": "Fix the\nbug", "status": "in_progress", "depends": ["read"]},
    {"id": "test", "content": "Run the tests", "depends": ["read", "fix"]},
]
SHOWN = "[x] 1. Read the parser\n[>] 2. Fix the bug\n[ ] 3. Run the tests (after 2)"


@pytest.fixture(autouse=True)
def _enabled(kit):
    kit.enable("todo")


def ids(todos):
    return [todo.id for todo in todos]


async def test_the_list_is_shown(kit):
    result = await kit.call("todo_write", todos=PLAN)
    assert result.details["show"] == await kit.command("/todos") == SHOWN
    assert "test (pending): Run the tests [depends: read, fix]" in result.text
    assert json.loads(await kit.command("/todos --json"))[1]["status"] == "in_progress"
    assert status_items(await kit.session()) == ["todo 1/3"]


async def test_merging_keeps_what_is_left_out_and_replacing_does_not(kit):
    await kit.call("todo_write", todos=PLAN)
    kit.model.calls_together(
        ("todo_write", {"todos": [{"id": "fix", "status": "completed"}]}),
        ("todo_write", {"todos": [{"id": "test", "status": "cancelled"}]}),
    ).says("Done.")
    await kit.ask()
    session = await kit.session()
    assert (await kit.command("/todos")).endswith("[x] 2. Fix the bug\n[-] 3. Run the tests")
    assert all_todos(session)[1].depends == ("read",)
    assert status_items(session) is None
    await kit.call("todo_write", todos=[{"id": "new", "content": "Ship"}], merge=False)
    assert ids(all_todos(session)) == ["new"]


@pytest.mark.parametrize(
    ("todos", "error"),
    [
        ([{"id": "fix", "depends": ["nope"]}], "'nope', which is not in the list"),
        ([{"id": "fix", "depends": ["read", "read"]}], "same dependency twice"),
        ([{"id": "fix", "depends": ["fix"]}], "cycle: fix -> fix"),
        ([{"id": "fix", "depends": ["test"]}], "cycle"),
        ([{"id": "fix"}, {"id": "fix"}], "given twice"),
        ([{"id": "fix", "status": "completed"}, {"id": "new"}], "needs content"),
        ([{"id": " ", "content": "x"}], "an id must be"),
        ([{"id": "fix", "status": "done"}], "status"),
        ([{"id": "fix", "content": "x" * 501}], "over 500"),
        ([{"id": str(n), "content": "x"} for n in range(98)], "at most 100"),
    ],
)
async def test_a_bad_call_changes_nothing(kit, todos, error):
    await kit.call("todo_write", todos=PLAN)
    result = await kit.call("todo_write", todos=todos)
    assert result.is_error
    assert error in result.text
    assert await kit.command("/todos") == SHOWN


async def test_resume_fork_and_rewind_carry_it_and_a_child_starts_empty(kit):
    await kit.call("todo_write", todos=PLAN)
    await kit.call("todo_write", todos=[{"id": "fix", "status": "completed"}])
    session = await kit.restart()
    assert ids(open_todos(session)) == ids(open_todos(await session.fork())) == ["test"]
    assert all_todos(await session.child()) == ()
    session.rewind(session.turns[1].id)
    assert ids(open_todos(session)) == ["fix", "test"]


async def test_it_outlives_a_compaction_and_changes_add_no_notes(kit):
    await kit.call("todo_write", todos=PLAN)
    session = await kit.session()
    session.compact("Summary.", keep=0)
    await kit.call("todo_write", todos=[{"id": "fix", "status": "completed"}])
    await kit.call("todo_write", todos=[{"id": "test", "status": "completed"}])
    assert "fix (in_progress): Fix the bug" in kit.model.requests[-1].system
    sent = [message for request in kit.model.requests for message in request.messages]
    assert {message.text for message in sent if isinstance(message, Note)} == {"Summary."}


async def test_it_works_in_plan_mode_without_asking(kit):
    kit.enable("permissions", "plan")
    await kit.command("/plan")
    assert not (await kit.call("todo_write", todos=PLAN)).is_error
    assert kit.questions == []


def test_a_list_is_accepted_exactly_when_it_can_be_finished():
    chance, accepted = random.Random(5), 0
    for _ in range(300):
        graph = {
            name: tuple(chance.sample("abcde", chance.choice([0, 0, 1, 2]))) for name in "abcde"
        }
        done = set()
        for _ in graph:
            done |= {name for name, needs in graph.items() if done.issuperset(needs)}
        changes = [Change(name, "x", depends=needs) for name, needs in graph.items()]
        if len(done) == len(graph):
            accepted += 1
            assert ids(changed((), changes, merge=True)) == list(graph)
        else:
            with pytest.raises(ToolError, match="cycle"):
                changed((), changes, merge=True)
    assert 30 < accepted < 270
