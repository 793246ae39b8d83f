"""Lines that are typed in a session as `/command`."""

import re
import shlex
from typing import TYPE_CHECKING

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Notice,
    Output,
    did_you_mean,
)

from ..commands import find_commands, run_command

if TYPE_CHECKING:
    from .session import Session

_FOLDERS = ("bin", "etc", "home", "lib", "mnt", "opt", "proc", "srv", "sys", "tmp", "usr", "var")
_WORD = re.compile(r"/([\w:-]{1,200}|\?)([.,;?!]*)(?!\S)")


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
        words = [] if is_prose and typed not in ("--help", "-h") else _words(typed)
        return await run_command(command, name, words, context)
    except HarmlessError as error:
        session.emit(Notice(str(error), "error"))
        return error.exit_code


async def refuse_command(session: "Session", typed: str, admitted: str) -> None:
    """A prompt that was meant as a command must not be paid for. A path is no command."""
    found = _WORD.match(typed)
    if not found or found[1] in _FOLDERS or not admitted.startswith(found[0]):
        return
    harness, name = session.harness, found[1]
    if any(await harness.hooks.collect("takes_command", session=session, name=name)):
        return
    known = [f"/{other}" for other in await find_commands(harness)]
    problem = (
        f"/{name} is a command, and cannot run here."
        if f"/{name}" in known and not found[2]
        else f"There is no command {found[0]}.{did_you_mean(f'/{name}', known, 0.7)}"
    )
    raise ConfigError(f"{problem} Nothing was sent. To send it as a prompt, put a space before it.")


def _words(text: str) -> list[str]:
    try:
        # People type prose here, in which "what's" opens no quotation.
        words = shlex.split(re.sub(r"(?<=\w)'(?=\w)", "\0", text))
        return [word.replace("\0", "'") for word in words]
    except ValueError as error:
        raise ConfigError(f"The command's arguments cannot be read: {error}.") from None
