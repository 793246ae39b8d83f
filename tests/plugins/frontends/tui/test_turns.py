"""Turns and their questions, in a real pseudo-terminal."""

import re

from fakes.terminal import DOWN, ENTER, ESC, SHIFT_TAB, TAB, UP, ctrl
from fakes.vendors import Call, Step

ARMED, IDLE = "y, n or a number", "Ask anything"


def write(path, content="new\n"):
    return Step(calls=[Call("write_file", {"path": path, "content": content})])


def test_a_turn_with_an_approval_and_a_refusal(bench, kit):
    kit.write("a.txt", "old\n")
    bench.vendor.then(write("a.txt"), write("b.txt"), "All **done**.")
    terminal = bench.start("Change @a.txt")
    terminal.wait_for(ARMED)
    assert re.search(r"- old\n.*\+ new", terminal.text)
    assert b"\a" in terminal.raw
    terminal.press(ENTER, "y")
    terminal.wait_for(re.compile(rf"b\.txt\?.*{ARMED}", re.S))
    assert (kit.project / "a.txt").read_text() == "new\n"
    terminal.press(TAB)
    terminal.enter("not that one")
    terminal.wait_for(re.compile(rf"All done\..*{IDLE}.*fake/model · ask · \d+% of 100k", re.S))
    assert not (kit.project / "b.txt").exists()
    assert "They said: not that one" in bench.sent()
    assert terminal.everything.count("› Change @a.txt") == 1
    assert not re.search(rb"\x1b\[(\?1049h|[23]J)", terminal.raw)


def test_keys_in_flight_go_to_the_draft_and_approve_nothing(bench, kit):
    release = bench.held(write("a.txt"))
    bench.vendor.then("Fine.")
    terminal = bench.start("Go")
    terminal.wait_until(lambda: bench.vendor.requests)
    terminal.press("sa")
    terminal.wait_for("› sa")
    release.set()
    terminal.wait_for("Tab to answer")
    terminal.press("y 1")
    terminal.wait_for("› say 1")
    terminal.press(ENTER, "y")
    terminal.wait_for(re.compile(r"^› y$", re.M))
    assert "Steering: say 1" in terminal.text
    terminal.press(TAB, "n")
    terminal.wait_for(re.compile(r"Fine\..*^› y$", re.S | re.M))
    assert not (kit.project / "a.txt").exists()
    assert bench.prompts()[-1] == "say 1"


def test_plan_review_and_the_mode_key(bench):
    def deferred(name, **arguments):
        return Step(calls=[Call("call_tool", {"name": name, "arguments": arguments})])

    review = deferred("exit_plan_mode")
    bench.vendor.then(deferred("write_plan", contents="# Plan\n\nPaint it.\n"), review, review)
    bench.vendor.then("Painting.")
    terminal = bench.start()
    for mode in ("accept-edits", "plan"):
        terminal.press(SHIFT_TAB)
        terminal.wait_for(f"fake/model · {mode}")
    terminal.enter("Plan it")
    terminal.wait_for("A number")
    assert "Paint it." in terminal.text
    assert "2. Approve, and accept edits" in terminal.text
    terminal.press("4")
    terminal.wait_for(re.compile("What should change.*Answer:", re.S))
    terminal.enter("In blue")
    terminal.wait_for(re.compile("In blue.*A number", re.S))
    assert "wants a revision: In blue" in bench.sent()
    terminal.press(DOWN, ENTER)
    terminal.wait_for(re.compile(r"Painting\..*fake/model · ask", re.S))
    assert "approved the plan" in bench.sent()


