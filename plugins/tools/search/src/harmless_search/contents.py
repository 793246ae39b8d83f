"""The grep tool."""

import asyncio
import os
import re
from collections.abc import Sequence
from contextlib import aclosing
from typing import Literal

from harmless_hookspecs import Read, Session, ToolError, ToolResult, did_you_mean, tool
from harmless_tree import Selection, Tree

from . import scan
from .engines import Engine, Line, Query
from .report import Count, Report

Output = Literal["content", "files", "count"]

_MOST_CONTEXT = 10_000
_SHOWN_CHARACTERS = 500
_SNIFFED_BYTES = 8000  # Git's test for a binary file.
_NAMED_IN_A_NOTE = 5
_FILES_AT_A_TIME = 250
# The names are ripgrep's, where it has one.
_TYPES = {
    "c": "*.{c,h}",
    "cpp": "*.{cpp,cc,cxx,hpp,hh,hxx,h,inl}",
    "csharp cs": "*.cs",
    "css": "*.{css,scss}",
    "dart": "*.dart",
    "docker": "*Dockerfile*",
    "elisp": "*.el",
    "elixir": "*.{ex,exs,eex,heex}",
    "go": "*.go",
    "haskell": "*.{hs,lhs}",
    "html": "*.{html,htm}",
    "java": "*.java",
    "js javascript": "*.{js,jsx,mjs,cjs,vue}",
    "json": "*.json",
    "kotlin": "*.{kt,kts}",
    "lua": "*.lua",
    "make": "{Makefile,makefile,GNUmakefile,*.mk}",
    "md markdown": "*.{md,markdown,mdx}",
    "php": "*.php",
    "py python": "*.{py,pyi}",
    "rst": "*.rst",
    "ruby rb": "{*.rb,*.gemspec,Gemfile,Rakefile}",
    "rust rs": "*.rs",
    "scala": "*.{scala,sbt}",
    "sh bash": "*.{sh,bash,zsh}",
    "sql": "*.sql",
    "swift": "*.swift",
    "toml": "*.toml",
    "ts typescript": "*.{ts,tsx,mts,cts}",
    "txt": "*.txt",
    "xml": "*.xml",
    "yaml yml": "*.{yaml,yml}",
    "zig": "*.zig",
}
_GLOBS = {name: glob for names, glob in _TYPES.items() for name in names.split()}


@tool(effects=lambda path: [Read(path or ".")], upfront=True)
async def grep(
    session: Session,
    pattern: str,
    path: str = "",
    glob: str = "",
    type: str = "",
    ignore_case: bool = False,
    context: Count = 0,
    before: Count = 0,
    after: Count = 0,
    multiline: bool = False,
    output: Output = "content",
    limit: Count = 0,
    offset: Count = 0,
) -> ToolResult:
    """Search file contents by regex. Skips git-ignored files."""
    before, after = (min(side or context, _MOST_CONTEXT) for side in (before, after))
    query = Query(pattern, ignore_case, before, after, multiline)
    if glob.startswith(("/", "~/")):
        raise ToolError("`glob` cannot be absolute. Give the folder to search as `path`.")
    tree = Tree(session, path, Selection([*_listed(glob), type and _glob_for(type)]))
    overview = ', or list the files with output="count"' * (output == "content")
    narrow = f"Narrow the search with path, glob or a rarer pattern{overview}."
    report = Report(session, tree, narrow, offset, limit or None)
    search = _Search(session, tree, report, Engine(query, tree.base, session.harness), output)
    hint = " A glob with a slash starts from `path`." if path and "/" in glob else ""
    return await report.of(search.run(), f"No matches.{hint}")


