"""What a run that nobody will prompt again does about jobs and monitors when the model stops."""

import asyncio
import json
import sys

import pytest

import harmless_core
from fakes.vendors import Call, FakeVendor, Step
from harmless_core.turn import waiting
from harmless_hookspecs import ONE_SHOT, Notice, Reply, Usage
from harmless_shell import find_job

BUILD = "until [ -e go ]; do sleep 0.01; done; echo built-$((6 * 7)); exit 2"
SERVER = (
    f"{sys.executable} -Sc \"import socket, time; s = socket.create_server(('127.0.0.1', 0)); "
    "print('up'); time.sleep(60)\""
)
STARTS = {
    "outlived its wait": ("run_shell", {"command": BUILD, "timeout": 0.05}),
    "background": ("run_shell", {"command": BUILD, "background": True}),
    "ampersand": ("run_shell", {"command": f"({BUILD}) &"}),
    "monitor": ("monitor", {"command": BUILD, "pattern": "never"}),
}


@pytest.fixture
def kit(kit):
    kit.enable("monitor")
    return kit


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE", 0.05)
    monkeypatch.setattr(waiting, "PATIENCE_IF_EXPECTANT", 0.05)


async def run(kit, *, at_wait=None, nth=1):
    """`at_wait` is called once the turn has begun to wait for the nth time."""
    session, waits = await kit.session(), []
    session.state(ONE_SHOT).set(True)

    def hear(_, event):
        if isinstance(event, Notice) and event.text.startswith("Waiting for"):
            waits.append(event)
            if at_wait and len(waits) == nth:
                at_wait()

    session.subscribe(hear)
    async with asyncio.timeout(30):
        return await kit.ask()


def last_heard(kit):
    return kit.model.requests[-1].messages[-1].text


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("words", ["Waiting for the build.", "Läuft."])
async def test_the_end_of_work_wakes_the_model_with_its_output(kit, start, words):
    kit.model.calls_together(STARTS[start]).says(words).says("It failed.")
    result = await run(kit, at_wait=lambda: kit.write("go", ""))
    assert (result.text, result.steps, result.exit_code) == ("It failed.", 3, 0)
    assert "built-42" in last_heard(kit)
    assert ("not known" if start == "ampersand" else "exit code 2") in last_heard(kit)


async def test_a_matching_line_wakes_the_model(kit):
    kit.model.calls("monitor", path="log", pattern="ready").says("Waiting.")
    kit.model.calls("monitor_stop", id="1").says("Ready.")
    assert (await run(kit, at_wait=lambda: kit.write("log", "ready\n"))).text == "Ready."


async def test_a_child_waits_without_being_told_to(kit):
    kit.model.calls("run_shell", command="sleep 0.3; echo $((6 * 7))", background=True)
    kit.model.says("Waiting.").says("Built.")
    assert (await (await (await kit.session()).child()).prompt("Build.")).text == "Built."


async def test_with_a_person_there_the_turn_ends_and_another_starts(kit):
    kit.model.calls_together(STARTS["background"]).says("Waiting.").says("It failed.")
    assert (await kit.ask()).text == "Waiting."
    kit.write("go", "")
    async with asyncio.timeout(30):
        while len(kit.model.requests) < 3:
            await asyncio.sleep(0.01)
    assert "built-42" in last_heard(kit)


@pytest.mark.parametrize("watched", [False, True])
async def test_a_server_that_was_started_to_stay_holds_nothing(kit, watched, anywhere):
    kit.model.calls("run_shell", command=SERVER, background=True)
    kit.model.calls("shell_output", id=1, pattern="^up")
    if watched:
        kit.model.calls("monitor", shell="job1", pattern="error")
    kit.model.says("It is up.")
    result = await run(kit)
    assert (result.text, result.exit_code) == ("It is up.", 0)
    await kit.stop()
    assert [notice[:31] for notice in kit.notices] == ["Stopped with the session: job1 "]


@pytest.mark.parametrize(
    "start",
    [
        ("run_shell", {"command": SERVER, "timeout": 0.01}),
        ("run_shell", {"command": "echo up; sleep 60", "background": True}),
        ("monitor", {"command": "echo up; sleep 60", "pattern": "error"}),
    ],
)
async def test_in_doubt_the_model_is_asked_once_and_its_answer_stands(kit, impatient, start):
    kit.model.calls_together(start).calls("shell_output", id=1, pattern="^up")
    kit.model.says("It is up.").says("DONE")
    result = await run(kit)
    assert (result.text, result.exit_code) == ("It is up.", 0)
    assert 'shell_kill(id="job1")' in last_heard(kit)


