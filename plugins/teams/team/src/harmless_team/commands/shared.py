"""What the verbs have in common: `--json`, and how records read as text."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import Shown

from ..records import Row, Seat


def show(context: CommandContext, data: Any, text: str | Iterable[str], as_json: bool) -> None:
    """Print `data` as JSON, or else the text or lines, made safe for a terminal."""
    Shown(data, text).show(context, as_json)


def show_rows(
    context: CommandContext, rows: Sequence[Row], lines: Iterable[str], as_json: bool
) -> None:
    """As `show`, but several times faster at JSON, since a rig may have thousands of rows."""
    if as_json:
        text = msgspec.json.format(msgspec.json.encode(rows)).decode()
        if not text.isascii():
            text = re.sub("[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)
        context.print(text.replace("\x7f", r"\u007f"))
    else:
        show(context, rows, lines, as_json)


def indented(text: str) -> str:
    """Indent the later lines of a text, so that none can pass for a record of its own."""
    return text.replace("\n", "\n    ")


def describe_seat(seat: Seat) -> str:
    occupant = f"{seat.runtime or 'harmless'} {seat.session}" if seat.session else "empty"
    return f"{seat.address}  {one_line(seat.role, 60)}  ({occupant})"


def describe_row(row: Row) -> str:
    return f"{row.id:>3}  {row.state:<6}  {row.seat}  {one_line(row.body, 100)}"
