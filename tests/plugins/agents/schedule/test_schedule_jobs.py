import asyncio
import json
import os
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from harmless_core.testing.kit import COMMAND
from harmless_hookspecs import ConfigError, HarmlessError, hookimpl, replace
from harmless_schedule import add_job, list_jobs, remove_job, run_due, run_scheduler
from harmless_schedule.firing import fire_due
from harmless_schedule.store import Store

SCRIPT = """
[[reply]]
calls = [{ name = "write_file", arguments = { path = "made.txt", content = "x" } }]
[[reply]]
text = "Finished."
"""


class Desk:
    """A runner whose tasks a test ends by hand."""

    name, remote = "desk", False

    def __init__(self):
        self.kept, self.asked, self.open = {}, asyncio.Event(), asyncio.Event()
        self.status = "done"
        self.open.set()

    @hookimpl(optionalhook=True)
    def register_task_runners(self):
        return [self]

    async def submit(self, task, *, start):
        self.asked.set()
        await self.open.wait()
        self.kept[task.id] = task.changed(status=self.status)
        return self.kept[task.id]

    async def get(self, task_id):
        return self.kept[task_id]

    async def cancel(self, task_id):
        self.kept[task_id] = self.kept[task_id].changed(status="cancelled")


@pytest.fixture
def desk(kit):
    kit.enable("schedule", "tasks", "permissions")
    kit.add(desk := Desk())
    kit.settings["tasks.runner"] = "desk"
    return desk


def make_due(kit, job_id, ago=timedelta(0)):
    store = Store(kit.harness)
    return store.save(replace(store.get(job_id), next_at=datetime.now(UTC) - ago))


def spawn(kit, *words):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *words], cwd=kit.home, **options)


def add_from_shell(kit, *flags):
    flags = "--model", "mock", "--mock-script", str(kit.write("script.toml", SCRIPT)), *flags
    added = kit.run(*flags, "schedule", "add", "every 1h", "go", "--id", "j", "--deliver", "file:o")
    assert added.returncode == 0, added.stderr
    make_due(kit, "j")


def test_two_run_due_at_once_fire_once_with_no_more_permission_than_the_adder(kit, monkeypatch):
    add_from_shell(kit)
    kit.write(kit.home / "config.toml", '[permissions]\nmode = "always-approve"')
    monkeypatch.setenv("HARMLESS_PERMISSIONS_MODE", "always-approve")
    words = "--allow", "Write", "schedule", "run-due", "--json"
    both = [spawn(kit, *words), spawn(kit, *words)]
    [firing] = [f for process in both for f in json.loads(process.communicate(timeout=120)[0])]
    assert firing["task"]["unapproved"] == ["write_file"]
    assert not (kit.project / "made.txt").exists()
    assert len(list(kit.home.glob("tasks/*.json"))) == 1


def test_the_daemon_runs_a_job_in_its_project_delivers_and_stops(kit):
    add_from_shell(kit, "--permission-mode", "accept-edits")
    kit.write(kit.home / "schedules/torn.json", "{")
    with spawn(kit, "schedule", "daemon", "--json") as daemon:
        try:
            assert "torn.json" in json.loads(daemon.stdout.readline())["warning"]
            firing = json.loads(daemon.stdout.readline())
        finally:
            daemon.send_signal(signal.SIGTERM)
    assert daemon.returncode == 0
    assert firing["task"]["result"] == "Finished."
    assert (kit.project / "made.txt").exists()
    assert (kit.project / "o").read_text() == "Finished.\n"


async def test_processes_that_race_claim_each_job_once(kit):
    kit.enable("schedule", "tasks")
    for number in range(20):
        make_due(kit, (await add_job(kit.harness, "every 1h", "go", job_id=f"j{number}")).id)
    claimer = (
        "import asyncio, sys; from harmless_core import Harness\n"
        "from harmless_schedule.firing import fire_due\n"
        "from harmless_tasks.local import LocalRunner\n"
        "LocalRunner._detach = lambda *_: None\n"
        "harness = Harness(only=['tasks']); print(flush=True); sys.stdin.read()\n"
        "print(*(firing.job for firing in asyncio.run(fire_due(harness)) if firing.task))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    racers = [
        await asyncio.create_subprocess_exec(COMMAND[0], "-c", claimer, **pipes) for _ in "ab"
    ]
    for racer in racers:
        await racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    claimed = [name for racer in racers for name in (await racer.communicate())[0].split()]
    assert len(claimed) == len(set(claimed)) == len(list(kit.home.glob("tasks/*.json"))) == 20


async def test_missed_times_run_once_and_a_one_shot_retires(kit, desk):
    for job_id, spec in {"often": "every 1h", "one": "in 2h", "later": "in 3h"}.items():
        await add_job(kit.harness, spec, "go", job_id=job_id)
    missed = make_due(kit, "often", timedelta(hours=5, minutes=30))
    make_due(kit, "one")
    assert [firing.job for firing in await run_due(kit.harness)] == ["often", "one"]
    assert await kit.command("/schedule run-due") == "Nothing is due."
    often, later = list_jobs(kit.harness)
    assert (often.next_at, later.id) == (missed.next_at + timedelta(hours=6), "later")
    assert f"task {often.last_task}" in await kit.command("/schedule list")


