"""The `publish` tool."""

from typing import Annotated

import msgspec

from harmless_hookspecs import Effect, Read, Session, ToolResult, Write, tool

from .publishing import destination, publish_file


def _effects(session: Session, path: str, output: str | None = None) -> list[Effect]:
    output = output and session.absolute(output)
    return [
        Read(path),
        Write(str(destination(session.harness, session.cwd, session.absolute(path), output))),
    ]


@tool(effects=_effects)
async def publish(
    session: Session,
    path: str,
    output: Annotated[str | None, "A folder or .html file; by default the publish folder"] = None,
    title: str | None = None,
    force: Annotated[bool, "Replace a file that was not made from this one"] = False,
) -> ToolResult:
    """Make a styled, self-contained web page from a Markdown or HTML file. Nothing is uploaded."""
    path, output = session.absolute(path), output and session.absolute(output)
    page = await publish_file(
        session.harness, session.files, session.cwd, path, output, title, force
    )
    return ToolResult(page.describe(), details=msgspec.to_builtins(page))
