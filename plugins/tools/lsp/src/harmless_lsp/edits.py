"""The errors and warnings that an edit brought in: with its result, or later in a note."""

import asyncio
import os
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

from harmless_hookspecs import Session, StateKey, ToolError, ToolResult, one_line, replace

from .choosing import LspSettings
from .documents import MALFORMED, Diagnostic, read_diagnostics, read_text, shown, split_lines
from .pool import LanguageServer, server_for_edit
from .server import Server

_MOST_FILES = 10
_MOST_SHOWN = 10
_WAIT_AT_THE_END = 10
_WAIT_FOR_OLD = 3

# Each diagnostic, with the text of its line.
Findings = list[tuple[Diagnostic, str]]


class _Check:
    """One file's way from before an edit to a report. A further edit keeps the same start."""

    def __init__(
        self, session: Session, path: Path, server: LanguageServer, text: str | None
    ) -> None:
        self.server, self._text = server, text
        self.before = asyncio.create_task(_findings(session, path, server, text, is_old=True))
        self.company: dict[Path, _Check] = {path: self}
        """The server's files that were written with it, from which it may have been moved."""
        self.after: asyncio.Task[list[str]] | None = None
        self.is_late = False

    def old(self, new: Findings) -> Findings:
        """If the server did not say, any on a line that was there already may be old."""
        if (found := self.before.result()) is not None:
            return found
        lines = {line.strip() for line in split_lines(self._text or "")}
        return [finding for finding in new if finding[1] in lines]

    def moved_in(self, new: Findings) -> Findings:
        lines = {line for _, line in new}
        gone = (one for path, one in self.company.items() if not os.path.lexists(path))
        return [finding for one in gone for finding in one.old(new) if finding[1] in lines]


class Watch:
    def __init__(self) -> None:
        self._checks: dict[Path, _Check] = {}
        self._slow: set[int] = set()
        """The ids of the servers that no edit waits for, until they are next in time."""
        self._mute: set[int] = set()
        """Those that the end of a turn does not wait for, until they next answer."""
        self._answered: set[int] = set()

    async def around(
        self, session: Session, paths: Iterable[Path], run: Callable[[], Awaitable[ToolResult]]
    ) -> ToolResult | None:
        checks: dict[Path, _Check] = {}
        for path in paths:
            if len(checks) < _MOST_FILES and (check := await self._begin(session, path)):
                checks[path] = check
        if not checks:
            return None
        left = session.harness.settings(LspSettings).edit_wait
        try:
            # Some servers look at the disk, so one that is running goes first.
            ready = [one for one in checks.values() if getattr(one.server, "ready", True)]
            left -= await self._wait([(one.server, one.before) for one in ready], left)
            result = await run()
            afters = [
                (one.server, self._follow(session, path, checks)) for path, one in checks.items()
            ]
            await self._wait(afters, 0 if result.is_error else left)
        finally:
            lines = [line for pair in checks.items() for line in self._collect(session, *pair)]
        return replace(result, text=f"{result.text}\n\n{_report(lines)}") if lines else None

    async def finish(self) -> list[Path]:
        """Give late reports a last chance, so that the model does not stop on a broken file.

        Returns the files that it waited for in vain.
        """
        due = {one.after: id(one.server) for one in self._checks.values() if one.after}
        if tasks := [task for task, server in due.items() if server not in self._mute]:
            _, late = await asyncio.wait(tasks, timeout=_WAIT_AT_THE_END)
            self._mute.update(due[task] for task in late)
            return [path for path, one in self._checks.items() if one.after in late]
        return []

    def close(self) -> None:
        for check in self._checks.values():
            check.before.cancel()
            if check.after:
                check.after.cancel()
        self._checks.clear()

    async def _begin(self, session: Session, path: Path) -> _Check | None:
        if not (server := await server_for_edit(session, path)):
            return None
        if (check := self._checks.get(path)) and check.server is server:
            if check.after:
                check.after.cancel()
            check.after, check.is_late = None, False
        else:
            check = self._checks[path] = _Check(session, path, server, await _text(session, path))
        return check

    def _follow(
        self, session: Session, path: Path, together: dict[Path, _Check]
    ) -> "asyncio.Task[list[str]]":
        check, began = together[path], time.monotonic()
        server = id(check.server)
        check.company |= {other: one for other, one in together.items() if id(one.server) == server}

        async def compare() -> list[str]:
            await asyncio.wait([one.before for one in check.company.values()])
            new = await _findings(session, path, check.server, await _text(session, path))
            if self._checks.get(path) is check:
                del self._checks[path]
            if new is None:
                return []
            # Its first answer includes its start, and says nothing of the later ones.
            wait = session.harness.settings(LspSettings).edit_wait
            if server not in self._answered or time.monotonic() - began <= wait:
                self._slow.discard(server)
            self._answered.add(server)
            self._mute.discard(server)
            name, old = shown(session, path), check.old(new)
            if old and check.before.result() is None:
                session.harness.warn(
                    f"The language server said nothing of {name} before an edit, so only what it "
                    "finds on the changed lines is reported."
                )
            lines = [f"{name}:{one}" for one in _introduced(old + check.moved_in(new), new)]
            if lines and check.is_late:
                session.post(_report(lines, " from your edit"), wake=session.busy)
            return lines

        check.after = asyncio.create_task(compare())
        return check.after

    def _collect(self, session: Session, path: Path, check: _Check) -> list[str]:
        """What is in by now. The rest follows, also if the call was cut short."""
        after = check.after or self._follow(session, path, {path: check})
        check.is_late = not after.done()
        return after.result() if after.done() and not after.cancelled() else []

    async def _wait(
        self, work: "Iterable[tuple[LanguageServer, asyncio.Future[Any]]]", limit: float
    ) -> float:
        """Returns the time that it took."""
        began = time.monotonic()
        due = {task: id(server) for server, task in work if id(server) not in self._slow}
        if due and limit > 0:
            _, late = await asyncio.wait(due, timeout=limit)
            self._slow.update(due[task] for task in late)
        return time.monotonic() - began


