import asyncio
import os
import random

import pytest

from harmless_core import Harness
from harmless_hookspecs import UserMessage
from harmless_monitor import status_items
from harmless_shell import Matcher


@pytest.fixture
async def watcher(kit):
    kit.enable("monitor", "shell")
    kit.settings["monitor.interval"] = 0
    for _ in range(20):
        kit.model.says("Seen.")
    return kit


async def call(kit, tool="monitor", **arguments):
    kit.answer("yes")
    return await (await kit.session()).call(tool, arguments)


def messages(kit):
    """What the model has been sent by monitors."""
    sent = kit.model.requests[-1].messages if kit.model.requests else []
    return [m.text for m in sent if isinstance(m, UserMessage) and m.source == "monitor"]


async def heard(kit, text):
    async with asyncio.timeout(30):
        while text not in "\n".join(messages(kit)):
            await asyncio.sleep(0.01)
    return "\n".join(messages(kit))


def append(path, text):
    with path.open("a") as file:
        file.write(text)


async def test_only_new_matching_lines_wake_the_session(watcher):
    log = watcher.write("a.log", "ERROR old\n")
    await call(watcher, pattern="^ERROR.*w$|old", path="a.log")
    assert not watcher.questions
    append(log, "fine\n\x1b[31mERROR\x1b[0m new\r\n")
    assert await heard(watcher, "new") == f"monitor1, watching {log}:\n> ERROR new"


async def test_follows_creation_truncation_and_rotation(watcher):
    log = watcher.project / "a.log"
    assert "does not exist yet" in (await call(watcher, pattern="hit", path="a.log")).text
    log.write_text("hit 1\n")
    await heard(watcher, "hit 1")
    log.write_text("hit 2, and longer than before\n")
    await heard(watcher, "> hit 2")
    append(log.rename(watcher.project / "a.log.1"), "hit 3")
    log.write_text("hit 4\n")
    text = await heard(watcher, "hit 4")
    assert [line[2:7] for line in text.split("\n") if line[0] == ">"] == [
        f"hit {n}" for n in (1, 2, 3, 4)
    ]


async def test_a_link_put_in_its_place_is_not_followed(watcher):
    log, other = watcher.write("a.log", ""), watcher.write("other", "hit private\n")
    await call(watcher, pattern="hit", path="a.log")
    log.unlink()
    log.symlink_to(other)
    assert "private" not in await heard(watcher, "through a link")


async def test_a_chatty_command_is_summed_up_and_its_end_reported(watcher):
    watcher.settings["monitor.interval"] = 3600
    await call(watcher, pattern=r"\d", command="seq 5000; exit 3")
    assert len(watcher.questions) == 1
    text = await heard(watcher, ") ended with exit code 3")
    assert len(messages(watcher)) <= 2
    assert text.count("\n> ") <= 40
    assert "more matching lines left out" in text
    assert status_items(await watcher.session()) is None


async def test_lines_wait_for_the_interval_and_stopping_returns_them(watcher):
    watcher.settings["monitor.interval"] = 3600
    log = watcher.write("a.log", "")
    await call(watcher, pattern="hit", path="a.log")
    await call(watcher, pattern="later", path="a.log")
    append(log, "hit 1\n")
    await heard(watcher, "hit 1")
    append(log, "hit 2\nlater\n")
    assert "hit 2" not in await heard(watcher, "> later")
    assert (await call(watcher, "monitor_stop", id="1")).text == "Stopped monitor1.\n> hit 2"


async def test_the_message_limit_stops_the_monitor_and_its_command(watcher):
    watcher.settings["monitor.max_messages"] = 2
    await call(watcher, pattern="x", command="while :; do echo x; sleep 0.05; done")
    await heard(watcher, "monitor.max_messages")
    assert len(messages(watcher)) == 2
    assert "its monitor stopped" in (await call(watcher, "shell_output")).text


async def test_a_job_keeps_its_output_and_outlives_its_monitor(watcher):
    command = "until [ -e go ]; do sleep 0.02; done; echo ready; sleep 600"
    await call(watcher, "run_shell", command=command, background=True)
    await call(watcher, pattern="ready", shell="job1")
    watcher.write("go", "")
    await heard(watcher, "> ready")
    await call(watcher, "monitor_stop", id="monitor1")
    assert "ready" in (await call(watcher, "shell_output", id="job1")).text
    assert "running" in (await call(watcher, "shell_output")).text