class _Search:
    """First finds which files match, and reads the lines of those alone that may be shown."""

    def __init__(
        self, session: Session, tree: Tree, report: Report, engine: Engine, output: Output
    ) -> None:
        self._session, self._tree, self._report, self._engine = session, tree, report, engine
        self._output, self._separated = output, bool(engine.query.before or engine.query.after)
        self._last: Line | None = None
        self._large: list[str] = []
        self._binary: list[str] = []

    async def run(self) -> None:
        try:
            async for batch in self._tree.batches():
                await self._search(batch)
        finally:
            self._tree.unreadable |= self._engine.unreadable
            limit = self._report.settings.max_file_bytes
            self._note(f"Not searched, being over {limit:,} bytes", self._large)
            self._note("Binary files that match", self._binary)

    async def _search(self, batch: list[str]) -> None:
        large = await asyncio.to_thread(self._too_large, batch)
        self._large += await self._permitted(sorted(large))
        matching = await self._engine.matching([name for name in batch if name not in large])
        # In portions, because a common word fills the report long before the last file.
        for start in range(0, len(matching), _FILES_AT_A_TIME):
            await self._show_files(matching[start : start + _FILES_AT_A_TIME])

    async def _show_files(self, matching: Sequence[str]) -> None:
        matching = await self._permitted(matching)
        binary = await asyncio.to_thread(self._not_text, matching)
        self._binary += sorted(binary)
        names = [name for name in matching if name not in binary]
        if self._output == "files":
            for name in names:
                self._report.add(self._tree.shown(name))
        elif names and self._output == "count":
            for name, count in await self._engine.counts(names):
                self._report.add(f"{self._tree.shown(name)}:{count}")
        elif names:
            async with aclosing(self._engine.lines(names)) as lines:
                async for line in lines:
                    self._show(line)

    async def _permitted(self, names: Sequence[str]) -> list[str]:
        # Nothing tells of a withheld file: even a count would reveal what it holds.
        permitted = []
        for name in names:
            if await self._session.files.may_read(self._tree.base / name):
                permitted.append(name)
            await asyncio.sleep(0)  # Guards seldom wait, and there may be thousands of files.
        return permitted

    def _too_large(self, names: Sequence[str]) -> set[str]:
        base, limit, large = str(self._tree.base), self._report.settings.max_file_bytes, set()
        for name in names:
            try:
                if os.stat(f"{base}/{name}").st_size > limit:
                    large.add(name)
            except OSError:
                self._tree.unreadable = True
        return large

    def _not_text(self, names: Sequence[str]) -> set[str]:
        binary = set()
        for name in names:
            try:
                with open(self._tree.base / name, "rb") as file:
                    if "\0" in scan.decoded(file.read(_SNIFFED_BYTES)):
                        binary.add(name)
            except OSError:
                self._tree.unreadable = True
        return binary

    def _show(self, line: Line) -> None:
        last, self._last = self._last, line
        if self._separated and last and (last.name, last.number + 1) != (line.name, line.number):
            self._report.add("--")
        if self._report.skips():
            return
        text = self._session.harness.scrub(line.text)  # Before the cut, which could halve a key.
        if len(text) > _SHOWN_CHARACTERS:
            text = f"{text[:_SHOWN_CHARACTERS]} [line cut]"
        mark = ":" if line.is_hit else "-"
        self._report.add(f"{self._tree.shown(line.name)}{mark}{line.number}{mark}{text}")

    def _note(self, what: str, names: Sequence[str]) -> None:
        if names:
            first = ", ".join(map(self._tree.shown, names[:_NAMED_IN_A_NOTE]))
            more = len(names) - _NAMED_IN_A_NOTE
            self._report.notes.append(f"{what}: {first}" + (f" and {more} more" * (more > 0)))


def _listed(glob: str) -> list[str]:
    """`*.c, *.h` and `*.py !test_*` are lists. With no wildcard, a name may have either gap."""
    parts = re.findall(r"(?:\\.|\{[^{}]*\}|\[[^][]*\]|[^,\s])+", glob)
    if len(parts) < 2 or not all(re.search(r"[*!]", part) for part in parts):
        return [glob]
    wanted = [part for part in parts if part[0] != "!"]
    either = [f"{{{','.join(wanted)}}}"] if wanted[1:] else wanted
    return [*either, *(part for part in parts if part[0] == "!")]


def _glob_for(kind: str) -> str:
    if glob := _GLOBS.get(kind.lower().lstrip(".")):
        return glob
    raise ToolError(
        f"there is no file type {kind!r}.{did_you_mean(kind, _GLOBS)} "
        'For any other, use `glob`, such as "*.tsx".'
    )
