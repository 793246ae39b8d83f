"""The tools, as the model and the guards see them."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Act, Effect, Run, Session, ToolResult, tool

from .directory import shell_directory
from .running import kill, read, run

_Seconds = Annotated[float, Meta(ge=0)]


def _effects(session: Session, command: str, network: bool, outside: bool) -> list[Effect]:
    cwd = str(shell_directory(session))
    return [Run(command, cwd, confinable=True, network=network, outside=outside)]


@tool(effects=_effects, upfront=True)
async def run_shell(
    session: Session,
    command: str,
    timeout: Annotated[_Seconds | None, "seconds to wait, then it becomes a background job"] = None,
    background: bool = False,
    network: bool = False,
    outside: Annotated[bool, "ask the user to run it outside the sandbox"] = False,
) -> ToolResult:
    """Run a bash command, with no stdin or terminal. Only the directory carries over."""
    return await run(session, command, timeout, background, network)


@tool(effects=[Act("read a job's output", read_only=True)])
async def shell_output(
    session: Session,
    id: str | None = None,
    timeout: Annotated[_Seconds, "seconds to wait for it to end"] = 0,
) -> ToolResult:
    """Read a background job's new output. With no id, list the jobs."""
    return await read(session, id, timeout)


@tool(effects=[])
async def shell_kill(session: Session, id: str) -> ToolResult:
    """Stop a background job and all that it started."""
    return await kill(session, id)
