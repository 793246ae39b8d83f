"""Several sessions, resuming and reloading, in a real pseudo-terminal."""

import re

from fakes.terminal import ENTER, ESC, ctrl
from fakes.vendors import Call, Step
from harmless_sessions import live_status

IDLE = "Ask anything"


def test_a_session_in_the_background_works_on_and_shows_that_it_waits(bench, kit):
    other = kit.write(kit.project.parent / "other/x", "").parent
    release = bench.held(Step("Aside.", [Call("write_file", {"path": "a.txt", "content": "a"})]))
    bench.vendor.then("Second's reply.", "First's reply.", "Chatting.")
    terminal = bench.start("First task")
    terminal.wait_until(lambda: bench.vendor.requests)
    terminal.enter("/new ../other")
    terminal.wait_for(re.compile("~/other.*1 more working", re.S))
    terminal.enter("Second task")
    terminal.wait_for("Second's reply.")
    assert str(other) in str(bench.vendor.bodies[-1])
    assert "First task" not in bench.sent()
    terminal.press("half a draft")
    release.set()
    terminal.wait_for("1 waiting")
    assert "Aside." not in terminal.everything

    terminal.press(ctrl("s"))
    terminal.wait_for(re.compile(r"Aside\..*y, n or a number", re.S))
    terminal.press("y")
    terminal.wait_for(re.compile(rf"First's reply\..*{IDLE}", re.S))
    assert (kit.project / "a.txt").exists()
    terminal.enter("/switch")
    terminal.wait_for("› 2. Second task")
    terminal.press(ENTER)
    terminal.wait_for("› half a draft")
    terminal.enter(ctrl("c") + "/chat")
    terminal.wait_for("New session · chat")
    terminal.enter("!ls")
    terminal.wait_for("A chat has no shell")
    terminal.enter("Hi")
    terminal.wait_for(re.compile(rf"Chatting\..*{IDLE}", re.S))
    terminal.enter("/quit")
    assert terminal.wait_exit() == 0
    assert re.findall('To go on with "(.*)"', terminal.everything) == [
        "First task",
        "Second task",
        "Hi",
    ]
    chat = re.search(r"harmless (chat --resume \S+)", terminal.text)[1]
    bench.vendor.then("Still chatting.")
    assert kit.run(*chat.split(), "-p", "More").stdout == "Still chatting.\n"
    assert [text for text in bench.prompts() if "<system-note>" not in text] == ["Hi", "More"]


def test_resuming_and_forking_a_session_that_is_open_elsewhere(bench):
    bench.vendor.then("The word is plum.", "In the copy.")
    first = bench.start("Choose a word")
    first.wait_for(re.compile(rf"plum.*{IDLE}", re.S))
    first.press(ctrl("c"))
    first.wait_for("Ctrl-C again")
    first.press(ctrl("c"))
    assert first.wait_exit() == 0
    arguments = re.search(r'To go on with "Choose a word": harmless (.+)', first.text)[1].split()

    owner = bench.start(*arguments)
    owner.wait_for(re.compile("› Choose a word.*The word is plum", re.S))
    second = bench.start("-c", ready="Continue in a copy")
    assert re.search(rf"process\s+{owner.process.pid}", second.text)
    second.wait_for("› 1.")
    second.press(ENTER)
    second.wait_for(re.compile(rf"The word is plum.*{IDLE}", re.S))
    second.enter("Again")
    second.wait_for("In the copy.")
    assert bench.prompts() == ["Choose a word", "Again"]


def test_trusting_a_project_reloads_it_and_a_bad_setting_loses_nothing(bench, kit):
    kit.write(
        ".harmless/plugins/mark.py",
        "from harmless_hookspecs import hookimpl\n"
        "status_items = hookimpl(optionalhook=True)(lambda: ['mark' + 'ed'])\n",
    )
    bench.vendor.then("Before.", "After.")
    terminal = bench.start("--permission-mode", "always-approve", "Hello")
    terminal.wait_for(re.compile(rf"Type /trust.*Before\..*{IDLE}", re.S))
    terminal.enter("/mode ask")
    terminal.wait_for("fake/model · ask")
    terminal.enter("/trust")
    terminal.wait_for("y, n or a number")
    terminal.press("y")
    terminal.wait_for(re.compile("Reloaded.*fake/model · ask.*marked", re.S))
    bench.configure("[tui]\nnotify = 'loudly'\n")
    terminal.enter("/reload")
    terminal.wait_for("loudly")
    terminal.enter("More")
    terminal.wait_for("After.")
    assert [text for text in bench.prompts() if text in ("Hello", "More")] == ["Hello", "More"]


def test_the_first_run_goes_to_setup(bench, kit):
    (kit.home / "config.toml").unlink()
    terminal = bench.start("Keep this", ready="Esc cancels")
    terminal.press(ESC)
    terminal.wait_for(re.compile(r"Cancelled\..*› Keep this\n  no model: /setup", re.S))
    terminal.wait_until(lambda: list(live_status(kit.harness).values()) == ["idle"])
