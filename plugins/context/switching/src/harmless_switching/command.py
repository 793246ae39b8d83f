"""`harmless switching`"""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from .consent import names, question, save, unanswered
from .found import PROGRAMS, Program
from .ledger import accounts, grouped
from .reading import found_for


@click.command(cls=Verb)
@click.argument("program", required=False, type=click.Choice(list(PROGRAMS)))
@click.option("-y", "--yes", is_flag=True, help="Use your personal set-up.")
@click.option("--no", is_flag=True, help="Leave out what needs your consent.")
async def switching(context: CommandContext, program: Program | None, yes: bool, no: bool) -> Shown:
    """Show what is used of your Claude Code and Codex set-up, and agree to use the rest.

    An answer is for both programs, unless you name one.
    """
    if yes and no:
        raise click.UsageError("Give --yes or --no, not both.")
    harness, agreed = context.harness, yes if yes or no else None
    harness.require_valid_settings()
    chosen = [program] if program else list(PROGRAMS)
    if agreed is None and (waiting := [name for name in unanswered(harness) if name in chosen]):
        answer = await context.ask(question(harness, waiting))
        if answer.by != "nobody":
            chosen, agreed = waiting, answer.accepted
    if agreed is not None:
        save(harness, chosen, agreed=agreed)
        verb = "uses" if agreed else "leaves out"
        text = f"From its next start, Harmless {verb} your personal set-up for {names(chosen)}."
        text += " Restrictions, skills and Claude Code's hooks still apply." * (not agreed)
        return Shown(dict.fromkeys(chosen, agreed), text)
    rows = await accounts(harness, found_for(harness).ledger)
    lines = [f"{'used' if used else 'unused':<8}{text}" for used, text in grouped(harness, rows)]
    if unanswered(harness):
        lines += ["", "To use your personal set-up, run `harmless switching --yes`."]
    return Shown(rows, lines or "Nothing of Claude Code's or Codex's was found.")
