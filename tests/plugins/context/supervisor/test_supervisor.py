import pytest

from fakes.plugins import allow_all, file_tools, plugin
from harmless_hookspecs import ONE_SHOT, Deny, Note, Reply, ToolCall, hookimpl
from harmless_plan.state import set_planning


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("supervisor", "todo", "shell", "plan", "edit")
    kit.add(file_tools(), allow_all())
    kit.write("check.sh", "exit 3\n").chmod(0o755)


def notes(kit):
    return [m.text for m in kit.model.requests[-1].messages if isinstance(m, Note)]


def todos(*statuses):
    return [{"id": str(n), "content": f"Item {n}", "status": s} for n, s in enumerate(statuses)]


async def steps(kit):
    result = await kit.ask()
    assert result.outcome == "done", result.error
    return result.steps


async def test_open_todos_draw_one_nudge_and_none_in_a_later_turn(kit):
    kit.model.calls("todo_write", todos=todos("completed", "pending")).says("Done.").says("No.")
    assert await steps(kit) == 3
    (note,) = notes(kit)
    assert ("Item 1" in note, "Item 0" in note) == (True, False)
    kit.model.says("It is four.")
    assert await steps(kit) == 1


@pytest.mark.parametrize("one_shot", [True, False])
async def test_a_nudge_asks_for_the_whole_answer_where_only_the_last_is_shown(kit, one_shot):
    (await kit.session()).state(ONE_SHOT).set(one_shot)
    kit.model.calls("todo_write", todos=todos("completed", "pending")).says("Done.").says("No.")
    await kit.ask()
    assert ("the whole answer" in notes(kit)[0]) == one_shot


async def test_nudges_are_bounded_even_with_progress(kit):
    for done in range(1, 5):
        statuses = ["completed"] * done + ["pending"] * (9 - done)
        kit.model.calls("todo_write", todos=todos(*statuses)).says("Done.")
    assert await steps(kit) == 8
    assert len(notes(kit)) == 3


@pytest.mark.parametrize(
    "case", ["question", "options", "plan", "refused", "only a list", "finished", "off"]
)
async def test_a_proper_ending_adds_no_request(kit, case):
    kit.settings["supervisor.max_nudges"] = 0 if case == "off" else 3
    kit.add(plugin(check_tool_call=lambda call: Deny("no") if call.name == "poke" else None))
    set_planning(await kit.session(), case == "plan")
    status = {"only a list": "pending", "finished": "completed"}.get(case, "in_progress")
    calls = [("todo_write", {"todos": todos(status)})]
    calls += [("poke", {"path": "a.py"})] * (case == "refused")
    endings = {"question": "**Which database?**", "options": "Which one?\n1. Red\n2. Blue"}
    kit.model.calls_together(*calls).says(endings.get(case, "That is all."))
    assert await steps(kit) == 2


@pytest.mark.parametrize(
    "call",
    [
        ("no_such_tool", {}),
        ("peek", {"file": 3}),
        ("run_shell", {"command": "sleep 20", "background": True}),
    ],
)
async def test_an_invalid_call_or_a_server_leaves_the_nudges_on(kit, call):
    kit.settings["supervisor.checks"] = ["./check.sh"]
    kit.model.calls_together(call, ("todo_write", {"todos": todos("in_progress")}))
    kit.model.calls("poke", path="a.py").says("").says("Done.").says("No.")
    assert await steps(kit) == 5
    empty, undone = notes(kit)
    assert "was empty" in empty and "Item 0" in undone and "./check.sh" in undone


async def test_silence_after_last_words_and_bookkeeping_is_proper(kit):
    call = ToolCall("1", "todo_write", {"todos": todos("completed")})
    kit.model.then(Reply("All done.", (call,))).says("")
    assert await steps(kit) == 2


async def test_an_unchecked_edit_draws_one_reminder_and_the_record_is_reported(kit):
    kit.settings["supervisor.checks"] = ["./check.sh"]
    kit.model.calls("run_shell", command="./check.sh").calls("poke", path="a.py")
    kit.model.calls("run_shell", command="echo ./check.sh").says("Done.").says("All tests pass.")
    assert await steps(kit) == 5
    assert "`./check.sh`" in notes(kit)[0]
    assert kit.notices[-1] == "Checks after the last edit: `./check.sh` did not run."


@pytest.mark.parametrize("line", ["./check.sh", "cd . && A=1 timeout 9 ./check.sh -q"])
async def test_a_check_from_the_hook_that_ran(kit, line):
    kit.add(plugin(project_checks=hookimpl(optionalhook=True)(lambda: ["./check.sh"])))
    kit.model.calls("poke", path="a.py").calls("run_shell", command=line)
    kit.model.calls("poke", path="README.md").says("All tests pass.")
    assert await steps(kit) == 4
    assert kit.notices == [f"Checks after the last edit: `{line}` exited with 3."]


async def test_a_check_in_the_background(kit):
    kit.settings["supervisor.checks"] = ["./check.sh"]
    kit.model.calls("poke", path="a.py").calls("run_shell", command="./check.sh", background=True)
    kit.model.calls("shell_output", id="job1", timeout=10).says("Done.")
    assert await steps(kit) == 4
    assert kit.notices[-1].endswith("exited with 3.")


@pytest.mark.parametrize(("path", "checks"), [("docs/new/a.md", ["pytest"]), ("a.py", [])])
async def test_edits_that_need_no_check(kit, path, checks):
    kit.settings["supervisor.checks"] = checks
    kit.model.calls("write_file", path=path, content="x").says("Done.")
    assert (await steps(kit), kit.notices) == (2, [])
    assert (kit.project / path).exists()
