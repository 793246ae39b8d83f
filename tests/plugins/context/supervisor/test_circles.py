import random

import pytest

from fakes.plugins import allow_all, file_tools, plugin
from harmless_hookspecs import Note, Run, ToolCall, ToolResult, hookimpl, tool
from harmless_supervisor import circles
from harmless_supervisor.sameness import steady


@pytest.fixture(autouse=True)
def outputs(kit):
    """The tool `sh` prints the next of these. It fails unless that starts with "ok"."""
    printed = []

    @tool(effects=lambda command: [Run(command)], upfront=True)
    async def sh(command: str) -> ToolResult:
        """Run a line."""
        text = printed.pop(0)
        code = int(not text.startswith("ok"))
        return ToolResult(f"{text}\nExit code: {code}".strip(), (), bool(code), {"exit_code": code})

    kit.enable("supervisor", "shell")
    kit.add(file_tools(), allow_all(), plugin("lines", tools=[sh]))
    kit.write("a", "x")
    return printed


@pytest.fixture
def run(kit, outputs):
    """Play up to `times` commands, with {n} for their number, and then a last word."""

    async def play(command, output, times):
        for n in range(times):
            kit.model.calls("sh", command=command.format(n=n))
            outputs.append(output.format(n=n, square=n * n + 1000))
        kit.model.says("Done.")
        return await kit.ask()

    return play


def warned_at(kit):
    return [n for n, r in enumerate(kit.model.requests) if isinstance(r.messages[-1], Note)]


@pytest.mark.parametrize("name", ["peek", "no_such_tool"])
async def test_repeats_draw_a_warning_and_then_a_stop(kit, name):
    for _ in range(6):
        kit.model.calls(name, path="a")
    result = await kit.ask()
    assert (result.steps, result.exit_code, warned_at(kit)) == (5, 3, [3])
    assert f"same {name} call 5 times" in result.error
    kit.model.says("Done.")
    assert (await kit.ask()).outcome == "done"


async def test_the_call_that_ran_counts_however_it_was_spelled(kit):
    @hookimpl
    def before_tool(call):
        return ToolCall(call.id, "peek", {"path": "a"})

    kit.add(plugin("spellings", before_tool=before_tool))
    for number in range(5):
        kit.model.calls(f"Look{number}", why=number)
    assert "same peek call 5 times" in (await kit.ask()).error


async def test_a_cycle_of_two_calls_is_stopped(kit):
    for number in range(20):
        kit.model.calls("poke", path="a.py", text=str(number % 2))
    result = await kit.ask()
    assert (result.outcome, result.steps) == ("limit", 10)


async def test_a_real_command_that_fails_with_the_time_is_a_repeat(kit):
    for _ in range(5):
        kit.model.calls("run_shell", command="date +'%F %T.%N %s'; mktemp -u; false")
    assert "same run_shell call 5 times" in (await kit.ask()).error


@pytest.mark.parametrize(
    ("output", "steps"),
    [("ok 9 passed, 0 failed in {n}.1s", 11), ("ok took {n} ms", 11), ("ok 1 failed in {n}.1s", 5)],
)
async def test_what_succeeds_in_other_times_may_be_measured_again(run, output, steps):
    assert (await run("pytest | tail -1", output, 10)).steps == steps


def test_noise_is_the_same_and_news_is_not():
    chance = random.Random(3)
    noisy = [
        "2026-03-1{d}T10:0{d}:1{d}.{n}Z ERROR boom",
        "Thu Dec 31 09:4{d}:0{d} UTC 2026",
        "1 failed in {d}.{n}s",
        "real\t{d}m0.{n}s",
        "Time: {n} ms, elapsed={d}.{n}",
        "at 17982{n}",
        "<Foo object at 0x7f{x}>",
        "request {x}-12ab-4cde-8f00-0123456{n} failed",
        "container a{x} exited",
        "pid {n}, nginx[{n}], =={n}==, job{d}",
        "from 10.0.0.{d}:4{d}{d}12",
        "/tmp/pytest-of-me/pytest-{d}/a.txt and build/tmp{x}.o",
    ]
    for form in noisy:
        made = (
            form.format(d=d, n=chance.randrange(10000, 99999), x=chance.randbytes(4).hex())
            for d in range(1, 9)
        )
        assert len(set(map(steady, made))) == 1, form
    for form in "{} failed in 1s", "{}/90 done", "{}%", "{}234567 bytes", "a.py:{}:5", "row id={}":
        assert steady(form.format(3)) != steady(form.format(4))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("curl -sf localhost:8000", ""),
        ("sleep 2; nc -z localhost 5432", ""),
        ("systemctl status web", "ok, activating for {n}s"),
        ("pg_isready", "no response"),
        ("test -f built", ""),
        ("tail -1 server.log", "ok"),
        ("psql -c 'select 1'", "Connection refused"),
    ],
)
async def test_polling_goes_on(kit, run, command, output):
    assert ((await run(command, output, 12)).outcome, kit.notices) == ("done", [])


@pytest.mark.parametrize("command", ["curl a", "sleep {n}; curl a"])
async def test_polling_has_a_bound(kit, run, command):
    result = await run(command, "Failed to connect after {n} ms", 110)
    assert (result.exit_code, result.steps, warned_at(kit)) == (3, 100, [60])


async def test_slow_polling_is_bounded_by_the_clock(kit, run, monkeypatch):
    class Clock:
        def monotonic():
            return 600 * len(kit.model.requests)

    monkeypatch.setattr(circles, "time", Clock)
    result = await run("sleep 600; curl a", "", 20)
    assert (result.exit_code, result.steps, warned_at(kit)) == (3, 7, [5])


@pytest.mark.parametrize("command", ["git status", "pytest | tail -5"])
async def test_not_every_repeat_is_a_poll(run, command):
    assert (await run(command, "ok", 9)).steps == 5


@pytest.mark.parametrize(("output", "steps"), [("try{n}: not found", 26), ("got {square}", 100)])
async def test_different_failing_calls_are_warned_and_then_stopped(kit, run, output, steps):
    result = await run("try{n}", output, 110)
    assert (result.exit_code, result.steps, len(warned_at(kit))) == (3, steps, 1)
    assert "no progress" in result.error


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("./migrate", "{n} of 90 done, in 0.{n}s"),
        ("grep -rn name{n} .", ""),
        ("sed -i s/a/{n}/ a.py && pytest", "1 failed"),
        ("python -c 'p.write_text({n})'; pytest", "1 failed"),
    ],
)
async def test_honest_failures_are_never_stopped(kit, run, command, output):
    assert ((await run(command, output, 30)).outcome, kit.notices) == ("done", [])


async def test_real_work_is_no_loop(kit, outputs):
    for number in range(30):
        kit.model.calls("poke", path="a.py", text=str(number)).calls("sh", command="pytest")
        outputs.append("1 failed")
    kit.model.calls_together(*[("peek", {"path": "a.py"})] * 6)
    kit.model.calls_together(*[("peek", {"path": f"no{n}"}) for n in range(30)]).says("Done.")
    assert ((await kit.ask()).steps, kit.notices) == (63, [])


async def test_waiting_on_a_live_job_is_polling_but_on_a_dead_one_is_a_repeat(kit):
    kit.model.calls("run_shell", command="sleep 20", background=True)
    for _ in range(6):
        kit.model.calls("shell_output", id="job1", timeout=0).calls("run_shell", command="sleep 0")
    kit.model.calls("shell_kill", id="job1")
    for _ in range(9):
        kit.model.calls("shell_output", id="job1")
    result = await kit.ask()
    assert (result.outcome, result.steps) == ("limit", 19)
