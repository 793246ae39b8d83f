"""`/budget`"""

from collections.abc import Iterator

import click

from harmless_hookspecs import CommandContext, Session, Value, printable
from harmless_plumbing import json_option

from .charges import Charge, charges
from .table import table
from .watch import Break, watch_of

_HEADINGS = {
    "plugin": "Plugins",
    "server": "MCP servers",
    "file": "Instruction files",
    "conversation": "Conversation",
}


class Budget(Value, frozen=True):
    model: str
    window: int | None
    tokens: int
    calibrated: bool
    charges: list[Charge]
    cache_breaks: tuple[Break, ...]


@click.command()
@json_option
@click.pass_obj
async def budget(context: CommandContext, as_json: bool) -> None:
    """Show what fills the next prompt, and what broke the cache."""
    session = await context.ensure_session()
    found = await _measure(session)
    context.show(found, printable("\n\n".join(_paragraphs(found))), as_json=as_json)


async def _measure(session: Session) -> Budget:
    model, (found, calibrated) = await session.model(), await charges(session)
    total, breaks = sum(charge.tokens for charge in found), watch_of(session).ledger.breaks
    return Budget(str(model), model.info.context_window, total, calibrated, found, breaks)


def _paragraphs(found: Budget) -> Iterator[str]:
    share = f", {found.tokens / found.window:.0%} of {found.window:,}" if found.window else ""
    basis = "scaled to the server's count of the last one" if found.calibrated else "its length"
    basis = f"The figures are {'' if found.calibrated else 'estimated from '}{basis}."
    yield f"The next prompt has about {found.tokens:,} tokens{share}.\n{basis}"
    rows = []
    for group, heading in _HEADINGS.items():
        if members := [charge for charge in found.charges if charge.group == group]:
            tokens = sum(charge.tokens for charge in members)
            rows.append([heading, f"{tokens:,}", f"{tokens / found.tokens:.0%}"])
            rows += [[f"  {charge.name}", f"{charge.tokens:,}", ""] for charge in members]
    yield table(rows)
    if found.cache_breaks:
        yield "\n".join(["The cache was broken by:", *map(_break_text, found.cache_breaks)])
    else:
        yield "Nothing has been seen to break the cache."


def _break_text(found: Break) -> str:
    when = f"{found.times} times, last in" if found.times > 1 else "in"
    billed = "the server does not say what it billed again"
    if found.tokens is not None:
        billed = f"about {found.tokens:,} tokens were billed again"
    return f"  {found.cause}\n    {when} turn {found.last_turn}; {billed}"
