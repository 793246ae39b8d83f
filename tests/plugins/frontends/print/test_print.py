import json
import os
import pty
import signal
import subprocess

import pytest

from fakes.plugins import install_echo
from harmless_core.testing import COMMAND

TOOLS = """
import asyncio
from harmless_hookspecs import *

@tool(effects=lambda path: [Write(path)])
def touch(session: Session, path: str) -> str:
    session.resolve(path).touch()
    return "touched"

@tool(effects=[])
async def hang() -> None:
    await asyncio.sleep(60)

register_tools = hookimpl(lambda: [touch, hang])
"""
TOUCH = 'touch {"path": "a"}'


@pytest.fixture(autouse=True)
def _echo(kit):
    install_echo(kit)
    kit.write(kit.home / "plugins/tools.py", TOOLS)


def test_stdout_is_the_reply_alone_and_progress_is_on_stderr(kit):
    done = kit.run("-p", TOUCH, "--permission-mode", "accept-edits")
    assert (done.returncode, done.stdout) == (0, "echo 1: touched\n")
    assert done.stderr == "> touch a\n2 steps, 2 tokens in, 2 out, cost unknown\n"


def test_json_is_one_object_with_the_session_to_resume(kit):
    first = json.loads(kit.run("-p", "hi", "--output-format", "json").stdout)
    assert (first["result"], first["is_error"], first["steps"]) == ("echo 1: hi", False, 1)
    assert first["usage"]["cost"] is None
    kit.run("-p", "another session")
    assert kit.run("--resume", first["session_id"], "-p", "more").stdout == "echo 2: more\n"


def test_stream_json_is_an_event_a_line_and_ends_with_the_result(kit):
    done = kit.run("-p", "a\u2028b", "--output-format", "stream-json")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert [event["type"] for event in events if event["type"] != "message_added"] == [
        *("session_started", "system", "turn_started", "request_started", "text_delta"),
        *("assistant", "turn_ended", "result"),
    ]
    assert events[-1]["result"] == "echo 1: a\u2028b"
    assert len({event["session_id"] for event in events}) == 1


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["fail"], 1, "The vendor is out of order."),
        (["hi", "--model", "none/x"], 2, "no connection 'none'"),
        (["hi", "-c"], 2, "no session to continue"),
        ([TOUCH, "--max-steps", "1"], 3, "step limit of 1"),
        ([TOUCH, "--model", "echo/dear", "--budget", "0.5"], 3, "budget of $0.5"),
        ([TOUCH], 4, "--permission-mode"),
    ],
)
def test_each_ending_has_its_exit_code_on_stderr_and_in_the_json(kit, arguments, code, words):
    done = kit.run("-p", *arguments, "--output-format", "json")
    assert (done.returncode, json.loads(done.stdout)["exit_code"]) == (code, code)
    assert words in done.stderr


def test_an_open_silent_stdin_hangs_neither_the_start_nor_an_approval(kit):
    reading, writing = os.pipe()
    done = kit.run("-p", TOUCH, stdin=reading)
    os.close(reading)
    os.close(writing)
    assert done.returncode == 4
    assert not (kit.project / "a").exists()


def test_a_dash_reads_the_prompt_from_stdin(kit):
    assert kit.run("-p", "-", input="\ufeffone\ntwo é").stdout == "echo 1: one\ntwo é\n"
    assert kit.run("-p", "-", input="").returncode == 2
    assert "over 10 MB" in kit.run("-p", "-", input="x" * 10_000_001).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_turn_in_good_order(kit, number):
    line = [*COMMAND, "-p", "hang {}", "--output-format", "json"]
    with subprocess.Popen(line, cwd=kit.project, stdout=-1, stderr=-1, text=True) as process:
        assert process.stderr.readline() == "> hang\n"
        process.send_signal(number)
        stdout, _ = process.communicate()
    assert (process.returncode, json.loads(stdout)["outcome"]) == (130, "aborted")
    assert kit.run("-c", "-p", "back").stdout == "echo 2: back\n"


def test_a_terminal_is_shown_escape_sequences_and_a_pipe_gets_the_text_as_it_is(kit):
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, "-p", "a\x1b[2Jb"], cwd=kit.project, stdout=terminal, check=True)
    assert os.read(screen, 1000) == b"echo 1: a\\x1b[2Jb\r\n"
    os.close(screen)
    os.close(terminal)
    assert kit.run("-p", "a\x1b[2Jb").stdout == "echo 1: a\x1b[2Jb\n"
    assert "\x1b" not in kit.run("-p", 'touch {"path": "\\u001b[2J"}').stderr


def test_an_ascii_locale_and_a_closed_pipe_cause_no_crash(kit, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert kit.run("-p", "é").stdout == "echo 1: \\xe9\n"
    reading, writing = os.pipe()
    os.close(reading)
    for form in ("text", "stream-json"):
        line = [*COMMAND, "-p", "hi", "--output-format", form, "--quiet"]
        done = subprocess.run(line, cwd=kit.project, stdout=writing, stderr=-1, text=True)
        assert (done.returncode, done.stderr) == (1, "")
    os.close(writing)


def test_no_flag_is_advised_for_a_call_that_only_a_person_can_approve(kit):
    kit.write(kit.home / "config.toml", 'permissions.ask = ["Edit(a)"]')
    done = kit.run("-p", TOUCH, "--permission-mode", "always-approve", "--model", "echo")
    assert done.returncode == 4
    assert "approve touch, so that did not run. No flag allows it" in done.stderr


def test_the_better_mode_is_advised_only_where_it_would_help(kit):
    def advice(call, *flags):
        done = kit.run("-p", call, "--model", "echo", "--quiet", *flags)
        assert done.returncode == 4 and "always-approve" in done.stderr
        return done.stderr

    assert "accept-edits" in advice(TOUCH)
    command = 'run_shell {"command": "touch a"}'
    unconfined = "--permission-mode", "accept-edits", "--sandbox", "off"
    assert "accept-edits" not in advice(command, *unconfined)
