"""`/batch` and `/refactor`."""

import click

from harmless_hookspecs import CommandContext, ConfigError
from harmless_plumbing import Shown, Verb, yes_option

from .calling import session_for
from .proposals import offer
from .sources import from_file, from_model, from_renaming

_dry_run = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")


@click.command(cls=Verb)
@yes_option
@_dry_run
async def batch(context: CommandContext, /, file: str, **options: bool) -> Shown:
    """Show the edits in FILE, a patch or JSON, and apply them all or nothing."""
    session = await session_for(context)
    return await offer(context, session, await from_file(session, file), **options)


@click.command(cls=Verb)
@click.argument("words", nargs=-1, metavar="GOAL")
@click.option(
    "--rename",
    nargs=2,
    metavar="OLD NEW",
    help="Replace a whole word, with no model. Give files or folders in place of GOAL.",
)
@yes_option
@_dry_run
async def refactor(
    context: CommandContext,
    /,
    words: tuple[str, ...],
    rename: tuple[str, str] | None,
    **options: bool,
) -> Shown:
    """Have the model draft a change across files, show it, and apply it all or nothing."""
    if not (rename or (goal := " ".join(words).strip())):
        raise ConfigError("Say what to change: `/refactor GOAL`, or `/refactor --rename OLD NEW`.")
    session = await session_for(context)
    drafting = from_renaming(session, *rename, words) if rename else from_model(session, goal)
    return await offer(context, session, await drafting, **options)