def test_steering_and_the_queue_are_distinct_visible_and_editable(bench):
    release = bench.held(Step(calls=[Call("list_dir")]))
    bench.vendor.then("First done.", "Second done.")
    terminal = bench.start("Begin")
    terminal.wait_until(lambda: bench.vendor.requests)
    terminal.enter("go left")
    terminal.wait_for("Steering: go left")
    terminal.press(UP)
    terminal.wait_gone("Steering")
    terminal.enter(ctrl("w") + "right")
    terminal.press("afterwards", TAB)
    terminal.wait_for(re.compile("Steering: go right\n.*Queued: afterwards"))
    release.set()
    terminal.wait_for(re.compile(rf"Second done\..*{IDLE}", re.S))
    assert bench.prompts(1) == ["Begin", "go right"]
    assert bench.prompts(2) == ["Begin", "go right", "afterwards"]
    assert "Steering" not in terminal.everything


GATED = """
import asyncio
from harmless_hookspecs import hookimpl

@hookimpl
async def before_prompt(session, message):
    word = message.text.split()[-1].strip("/")
    with open(session.cwd / f"seen {word}", "a") as file:
        file.write("x")
    while not (session.cwd / f"pass {word}").exists():
        await asyncio.sleep(0.01)
"""


def test_steering_that_a_hook_holds_up_is_sent_once(bench, kit):
    """Neither a command's prompt nor a twin that was taken back counts for it."""
    kit.write(kit.home / "plugins/gated.py", GATED)
    kit.write(".claude/commands/hello.md", "Say hello")
    release = bench.held(Step(calls=[Call("list_dir")]))
    bench.vendor.then("Done.")
    terminal = bench.start()
    terminal.enter("/hello")
    terminal.wait_until((kit.project / "seen hello").exists)
    terminal.enter("left")
    terminal.wait_until((kit.project / "seen left").exists)
    kit.write("pass hello", "")
    terminal.wait_until(lambda: bench.vendor.requests)
    terminal.press(UP)
    terminal.wait_gone("Steering")
    terminal.enter("")
    terminal.wait_for("Steering: left")
    kit.write("pass left", "")
    terminal.wait_until(lambda: (kit.project / "seen left").read_text() == "xx")
    release.set()
    terminal.wait_for(re.compile(rf"Done\..*{IDLE}", re.S))
    assert bench.prompts() == ["Say hello", "left"]


def test_esc_aborts_and_returns_what_was_not_sent(bench, kit):
    bench.vendor.then(Step("Half a thought, and more of it", cut=True, hang=True), write("a.txt"))
    terminal = bench.start("Begin")
    terminal.wait_for("Half a")
    terminal.enter("steered")
    terminal.press("queued", TAB, "typed")
    terminal.wait_for("Queued: queued")
    terminal.press(ESC)
    terminal.wait_for("› steered\n  queued\n  typed")
    terminal.wait_gone("Working")
    assert len(bench.vendor.requests) == 1

    terminal.enter(ctrl("c") + "Again")
    terminal.wait_for(ARMED)
    terminal.resize(30, 24)
    terminal.wait_for(re.compile(r"this\n +project: Edit\(/a.txt\)"))
    terminal.resize(80, 24)
    terminal.press(ESC)
    terminal.wait_for(IDLE)
    assert "steered" not in bench.sent()
    assert not (kit.project / "a.txt").exists()


def test_a_tall_reply_is_written_once_and_a_resize_repeats_nothing(bench):
    bench.vendor.then("\n\n".join(f"Line {number}." for number in range(60)))
    terminal = bench.start("Go")
    terminal.wait_for(re.compile(rf"Line 59\..*{IDLE}", re.S))
    draft = "漢字 e\u0301 🙂"
    terminal.press(draft)
    terminal.wait_for("🙂")
    for columns in (40, 5, 2, 100):
        written = len(terminal.raw)
        terminal.resize(columns, 24)
        terminal.wait_until(lambda: b"\x1b[?2026l" in terminal.raw[written:])  # noqa: B023
    terminal.press("x")
    terminal.wait_for("🙂x")
    assert terminal.cursor_line == "› 漢字 é 🙂x"
    assert terminal.screen.cursor.x == 12
    assert terminal.everything.count("漢") == 1
    assert [terminal.raw.count(b"Line %d." % number) for number in range(59)] == [1] * 59
