"""`worktree`, in a shell and in a session."""

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, HarmlessError, Session, printable
from harmless_plumbing import json_option

from . import moving, pruning
from .repository import Repository, named_checkout

_NONE = "This repository has no worktrees of Harmless's. `worktree enter NAME` makes one."


@click.group(cls=ListingGroup)
def worktree() -> None:
    """Work in another checkout of this repository."""


@worktree.command("list")
@json_option
@click.pass_obj
async def list_(context: CommandContext, as_json: bool) -> None:
    """Show each worktree, and what it holds."""
    reports = await pruning.survey(await _repository(context))
    text = "\n".join(
        f"{report.name}  [{report.branch or 'detached'}]  {report.path}\n"
        f"  {'; '.join(report.reasons) or 'nothing of its own'}"
        for report in reports
    )
    context.show(reports, printable(text) or _NONE, as_json=as_json)


@worktree.command()
@click.argument("name")
@json_option
@click.pass_obj
async def enter(context: CommandContext, name: str, as_json: bool) -> None:
    """Move the session to the worktree NAME, which is made if need be.

    With no session, print its folder.
    """
    if context.session:
        text = await moving.enter(_idle_session(context), name)
        folder = context.session.cwd
    else:
        folder = await named_checkout(context.harness, name)
        text = str(folder)
    context.show({"name": name, "path": folder}, printable(text), as_json=as_json)


@worktree.command("exit")
@json_option
@click.pass_obj
async def exit_(context: CommandContext, as_json: bool) -> None:
    """Move the session back. The worktree stays on disk."""
    session = _idle_session(context)
    text = await moving.leave(session)
    context.show({"path": session.cwd}, printable(text), as_json=as_json)


@worktree.command()
@click.argument("names", nargs=-1)
@click.option("--ignored", is_flag=True, help="Let files that git ignores be deleted.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and remove nothing.")
@json_option
@click.pass_obj
async def prune(
    context: CommandContext, names: tuple[str, ...], ignored: bool, dry_run: bool, as_json: bool
) -> int:
    """Remove the worktrees, or those of NAMES, that hold no work and are not in use."""
    repository = await _repository(context)
    reports = await pruning.prune(repository, names, ignored=ignored, dry_run=dry_run)
    lines = [
        f"Kept {report.name}: {'; '.join(report.reasons)}"
        if report.reasons
        else f"{'Would remove' if dry_run else 'Removed'} {report.name}"
        for report in reports
    ]
    reasons = [reason for report in reports for reason in report.reasons]
    if any(reason.startswith("ignored") for reason in reasons):
        lines.append("--ignored lets the files that git ignores be deleted.")
    context.show(reports, printable("\n".join(lines)) or _NONE, as_json=as_json)
    return 1 if names and reasons else 0


async def _repository(context: CommandContext) -> Repository:
    return await Repository.around(context.harness, context.harness.project)


def _idle_session(context: CommandContext) -> Session:
    session = context.require_session()
    if session.busy:
        raise HarmlessError("A turn is running. Wait for it or abort it, then move the session.")
    return session
