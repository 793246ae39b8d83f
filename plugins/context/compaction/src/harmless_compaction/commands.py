"""`/compact`, `/reset` and `/summary`"""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from . import compacting
from .meter import note_in_force


@click.command(cls=Verb)
@click.option("--no-summary", is_flag=True, help="Set the older messages aside, asking no model.")
async def compact(context: CommandContext, focus: tuple[str, ...], no_summary: bool) -> None:
    """Summarise the older messages to free the window. FOCUS says what matters most."""
    session = context.require_session()
    if done := await compacting.compact(session, " ".join(focus), summary=not no_summary):
        sizes = f"from about {done.before:,} tokens to {done.after:,}"
        context.print(f"Compacted {sizes}. /summary shows what was carried over.")
    else:
        context.print("There is too little to compact.")


@click.command(cls=Verb)
@click.option("--dry-run", is_flag=True, help="Write and show the note, and clear nothing.")
async def reset(context: CommandContext, dry_run: bool) -> Shown:
    """Write a handoff note, and start clean from it."""
    handoff = await compacting.reset(context.require_session(), dry_run=dry_run)
    outcome = "Nothing was cleared." if dry_run else "The model now starts from this note."
    text = f"{handoff.note}\n\nSaved as {handoff.path}. {outcome}"
    return Shown({"path": str(handoff.path), "note": handoff.note}, text)


@click.command(cls=Verb)
@click.option("--fresh", is_flag=True, help="Make a new one even if a summary is in force.")
async def summary(context: CommandContext, fresh: bool) -> Shown:
    """Show the summary in force, or make one without compacting."""
    session = context.require_session()
    in_force = None if fresh else note_in_force(session)
    text = in_force or await compacting.summarise(session)
    return Shown({"summary": text, "in_force": bool(in_force)}, text)
