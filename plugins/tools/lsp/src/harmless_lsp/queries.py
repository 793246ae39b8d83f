"""The `lsp` tool."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from harmless_hookspecs import Read, Session, ToolError, ToolResult, Value, tool, when

from .choosing import PROGRAMS, LspSettings
from .documents import (
    MALFORMED,
    from_position,
    path_of,
    read_diagnostics,
    read_text,
    shown,
    split_lines,
    to_position,
)
from .edits import WATCH
from .pool import server_for
from .server import Server

_MOST_RESULTS = 200


class Location(Value, frozen=True):
    path: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


@tool(effects=lambda path: [Read(path)])
@when(setting="lsp.servers")
@when(program=PROGRAMS)
@when(hook="register_language_servers")
async def lsp(
    session: Session,
    operation: Literal["definition", "references", "diagnostics"],
    path: str,
    line: Annotated[int | None, "from 1; not for diagnostics"] = None,
    column: Annotated[int | None, "in characters, from 1; not for diagnostics"] = None,
) -> ToolResult:
    """Ask a language server for a symbol's definition or references, or a file's diagnostics."""
    if operation == "diagnostics" and (line, column) != (None, None):
        raise ToolError("diagnostics are for the whole file. Leave out the line and column.")
    if operation != "diagnostics" and (line is None or column is None):
        raise ToolError(f"{operation} needs a line and a column, both counted from 1.")
    file = session.resolve(path)
    text = await read_text(session, file)
    lines = split_lines(text)
    params: dict[str, Any] = {"textDocument": {"uri": file.as_uri()}}
    if line is not None and column is not None:
        params["position"] = to_position(lines, line, column)
    if operation == "references":
        params["context"] = {"includeDeclaration": True}
    server = await server_for(session, file)
    await session.state(WATCH).get().finish()  # It may still be asking about an earlier text.
    timeout = session.harness.settings(LspSettings).timeout
    try:
        async with asyncio.timeout(timeout):
            await server.sync(file, text)
            if operation == "diagnostics":
                found = read_diagnostics(lines, await server.diagnostics(file))
                return _result(operation, found[:_MOST_RESULTS], len(found))
            answer = await server.request(f"textDocument/{operation}", params)
        return await _locations(session, operation, answer)
    except TimeoutError:
        problem = f"gave no {operation} in {timeout:g} s (lsp.timeout). It may still be indexing."
    except MALFORMED as error:
        problem = f"gave an answer that breaks the protocol ({error!r})."
    if isinstance(server, Server):
        raise server.connection.error(problem)
    raise ToolError(f"the language server {problem}")


async def _locations(session: Session, operation: str, answer: Any) -> ToolResult:
    starts: dict[Path | None, list[dict[str, int]]] = {}
    for item in [answer] if isinstance(answer, dict) else answer or []:
        span = item.get("targetSelectionRange") or item["range"]
        starts.setdefault(path_of(item.get("targetUri") or item["uri"]), []).append(span["start"])
    found: list[Location] = []
    total, hidden = 0, len(starts.get(None, []))
    for path in sorted(path for path in starts if path):
        if not await session.files.may_read(path):
            hidden += len(starts[path])
            continue
        total += len(starts[path])
        if len(found) < _MOST_RESULTS:
            try:
                lines = split_lines(await read_text(session, path))
            except (OSError, ToolError):
                lines = []  # The server's own column is wrong only after an astral character.
            places = sorted(from_position(lines, start) for start in starts[path])
            found += [Location(shown(session, path), *place) for place in places]
    return _result(operation, found[:_MOST_RESULTS], total, hidden)


def _result(operation: str, found: Sequence[Value], total: int, hidden: int = 0) -> ToolResult:
    lines = [str(item) for item in found]
    if left_out := total - len(found):
        lines.append(f"[{left_out:,} more left out: the limit is {_MOST_RESULTS}]")
    if hidden:
        lines.append(f"[{hidden:,} hidden: not in a file that may be read]")
    details = {"results": msgspec.to_builtins(found), "left_out": left_out, "hidden": hidden}
    return ToolResult("\n".join(lines) or f"No {operation} found.", details=details)
