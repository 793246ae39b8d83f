"""However /auto ends, it leaves its report."""

import asyncio
import signal
import subprocess
import threading

import pytest

from fakes.grading import SPEC, graded
from harmless_core.testing import COMMAND
from harmless_hookspecs import ModelInfo, ProviderError, Reply, ToolCall, Usage

REPORT = ".harmless/auto-report.md"


async def auto(kit, arguments="greet Ada"):
    code = await (await kit.session()).run_command(f"/auto {arguments}")
    return code, (kit.project / REPORT).read_text()


def works(kit, content):
    return kit.model.calls("write_file", path="greet.txt", content=content).says("Written.")


def hangs(kit):
    reached = asyncio.Event()

    async def hang(_):
        reached.set()
        await asyncio.Event().wait()

    kit.model.then(hang)
    return reached


async def test_met_takes_the_threshold_and_every_criterion(kit):
    kit.write(".harmless/spec.md", SPEC)
    works(kit, "hello").says(graded(10, True, False))
    works(kit, "hello ada").says(graded(6.9, True, True))
    works(kit, "hello Ada").says(graded(7, True, True))
    code, report = await auto(kit, "--spec")
    assert code == 0
    assert "Verdict: met\n- Rounds: 3\n- Resets: 0\n- Cost: $0.0000" in report
    assert "Round 1: not passed, 10 of 10 (needs 7), 1 of 2 criteria met" in report
    assert "Round 2: not passed, 6.9 of 10" in report
    assert (await kit.session()).title == "Greet people by name."
    assert "## Done criteria\n\n- [x] greet.txt says hello\n- [x] It names Ada" in report
    assert "as last graded\n\n- greet.txt\n\n" in report


async def test_rounds(kit):
    works(kit, "a").says(graded(3))
    works(kit, "b").says(graded(4))
    code, report = await auto(kit, "greet Ada --max 2")
    assert code == 3
    assert "Verdict: rounds\n- Rounds: 2" in report
    assert "Name her." in report


async def test_a_stall_is_three_rounds_in_a_row_with_no_change_and_no_gain(kit):
    works(kit, "a").says(graded(3))
    for score in (3, 3, 4, 4, 2):
        kit.model.says("Thought.").says(graded(score))
    works(kit, "b").says(graded(1))
    for score in (2, 3, 4):
        kit.model.says("Thought.").says(graded(score))
    code, report = await auto(kit)
    assert code == 3
    assert "Verdict: stalled\n- Rounds: 10" in report


@pytest.mark.parametrize("calls", [(), (ToolCall("1", "list_dir"),)], ids=["critic", "mid-turn"])
async def test_the_budget_holds_within_a_round_and_only_for_the_run(kit, calls):
    kit.model.then(Reply("Before.", usage=Usage(cost=9)))
    await kit.ask()
    kit.model.then(Reply("Dear.", calls, usage=Usage(cost=0.6)))
    code, report = await auto(kit, "greet Ada --budget 0.5")
    assert (code, len(kit.model.requests)) == (3, 2)
    assert "Verdict: budget" in report
    assert "Cost: $0.6000" in report
    kit.model.says("After.")
    assert (await kit.ask()).outcome == "done"


async def test_a_budget_with_an_unknown_price(kit):
    kit.model.info = ModelInfo(context_window=200_000)
    kit.model.says("Done.")
    _, report = await auto(kit, "greet Ada --budget 5")
    assert "Verdict: budget" in report
    assert "price is unknown" in report


async def test_deadline(kit):
    hangs(kit)
    code, report = await auto(kit, "greet Ada --deadline 0.2s")
    assert code == 3
    assert "Verdict: deadline" in report
    assert not (await kit.session()).busy


async def test_limit(kit):
    kit.settings["max_steps"] = 1
    works(kit, "a")
    code, report = await auto(kit)
    assert code == 3
    assert "Verdict: limit" in report


