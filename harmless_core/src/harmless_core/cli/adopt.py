"""`harmless adopt`"""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from harmless_hookspecs import CommandContext, ConfigError, Question, printable, replace

from ..harness import Harness
from ..projects import Project
from .groups import kernel_of


@click.command()
@click.argument("folder")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.pass_obj
async def adopt(context: CommandContext, folder: str, yes: bool) -> None:
    """Take over the sessions and other data of a project that was in FOLDER.

    Most moves need no such step. The sessions of the current folder are kept too.
    """
    context.require_project()
    if context.session:
        raise ConfigError("Run `harmless adopt` in a shell, with no session open in this project.")
    harness = kernel_of(context)
    own, projects = harness.project_key, harness.projects
    path = os.path.abspath(os.path.expanduser(folder))
    every = (each for each in (*projects.all(), *projects.unrecorded()) if each.key != own)
    named = [each for each in every if each.path in (path, os.path.realpath(path))]
    if not named and os.path.realpath(path) == str(harness.project) and harness.inherited_at:
        named = [harness.record]
    if not named:
        raise ConfigError(
            f"No other project was at {path}. `harmless session list --all` shows their folders."
        )
    # Of several that have had the path, one that has had no session is of no use.
    old = max(named, key=lambda each: any(harness.data_dir.glob(f"sessions/{each.key}/*")))
    if not yes:
        there = old.path != str(harness.project) and os.path.isdir(old.path)
        text = (
            "Give this folder the sessions, checkpoints, memory, approvals, shared secrets "
            f"and schedules of {old.path}?"
        )
        question = Question(text + " That one is left with none." * there, person_only=True)
        await context.confirm(question, "Nothing was changed.")
    with projects.locked():
        left = []
        if old.key != own:
            harness.store.hand_to(old.key)
            left = list(_bring_along(harness, old))
            projects.save(replace(harness.record, merged_into=old.key))
        projects.save(replace(old.at(harness.project), displaced=(), inherited_at=0, origin=""))
    lines = [f"This folder now has the data of {old.path}."]
    if left:
        lines += ["Both had these. This folder's own are no longer used, and stay at:"]
    context.print(printable("\n".join([*lines, *(f"  {path}" for path in left)])))


def _bring_along(harness: Harness, old: Project) -> Iterator[Path]:
    """Give `old` what plugins keep under this folder's key. Yields what it has already."""
    own, top = harness.project_key, harness.data_dir
    patterns = (f"{depth}{own}{end}" for depth in ("*/", "*/*/") for end in ("", ".json*"))
    for path in [path for pattern in patterns for path in top.glob(pattern)]:
        if path.parent.name not in ("projects", "sessions", "trust"):
            target = path.with_name(old.key + path.name.removeprefix(own))
            if os.path.lexists(target):
                yield path
            else:
                path.rename(target)
