import asyncio
import json
from importlib.resources import files

import pytest

from harmless_hookspecs import ModelInfo, ProviderError, Reply, ToolCall, Usage


def priced(kit, *replies):
    kit.model.info = ModelInfo(context_window=200_000, input_price=1000, output_price=2000)
    for text, calls in replies:
        kit.model.then(Reply(text, calls=calls, usage=Usage(100, 10)))


async def test_it_reports_passes_steps_tokens_and_cost(rig, kit):
    rig.task("one.json")
    rig.task("two.json")
    fix = ToolCall("a", "run_shell", {"command": "echo 'echo forty-two' > answer.sh"})
    priced(kit, ("", (fix,)), ("Done.", ()), ("All tests pass.", ()))
    code, report = await rig.eval("one.json two.json")
    assert (code, report["ok"], report["model"]) == (1, False, "scripted/model")
    assert "shell" in report["plugins"]
    assert [(r["status"], r["steps"]) for r in report["results"]] == [("passed", 2), ("failed", 1)]
    problem = report["results"][1]["checks"][0]["problem"]
    assert problem == "line 1: expected 'forty-two', got 'wrong'"
    usage = report["totals"]["usage"]
    assert (usage["input"], usage["output"], usage["cost"]) == (300, 30, pytest.approx(0.36))
    assert not list(rig.copies.iterdir())


async def test_a_missing_toolchain_is_skipped_and_is_no_pass(rig, kit):
    rig.task(needs=["no-such-compiler --version"], files={"answer.sh": "echo forty-two"})
    code, report = await rig.eval()
    assert (code, report["totals"]["passed"], report["totals"]["skipped"]) == (1, 0, 1)
    assert not kit.model.requests
    rig.task("other.json")
    rig.solves()
    assert "1 of 1 passed, 1 skipped" in await kit.command("/eval task.json other.json")


async def test_one_budget_covers_all_the_tasks(rig, kit):
    kit.settings["budget"] = 0.2
    rig.task()
    priced(kit, ("No.", ()), ("No.", ()))
    _, report = await rig.eval("task.json task.json task.json")
    assert report["results"][2]["reason"] == "Not run: the budget of $0.2 is spent."
    assert len(kit.model.requests) == 2


async def test_steps_and_time_are_limited(rig, kit):
    rig.task()
    kit.model.calls("read_file", path="answer.sh").then(lambda _: asyncio.Event().wait())
    (result,) = (await rig.eval("task.json --max-steps 1"))[1]["results"]
    assert (result["status"], result["steps"]) == ("failed", 1)
    (result,) = (await rig.eval("task.json --timeout 1"))[1]["results"]
    assert (result["status"], result["reason"]) == ("failed", "Stopped at the limit of 1 seconds.")


async def test_a_model_that_cannot_be_reached_is_an_error_and_no_score(rig, kit):
    rig.task()
    kit.model.then(ProviderError("The key was refused.", "quota"))
    code, report = await rig.eval("task.json task.json")
    assert (code, report["totals"]["errors"], len(kit.model.requests)) == (1, 2, 1)
    assert "The key was refused." in report["results"][0]["reason"]
    assert "No results yet" in await kit.command("/play score")


async def test_cancelling_leaves_no_copy(rig, kit):
    rig.task()
    asked = asyncio.Event()
    kit.model.then(lambda _: asked.set() or asyncio.Event().wait())
    running = asyncio.create_task(rig.eval())
    await asked.wait()
    assert list(rig.copies.iterdir())
    running.cancel()
    await asyncio.wait([running])
    assert not list(rig.copies.iterdir())


async def test_play_shows_the_work_and_score_keeps_the_latest_for_each_model(rig, kit):
    rig.task()
    kit.model.says("No.").says("No.")
    await rig.run("/play task.json")
    await rig.run("/play task.json --model scripted/other")
    with (kit.home / "evals/results.jsonl").open("a") as file:
        file.write('{"version": 1, "cut sho')
    rig.solves()
    shown = await kit.command("/play task.json")
    assert "> write_file solved" in shown
    assert "-echo wrong\n+echo forty-two" in shown
    score = json.loads(await kit.command("/play score --json"))
    passes = {s["setup"]["model"]: s["totals"]["passed"] for s in score["scores"]}
    assert passes == {"scripted/model": 1, "scripted/other": 0}
    assert score["damaged_lines"] == [3]
    assert "Skipped damaged lines" in await kit.command("/play score")


async def test_score_tells_plugin_sets_apart(rig, kit):
    rig.task()
    kit.model.says("No.").says("No.")
    await rig.eval()
    await kit.stop()
    kit.enable("todo")
    await rig.eval()
    lines = (await kit.command("/play score")).splitlines()
    assert [x for x in lines if "scripted" in x] == ["scripted/model", "scripted/model, with todo"]


async def test_from_a_shell_with_every_plugin(rig, kit):
    script = str(files("harmless_evals.demo") / "script.toml")
    done = kit.run("--mock-script", script, "eval", "fix-failing-test", "--model", "mock", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    (result,) = json.loads(done.stdout)["results"]
    assert (result["status"], result["steps"], result["refused_calls"]) == ("passed", 6, 0)


async def test_a_trial_waits_for_its_job(rig, kit):
    rig.task()
    mend = "sleep 0.3; echo 'echo forty-two' > answer.sh"
    kit.model.calls("run_shell", command=mend, background=True).says("Waiting.").says("Done.")
    code, report = await rig.eval()
    assert (code, report["results"][0]["steps"]) == (0, 3)
