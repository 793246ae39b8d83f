import pytest

from harmless_hookspecs import HarmlessError, Reply, ToolCall, Usage
from harmless_sandbox import restrict_sandbox
from harmless_tasks import queue_task
from harmless_tasks.local import LocalRunner

LOOSE = {"permissions.mode": "always-approve"}


@pytest.fixture(autouse=True)
def _guards(bench):
    bench.enable("permissions", "plan", "edit", "shell")


async def writes(kit, bench, drainer=None):
    kit.model.calls("write_file", path="a.txt", content="a").says("Tried.")
    [task] = await bench.drain(drainer)
    assert task.result == "Tried.", task.error
    return (kit.project / "a.txt").exists()


@pytest.mark.parametrize(
    ("flags", "typed", "allowed"),
    [
        ({}, "", False),
        ({"permissions.mode": "accept-edits"}, "", True),
        ({"permissions.allow": ["Edit(a.txt)"]}, "", True),
        ({}, "/mode accept-edits", True),
        (LOOSE, "/mode ask", False),
        (LOOSE, "/mode explore", False),
        (LOOSE, "/plan", False),
        (LOOSE | {"plan.start": True}, "", False),
        (LOOSE | {"permissions.deny": ["Edit(a.txt)"]}, "", False),
        (LOOSE | {"tools.disabled": ["write_file"]}, "", False),
    ],
)
async def test_a_task_is_bound_as_its_starter_was(kit, bench, flags, typed, allowed):
    kit.settings |= flags
    if typed:
        await kit.command(typed)
    await bench.add()
    assert await writes(kit, bench, {} if allowed else LOOSE) is allowed


@pytest.mark.parametrize("where", ["flag", "environment", "file"])
async def test_nothing_that_is_loosened_later_reaches_it(kit, bench, monkeypatch, where):
    task = await queue_task(kit.harness, "work", deliver="file:out")
    if where == "environment":
        monkeypatch.setenv("HARMLESS_PERMISSIONS_ALLOW", "Edit(a.txt)")
    if where == "file":
        kit.write(kit.home / "config.toml", '[permissions]\nmode = "always-approve"')
    flags = {"permissions.allow": ["Edit(a.txt)"]} if where == "flag" else {}
    assert not await writes(kit, bench, flags)
    assert (await bench.get(task.id)).unapproved == ("write_file",)
    assert "Nobody was there to approve write_file." in (kit.project / "out").read_text()


async def test_a_deny_rule_that_is_added_later_applies(kit, bench):
    kit.settings |= LOOSE
    await bench.add()
    kit.write(kit.home / "config.toml", '[permissions]\ndeny = ["Edit(a.txt)"]')
    assert not await writes(kit, bench)


async def test_it_does_not_run_without_the_plugin_that_a_flag_was_for(kit, bench):
    kit.settings["plan.start"] = True
    await bench.add()
    bench.plugins.remove("plan")
    [task] = await bench.drain()
    assert task.status == "error" and "plan.start" in task.error and not kit.model.requests


async def test_a_skills_limit_on_tools_goes_with_it(kit, bench):
    bench.enable("skills")
    kit.settings |= LOOSE
    skill = "---\nname: look\ndescription: Look.\nallowed-tools: run_shell\n---\nLook."
    kit.write(kit.home / "skills/look/SKILL.md", skill)
    assert not (await kit.call("skill", name="look")).is_error
    await bench.add()
    assert not await writes(kit, bench)


async def test_it_keeps_the_sessions_model_and_sandbox(kit, bench):
    bench.enable("sandbox")
    session = await kit.session()
    await session.use("scripted/other", "low")
    restrict_sandbox(session, "read-only")
    await bench.add()
    kit.model.says("Done.")
    await bench.drain({"model": "scripted/dear", "sandbox.level": "off"})
    [request] = kit.model.requests
    assert (str(request.model), request.effort) == ("scripted/other", "low")
    assert "write only in their own /tmp" in request.system


async def test_a_session_and_its_tasks_share_one_budget(kit, bench):
    kit.settings["budget"] = 9
    kit.model.then(Reply("Hi.", usage=Usage(cost=1))).then(Reply("Hi.", usage=Usage(cost=1)))
    await kit.ask()
    tasks = [await bench.get(await bench.add()) for _ in range(3)]
    assert [task.restrictions.setting("budget") for task in tasks] == [4, 2, 1]
    assert [(await kit.ask()).outcome for _ in range(2)] == ["done", "limit"]


async def test_a_retry_gets_no_fresh_budget(kit, bench):
    kit.settings["budget"] = 1
    task = await queue_task(kit.harness, "work")
    kit.model.then(Reply(calls=(ToolCall("1", "describe_tools"),), usage=Usage(cost=1)))
    await bench.drain()
    await kit.command(f"/task retry --queue {task.id}")
    [again] = await bench.drain()
    assert (again.status, again.exit_code, len(kit.model.requests)) == ("error", 3, 1)


async def test_no_key_is_stored(kit, bench, monkeypatch):
    key = "dummy-key-0123456789"
    monkeypatch.setenv("BOX_KEY", key)
    connection = '[connections.c]\nprovider = "scripted"\napi_key_env = "BOX_KEY"'
    kit.write(kit.home / "config.toml", connection)
    await bench.add(f"use {key} --deliver file:out")
    kit.model.says(f"I used {key}")
    await bench.drain()
    for path in (*(kit.home / "tasks").iterdir(), kit.project / "out"):
        assert key not in path.read_text()
    await kit.stop()
    kit.settings["permissions.allow"] = [f"Bash(login {key})"]
    assert "holds a key" in await bench.refused("/task add x")


async def test_the_tool_asks_and_is_refused_in_plan_mode(kit, bench):
    assert "needs approval to delegate" in (await kit.call("background_task", prompt="x")).text
    assert kit.questions[0].detail == "x"
    await kit.command("/plan")
    assert "plan mode is on" in (await kit.call("background_task", prompt="x")).text
    assert not list(kit.home.glob("tasks/*.json"))


async def test_neither_a_task_nor_a_child_starts_tasks(kit, bench, monkeypatch):
    kit.settings |= LOOSE
    await bench.add()
    kit.model.calls("background_task", prompt="again")
    kit.model.calls("run_shell", command="echo mark=$INSIDE_HARMLESS_TASK").says("Done.")
    await bench.drain()
    said = "\n".join(message.text for message in kit.model.requests[-1].messages)
    assert "there is no tool 'background_task'" in said and "mark=1" in said
    child = await (await kit.session()).child()
    assert "background_task" not in await child.tools()
    with pytest.raises(HarmlessError, match="child session"):
        await queue_task(kit.harness, "x", session=child)
    monkeypatch.setenv("INSIDE_HARMLESS_TASK", "1")
    for line in ("start x", "add x", "drain", "retry a"):
        assert "cannot start another" in await bench.refused(f"/task {line}")


async def test_a_models_prompt_starts_no_command(kit, bench, monkeypatch):
    submit = LocalRunner.submit
    monkeypatch.setattr(LocalRunner, "submit", lambda s, task, start: submit(s, task, start=False))
    bench.enable("skills", "permissions")
    kit.settings["permissions.allow"] = ["background_task"]
    kit.write(kit.home / "commands/deploy.md", "---\ndisable-model-invocation: true\n---\nShip.")
    await kit.call("background_task", prompt="/deploy")
    kit.model.says("Done.")
    await bench.drain()
    assert kit.model.requests[-1].messages[-1].text.strip() == "/deploy"
