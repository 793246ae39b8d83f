"""Writing a prompt, in a real pseudo-terminal."""

import base64
import re
import subprocess

from fakes.terminal import BACKSPACE, DOWN, ENTER, ESC, RIGHT, TAB, UP, ctrl

IDLE = "Ask anything"

PLUGIN = """
import asyncio, click
from harmless_hookspecs import *

@click.group()
def fruit():
    "Do things with fruit."

@fruit.command()
@click.pass_obj
async def pick(context):
    "Pick one."
    choices = tuple(Choice(n, n, detail=f"About {n}") for n in "a1 a2 a3 b1 b2 b3 c1".split())
    answer = await context.ask(Question("Which?", choices))
    secret = await context.ask(Question("Password?", (), secret=True))
    context.print(f"Got {answer.choice.key} and {secret.text.upper()}")

@fruit.command()
async def ripen():
    "Take a long time."
    await asyncio.Future()

@fruit.command()
@click.pass_obj
async def relay(context):
    await asyncio.create_task(context.ask(Question("From afar?")))

@fruit.command()
def rot():
    raise ValueError("rotten")

register_commands = hookimpl(lambda: [fruit])

@hookimpl(optionalhook=True)
def status_items():
    return ["3 pears\\x1b[2J"]

@hookimpl
def before_prompt(message):
    return replace(message, text=message.text + "!")
"""


def test_a_paste_submits_nothing_and_reaches_the_model_whole(bench):
    pasted = "".join(f"row {number} @notes\n" for number in range(500))
    bench.kit.write("notes", "not to be attached")
    bench.vendor.then("Got it.")
    terminal = bench.start()
    terminal.press("Before ")
    terminal.paste(pasted)
    terminal.paste("x" * 900)
    terminal.press(BACKSPACE, " after")
    terminal.wait_for("› Before [Paste #1: 500 lines] after")
    assert not bench.vendor.requests
    terminal.press(ENTER)
    terminal.wait_for(re.compile(rf"Got it\..*{IDLE}", re.S))
    assert bench.prompts() == [f"Before {pasted} after"]
    terminal.press(UP)
    terminal.wait_for("› Before [Paste #1: 500 lines] after")
    terminal.press(ctrl("o"))
    terminal.wait_for("  row 499 @notes\n   after\n  fake/model")


def test_several_lines_the_editor_the_history_and_copying(bench, kit):
    editor = kit.write("editor", '#!/bin/sh\ntest -t 0 && test -t 1 && echo " edited" >> "$1"\n')
    editor.chmod(0o700)
    bench.vendor.then("One.", "See:\n```sh\nls -l\n```")
    terminal = bench.start(env={"EDITOR": str(editor), "TERM_PROGRAM": ""})
    terminal.press("a", ctrl("j"), "b", ESC, ENTER, "c\\", ENTER, "d\x1b[13;2ue", ctrl("g"))
    terminal.wait_for("e edited")
    terminal.press(ENTER)
    terminal.wait_for(re.compile(rf"One\..*{IDLE}", re.S))
    assert bench.prompts() == ["a\nb\nc\nd\ne edited"]
    terminal.enter("second")
    terminal.wait_for(re.compile(rf"ls -l.*{IDLE}", re.S))
    terminal.enter("/copy code")
    terminal.wait_for("copy the last code block")
    assert b"\x1b]52;c;" + base64.b64encode(b"ls -l") + b"\a" in terminal.raw
    terminal.press(ctrl("d"))
    assert terminal.wait_exit() == 0

    terminal = bench.start()
    terminal.press("mine", UP, UP)
    terminal.wait_for("› second")
    terminal.press(DOWN, DOWN)
    terminal.wait_for("› mine")
    terminal.press(ctrl("c"), ctrl("r"))
    terminal.wait_for("Filter:")
    terminal.enter("edi")
    terminal.wait_for("› a\n  b\n  c\n  d\n  e edited\n  fake/model")


