"""What the users of other agents expect to find."""

import os
import re
import shlex
import socket
import subprocess
import time

import pytest
from PIL import Image

from fakes.counterparts import counterpart
from fakes.terminal import ENTER, ESC, TAB, UP, ctrl
from fakes.vendors import Call, Step
from harmless_core.testing import COMMAND

IDLE = "Ask anything"
COUNTING = "for n in $(seq 9999); do echo $WHO$n; sleep .05; done"


def shell(command):
    return Step(calls=[Call("run_shell", {"command": command})])


def then_idle(text):
    return re.compile(f"{text}.*{IDLE}", re.S)


def test_everyday_commands_ask_no_model(bench, kit):
    subprocess.run(["git", "init", "-qb", "topic"], cwd=kit.project, check=True)
    kit.write("new.py", "import os\n")
    bench.vendor.then("Plum.", "No idea.")
    terminal = bench.start("Choose a word", ready="project (topic)")
    terminal.wait_for(then_idle("Plum"))
    terminal.wait_until(lambda: terminal.screen.title == "Choose a word · project")
    for typed, shown in {
        "/status": "Branch: topic\nModel: fake/model\nMode: ask",
        "/cost": "Last turn",
        "/diff": "new.py (new)\n  1 + import os",
        "/context": "The figures are|Conversation",
        "/agents": "explore",
        "/skills": "Write one as",
        "/tasks": "Nothing runs in the background",
        "/frobnicate": "There is no command /frobnicate",
    }.items():
        terminal.enter(ctrl("l") + typed)
        terminal.wait_for(re.compile(shown if "|" in shown else re.escape(shown)))
    terminal.wait_until(lambda: terminal.cursor_line == "› /frobnicate")
    terminal.press(ctrl("u"), "/clear", ENTER, "Which word?", ENTER)
    terminal.wait_for(then_idle("No idea"))
    assert "Plum" not in terminal.text
    assert "Plum" in terminal.everything
    assert (len(bench.vendor.bodies), bench.prompts()) == (2, ["Which word?"])
    terminal.enter("/quit")
    assert terminal.wait_exit() == 0
    assert terminal.text.count("To go on") == 1
    assert terminal.raw.count(b"\x1b[22;0t") == terminal.raw.count(b"\x1b[23;0t") == 1


def test_output_shows_as_it_comes_and_ctrl_b_lets_it_run_on(bench):
    bench.vendor.then(shell(f"WHO=model; {COUNTING}"), "Going on.")
    terminal = bench.start("--permission-mode", "always-approve", "Count for me")
    terminal.wait_for(re.compile(r"  model\d+\n  model\d+\n.*Ctrl-B", re.S))
    terminal.press(ctrl("b"))
    terminal.wait_for(re.compile(r"Going on\..*1 job", re.S))
    assert re.search("does not want to wait.*job1", bench.sent())

    terminal.enter(f"!WHO=user; {COUNTING}")
    terminal.wait_for(re.compile(r"  user\d+\n  user\d+\n.*Ctrl-B", re.S))
    terminal.press(ctrl("b"))
    terminal.wait_for(then_idle("`/tasks job2` shows its output"))
    assert "shell_output" not in terminal.everything.partition("!WHO")[2]
    terminal.enter(ctrl("l") + "/tasks job1")
    terminal.wait_for(then_idle(r"model\d+\njob1 running"))
    for job in ("job1", "2"):
        terminal.enter(f"/tasks stop {job}")
        terminal.wait_for(then_idle(f"{job} stopped: the user ended it"))
    terminal.wait_gone("job (/tasks)")
    assert len(bench.vendor.bodies) == 2


def test_mentions_and_images_have_receipts_and_need_no_approval(bench, kit, tmp_path):
    kit.write("a.py", "".join(f"line {number}\n" for number in range(1, 301)))
    Image.new("RGB", (30, 20)).save(dropped := tmp_path / "My shot.png")
    Image.new("RGB", (40, 10)).save(copied := tmp_path / "copied.png")
    kit.write(tmp_path / "bin/xclip", f"#!/bin/sh\ncat {copied}\n").chmod(0o755)
    bench.vendor.then("Seen.", "Again.")
    path = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    terminal = bench.start(env={"PATH": path, "DISPLAY": ":none"}, columns=200, rows=50)
    terminal.paste(str(dropped).replace(" ", "\\ ") + " ")
    terminal.press(ctrl("v"))
    terminal.wait_for("› [Image #1] [Image #2]")
    terminal.enter("@a.py#L253-277 @nope now")
    terminal.wait_for(then_idle("Seen"))
    for receipt in ("a.py: lines 253-277", "image, 30x20", "image, 40x10", "plain text: @nope"):
        assert receipt in terminal.text
    assert bench.sent().count("data:image/png") == 2
    assert "line 277" in bench.sent()
    assert "line 278" not in bench.sent()
    terminal.enter(f"{shlex.quote(str(dropped))} was typed by the terminal")
    terminal.wait_for(then_idle("Again"))
    assert bench.sent().count("data:image/png") == 3


