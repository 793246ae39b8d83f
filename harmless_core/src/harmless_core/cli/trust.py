"""`harmless trust`"""

import difflib
from pathlib import Path

import click

from harmless_hookspecs import CommandContext, HarmlessError, Question, Unapproved, printable

from ..config.trust import Change
from .groups import json_option, kernel_of


@click.command()
@click.option("-y", "--yes", is_flag=True, help="Trust it without a question.")
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
@json_option
@click.pass_obj
async def trust(context: CommandContext, yes: bool, revoke: bool, as_json: bool) -> None:
    """Review this project's plugins, settings and scripts, and trust them.

    Trust is tied to their content. When that changes, they are ignored until you trust it again.
    With --json and no --yes, nothing is asked or changed.
    """
    harness = kernel_of(context)
    record, project = harness.trust, harness.project
    if revoke:
        record.revoke()
        context.show({"trusted": False}, f"{project} is no longer trusted.", as_json=as_json)
        return
    answers = await harness.hooks.answers("list_files_to_trust", {"harness": harness}, [Path])
    record.include(path for _, paths in answers for path in paths)
    changes = record.changes()
    settled = record.granted and not changes
    if as_json:
        if yes:
            record.grant(changes)
        context.show({"trusted": yes or settled, "changes": changes}, "", as_json=True)
        return
    if settled:
        context.print(f"{project} is trusted, and nothing has changed.")
        return
    if changes:
        context.print("These can run code as you, or change where your code is sent:\n")
        context.print(printable("\n".join(map(_describe, changes))) + "\n")
    if not yes:
        answer = await context.ask(Question(f"Trust {project}?", person_only=True))
        if answer.by == "nobody":
            raise Unapproved("The project is not trusted. To trust it, run `harmless trust --yes`.")
        if not answer.accepted:
            raise HarmlessError("The project is not trusted.")
    record.grant(changes)
    context.print(f"Trusted {project} as it stands.")


def _describe(change: Change) -> str:
    if change.after.startswith("\0"):
        return f"{change.name}: a large or binary file, {change.after[1:]}"
    if change.before is None and "\n" not in change.after:
        return f"{change.name} = {change.after}"
    before = change.before.removesuffix("\n").split("\n") if change.before else []
    lines = difflib.unified_diff(before, change.after.removesuffix("\n").split("\n"), lineterm="")
    heading = f"{change.name} ({'new' if change.before is None else 'changed'}):"
    return "\n".join([heading, *(f"  {line}" for line in list(lines)[3:])])
