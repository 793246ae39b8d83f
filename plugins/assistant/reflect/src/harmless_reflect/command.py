"""`harmless reflect`: showing proposals to the user, and saving those that they keep."""

from collections.abc import Awaitable, Sequence
from pathlib import Path

import click

from harmless_hookspecs import (
    Choice,
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    MemoryNote,
    Question,
    Spend,
    did_you_mean,
    printable,
    require_plugin,
)
from harmless_memory import Notebook
from harmless_plumbing import Shown, Verb, json_option
from harmless_skills import save_skill

from .ledger import Ledger, Proposal
from .reflecting import Reflection, recent_sessions

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")
_KEEP = Choice("keep", "Keep it")
_DROP = Choice("drop", "Drop it", accepts=False)
_LATER = Choice("later", "Decide later", accepts=False)
_STOP = Choice("stop", "Stop reviewing", accepts=False)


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
        about = "~" * any(spend.usage.price_estimated for spend in reflection.spending)
        say(f"That cost {about}${reflection.cost:.4f}. {counted}".rstrip())
    if left := len(sessions[limit:]):
        say(f"Older sessions left unread: {left}. Run it again for those.")
    proposals = Ledger(harness).read().proposals
    if as_json:
        report = {"read": reflection.read, "failed": reflection.failed, "left": left}
        context.show(report | {"cost": reflection.cost, "proposals": proposals}, "", as_json=True)
    elif proposals:
        await ask_about_each(context)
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
    text = "\n".join(map(describe, waiting)) or "No proposal is waiting."
    return Shown(waiting, text)


@reflect.command(cls=Verb)
async def review(context: CommandContext) -> None:
    """Keep or drop the proposals that wait, one by one."""
    await ask_about_each(context)


@reflect.command(cls=Verb)
@_ids
async def keep(context: CommandContext, ids: tuple[str, ...]) -> None:
    """Save these proposals as memories or skills."""
    for proposal_id in _checked(context, ids):
        context.print(await save(context.harness, proposal_id))


@reflect.command(cls=Verb)
@_ids
def drop(context: CommandContext, ids: tuple[str, ...]) -> None:
    """Discard these proposals."""
    for proposal_id in _checked(context, ids):
        Ledger(context.harness).remove(proposal_id)
        context.print(f"Dropped {proposal_id}.")


def _checked(context: CommandContext, ids: tuple[str, ...]) -> list[str]:
    """All of them before any is acted on, so that a slip changes nothing."""
    return list(dict.fromkeys(find(context.harness, each).id for each in ids))


def describe(proposal: Proposal) -> str:
    """All of it: nothing is saved that the user has not seen."""
    place = "everywhere" if proposal.scope == "global" else f"for {proposal.directory}"
    what = f"skill {proposal.name}" if proposal.kind == "skill" else "memory"
    tags = " ".join(f"#{tag}" for tag in proposal.tags)
    body = "\n".join(filter(None, (proposal.description, proposal.text, tags)))
    heading = f"{proposal.id}  {what}, {place}, from session {proposal.session[:8]}"
    return "\n  ".join(printable(f"{heading}\n{body}").splitlines())


def find(harness: Harness, proposal_id: str) -> Proposal:
    waiting = {each.id: each for each in Ledger(harness).read().proposals}
    if (found := waiting.get(proposal_id.strip().lower())) is None:
        raise ConfigError(
            f"No proposal {proposal_id!r:.80} is waiting.{did_you_mean(proposal_id, waiting)} "
            "`harmless reflect list` shows the ids."
        )
    return found


async def save(harness: Harness, proposal_id: str) -> str:
    """Save a proposal and say where. If that fails, it goes on waiting."""
    ledger = Ledger(harness)
    with ledger.alone("saving a proposal"):
        proposal = find(harness, proposal_id)
        local = proposal.scope == "workspace" and proposal.directory
        folder = Path(harness.locate(local, proposal.project_key)) if local else None
        async with await harness.reopen(folder) as own:
            outcome = await _save(own, proposal)
        ledger.remove(proposal.id)
    return printable(outcome)


async def _save(own: Harness, proposal: Proposal) -> str:
    if proposal.kind == "skill":
        path = await save_skill(
            own,
            proposal.name,
            proposal.description,
            proposal.text,
            "user" if proposal.scope == "global" else "project",
        )
        return f"Saved {path}."
    note = MemoryNote("", proposal.text, proposal.tags, scope=proposal.scope)
    saved = await (await Notebook.of(own)).remember(note)
    return f"Remembered [{saved.key}] {saved.title}"


async def ask_about_each(context: CommandContext) -> None:
    """Ask about each. With nobody to ask, list them."""
    ledger = Ledger(context.harness)
    waiting = ledger.read().proposals
    for number, proposal in enumerate(waiting, 1):
        question = Question(
            f"Keep this {proposal.kind}? ({number} of {len(waiting)})",
            (_KEEP, _DROP, _LATER, _STOP),
            describe(proposal),
            person_only=True,
        )
        answer = await context.ask(question)
        if answer.by == "nobody":
            context.print("\n".join(map(describe, waiting[number - 1 :])))
        if answer.choice is None or answer.choice.key == _STOP.key:
            break
        if answer.choice.key == _DROP.key:
            ledger.remove(proposal.id)
        elif answer.choice.key == _KEEP.key:
            try:
                context.print(await save(context.harness, proposal.id))
            except HarmlessError as error:
                context.print(printable(f"It was not saved. {error}"))
    if left := len(ledger.read().proposals):
        advice = "Use `harmless reflect review`, or `reflect keep ID` and `reflect drop ID`."
        context.print(f"Waiting for review: {left}. {context.harness.hint(advice)}")
    elif not waiting:
        context.print("No proposal is waiting.")