@pytest.mark.parametrize("size", [{}, {"columns": 200, "rows": 50}])
def test_a_long_diff_is_approved_and_esc_esc_takes_it_back(bench, kit, size):
    content = "".join(f"def f{number}(): return {number}\n" for number in range(80))
    bench.vendor.then(
        Step(calls=[Call("write_file", {"path": "b.py", "content": content})]), "Made."
    )
    terminal = bench.start("Make it", **size)
    terminal.wait_for(re.compile(r"\? Create b\.py\? \(the 81 rows above\)\n.*y, n or a", re.S))
    row = next(y for y, line in enumerate(terminal.lines) if "def f79" in line)
    colours = [terminal.screen.buffer[row][terminal.lines[row].index(x)].fg for x in ("+", "def")]
    assert colours == ["green", "magenta"]
    terminal.press("y")
    terminal.wait_for(then_idle("Made"))
    terminal.press(ESC, ESC)
    terminal.wait_for(re.compile(r"turn 1, changed b\.py.*Enter", re.S))
    terminal.press(ENTER)
    terminal.wait_for(re.compile(r"remove +b\.py.*› 1\. The conversation and the files", re.S))
    terminal.press(ENTER)
    terminal.wait_until(lambda: terminal.cursor_line == "› Make it")
    assert not (kit.project / "b.py").exists()


def test_vi_keys(bench, kit):
    bench.vendor.then(Step("Half a", cut=True, hang=True))
    terminal = bench.start()
    terminal.enter("/vim")
    terminal.wait_for("vi keys")
    assert 'keys = "vi"' in (kit.home / "config.toml").read_text()
    terminal.press("one two three", ESC)
    terminal.wait_for("NORMAL")
    terminal.press("bd")
    time.sleep(0.1)
    terminal.press("w0cwein", ESC, "u0cwuno", ESC)
    terminal.wait_for(re.compile("› uno two\n.*NORMAL"))
    terminal.press("d")
    time.sleep(0.1)
    terminal.press("d", UP, "ddiGo on", ENTER)
    terminal.wait_until(lambda: bench.vendor.bodies)
    terminal.press(ESC)
    terminal.wait_for(IDLE)
    assert bench.prompts() == ["Go on"]


def test_prose_survives_a_narrower_window(bench, kit, tmp_path):
    counterpart("tmux", "apt install tmux")
    words = [f"word{number}" + "x" * (number % 7) for number in range(400)]
    paragraphs = [" ".join(words[start : start + 40]) for start in range(0, 400, 40)]
    bench.vendor.then("\n\n".join(paragraphs))

    def tmux(*arguments):
        line = ["tmux", "-u", "-f", os.devnull, "-S", "socket", *arguments]
        return subprocess.check_output(line, cwd=tmp_path, text=True)

    def wait_until(condition):
        deadline = time.monotonic() + 30
        while not condition(screen := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)

    def is_whole(screen):
        last = screen[screen.rfind("word320") :].split()[:80]
        return last == words[320:]

    start = f"echo earlier; exec {shlex.join(COMMAND)} 'Say much'"
    tmux("new-session", "-d", "-x", "120", "-y", "30", "-c", str(kit.project), start)
    try:
        wait_until(lambda screen: is_whole(screen) and IDLE in screen)
        for columns in ("110", "67"):
            tmux("resize-window", "-x", columns)
            wait_until(is_whole)
        everything = tmux("capture-pane", "-p", "-J", "-S", "-")
    finally:
        tmux("kill-server")
    assert everything.startswith("earlier")
    lines = [" ".join(line.split()) for line in everything.split("\n") if "word" in line]
    assert lines == paragraphs


