"""Showing proposals to the user, and saving those that they keep."""

from pathlib import Path

from harmless_hookspecs import (
    Choice,
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    MemoryNote,
    Question,
    did_you_mean,
    printable,
)
from harmless_memory import Notebook
from harmless_skills import save_skill

from .ledger import Ledger, Proposal

_KEEP = Choice("keep", "Keep it")
_DROP = Choice("drop", "Drop it", accepts=False)
_LATER = Choice("later", "Decide later", accepts=False)
_STOP = Choice("stop", "Stop reviewing", accepts=False)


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


async def keep(harness: Harness, proposal_id: str) -> str:
    """Save a proposal and say where. If that fails, it goes on waiting."""
    ledger = Ledger(harness)
    with ledger.alone("saving a proposal"):
        proposal = find(harness, proposal_id)
        local = proposal.scope == "workspace" and proposal.directory
        async with await harness.reopen(Path(local) if local else None) as own:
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


async def review(context: CommandContext) -> None:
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
                context.print(await keep(context.harness, proposal.id))
            except HarmlessError as error:
                context.print(printable(f"It was not saved. {error}"))
    if left := len(ledger.read().proposals):
        advice = "Use `harmless reflect review`, or `reflect keep ID` and `reflect drop ID`."
        context.print(f"Waiting for review: {left}. {context.harness.hint(advice)}")
    elif not waiting:
        context.print("No proposal is waiting.")
