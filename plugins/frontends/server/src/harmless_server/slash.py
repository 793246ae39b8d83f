"""Slash commands from a client."""

import re

from harmless_hookspecs import CommandLoader, Event, Harness, Output, Session, TurnResult

from .conversation import Conversation
from .models import Refused
from .settings import ServerSettings

# A command does not pass the gate. One such as /config, /mcp or /export would undo the workspace's
# walls, so only those that keep to the session are offered.
SESSION_COMMANDS = (
    *("budget", "compact", "summary", "usage", "todos", "tools", "help"),
    *("model", "effort", "mode", "plan", "style"),
    *("fork", "rename", "rewind", "checkpoints", "undo", "redo"),
    *("clear", "cost", "status", "diff"),
    *("memory", "remember", "forget"),
)


async def remote_commands(harness: Harness, settings: ServerSettings) -> dict[str, CommandLoader]:
    """Those above, those in `server.commands`, and the user's own, such as skills."""
    registered = await harness.hooks.collect("register_commands", harness=harness)
    own = [command.name for commands in registered for command in commands]
    allowed = {*SESSION_COMMANDS, *own, *(name.lstrip("/") for name in settings.commands)}
    return {name: load for name, load in (await harness.commands()).items() if name in allowed}


async def is_command(message: str, harness: Harness, settings: ServerSettings) -> bool:
    """A line such as "/etc/hosts is broken" names none, and is a prompt."""
    found = re.match(r"\s*/(\S+)", message)
    if not found or found[1] not in await harness.commands():
        return False
    if found[1] not in await remote_commands(harness, settings):
        raise Refused(
            403,
            f"/{found[1]} could reach outside the workspace, so it is not offered here. "
            f'Run it in a terminal, or add "{found[1]}" to server.commands.',
        )
    return True


async def run_command(conversation: Conversation, line: str) -> TurnResult:
    printed: list[str] = []

    def hear(_: Session, event: Event) -> None:
        if isinstance(event, Output):
            printed.append(event.text)

    session = conversation.session
    conversation.aside({"type": "command_started", "text": session.harness.scrub(line.strip())})
    stop_hearing = session.subscribe(hear)
    try:
        code = await session.run_command(line.strip()) or 0
    finally:
        stop_hearing()
    return TurnResult("failed" if code else "done", "\n".join(printed), exit_code=code)
