"""`harmless reflect`"""

from collections.abc import Awaitable, Sequence

import click

from harmless_hookspecs import CommandContext, HarmlessError, Harness, Spend, require_plugin
from harmless_plumbing import Shown, Verb, json_option

from . import reviewing
from .ledger import Ledger
from .reflecting import Reflection, recent_sessions

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")


@click.group(invoke_without_command=True)
@click.option("--all", "everywhere", is_flag=True, help="Read the sessions of every project.")
@click.option("--days", type=click.IntRange(1, 3650), default=14, help="How far back. Default: 14.")
@click.option("--limit", type=click.IntRange(1), default=10, help="How many sessions. Default: 10.")
@json_option
@click.pass_context
def reflect(
    parsed: click.Context, *, everywhere: bool, days: int, limit: int, as_json: bool
) -> Awaitable[int] | None:
    """Propose memories and skills from recent sessions, for you to review."""
    if parsed.invoked_subcommand:
        return None
    return _reflect(parsed.obj, everywhere=everywhere, days=days, limit=limit, as_json=as_json)


async def _reflect(
    context: CommandContext, *, everywhere: bool, days: int, limit: int, as_json: bool
) -> int:
    harness = context.harness
    require_plugin(harness, "memory")
    say = (lambda _: None) if as_json else context.print
    sessions = recent_sessions(harness, days, everywhere=everywhere)
    if not sessions:
        wider = "--days looks" if everywhere else "--days and --all look"
        say(f"There is nothing new to read from the last {days} days. {wider} further.")
    reflection = Reflection(harness, say, context.session)
    try:
        await reflection.run(sessions[:limit])
    finally:
        counted = "" if context.session else await _count_in_latest(harness, reflection.spending)
    if reflection.cost:
        say(f"That cost ${reflection.cost:.4f}. {counted}".rstrip())
    if left := len(sessions[limit:]):
        say(f"Older sessions left unread: {left}. Run it again for those.")
    proposals = Ledger(harness).read().proposals
    if as_json:
        report = {"read": reflection.read, "failed": reflection.failed, "left": left}
        context.show(report | {"cost": reflection.cost, "proposals": proposals}, "", as_json=True)
    elif proposals:
        await reviewing.review(context)
    elif reflection.read:
        say("The model found nothing worth keeping.")
    return int(bool(reflection.failed))


async def _count_in_latest(harness: Harness, spending: Sequence[Spend]) -> str:
    """Only sessions keep costs. Writing to any other would change the one that `-c` continues."""
    if not spending:
        return ""
    try:
        session = await harness.resume_session()
    except HarmlessError:
        return "No session counts it, since this project's latest is open elsewhere or it has none."
    try:
        for spend in spending:
            await session.charge(spend)
    finally:
        await session.close()
    return harness.hint("`harmless -c usage` counts it.")


@reflect.command("list", cls=Verb)
def list_all(context: CommandContext) -> Shown:
    """Show the proposals that wait, each in full."""
    waiting = Ledger(context.harness).read().proposals
    text = "\n".join(map(reviewing.describe, waiting)) or "No proposal is waiting."
    return Shown(waiting, text)


@reflect.command(cls=Verb)
async def review(context: CommandContext) -> None:
    """Keep or drop the proposals that wait, one by one."""
    await reviewing.review(context)


@reflect.command(cls=Verb)
@_ids
async def keep(context: CommandContext, ids: tuple[str, ...]) -> None:
    """Save these proposals as memories or skills."""
    for proposal_id in _checked(context, ids):
        context.print(await reviewing.keep(context.harness, proposal_id))


@reflect.command(cls=Verb)
@_ids
def drop(context: CommandContext, ids: tuple[str, ...]) -> None:
    """Discard these proposals."""
    for proposal_id in _checked(context, ids):
        Ledger(context.harness).remove(proposal_id)
        context.print(f"Dropped {proposal_id}.")


def _checked(context: CommandContext, ids: tuple[str, ...]) -> list[str]:
    """All of them before any is acted on, so that a slip changes nothing."""
    return list(dict.fromkeys(reviewing.find(context.harness, each).id for each in ids))