def test_a_sentence_typed_at_a_question_approves_nothing(bench, kit):
    write = Step(calls=[Call("write_file", {"path": "b.txt", "content": "b"})])
    which = {"question": "Which?", "choices": ["Postgres", "SQLite"]}
    ask = Step(calls=[Call("call_tool", {"name": "ask_user", "arguments": which})])
    bench.vendor.then(write, write, ask, write, "Made.")
    terminal = bench.start("Make it")
    for count, typed in enumerate(["you must not", "2 things first", "1 of each", "yes"], 1):
        terminal.wait_until(lambda: len(bench.vendor.bodies) == count)  # noqa: B023
        terminal.wait_for(re.compile("number.*Esc stops the turn$"))
        assert not (kit.project / "b.txt").exists()
        terminal.press(ctrl("l"), typed)
        terminal.wait_for(f"Answer: {typed}")
        assert re.search(r"\? (Create b\.txt|Which)\?", terminal.text)
        terminal.press(ENTER)
    terminal.wait_for(then_idle("Made"))
    assert (kit.project / "b.txt").exists()
    assert re.search("said: you must not.*said: 2 things first.*1 of each", bench.sent())
    assert "chose" not in bench.sent()
    assert bench.prompts() == ["Make it"]


def test_shell_commands_run_in_order_and_no_draft_is_lost(bench, kit):
    kit.write("parser.py", "")
    terminal = bench.start()
    terminal.press("!sleep .3; echo built > art", ENTER, "!rev art", ENTER)
    terminal.wait_for(then_idle("tliub"))
    terminal.press("why ")
    terminal.paste("line\n" * 9)
    terminal.press(" @pars")
    terminal.wait_for("› parser.py")
    terminal.press(TAB, "#L1", ctrl("c"))
    terminal.wait_for(IDLE)
    terminal.press(UP)
    terminal.wait_for("› why [Paste #1: 9 lines] @parser.py#L1")


def test_a_key_that_is_early_for_the_next_question_blocks_nothing(bench, kit):
    calls = [Call("write_file", {"path": name, "content": ""}) for name in ("a.txt", "b.txt")]
    bench.vendor.then(Step(calls=calls), "Made.")
    terminal = bench.start("Make them")
    terminal.wait_for("y, n or a number")
    terminal.press(ENTER)
    terminal.wait_for("Enter alone approves nothing")
    terminal.press("y", ENTER, "y", ENTER)
    terminal.wait_for(re.compile(r"b\.txt\?.*y, n or a number", re.S))
    assert not (kit.project / "b.txt").exists()
    terminal.press("3")
    terminal.wait_for(then_idle("Declined b.txt.*Made"))
    assert bench.prompts() == ["Make them"]
    terminal.enter("exit")
    assert terminal.wait_exit() == 0


def test_a_message_that_begins_with_a_digit_is_no_early_answer(bench, kit):
    bench.vendor.then(Step(calls=[Call("write_file", {"path": "a.txt", "content": ""})]))
    release = bench.held(Step(calls=[Call("write_file", {"path": "b.txt", "content": ""})]))
    terminal = bench.start("Make them")
    terminal.wait_for("y, n or a number")
    terminal.press("y", ENTER)
    terminal.wait_for("Created a.txt")
    time.sleep(0.7)
    terminal.press("1")
    terminal.wait_for("› 1")
    release.set()
    terminal.wait_for("Tab to answer")
    time.sleep(0.7)
    terminal.press("2")
    terminal.wait_for("› 12")
    assert not (kit.project / "b.txt").exists()


def test_a_reply_shows_while_a_background_job_waits_for_an_answer(bench, kit):
    with socket.create_server(("127.0.0.1", 0)) as server:
        host = f"127.0.0.1:{server.getsockname()[1]}"
        command = f"until [ -e go ]; do sleep .05; done; curl -sm 30 http://{host}/"
        job = Call("run_shell", {"command": command, "background": True})
        bench.vendor.then(Step(calls=[job]), "Started.", "A download.")
        terminal = bench.start("--permission-mode", "accept-edits", "Go")
        terminal.wait_for(then_idle("Started"))
        terminal.press("What is it?")
        kit.write("go", "")
        terminal.wait_for("Tab to answer")
        terminal.press(ENTER)
        terminal.wait_for(re.compile(rf"A download\..*connect to {host}\?.*3\. No", re.S))
