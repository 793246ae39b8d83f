"""Which content of a file the model last saw: in a read, in a command or with a prompt."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from harmless_hookspecs import (
    Effect,
    Read,
    Run,
    Session,
    StateKey,
    ToolError,
    ToolResult,
    Write,
    hookspec,
)

from .content import as_utf8

LARGEST_TRACKED = 10_000_000
"""Bytes. A larger file is never held in memory, so it has no digest."""

# One more would make a word as long as a token, which masking searches at a cost to every read.
_DIGITS = 15
_TELLING_LINES, _TELLING_BYTES = 5, 4096
_MOST_FILES = 200

_ATTACHED = StateKey[dict[str, tuple[int, str]]]("read.attached", dict[str, tuple[int, str]], dict)
"""For each path, the length of the transcript when the file was attached, and its digest."""


@hookspec
def files_attached(session: Session, paths: Sequence[Path]) -> None:
    """A frontend is giving the model the content of these files with a prompt.

    They then count as read, so that the model may overwrite them.
    """


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:_DIGITS]


def digest_of(file: BinaryIO) -> str:
    if file.seek(0, os.SEEK_END) > LARGEST_TRACKED:
        return "too large"
    file.seek(0)
    return digest(file.read(LARGEST_TRACKED))


def last_seen(session: Session, path: Path) -> str | None:
    """The file's latest digest in this branch: an attachment's, or one in `details["seen"]`."""
    key, transcript = str(path), session.transcript
    since, attached = session.state(_ATTACHED).get().get(key, (0, None))
    for message in islice(reversed(transcript), len(transcript) - since):
        seen = message.details.get("seen") if isinstance(message, ToolResult) else None
        if isinstance(seen, dict) and key in seen:
            known: str | None = seen[key]
            return known and known[:_DIGITS]  # Sessions of 0.1.0 hold more.
    return attached


async def note_attached(session: Session, paths: Iterable[Path]) -> None:
    attached = session.state(_ATTACHED).get()
    for path in paths:
        with suppress(OSError, ValueError, ToolError):
            real = session.resolve(path)
            with await session.files.open(real) as file:
                attached[str(real)] = len(session.transcript), digest_of(file)
    session.state(_ATTACHED).set(attached)


def seen_in_shell(
    effects: Sequence[Effect], output: str, scrub: Callable[[str], str]
) -> dict[str, str]:
    """The files that a command names and whose first lines it printed, or spelt out itself.

    That holds for `cat`, `nl`, `head` and a here-document, and not for `wc` or `cat a > b`.
    """
    text = "\n".join([output, *(effect.command for effect in effects if isinstance(effect, Run))])
    paths = dict.fromkeys(effect.path for effect in effects if isinstance(effect, Read | Write))
    seen = {}
    for path in filter(os.path.isfile, islice(paths, _MOST_FILES)):
        with suppress(OSError), open(path, "rb") as file:
            head = as_utf8(file.read(_TELLING_BYTES)).decode("utf-8-sig", "ignore")
            lines = [*islice(filter(None, map(str.strip, head.splitlines())), _TELLING_LINES)]
            if lines and all(line in text or scrub(line) in text for line in lines):
                seen[path] = digest_of(file)
    return seen
