"""The tools, as the model and the guards see them."""

from typing import Annotated

from harmless_hookspecs import Act, Effect, Read, Run, Session, ToolError, tool
from harmless_shell import shell_directory

from .starting import start, stop


def _effects(
    session: Session, path: str | None, command: str | None, shell: str | None, network: bool
) -> list[Effect]:
    if sum(map(bool, (path, command, shell))) != 1:
        raise ToolError("give exactly one of path, command and shell.")
    if command:
        return [Run(command, str(shell_directory(session)), confinable=True, network=network)]
    return [Read(path)] if path else [Act("read a job's output", read_only=True)]


@tool(effects=_effects)
async def monitor(
    session: Session,
    pattern: Annotated[str, "a regular expression, searched for in each new line"],
    path: Annotated[str | None, "a file; the lines already in it do not count"] = None,
    command: Annotated[str | None, "a bash command to start in the background"] = None,
    shell: Annotated[str | None, "the id of a background job"] = None,
    network: Annotated[bool, "the command needs the network"] = False,
) -> str:
    """Watch one of a file, a command or a background job. Returns at once.

    Matching lines, and the end of a command, reach you later as messages, so do not poll.
    """
    return await start(session, pattern, path, command, shell, network)


@tool(effects=[])
async def monitor_stop(session: Session, id: str) -> str:
    """Stop a monitor, and the command if the monitor started it."""
    return await stop(session, id)
