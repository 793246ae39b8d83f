"""Running a line that was typed in a session as `/command`."""

import re
import shlex
from typing import TYPE_CHECKING

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, Notice, Output

from ..commands import find_commands, run_command

if TYPE_CHECKING:
    from .session import Session


async def run_line(session: "Session", line: str) -> int | None:
    """Run what was typed in a session, if it names a command."""
    name, *rest = line.split(maxsplit=1) or [""]
    commands = await find_commands(session.harness)
    if not (name.startswith("/") and name[1:] in commands):
        return None
    typed = "".join(rest)
    context = CommandContext(
        session.harness, session, lambda text: session.emit(Output(text)), session.ask, typed=typed
    )
    try:
        command = commands[name[1:]]()
        is_prose = command.context_settings.get("allow_extra_args") and not command.params
        words = [] if is_prose and typed != "--help" else _words(typed)
        return await run_command(command, name, words, context)
    except HarmlessError as error:
        session.emit(Notice(str(error), "error"))
        return error.exit_code


def _words(text: str) -> list[str]:
    try:
        # People type prose here, in which "what's" opens no quotation.
        words = shlex.split(re.sub(r"(?<=\w)'(?=\w)", "\0", text))
        return [word.replace("\0", "'") for word in words]
    except ValueError as error:
        raise ConfigError(f"The command's arguments cannot be read: {error}.") from None
