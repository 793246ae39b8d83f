import asyncio
import json
import random
import shutil
import subprocess

import pytest

from harmless_hookspecs import ConfigError, ProviderError, Reply, hookimpl
from harmless_tasks import queue_task, run_prompt, work


async def test_a_task_is_queued_drained_and_shown(kit, bench):
    assert "no tasks" in await kit.command("/task list")
    task_id = await bench.add("what's in here?")
    assert f"{task_id}  queued" in await kit.command("/task list")
    kit.model.says("Nothing \x1b[2J.")
    assert f"{task_id}  done" in await kit.command("/task drain")
    assert kit.model.requests[0].messages[-1].text == "what's in here?"
    assert (await kit.command(f"/task status {task_id[:5].upper()}")).endswith(r"Nothing \x1b[2J.")
    assert "The task is done." in await kit.command(f"/task logs {task_id}")
    assert await kit.command("/task drain") == "No task is queued."
    assert {path.stat().st_mode & 0o077 for path in (kit.home / "tasks").iterdir()} == {0}


@pytest.mark.parametrize("seed", range(2))
async def test_workers_that_race_and_stop_finish_each_task_once(kit, bench, seed):
    chance = random.Random(seed)

    async def echo(request):
        await asyncio.sleep(chance.random() / 50)
        return Reply(request.messages[0].text)

    for _ in range(40):
        kit.model.then(echo)
    prompts = [f"job-{number}" for number in range(6)]
    for prompt in prompts:
        await queue_task(kit.harness, prompt, deliver="file:out")
    doomed = asyncio.create_task(work(kit.harness))
    asyncio.get_running_loop().call_later(chance.random() / 10, doomed.cancel)
    await asyncio.gather(bench.drain(), bench.drain(), doomed, return_exceptions=True)
    await bench.drain()
    assert sorted((kit.project / "out").read_text().split()) == prompts


async def test_a_stopped_worker_queues_its_task_again_and_the_session_goes_on(kit, bench):
    worker, asked = asyncio.create_task(work(kit.harness, interval=0.01)), bench.hang()
    task_id = await bench.add("long job --deliver file:out")
    await asked.wait()
    assert (await bench.get(task_id)).status == "running"
    assert "is running" in await bench.refused(f"/task retry {task_id}")
    worker.cancel()
    await asyncio.wait([worker])
    stopped = await bench.get(task_id)
    assert stopped.status == "queued" and not (kit.project / "out").exists()
    kit.model.says("Finished.")
    [task] = await bench.drain()
    assert (task.result, task.attempts, task.session_id) == ("Finished.", 2, stopped.session_id)
    first, *_, last = kit.model.requests[-1].messages
    assert first.text == "long job" and "interrupted" in last.text


async def test_cancelling_stops_one_task_and_not_its_worker(kit, bench):
    kit.settings["tasks.workers"] = 1
    running, waiting, last = [await bench.add(f"{n} --deliver file:out") for n in "abc"]
    for number, task_id in enumerate((running, waiting, last)):
        bench.edit(task_id, created_at=f"2031-01-0{number + 1}")
    asked = bench.hang()
    kit.model.says("Last.")
    worker = asyncio.create_task(work(kit.harness, forever=False))
    await asked.wait()
    for task_id in (waiting, running):
        assert await kit.command(f"/task cancel {task_id}") == f"Task {task_id} is cancelled."
    await worker
    assert (kit.project / "out").read_text() == "Last.\n"
    assert "already ended" in await bench.refused(f"/task cancel {last}")
    await kit.command(f"/task retry --queue {running}")
    kit.model.says("After all.")
    assert [task.result for task in await bench.drain()] == ["After all."]


async def test_a_lasting_worker_takes_up_what_died_but_not_for_ever(kit, bench):
    once, often = await bench.add("a"), await bench.add("b --deliver file:out")
    bench.edit(once, status="running", attempts=1)
    bench.edit(often, status="running", attempts=3)
    assert await bench.drain() == []
    kit.model.says("Back.")
    ended = []
    worker = asyncio.create_task(work(kit.harness, on_end=ended.append))
    await bench.until(lambda: len(ended) == 2)
    worker.cancel()
    await asyncio.wait([worker])
    assert {t.id: (t.status, t.attempts) for t in ended} == {once: ("done", 2), often: ("error", 3)}
    assert "That was attempt 3." in (kit.project / "out").read_text()


