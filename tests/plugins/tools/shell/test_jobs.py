import asyncio
import shlex
import subprocess
import sys

import psutil
import pytest

from harmless_shell import find_job, list_jobs, start_job

PYTHON = shlex.quote(sys.executable)
# A child and a grandchild that ignore TERM, and one each in another group and another session.
STUBBORN = f"""
trap '' TERM
(sleep 60 & echo $! >>pids; wait) & echo $! >>pids
set -m; sleep 60 & echo $! >>pids; set +m
{PYTHON} -S -c 'import os, time; os.setsid(); open("left", "w"); time.sleep(60)' & echo $! >>pids
until [ -e left ]; do sleep 0.01; done
echo $$ >>pids; echo started; touch ready; wait
"""


def alive(kit):
    pids = [int(pid) for pid in (kit.project / "pids").read_text().split()]
    assert pids
    found = [p for p in psutil.process_iter(["status"]) if p.pid in pids]
    return [p.pid for p in found if p.info["status"] != psutil.STATUS_ZOMBIE]


async def ready(kit):
    async with asyncio.timeout(30):
        while not (kit.project / "ready").exists():
            await asyncio.sleep(0.01)


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "60"]) as process:
        yield process
        process.kill()


@pytest.mark.parametrize(
    "survivor",
    [
        "sleep 300 &",
        "sleep 300 >/dev/null 2>&1 &",
        "set -m; sleep 300 >/dev/null 2>&1 &",
        "while :; do echo chatter; done &",
    ],
)
async def test_what_a_command_leaves_running_becomes_a_job(kit, sh, survivor):
    result = await sh(f"{survivor} echo $! >pids; echo ok")
    assert "still running in the background" in result.text
    assert (result.is_error, result.details) == (False, {"job": "job1", "exit_code": 0})
    assert (await kit.call("shell_output")).text.startswith("job1 (running, for")
    assert "[job1 is running, for" in (await kit.call("shell_output", id="job1")).text
    assert alive(kit)
    assert not (await kit.call("shell_kill", id="job1")).is_error
    assert not alive(kit)
    assert (await kit.call("shell_output")).text.startswith("job1 (stopped: it was killed)")


async def test_a_survivor_is_read_until_it_ends(kit, sh):
    await sh("(until [ -e go ]; do sleep 0.01; done; echo late) & echo early")
    kit.write("go", "")
    assert (await kit.call("shell_output", id="job1", timeout=30)).text == "late\nExit code: 0"


async def test_a_command_that_outlives_its_wait_goes_on(kit, sh):
    result = await sh(
        "echo early; until [ -e go ]; do sleep 0.01; done; echo late; exit 4", timeout=0.5
    )
    assert result.text.startswith("early\n[Still running after 0.5 s")
    assert (result.is_error, result.details) == (False, {"job": "job1"})
    kit.write("go", "")
    result = await kit.call("shell_output", id="job1", timeout=30)
    assert (result.text, result.is_error) == ("late\nExit code: 4", True)
    assert "already ended" in (await kit.call("shell_kill", id="job1")).text


async def test_ids_are_not_reused_after_a_resume(kit, sh):
    await sh("sleep 60", background=True)
    await kit.restart()
    assert (await sh("sleep 60", background=True)).details == {"job": "job2"}
    result = await kit.call("shell_kill", id="job1")
    assert result.is_error and "no job 'job1'" in result.text and "job2 (running" in result.text


async def test_abort_ends_the_foreground_tree_and_keeps_its_output(kit, sh, bystander):
    await sh("sleep 60", background=True)
    kit.model.calls("run_shell", command=STUBBORN)
    turn = asyncio.create_task(kit.ask())
    await ready(kit)
    (await kit.session()).abort()
    assert (await turn).outcome == "aborted"
    result = kit.results[-1]
    assert result.is_error and result.text.startswith("started\n")
    assert "[Stopped: it was interrupted by the user]" in result.text
    assert not alive(kit)
    assert bystander.poll() is None
    assert find_job(await kit.session(), "job1").running


async def test_closing_the_session_ends_its_jobs(kit, sh, bystander):
    await sh(STUBBORN, background=True)
    await ready(kit)
    await kit.stop()
    assert not alive(kit)
    assert bystander.poll() is None


async def test_silence_ends_a_command(kit, sh):
    kit.settings["shell.silence_limit"] = 1.5
    result = await sh(STUBBORN)
    assert result.is_error and result.text.startswith("started\n")
    assert "printed nothing for 1.5 s (shell.silence_limit)" in result.text
    assert not alive(kit)


async def test_output_holds_off_the_silence_limit_but_not_the_total(kit, sh):
    kit.settings |= {"shell.silence_limit": 0.6, "shell.total_limit": 1}
    await sh("while :; do echo tick; sleep 0.02; done", timeout=0.1)
    result = await kit.call("shell_output", id="job1", timeout=30)
    assert result.is_error and "ran for 1 s (shell.total_limit)" in result.text


@pytest.mark.parametrize(("command", "background"), [("sleep 60", True), ("sleep 60 &", False)])
async def test_a_deliberate_job_has_only_its_own_limit(kit, sh, command, background):
    kit.settings |= {"shell.silence_limit": 0.5, "shell.background_limit": 0.8}
    await sh(command, background=background)
    assert "shell.background_limit" in (await kit.call("shell_output", id="1", timeout=30)).text


async def test_term_comes_first_and_nothing_runs_after_it(kit, sh):
    kit.settings["shell.grace"] = 5
    inner = "trap 'echo tidied; exit' TERM; touch ready; while :; do sleep 0.01; done"
    await sh(f"bash -c {shlex.quote(inner)}; touch next", background=True)
    await ready(kit)
    assert "tidied" in (await kit.call("shell_kill", id="job1")).text
    assert not (kit.project / "next").exists()


async def test_a_daemon_that_cannot_be_reached_is_admitted_to(kit, sh):
    daemon = "import os, time; os.setsid(); open('ready', 'w'); time.sleep(60)"
    await sh(f'env -i {PYTHON} -S -c "{daemon}" & echo $! >pids')
    await ready(kit)
    try:
        assert "out of reach" in (await kit.call("shell_kill", id="job1")).text
    finally:
        for pid in alive(kit):
            psutil.Process(pid).kill()


async def test_a_plugin_follows_a_job_without_taking_its_output(kit):
    session = await kit.session()
    job = await start_job(session, r"printf '\e[31mone'; sleep 0.05; echo ' line'; printf last")
    heard, unheard = [], []
    job.follow(lambda _: 1 / 0)
    job.follow(heard.append)
    job.follow(unheard.append)()
    await job.wait()
    assert (heard, unheard) == (["one line\n", "last"], [])
    assert list_jobs(session) == [job]
    assert (await kit.call("shell_output", id=job.id)).text == "one line\nlast\nExit code: 0"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"command": "sleep 60", "background": True}, True),
        ({"command": "sleep 60 &"}, True),
        ({"command": "sleep 60", "timeout": 0.05}, False),
    ],
)
async def test_the_model_is_told_that_what_it_leaves_running_will_end(kit, arguments, told):
    assert ("start it with nohup" in (await kit.call("run_shell", **arguments)).text) == told