@pytest.mark.parametrize(
    ("status", "after"),
    [
        ("running", ["running"]),
        ("queued", ["cancelled", "queued"]),
        ("died", ["cancelled", "died"]),
    ],
)
async def test_runs_do_not_pile_up(kit, desk, status, after):
    desk.status = status
    await add_job(kit.harness, "every 1m", "go", job_id="j")
    for _ in range(2):
        make_due(kit, "j")
        await fire_due(kit.harness)
    assert [task.status for task in desk.kept.values()] == after


async def test_a_stable_id_replaces_and_keeps_the_next_time(kit, desk):
    first = await add_job(kit.harness, "every 4h", "old", job_id="Pulse")
    second = await add_job(kit.harness, "every 4h", "new", job_id="pulse")
    assert list_jobs(kit.harness) == [replace(first, prompt="new")] == [second]
    assert (await add_job(kit.harness, "every 1h", "new", job_id="pulse")).next_at < first.next_at
    assert [remove_job(kit.harness, "PULSE") for _ in range(2)] == [True, False]


async def test_a_job_keeps_its_sessions_mode_and_zone(kit, desk):
    kit.settings["permissions.mode"] = "always-approve"
    await kit.command("/mode explore")
    await kit.command("/schedule add --id j --timezone asia/tokyo --spec 'daily 08:00' 'go on'")
    make_due(kit, "j")
    [firing] = await run_due(kit.harness)
    assert firing.task.restrictions.state["permissions.mode"] == "explore"
    assert list_jobs(kit.harness)[0].next_at.hour == 23


async def test_a_task_can_neither_add_jobs_nor_use_up_their_turn(kit, desk, monkeypatch):
    due = make_due(kit, (await add_job(kit.harness, "in 1h", "go")).id)
    monkeypatch.setenv("INSIDE_HARMLESS_TASK", "1")
    for work in (add_job(kit.harness, "in 1h", "go"), run_due(kit.harness)):
        with pytest.raises(HarmlessError, match="cannot start"):
            await work
    assert list_jobs(kit.harness) == [due]


async def test_a_job_that_cannot_start_or_be_read_is_kept_and_stops_no_other(kit, desk):
    for job_id in ("lost", "good"):
        await add_job(kit.harness, "in 1h", "go", job_id=job_id, deliver="file:out")
        job = make_due(kit, job_id)
    Store(kit.harness).save(replace(job, id="lost", directory=str(kit.home / "gone")))
    Store(kit.harness).save(replace(job, id="edited", spec="daily 99:00"))
    kit.write(kit.home / "schedules/torn.json", "{")
    assert {f.job: f.failed for f in await run_due(kit.harness)} == {"lost": True, "good": False}
    assert "lost could not start" in (kit.project / "out").read_text()
    assert "gone is not a folder" in await kit.command("/schedule list")
    assert sum("Mend or delete" in warning for warning in kit.harness.warnings) == 2
    assert await run_due(kit.harness) == []


async def test_cancelling_the_scheduler_starts_what_it_has_claimed(kit, desk):
    desk.open.clear()
    scheduler = asyncio.create_task(run_scheduler(kit.harness, interval=0.01))
    make_due(kit, (await add_job(kit.harness, "in 1h", "go")).id)
    await desk.asked.wait()
    scheduler.cancel()
    await asyncio.sleep(0)
    desk.open.set()
    with pytest.raises(asyncio.CancelledError):
        await scheduler
    assert len(desk.kept) == 1
    assert list_jobs(kit.harness) == []


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"spec": "once 2020-01-01 09:00"}, "no time to come"),
        ({"prompt": " "}, "Give a prompt"),
        ({"job_id": "../x"}, "cannot be a job's id"),
        ({"deliver": "pigeon:1"}, "pigeon"),
    ],
)
async def test_a_bad_job_is_refused_when_it_is_added(kit, desk, given, error):
    with pytest.raises(ConfigError, match=error):
        await add_job(kit.harness, **{"spec": "in 1h", "prompt": "go"} | given)
    assert list_jobs(kit.harness) == []


async def test_the_commands_cover_a_sessions_own_prompts(kit, desk):
    kit.answer("yes")
    own = (await kit.call("schedule", prompt="Look again", delay=900)).text.split()[1]
    assert f"{own}  in this session" in await kit.command("/schedule list")
    await kit.command(f"/schedule remove {own}")
    assert await kit.command("/schedule list --json") == "[]"
    assert await (await kit.session()).run_command(f"/schedule remove {own}") == 2


def test_a_local_zone_with_no_name_is_not_taken_for_another(kit):
    refused = kit.run("schedule", "add", "daily 08:00", "go", env=os.environ | {"TZ": "XYZ3:17"})
    assert refused.returncode == 2
    assert "--timezone" in refused.stderr