@pytest.mark.parametrize("start", ["outlived its wait", "background"])
@pytest.mark.parametrize("answer", ["WAIT", "Still building."])
async def test_a_long_build_is_waited_for_after_the_question(kit, impatient, start, answer):
    kit.model.calls_together(STARTS[start]).says("Waiting.").says(answer).says("It failed.")
    result = await run(kit, at_wait=lambda: kit.write("go", ""), nth=2)
    assert (result.text, result.exit_code) == ("It failed.", 0)


@pytest.mark.parametrize(("name", "words"), [("go.sh", "I'll report."), ("test_api.sh", "Läuft.")])
async def test_tests_that_listen_on_a_port_are_not_taken_for_a_server(kit, name, words):
    kit.write(name, f"{SERVER} & ({BUILD}); kill $!")
    kit.model.calls("run_shell", command=f"sh {name}", background=True)
    kit.model.calls("shell_output", id=1, pattern="^up").says(words).says("Over.")
    assert (await run(kit, at_wait=lambda: kit.write("go", ""))).text == "Over."


async def test_a_build_that_is_detached_in_the_sandbox_is_not_lost(kit, confined):
    kit.write("build.sh", BUILD)
    kit.model.calls("run_shell", command="nohup sh build.sh >log 2>&1 &")
    kit.model.says("Läuft.").says("Over.")
    assert (await run(kit, at_wait=lambda: kit.write("go", ""))).text == "Over."


@pytest.mark.parametrize("shown", ["test_a.py ..", "a.py::test_b ", "[ 45%]", "Building... "])
async def test_progress_at_a_terminal_is_not_taken_for_a_prompt(kit, shown):
    command = f"printf %s '{shown}'; {BUILD}"
    kit.model.calls("run_shell", command=command, tty=True, background=True)
    kit.model.calls("shell_output", id=1, pattern=".").says("Läuft.").says("Over.")
    assert (await run(kit, at_wait=lambda: kit.write("go", ""))).text == "Over."


@pytest.mark.parametrize(
    ("call", "replies", "text"),
    [
        ("shell_output", ["The watcher is up.", "DONE"], "The watcher is up."),
        ("shell_kill", ["Done."], "Done."),
        ("shell_kill", ["DONE"], "Waiting for the watcher."),
    ],
)
async def test_words_after_further_steps_are_a_new_reply(kit, impatient, call, replies, text):
    kit.model.calls("run_shell", command="sleep 60", background=True)
    kit.model.says("Waiting for the watcher.").calls(call, id=1)
    for reply in replies:
        kit.model.says(reply)
    result = await run(kit)
    assert (result.text, result.exit_code) == (text, 0)


@pytest.mark.parametrize(("answer", "cause"), [("DONE", "model stopped"), ("WAIT", "max_wait")])
async def test_work_that_is_left_unfinished_fails_the_run(kit, impatient, answer, cause):
    kit.settings["max_wait"] = 0.1
    kit.model.calls_together(STARTS["outlived its wait"]).says("All is well.").says(answer)
    result = await run(kit)
    assert (result.text, result.exit_code) == ("All is well.", 3)
    assert cause in result.error and "job1 (until" in result.error


@pytest.mark.parametrize(("limit", "cause"), [("max_steps", "step limit"), ("budget", "budget")])
async def test_nothing_is_waited_for_that_the_model_could_not_hear_of(kit, limit, cause):
    kit.settings[limit] = 2
    kit.model.calls_together(STARTS["background"]).then(Reply("Waiting.", usage=Usage(cost=2)))
    result = await run(kit, at_wait=pytest.fail)
    assert result.exit_code == 3 and cause in result.error
    assert not any(notice.startswith("Waiting") for notice in kit.notices)


async def test_an_interrupt_ends_the_wait(kit):
    kit.model.calls_together(STARTS["background"]).says("Waiting.")
    session = await kit.session()
    assert (await run(kit, at_wait=session.abort)).exit_code == 130
    job = find_job(session, "1")
    await kit.stop()
    assert not job.running


def test_print_reports_the_turn_with_what_followed_the_wait(kit):
    build = Call("run_shell", {"command": "sleep 0.5; echo built-$((6 * 7))", "timeout": 0.01})
    with FakeVendor([Step(calls=[build]), "Waiting.", "Built."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        flags = "--permission-mode", "always-approve", "--output-format", "json"
        result = json.loads(kit.run("-p", "Build.", *flags).stdout)
    assert (result["result"], result["steps"], result["exit_code"]) == ("Built.", 3, 0)
    assert "built-42" in json.dumps(vendor.bodies[-1]["messages"][-1])


def test_the_python_api_waits_too(kit):
    build = Call("run_shell", {"command": "sleep 0.3", "background": True})
    with FakeVendor([Step(calls=[build]), "Waiting.", "Built."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        result = harmless_core.run("Build.", kit.project, {"permissions.mode": "always-approve"})
    assert result.text == "Built."
