"""Definitions, references and diagnostics from language servers."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from types import ModuleType

from msgspec.structs import replace

from harmless_hookspecs import (
    Effect,
    Session,
    Settings,
    Tool,
    ToolError,
    ToolResult,
    Write,
    hookimpl,
    when,
)

from . import pool
from .choosing import LspSettings
from .documents import MALFORMED, Diagnostic, read_diagnostics, read_text, shown, split_lines
from .pool import HAS_SERVERS, LanguageServer, release, running_server
from .queries import lsp

__all__ = ["LanguageServer"]

_MOST_FILES = 10
_MOST_SHOWN = 10

# Each diagnostic, with the text of its line.
Findings = list[tuple[Diagnostic, str]]


@hookimpl
def register_hookspecs() -> list[ModuleType]:
    return [pool]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("lsp", LspSettings, safe_keys=("timeout", "edit_wait"))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [lsp]


@hookimpl(trylast=True)
@when(effect=Write)
async def around_tool(
    session: Session, effects: Sequence[Effect], run: Callable[[], Awaitable[ToolResult]]
) -> ToolResult | None:
    """Add the errors and warnings that an edit brought in."""
    paths = dict.fromkeys(Path(effect.path) for effect in effects if isinstance(effect, Write))
    if not session.harness.settings(LspSettings).edit_wait:
        return None
    served = [(path, server) for path in paths if (server := await running_server(session, path))]
    served = [pair for pair in served[:_MOST_FILES] if await session.files.may_read(pair[0])]
    if not served:
        return None
    before = await asyncio.gather(*(_findings(session, *pair) for pair in served))
    result = await run()
    if result.is_error:
        return None
    after = await asyncio.gather(*(_findings(session, *pair) for pair in served))
    lines, unchecked = [], []
    for (path, _), old, new in zip(served, before, after, strict=True):
        if new is None or (old is None and new):
            unchecked.append(shown(session, path))
        else:
            lines += [f"{shown(session, path)}:{found}" for found in _introduced(old or [], new)]
    report = ["New diagnostics:", *lines[:_MOST_SHOWN]] if lines else []
    if more := len(lines[_MOST_SHOWN:]):
        report.append(f"[{more:,} more: the lsp tool lists them]")
    if unchecked:
        report.append(f"[No diagnostics in time for {', '.join(unchecked)} (lsp.edit_wait)]")
    return replace(result, text="\n".join([result.text, "", *report])) if report else None


@hookimpl
@when(state=HAS_SERVERS)
async def session_closing(session: Session) -> None:
    await release(session)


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


async def _findings(session: Session, path: Path, server: LanguageServer) -> Findings | None:
    """None if the server did not say. No fault of a server's may fail an edit."""
    try:
        text = await read_text(session, path)
    except (OSError, ToolError):
        return []
    lines = split_lines(text)
    try:
        async with asyncio.timeout(session.harness.settings(LspSettings).edit_wait):
            await server.sync(path, text)
            found = read_diagnostics(lines, await server.diagnostics(path))
    except (OSError, ToolError, *MALFORMED) as error:
        session.harness.log(f"No diagnostics for {path}: {error!r}")
        return None
    grave = (d for d in found if d.severity in ("error", "warning"))
    return [(d, "".join(lines[d.line - 1 : d.line]).strip()) for d in grave]
