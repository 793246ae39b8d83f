"""`/name arguments`"""

import re
import time
from contextvars import ContextVar
from functools import lru_cache

import click

from harmless_hookspecs import CommandContext, HarmlessError, Harness, Session, UserMessage, replace

from .library import library_of
from .loading import expand_command, load

_FRESH_SECONDS = 2
# Names that people give their own commands. Those that stop, guard or take back never give way,
# or a cloned project could make `/undo` or `/plan` do something else.
_GIVE_WAY = {
    *("auto", "batch", "compare", "eval", "fix", "handoff", "iterate"),
    *("refactor", "reflect", "review", "ship", "spec", "summary", "test"),
}
_LISTING_OTHERS = ContextVar("listing_others", default=False)


async def invoke(session: Session, message: UserMessage) -> UserMessage | None:
    """Text that names no skill, such as a path, is sent as it is."""
    if not (found := re.fullmatch(r"/([\w:-]+)(?:\s+(.*))?", message.text, re.S)):
        return None
    skill = (await library_of(session.harness)).by_name.get(found[1].lower())
    if skill is None:
        return None
    if not skill.for_user:
        raise HarmlessError(f"Only the model loads {skill.name}. Say what you want done instead.")
    if skill.is_command:
        return replace(message, text=await expand_command(session, skill, found[2] or ""))
    await load(session, skill, found[2] or "", by_user=True)
    return None


async def skill_commands(harness: Harness, *, for_menu: bool) -> list[click.Command]:
    """Those that replace another command, and for a menu, which asks at every key, the rest."""
    if _LISTING_OTHERS.get():
        return []
    token = _LISTING_OTHERS.set(True)
    try:
        taken = await harness.commands()
    finally:
        _LISTING_OTHERS.reset(token)
    library = await library_of(harness, newer_than=time.monotonic() - _FRESH_SECONDS)
    return [
        _command(name, f"{skill.hint} {skill.description}".strip())
        for name, skill in library.by_name.items()
        if skill.for_user and (name in _GIVE_WAY if name in taken else for_menu)
    ]


@lru_cache(maxsize=4096)
def _command(name: str, summary: str) -> click.Command:
    @click.command(name, help=summary, context_settings={"allow_extra_args": True})
    @click.pass_obj
    async def command(context: CommandContext) -> int:
        line = f"/{name} {context.typed}".rstrip()
        return (await context.require_session().prompt(line)).exit_code

    return command