@pytest.mark.parametrize("before", [0, 1], ids=["worker", "critic"])
async def test_error(kit, before):
    kit.write(".harmless/spec.md", SPEC)
    for _ in range(before):
        kit.model.says("Done.")
    kit.model.then(ProviderError("No credit is left.", "quota"))
    code, report = await auto(kit, "--spec")
    assert code == 1
    assert "Verdict: error" in report
    assert "No credit is left." in report
    assert "- [ ] It names Ada (not judged)" in report


async def test_an_unapproved_edit(kit):
    kit.settings["permissions.mode"] = "ask"
    works(kit, "a").says(graded(0))
    code, report = await auto(kit)
    assert code == 4
    assert "Verdict: unapproved" in report
    assert "approve write_file" in report


async def test_an_unapproved_check(kit):
    kit.settings["checks.commands"] = ["sh check.sh"]
    kit.model.says("Done.")
    code, report = await auto(kit, "greet Ada --verify")
    assert code == 4
    assert "Bash(sh check.sh)" in report


@pytest.mark.parametrize("during", ["work", "grading"])
@pytest.mark.parametrize("how", ["abort", "cancel"])
async def test_interrupted(kit, during, how):
    works(kit, "a").says(graded(3))
    if during == "grading":
        kit.model.says("Done.")
    reached = hangs(kit)
    session = await kit.session()
    running = asyncio.create_task(session.run_command("/auto greet Ada"))
    await asyncio.wait_for(reached.wait(), 60)
    assert "Verdict: running\n- Rounds: 1" in (kit.project / REPORT).read_text()
    assert await session.run_command("/iterate something else") == 1
    session.abort() if how == "abort" else running.cancel()
    await asyncio.wait([running])
    assert running.cancelled() if how == "cancel" else running.result() == 130
    assert "Verdict: interrupted\n- Rounds: 1" in (kit.project / REPORT).read_text()
    assert list(kit.harness.live_sessions) == [session.id]


def test_ctrl_c_in_a_shell(kit):
    kit.write(
        kit.home / "plugins/hang.py",
        "import asyncio\nfrom harmless_hookspecs import hookimpl\n"
        "@hookimpl\nasync def before_request():\n    await asyncio.Event().wait()\n",
    )
    line = [*COMMAND, "--model", "mock", "auto", "greet Ada"]
    environment = {"cwd": kit.project, "stdin": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(line, stdout=subprocess.PIPE, **environment) as process:
        watchdog = threading.Timer(100, process.kill)
        watchdog.start()
        try:
            assert process.stdout.readline() == "Round 1 of 12.\n"
            process.send_signal(signal.SIGINT)
            assert "The run was interrupted." in process.stdout.read()
            assert process.wait() == 130
        finally:
            watchdog.cancel()
            process.kill()
    assert "Verdict: interrupted" in (kit.project / REPORT).read_text()


async def test_the_report_is_not_written_through_a_link(kit):
    precious = kit.write(kit.home / "precious", "mine")
    (kit.project / ".harmless").mkdir()
    (kit.project / REPORT).symlink_to(precious)
    kit.model.says("Done.").says(graded(9))
    await kit.command("/auto greet Ada")
    assert precious.read_text() == "mine"
    assert "Verdict: met" in ((await kit.session()).folder / "auto-report.md").read_text()


@pytest.mark.parametrize("own_rules", [None, "/pages\n"])
async def test_git_ignores_the_report_unless_the_user_has_rules_there(kit, own_rules):
    subprocess.run(["git", "init", "-q", "--template="], cwd=kit.project, check=True)
    kit.write(".harmless/spec.md", SPEC)
    if own_rules:
        kit.write(".harmless/.gitignore", own_rules)
    works(kit, "hello Ada").says(graded(9, True, True))
    _, report = await auto(kit, "--spec")
    assert "as last graded\n\n- greet.txt\n\n" in report
    listed = subprocess.check_output(
        ["git", "ls-files", "--others", "--exclude-standard"], cwd=kit.project, text=True
    )
    more = [".harmless/.gitignore", REPORT] if own_rules else []
    assert listed.split() == [*more, ".harmless/spec.md", "greet.txt"]
