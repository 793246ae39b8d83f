"""The terminal is left as it was found, and poor terminals get plain lines."""

import os
import re
import shlex
import signal
import termios

import psutil
import pytest

from fakes.terminal import ctrl
from fakes.vendors import Call, Step
from harmless_core.testing import COMMAND

BRACKETED_PASTE = 2004 << 5
HANGING = Step("Half a thought, and more of it", cut=True, hang=True)

CRASH = """
import harmless_tui.inline.screen as screen
compose = screen.compose
screen.compose = lambda it, *rest: 1 / 0 if it.draft == "boom" else compose(it, *rest)
"""


def assert_restored(terminal):
    assert terminal.modes == terminal.first_modes
    assert not terminal.screen.cursor.hidden
    assert BRACKETED_PASTE not in terminal.screen.mode


def test_sigterm_ends_a_turn_and_restores_the_terminal(bench):
    bench.vendor.then(HANGING)
    terminal = bench.start("Go", ready="Half a")
    assert BRACKETED_PASTE in terminal.screen.mode
    assert not terminal.modes[3] & termios.ECHO
    terminal.process.terminate()
    assert terminal.wait_exit() == 128 + signal.SIGTERM
    assert_restored(terminal)
    assert 'To go on with "Go": harmless --resume' in terminal.text


def test_closing_the_window_ends_the_program_in_good_order(bench, kit):
    bench.vendor.then(HANGING)
    terminal = bench.start("Go", ready="Half a")
    terminal.hang_up()
    assert terminal.process.wait(30) in (0, 128 + signal.SIGHUP)
    assert not list(kit.home.glob("logs/crash*"))
    assert "Half a" in next(kit.home.glob("sessions/*/*/messages.jsonl")).read_text()


def test_sigterm_ends_the_editor_too(bench):
    terminal = bench.start(env={"EDITOR": "sh -c 'echo In the editor; exec cat'"})
    terminal.press(ctrl("g"))
    terminal.wait_for("In the editor")
    [editor] = psutil.Process(terminal.process.pid).children()
    terminal.process.terminate()
    assert terminal.wait_exit() == 128 + signal.SIGTERM
    assert not editor.is_running()
    assert_restored(terminal)


def test_a_crash_restores_the_terminal(bench, kit):
    kit.write(kit.home / "plugins/crash.py", CRASH)
    terminal = bench.start()
    terminal.press("boom")
    assert terminal.wait_exit() == 1
    assert "Plugin 'crash' failed in the frontend" in terminal.text
    assert_restored(terminal)


def test_suspending_restores_the_terminal_and_keeps_the_draft(bench):
    terminal = bench.run(["sh", "-i"], env={"PS1": "shell$ "})
    terminal.enter(shlex.join(COMMAND))
    terminal.wait_for("fake/model")
    terminal.press("half", ctrl("z"))
    terminal.wait_for("Stopped")
    [program] = psutil.Process(terminal.process.pid).children()
    assert program.status() == psutil.STATUS_STOPPED
    assert_restored(terminal)
    terminal.enter("fg")
    terminal.wait_for(re.compile("fg.*› half", re.S))
    terminal.press(" more")
    terminal.wait_for("› half more")
    terminal.press(ctrl("c"), ctrl("d"))
    terminal.wait_until(lambda: not program.is_running())


@pytest.mark.parametrize("env", [{"TERM": "dumb"}, {"NO_COLOR": "1"}])
def test_the_plain_mode_has_questions_and_no_escape_sequence(bench, kit, env):
    call = Call("write_file", {"path": "a.txt", "content": "a"})
    bench.vendor.then(Step(calls=[call]), "All **done**.", HANGING)
    terminal = bench.start(env=env, ready=re.compile("^>", re.M))
    terminal.enter("one\\\rtwo")
    terminal.wait_for("1. Yes, once")

    def answer_again():
        """An answer that comes with the question is turned away."""
        if terminal.cursor_line == "answer>":
            written = len(terminal.raw)
            terminal.enter("y")
            terminal.wait_until(lambda: re.search(rb"answer> |a\.txt", terminal.raw[written:]))
        return "All " in terminal.text

    terminal.wait_until(answer_again)
    assert (kit.project / "a.txt").exists()
    assert bench.prompts() == ["one\ntwo"]
    terminal.wait_until(lambda: terminal.cursor_line == ">")
    terminal.enter("more")
    terminal.wait_until(lambda: len(bench.vendor.requests) == 3)
    terminal.press(ctrl("c"))
    terminal.wait_until(lambda: "^C" in terminal.text and terminal.cursor_line == ">")
    terminal.press(ctrl("d"))
    assert terminal.wait_exit() == 0
    assert b"\x1b" not in terminal.raw
    assert_restored(terminal)


def test_an_ascii_locale_raises_nothing(bench):
    bench.vendor.then("Caf\u00e9 \U0001f642 served.")
    no_utf8 = {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    terminal = bench.start(env={"LC_ALL": "C", **no_utf8})
    terminal.enter("caf\u00e9?")
    terminal.wait_for(re.compile(r"served\..*Ask anything.*fake/model - ask", re.S))
    terminal.press(ctrl("d"))
    assert terminal.wait_exit() == 0
    assert terminal.raw.isascii()


def test_without_a_terminal_it_explains_or_runs_the_prompt(bench, kit):
    bench.vendor.then("Hello.")
    refused = kit.run()
    assert refused.returncode == 2
    assert "not a terminal" in refused.stderr
    done = kit.run("Hi", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, done.stdout) == (0, "Hello.\n")
    assert "harmless_tui" in done.stderr
    assert not re.search(r"\| +(prompt_toolkit|rich|textual)$", done.stderr, re.M)


def test_what_is_left_running_is_named_at_exit(bench, kit):
    command = "nohup sleep 60 & echo $! >pid"
    bench.vendor.then(Step(calls=[Call("run_shell", {"command": command})]), "It is up.")
    terminal = bench.start("Go", "--permission-mode", "always-approve", ready="It is up.")
    survivor = psutil.Process(int((kit.project / "pid").read_text()))
    try:
        terminal.process.terminate()
        terminal.wait_exit()
        assert terminal.text.count(f"Left running: process {survivor.pid}") == 1
    finally:
        survivor.kill()
