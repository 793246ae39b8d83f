"""Running ripgrep or the Python engine on a list of files."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Literal

from harmless_hookspecs import Harness, ToolError, Value
from harmless_process import find_program, started
from harmless_tree import expand_posix_classes

from . import scan
from .report import SearchSettings

_LONGEST_PATTERN = 20_000
_RIPGREP_FLAGS = (
    *("--no-config", "--no-messages", "--color=never", "--null", "--with-filename"),
    *("--no-heading", "--line-number", "--text", "--encoding=utf-8", "--no-mmap", "--crlf"),
    *(f"--max-columns={scan.LONGEST_LINE}", "--max-columns-preview"),
)
_LINE = re.compile(rb"(?:--\r?\n)?\./([^\0]*)\0(\d+)([:-])([^\n]*)\n")
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\n")
_LINE_BREAKS = ("\\n", "\n")
_COUNT = re.compile(rb"\./([^\0]*)\0(\d+)")

Wanted = Literal["names", "counts", "lines"]


class Query(Value, frozen=True):
    pattern: str
    ignore_case: bool
    before: int
    after: int
    multiline: bool


class Line(Value, frozen=True):
    name: str
    number: int
    is_hit: bool
    text: str


class _Refused(ToolError):
    """The engine would not search."""


class Engine:
    def __init__(self, query: Query, folder: Path, harness: Harness) -> None:
        _check(query)
        self.unreadable = False
        self.query, self._folder, self._harness = query, folder, harness
        # Across lines, ripgrep lets ^ match where the last match ended, and \s match half a CRLF.
        self._ripgrep = None if query.multiline else find_program("rg")

    async def matching(self, names: Sequence[str]) -> list[str]:
        """Those of the files that hold a match, in order. With no files, checks the pattern."""
        try:
            output = await self._output(names, "names")
        except _Refused:
            if not self._ripgrep:
                raise
            self._ripgrep = None  # Python's regexes have look-around and backreferences.
            return await self.matching(names)
        found = set(os.fsdecode(output).split("\0"))
        return [name for name in names if f"./{name}" in found]

    async def counts(self, names: Sequence[str]) -> list[tuple[str, int]]:
        """The number of lines that match in each file."""
        found = _COUNT.findall(await self._output(names, "counts"))
        return [(os.fsdecode(name), int(count)) for name, count in found]

    async def lines(self, names: Sequence[str]) -> AsyncGenerator[Line]:
        """The hits and their context, in order. Closing this ends the search."""
        rest = b""
        async with aclosing(self._run(names, "lines")) as chunks:
            async for chunk in chunks:
                rest, at = rest + chunk, 0
                while found := _LINE.match(rest, at):
                    text = found[4].removesuffix(b"\r").decode(errors="replace")
                    yield Line(os.fsdecode(found[1]), int(found[2]), found[3] == b":", text)
                    at = found.end()
                rest = rest[at:]

    def _argv(self, wanted: Wanted) -> list[str]:
        query = self.query
        if not self._ripgrep:
            seconds = int(self._harness.settings(SearchSettings).timeout) + 2
            flags = "i" * query.ignore_case + "m" * query.multiline
            program = [sys.executable, "-I", "-S", scan.__file__, str(seconds), wanted]
            pattern = expand_posix_classes(query.pattern)
            return [*program, str(query.before), str(query.after), flags, pattern]
        context = [f"--before-context={query.before}", f"--after-context={query.after}"]
        mode = {
            "names": ["--files-with-matches"],
            "counts": ["--threads=1", "--count"],
            "lines": ["--threads=1", *context],
        }[wanted]
        case = "--ignore-case" if query.ignore_case else "--case-sensitive"
        return [self._ripgrep, *_RIPGREP_FLAGS, *mode, case, "--regexp", query.pattern, "--"]

    async def _output(self, names: Sequence[str], wanted: Wanted) -> bytes:
        async with aclosing(self._run(names, wanted)) as chunks:
            return b"".join([chunk async for chunk in chunks])

    async def _run(self, names: Sequence[str], wanted: Wanted) -> AsyncGenerator[bytes]:
        # With ./ in front, not even a file named - means anything else.
        files = [f"./{name}" for name in names] or [os.devnull]
        argv, environment = self._argv(wanted), self._harness.child_environment()
        async with started(*argv, *files, cwd=self._folder, env=environment) as child:
            complaint = asyncio.create_task(child.stderr.read())
            try:
                while chunk := await child.stdout.read(65_536):
                    yield chunk
                code = await child.wait()
                message = (await complaint).decode(errors="replace").strip()
            finally:
                complaint.cancel()
        if code == 2 and not message:
            self.unreadable = True
        elif code == 2:
            raise _Refused(f"{message[:2000]}\nEscape any of ()[]{{}}.*+?^$|\\ that is plain text.")
        elif code != 0 and (message or code != 1):
            raise _Refused(f"the search failed with code {code}. {message[-500:]}")


def _check(query: Query) -> None:
    pattern = query.pattern
    if not pattern or len(pattern) > _LONGEST_PATTERN:
        raise ToolError(f"the pattern must have 1 to {_LONGEST_PATTERN:,} characters.")
    if re.search("[\0\ud800-\udfff]", pattern):
        raise ToolError("the pattern holds a NUL or half a character. Only text can be searched.")
    if not query.multiline and any(t in _LINE_BREAKS for t in _TOKEN.findall(pattern)):
        raise ToolError("the pattern has a line break, so it needs multiline=true.")
