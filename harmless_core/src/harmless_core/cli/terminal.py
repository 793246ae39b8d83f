"""Printing and asking in a plain shell."""

import asyncio
import os
import re
import sys
import termios
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

import click

from harmless_hookspecs import NOBODY, Answer, Approval, Choice, Question, printable

_MOST_KEYS = 6
_MOST_ROWS = 20
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show(stream: TextIO, text: str) -> None:
    print(printable(text) if stream.isatty() else text, file=stream, flush=True)


def complain(stderr: TextIO, text: str) -> None:
    print(f"harmless: {printable(text)}", file=stderr, flush=True)


async def ask(question: Question, stderr: TextIO) -> Answer:
    if not (sys.stdin and sys.stdin.isatty()):
        return NOBODY
    if isinstance(question, Approval):
        from ..approvals import spelt_out  # noqa: PLC0415

        question = spelt_out(question, Path.cwd())
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before it approves nothing.
    try:
        if len(question.choices) > _MOST_KEYS or not all(map(_is_its_key, question.choices)):
            return await _ask_by_number(question, stderr)
        return await _ask_in_line(question, stderr)
    except asyncio.CancelledError:
        print(file=stderr)
        raise


def _is_its_key(choice: Choice) -> bool:
    return not choice.note and choice.label.lower() == choice.key.lower()


async def _ask_in_line(question: Question, stderr: TextIO) -> Answer:
    _show_detail(question, stderr)
    keys = f" [{'/'.join(choice.key for choice in question.choices)}]" if question.choices else ""
    if question.default:
        keys += f" (Enter for {printable(question.default)})"
    while True:
        # Echo goes off before the prompt shows, or a quick paste would be seen.
        with _hidden(stderr) if question.secret else nullcontext():
            print(f"{printable(question.text)}{keys} ", end="", file=stderr, flush=True)
            line = await _read_line()
        if not line:
            return NOBODY
        if not question.choices:
            return Answer(text=line.strip())
        typed = (line.strip() or question.default).lower()
        matches = [choice for choice in question.choices if choice.key.lower().startswith(typed)]
        exact = [choice for choice in matches if choice.key.lower() == typed]
        if typed and len(exact or matches) == 1:
            return Answer((exact or matches)[0])


async def _ask_by_number(question: Question, stderr: TextIO) -> Answer:
    """A number, a key or a label picks. Other text narrows a long list, whose numbers stay."""
    choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    default = next((n for n, choice in choices.items() if choice.key == question.default), "")
    picks = {choice.label.lower(): choice for choice in question.choices}
    picks |= {c.key[0]: c for c in question.choices if c.key in ("yes", "no")}
    picks |= {choice.key.lower(): choice for choice in question.choices} | choices
    long = len(choices) > _MOST_KEYS
    invitation = "A number, or text to narrow the list" if long else "A number"
    if not long and not all(choice.accepts for choice in question.choices):
        invitation += " (a remark may follow a refusal)"
    if default:
        invitation += printable(f" (Enter for {choices[default].label})")
    _show_question(question, stderr)
    typed = ""
    while True:
        show(stderr, _menu(choices, typed if long else "", default))
        print(f"{invitation}: ", end="", file=stderr, flush=True)
        if not (line := await _read_line()):
            return NOBODY
        if (typed := line.strip().lower() or default) in picks:
            return Answer(picks[typed])
        word, _, remark = line.strip().partition(" ")
        # A sentence that happens to start with "yes" approves nothing.
        if not long and (choice := picks.get(word.lower().rstrip(",.:"))) and not choice.accepts:
            return Answer(choice, remark.strip())


def _show_question(question: Question, stderr: TextIO) -> None:
    """The question comes again under a detail that has pushed it off the screen."""
    heading = _styled(stderr, _wrapped(f"? {question.text}", 2), bold=True)
    print(f"\n{heading}", file=stderr)
    _show_detail(question, stderr)
    width, height = _size()
    lines = question.detail.expandtabs().splitlines()
    rows = sum(len(line) // width + 1 for line in lines)
    if lines and rows + 2 * len(question.choices) + 3 > height:
        print(f"\n{heading}\n  Read the {rows:,} rows above from their start.", file=stderr)
    elif lines:
        print(file=stderr)


def _size() -> tuple[int, int]:
    """From stdin, since stdout may lead elsewhere."""
    width, height = os.get_terminal_size(sys.stdin.fileno())
    return width or 80, height or 24


def _wrapped(text: str, indent: int) -> str:
    width = max(_size()[0], 2 * indent)
    wrapper = textwrap.TextWrapper(width, subsequent_indent=" " * indent, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, printable(text).split("\n")))


def _show_detail(question: Question, stderr: TextIO) -> None:
    diff = re.search(r"^--- .*\n\+\+\+ ", question.detail, re.MULTILINE)
    start = diff.start() if diff else len(question.detail)
    if before := question.detail[:start].rstrip("\n"):
        show(stderr, before)
    for line in printable(question.detail[start:]).splitlines():
        print(_styled(stderr, line, colour=_DIFF_COLOURS.get(line[:1])), file=stderr)


def _styled(stream: TextIO, text: str, *, colour: str | None = None, bold: bool = False) -> str:
    plain = not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return printable(text) if plain else click.style(printable(text), colour, bold=bold or None)


def _menu(choices: dict[str, Choice], typed: str, default: str) -> str:
    found = [n for n, c in choices.items() if typed in f"{c.label} {c.note}".lower()]
    start = max(found.index(default) + 1 - _MOST_ROWS, 0) if default in found else 0
    rows = [
        f"{n:>4}. {choices[n].label}" + (f"  ({choices[n].note})" if choices[n].note else "")
        for n in found[start : start + _MOST_ROWS]
    ]
    if len(found) > len(rows):
        rows.append(f"      and {len(found) - len(rows):,} more")
    return _wrapped("\n".join(rows), 6) or "      Nothing matches."


@contextmanager
def _hidden(stderr: TextIO) -> Iterator[None]:
    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
        print(file=stderr)


async def _read_line() -> str:
    """Wait on the loop, so that Ctrl-C is heard."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline()
