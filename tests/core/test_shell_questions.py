import asyncio
import io
import os
import pty
from pathlib import Path

import pytest

from harmless_core import spelt_out
from harmless_core.cli.terminal import ask
from harmless_hookspecs import (
    Act,
    Approval,
    Choice,
    Question,
    Run,
    ToolCall,
    Write,
    describe_effect,
)

CHOICES = tuple(Choice(f"key{n}", f"Label {n}", note=f"note {n}") for n in range(1, 51))


@pytest.fixture
def typing(monkeypatch):
    keyboard, terminal = pty.openpty()
    with open(terminal) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        yield lambda text: os.write(keyboard, text.encode())
    os.close(keyboard)


@pytest.mark.parametrize(
    ("typed", "key", "shown"),
    [
        ("7\n", "key7", "  30. Label 30  (note 30)\n      and 30 more"),
        ("\n", "key30", "(Enter for Label 30)"),
        ("KEY2\n", "key2", "Which?"),
        ("NOTE 45\n45\n", "key45", "  45. Label 45  (note 45)"),
        ("99\n1\n", "key1", "Nothing matches."),
    ],
)
async def test_many_choices_are_numbered_and_can_be_narrowed(typing, typed, key, shown):
    screen = io.StringIO()
    typing(typed)
    answer = await ask(Question("Which?", CHOICES, default="key30"), screen)
    assert answer.choice.key == key
    assert shown in screen.getvalue()


async def test_a_few_choices_with_notes_are_numbered_too(typing):
    typing("2\n")
    assert (await ask(Question("Which?", CHOICES[:2]), io.StringIO())).choice.key == "key2"


def approval(effect, detail="", reason="", **arguments):
    text = f"Allow t to {describe_effect(effect)}?{reason}"
    return Approval(text, detail=detail, call=ToolCall("1", "t", arguments), effects=(effect,))


@pytest.mark.parametrize(
    ("asked", "text", "detail"),
    [
        (approval(Run("ls", "/p"), command="ls"), "Run this command?", "  ls"),
        (
            approval(Run("a\nb\u200b", "/p/src", network=True), reason=" A rule asks."),
            "Run this command of 2 lines in src with the network? A rule asks.",
            "  a\n  b\\u200b",
        ),
        (approval(Write("/p/a"), "--- /dev/null\n+++ b/a"), "Create a?", "--- /dev/null\n+++ b/a"),
        (approval(Write("/p/a"), "--- a/a\n+++ /dev/null"), "Delete a?", "--- a/a\n+++ /dev/null"),
        (approval(Write("/q/a"), "--- a/a\n+++ b/a"), "Edit /q/a?", "--- a/a\n+++ b/a"),
        (
            approval(Act("send mail"), "Hi", to=["ada"], body="Hi"),
            "Allow t to send mail?",
            '  to: ["ada"]\nHi',
        ),
    ],
)
def test_an_approval_is_put_in_words(asked, text, detail):
    question = spelt_out(asked, Path("/p"))
    assert (question.text, question.detail) == (text, detail)


@pytest.mark.parametrize(
    ("typed", "key", "remark"),
    [("y\n", "yes", ""), ("\nyes please\n2\n", "no", ""), ("No, use Make\n", "no", "use Make")],
)
async def test_only_a_deliberate_yes_approves(typing, typed, key, remark):
    screen = io.StringIO()
    typing("y\n")
    await asyncio.sleep(0.05)
    asking = asyncio.create_task(ask(approval(Run("seq\n" * 40, str(Path.cwd()))), screen))
    await asyncio.sleep(0)
    typing(typed)
    answer = await asking
    assert (answer.choice.key, answer.text) == (key, remark)
    assert "  seq\n\n? Run this command of 40 lines?\n  Read the 40 rows" in screen.getvalue()