async def test_a_failure_is_the_exit_code_of_drain_and_wait(kit, bench):
    task_id = await bench.add()
    kit.model.then(ProviderError("No such model."))
    session = await kit.session()
    assert await session.run_command("/task drain") == 1
    assert await session.run_command(f"/task status --wait {task_id}") == 1
    assert "No such model." in await kit.command(f"/task status {task_id}")


async def test_a_project_that_has_gone_is_a_delivered_failure(kit, bench):
    await bench.add(f"work --deliver file:{kit.home}/out")
    shutil.rmtree(kit.project)
    await bench.drain()
    assert "is not a folder" in (kit.home / "out").read_text()


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1}', '{"version": 1, "id": "other"}'])
async def test_a_damaged_record_is_named_and_the_rest_go_on(kit, bench, text):
    await bench.add()
    path = kit.write(kit.home / "tasks/bad.json", text)
    kit.model.says("Fine.")
    assert "done" in await kit.command("/task drain")
    assert f"{path} is damaged" in kit.notices[0] and path.read_text() == text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("add ' '", "empty"),
        ("add -", "no stdin"),
        ("add x --runner locl", "Did you mean 'local'"),
        ("add x --repo a --commit b", "remote"),
        ("status ../config", "There is no task"),
        ("status ''", "There is no task"),
    ],
)
async def test_bad_input_is_refused_and_nothing_is_queued(kit, bench, line, message):
    assert message in await bench.refused(f"/task {line}")
    assert not list(kit.home.glob("tasks/*.json"))


async def test_a_huge_prompt_is_refused(kit, bench):
    with pytest.raises(ConfigError, match="over 1 MB"):
        await queue_task(kit.harness, "x" * 1_000_001)


async def test_run_prompt_resumes_a_session_only_if_there_is_one(kit, bench):
    seen = []
    kit.model.says("One.").says("Two.")
    for prompt in ("first", "second"):
        session_id = seen[0].id if seen else "gone"
        await run_prompt(
            kit.harness, prompt, project=kit.project, session_id=session_id, opened=seen.append
        )
    assert [m.text for m in seen[1].transcript] == ["first", "One.", "second", "Two."]


class Far:
    name, remote = "far", True

    @hookimpl(optionalhook=True)
    def register_task_runners(self):
        return [self]

    async def submit(self, task, *, start):
        self.task = task
        return task

    async def get(self, task_id):
        return self.task.changed(status="done", patch="--- a\n+++ b\n")


async def test_a_remote_task_names_a_commit_and_gives_a_patch(kit, bench):
    def git(*words):
        return subprocess.check_output(["git", *words], cwd=kit.project, text=True).strip()

    kit.add(Far())
    kit.settings["tasks.runner"] = "far"
    git("init", "-q")
    git("commit", "-qm", "first", "--allow-empty")
    assert "no remote called origin" in await bench.refused("/task start x")
    git("remote", "add", "origin", "ssh://git@example.invalid/a.git")
    task = json.loads(await kit.command("/task start x --json"))
    assert task["repository"] == "ssh://git@example.invalid/a.git"
    assert task["commit"] == git("rev-parse", "HEAD")
    assert await kit.command(f"/task status {task['id']} --patch") == "--- a\n+++ b"
    secret = "--repo https://token@example.invalid/a --commit a"
    assert "credential" in await bench.refused(f"/task add x {secret}")
    assert "own workers" in await bench.refused("/task drain")


async def test_a_task_waits_for_its_build(kit, bench):
    bench.enable("shell", "permissions")
    kit.settings["permissions.mode"] = "always-approve"
    kit.model.calls("run_shell", command="sleep 0.3", timeout=0.01).says("Waiting.").says("Built.")
    assert (await run_prompt(kit.harness, "Build.", project=kit.project)).text == "Built."