WATCH = StateKey[Watch]("lsp.watch", Watch, Watch, "process")


def _report(lines: list[str], origin: str = "") -> str:
    more = len(lines[_MOST_SHOWN:])
    rest = [f"[{more:,} more: the lsp tool lists them]"] if more else []
    return "\n".join([f"New diagnostics{origin}:", *lines[:_MOST_SHOWN], *rest])


async def _text(session: Session, path: Path) -> str | None:
    try:
        return await read_text(session, path)
    except (OSError, ToolError):
        return None


async def _findings(
    session: Session, path: Path, server: LanguageServer, text: str | None, *, is_old: bool = False
) -> Findings | None:
    """None if the server did not say. No fault of a server's may fail an edit."""
    if text is None:
        return []
    harness, lines = session.harness, split_lines(text)
    limit, is_brief = harness.settings(LspSettings).timeout, False
    try:
        if isinstance(server, Server):
            await server.started()
            is_brief = is_old and server.only_publishes
        async with asyncio.timeout(min(limit, _WAIT_FOR_OLD) if is_brief else limit):
            await server.sync(path, text)
            found = read_diagnostics(lines, await server.diagnostics(path))
    except TimeoutError:
        if not is_brief:
            harness.warn(
                f"No diagnostics came for {shown(session, path)} in {limit:g} s (lsp.timeout)."
            )
        return None
    except ToolError as error:
        harness.warn(f"No diagnostics followed an edit: {one_line(str(error), 300)}")
        return None
    except (OSError, *MALFORMED) as error:
        harness.log(f"No diagnostics for {path}: {error!r}")
        return None
    grave = (d for d in found if d.severity in ("error", "warning"))
    return [(d, "".join(lines[d.line - 1 : d.line]).strip()) for d in grave]


def _introduced(before: Findings, after: Findings) -> list[Diagnostic]:
    """An old one may have moved, or had its line reworded. Unchanged lines pair first."""
    for same_line in (True, False):
        old = Counter(_key(finding, same_line) for finding in before)
        new = Counter(_key(finding, same_line) for finding in after)
        before, after = _unpaired(before, new, same_line), _unpaired(after, old, same_line)
    return [diagnostic for diagnostic, _ in after]


def _key(finding: tuple[Diagnostic, str], same_line: bool) -> tuple[str, ...]:
    diagnostic, line = finding
    message = re.sub(r"\bline \d+", "line", diagnostic.message)
    return diagnostic.severity, message, line if same_line else ""


def _unpaired(findings: Findings, others: Counter[tuple[str, ...]], same_line: bool) -> Findings:
    left = []
    for finding in findings:
        others[key := _key(finding, same_line)] -= 1
        if others[key] < 0:
            left.append(finding)
    return left
