import pytest

from fakes.plugins import file_tools, plugin
from harmless_hookspecs import Act, Fetch, PlanReview, Tool, shown_mode
from harmless_permissions import claude_mode
from harmless_plan.state import is_planning, set_planning

PLAN = "# Plan\n1. Poke a.\n2. Test.\n"


@pytest.fixture(autouse=True)
def _planning(kit):
    kit.enable("plan", "permissions", "shell")
    kit.add(file_tools())
    kit.settings |= {"plan.start": True, "permissions.mode": "always-approve"}


async def propose(kit, *answers):
    kit.answer(*answers)
    await kit.call("write_plan", contents=PLAN)
    return (await kit.call("exit_plan_mode")).text


async def test_changes_are_refused_before_any_question_and_reading_goes_on(kit):
    kinds = {"vague": None, "act": [Act("click")], "fetch": [Fetch("a.test")], "note": []}
    kit.add(plugin(tools=[Tool(name, "", lambda: "ran", kinds[name]) for name in kinds]))
    kit.write("a", "text")
    refused = [await kit.call("poke", path=path) for path in ("a", ".git/config")]
    refused += [await kit.call("run_shell", command=c) for c in ("touch b", "ls > b", "$X")]
    refused += [await kit.call("vague"), await kit.call("act")]
    assert all("plan mode is on" in result.text for result in refused)
    assert [path.name for path in kit.project.iterdir()] == ["a"]
    assert (await kit.call("run_shell", command="cat a | head -1")).text.startswith("text")
    assert [(await kit.call(name)).text for name in ("fetch", "note")] == ["ran", "ran"]
    assert kit.questions == []


async def test_approval_lets_the_same_turn_go_on(kit):
    kit.answer("approve")
    kit.model.calls("write_plan", contents=PLAN).calls("exit_plan_mode")
    kit.model.calls("poke", path="a").says("Done.")
    assert (await kit.ask()).outcome == "done"
    assert (kit.project / "a").read_text() == "poked"
    (question,) = kit.questions
    assert isinstance(question, PlanReview)
    assert (question.detail, question.person_only) == (PLAN, True)
    assert claude_mode(await kit.session()) == "bypassPermissions"


async def test_comments_name_lines_and_leave_the_file_alone(kit):
    text = await propose(kit, "comment", "2: Why?", "9: No such line", "1-3: Shorter", "")
    assert text.split("\n")[1:3] == ["Line 2: Why?", "Lines 1-3: Shorter"]
    assert "   2  1. Poke a." in kit.questions[1].detail
    assert "lines 1 to 3" in kit.questions[3].text
    session = await kit.session()
    assert (session.folder / "plan.md").read_text() == PLAN
    assert is_planning(session)


async def test_empty_notes_return_to_the_review(kit):
    assert "revision: Add a test" in await propose(kit, "revise", "", "revise", "Add a test")
    assert is_planning(await kit.session())


async def test_quitting_ends_the_turn_in_plan_mode(kit):
    kit.answer("quit")
    kit.model.calls("write_plan", contents=PLAN).calls("exit_plan_mode")
    assert (await kit.ask()).outcome == "aborted"
    assert is_planning(await kit.session())


async def test_nobody_approves_nothing(kit):
    assert "Nobody is here" in await propose(kit)
    assert (await kit.call("poke", path="a")).is_error


async def test_the_model_gets_the_plan_as_the_user_edited_it(kit):
    await kit.call("write_plan", contents=PLAN)
    ((await kit.session()).folder / "plan.md").write_text("Only test.")
    kit.answer("approve")
    assert (await kit.call("exit_plan_mode")).text.endswith("Only test.")


async def test_there_must_be_a_plan_to_review(kit):
    assert "write_plan" in (await kit.call("exit_plan_mode")).text
    assert kit.questions == []


async def test_the_mode_survives_resume_rewind_and_fork(kit):
    del kit.settings["plan.start"]
    await kit.call("write_plan", contents=PLAN)
    await kit.command("/plan")
    session = await kit.restart()
    fork = await session.fork()
    assert is_planning(fork)
    assert await fork.run_command("/plan show") == 0
    session.rewind(session.turns[0].id)
    assert (await kit.call("poke", path="a")).is_error
    assert claude_mode(session) == "plan"
    await kit.command("/plan off")
    assert not (await kit.call("poke", path="a")).is_error


async def test_the_model_enters_only_with_consent_and_is_told_in_a_note(kit):
    del kit.settings["plan.start"]
    kit.answer("no", "yes")
    session = await kit.session()
    await kit.call("enter_plan_mode")
    assert not is_planning(session)
    await kit.call("enter_plan_mode")
    assert is_planning(session)
    assert "change nothing" in session.messages[-2].text


async def test_a_child_is_held_too_and_cannot_leave(kit):
    child = await (await kit.session()).child()
    set_planning(child, False)
    await child.call("write_plan", {"contents": PLAN})
    assert "only the main agent" in (await child.call("exit_plan_mode", {})).text
    assert (await child.call("poke", {"path": "a"})).is_error


@pytest.mark.parametrize(("key", "mode"), [("approve", "ask"), ("approve-edits", "accept-edits")])
async def test_approving_a_plan_can_accept_its_edits_too(kit, key, mode):
    kit.settings["permissions.mode"] = "ask"
    assert "approved the plan" in await propose(kit, key)
    assert shown_mode(await kit.session()).name == mode