async def test_closing_stops_everything(watcher):
    session, before = await watcher.session(), asyncio.all_tasks()
    await call(watcher, pattern="x", path="a.log")
    await call(watcher, pattern=r"\d", command="echo $$; exec sleep 600")
    pid = int((await heard(watcher, "> ")).split("> ")[-1])
    assert status_items(session) == ["2 monitors"]
    await watcher.stop()
    assert not [task for task in asyncio.all_tasks() - before if "Watch" in repr(task)]
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_a_pattern_that_backtracks_stops_its_monitor(watcher, monkeypatch):
    monkeypatch.setattr("harmless_shell.matching._SECONDS", 0.1)
    log = watcher.write("a.log", "")
    await call(watcher, pattern="^(a|aa)+$", path="a.log")
    append(log, "a" * 100 + "!\n")
    assert "monitor1 has stopped" in await heard(watcher, "took too long")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"pattern": "x"}, "exactly one"),
        ({"pattern": "x", "path": "a", "shell": "1"}, "exactly one"),
        ({"pattern": "(", "path": "a"}, "not a valid regular expression"),
        ({"pattern": "((a{999}){999}){999}", "path": "a"}, "too large"),
        ({"pattern": "x", "path": "."}, "not a regular file"),
        ({"pattern": "x", "shell": "job9"}, "no job"),
    ],
)
async def test_bad_calls(watcher, arguments, words):
    result = await call(watcher, **arguments)
    assert result.is_error
    assert words in result.text


async def test_the_count_is_limited(watcher):
    watcher.settings["monitor.max_monitors"] = 1
    await call(watcher, pattern="x", path="a")
    assert "monitor.max_monitors" in (await call(watcher, pattern="x", path="b")).text
    assert "monitor1: " in (await call(watcher, "monitor_stop", id="7")).text


async def test_a_command_that_nobody_approves_does_not_run(watcher):
    result = await (await watcher.session()).call("monitor", {"pattern": "x", "command": "touch a"})
    assert result.is_error
    assert "no background jobs" in (await call(watcher, "shell_output")).text


async def test_plan_mode_refuses_only_a_command_that_can_write(watcher):
    watcher.enable("permissions", "plan")
    await watcher.command("/plan")
    assert not (await call(watcher, pattern="x", path="a.log")).is_error
    assert "plan mode" in (await call(watcher, pattern="x", command="touch a")).text.lower()
    watcher.write("b.log", "hit\n")
    await call(watcher, pattern="hit", command="cat b.log")
    await heard(watcher, "> hit")
    assert not watcher.questions
    assert not (watcher.project / "a").exists()


async def test_a_chat_has_no_monitors(kit):
    options = {"settings": kit.settings, "plugins": [kit.model], "only": ["monitor"]}
    async with Harness(None, home=kit.home, **options) as chat:
        assert "monitor" not in await (await chat.new_session()).tools()


async def test_a_named_pipe_is_refused_at_once(watcher):
    os.mkfifo(watcher.project / "pipe")
    assert "not a regular file" in (await call(watcher, pattern="x", path="pipe")).text


def test_matches_do_not_depend_on_how_text_is_cut():
    rng = random.Random(1)
    for _ in range(100):
        text = "".join(rng.choices("ab\n", k=60))
        cuts = [0, *sorted(rng.sample(range(60), 6)), 60]
        matcher = Matcher("ab", str)
        found = [m for i in range(7) for m in matcher.feed(text[cuts[i] : cuts[i + 1]])]
        assert found + matcher.finish() == [line for line in text.split("\n") if "ab" in line]


def test_a_long_line_is_masked_and_cut_around_the_match():
    matcher = Matcher("hit", lambda text: text.replace("sk-dummy", "***"))
    [line] = matcher.feed("x" * 5000 + "hit sk-dummy" + "y" * 100_000 + "\n")
    assert "hit ***" in line
    assert len(line) == 410