def test_files_attach_through_the_gate_and_shell_output_reaches_the_model(bench, kit):
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)
    kit.write("src/my notes.md", "the moon is cheese")
    kit.write("notes.log", "ignored")
    kit.write(".gitignore", "*.log")
    kit.write("private.txt", "hush-hush")
    bench.vendor.then("Noted.")
    terminal = bench.start("--deny", "Read(private.txt)")
    terminal.enter("See @private.txt, please")
    terminal.wait_for(re.compile("could not be attached.*› See @private.txt, please", re.S))
    terminal.enter(ctrl("c") + "!touch made; echo $((6 * 7))")
    terminal.wait_for(re.compile(r"^42$", re.M))
    assert (kit.project / "made").exists()
    terminal.enter("!touch begun; sleep 60")
    terminal.wait_until((kit.project / "begun").exists)
    terminal.enter("later")
    terminal.wait_for("Queued: later")
    terminal.press(ESC)
    terminal.wait_for(re.compile(r"interrupted.*^› later$", re.S | re.M))
    terminal.press(ctrl("c"), "@property in @note")
    terminal.wait_for("› src/my notes.md")
    assert "notes.log" not in terminal.text
    terminal.press(TAB, "now", ENTER)
    terminal.wait_for("Noted.")
    assert '@property in @\\"src/my notes.md\\" now' in bench.sent()
    assert "the moon is cheese" in bench.sent()
    assert "\\n42\\n" in bench.sent()
    assert "hush-hush" not in bench.sent()


def test_commands_have_a_menu_ask_questions_and_can_be_cancelled(bench, kit):
    kit.write(kit.home / "plugins/fruit.py", PLUGIN)
    bench.vendor.then("Sent.", "A path.")
    terminal = bench.start(ready="3 pears\\x1b[2J")
    terminal.press("/fru")
    terminal.wait_for(re.compile("› /fruit +Do things with fruit"))
    terminal.wait_until(lambda: (terminal.cursor_line, terminal.screen.cursor.x) == ("› /fruit", 6))
    terminal.press(RIGHT)
    terminal.wait_until(lambda: terminal.screen.cursor.x == 8)
    terminal.press(TAB)
    terminal.wait_for(re.compile("ripen +Take a long time"))
    terminal.enter("pick")
    terminal.wait_for("About a1")
    terminal.press("b", DOWN)
    terminal.wait_for("About b2")
    terminal.press(ENTER, "x")
    terminal.wait_for("Answer:")
    terminal.enter("sesame")
    terminal.wait_for("Got b2 and SESAME")
    assert b"sesame" not in terminal.raw

    terminal.enter(ctrl("c") + "/fruit ripen")
    terminal.wait_for("Esc stops")
    terminal.enter("later")
    terminal.wait_for("Queued: later")
    terminal.press(ESC)
    terminal.wait_for(re.compile(r"Cancelled\..*^› later$", re.S | re.M))
    terminal.enter(ctrl("c") + "/fruit rot")
    terminal.wait_for("rotten")
    terminal.enter("/fruit relay")
    terminal.wait_for(re.compile(r"From afar\?.*Esc cancels", re.S))
    terminal.press(ESC)
    terminal.wait_for(re.compile(r"From afar\?.*Cancelled\.", re.S))

    terminal.enter("/friut salad")
    terminal.wait_for(re.compile("Did you mean '/fruit'.*› /friut salad", re.S))
    terminal.enter(ctrl("a") + " ")
    terminal.wait_for(re.compile(rf"Sent\..*{IDLE}", re.S))
    terminal.enter("/etc/motd is what?")
    terminal.wait_for("A path.")
    assert bench.prompts() == [" /friut salad!", "/etc/motd is what?!"]


def test_a_skill_that_is_typed_as_a_command_is_shown_once(bench):
    bench.kit.write(".claude/skills/tidy/SKILL.md", "Tidy up.")
    bench.vendor.then("All tidy.")
    terminal = bench.start()
    terminal.enter("/tidy the desk")
    terminal.wait_for("All tidy.")
    assert terminal.everything.count("/tidy the desk") == 1
