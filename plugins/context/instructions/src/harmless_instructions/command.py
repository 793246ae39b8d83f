"""`harmless instructions` and `/instructions`."""

import os
from collections.abc import Iterator

import click

from harmless_hookspecs import CommandContext, Session, replace
from harmless_plumbing import Shown, Verb

from .globs import glob_problem
from .loading import Entry, Loader
from .places import NAMES, folders_down_to
from .tracking import load


@click.command(cls=Verb)
async def instructions(context: CommandContext) -> Shown:
    """List the instruction files that the model is sent, and any left out."""
    session = await context.ensure_session()
    loader = await load(session)
    entries = [
        replace(entry, problem=glob_problem(entry.globs) or entry.problem)
        for entry in (*loader.report(), *_misnamed(session, loader))
    ]
    nothing = f"There are no instruction files. Write an AGENTS.md in {session.cwd}."
    return Shown(entries, "\n".join(map(_line, entries)) or nothing)


def _misnamed(session: Session, loader: Loader) -> Iterator[Entry]:
    """An agents.md may as well be a page about agents, so it is pointed out and not sent."""
    proper = {name.lower(): name for name in NAMES}
    for folder in folders_down_to(session.cwd):
        for name in sorted(next(os.walk(folder), ("", [], []))[2]):
            if (wanted := proper.get(name.lower())) and not os.path.lexists(folder / wanted):
                yield Entry(loader.name_of(folder / name), "unused", f"name it {wanted} to use it")


def _line(entry: Entry) -> str:
    size = f"{entry.characters:,} characters" if entry.characters else ""
    remarks = "; ".join(filter(None, (size, entry.detail, entry.problem)))
    return f"{entry.status:<9}  {entry.path}  ({remarks})"
