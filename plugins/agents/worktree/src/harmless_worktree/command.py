"""`worktree`, in a shell and in a session."""

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, HarmlessError, Session, printable
from harmless_plumbing import Shown, Verb

from . import moving, pruning
from .repository import Repository, named_checkout

_NONE = "This repository has no worktrees of Harmless's. `worktree enter NAME` makes one."


@click.group(cls=ListingGroup)
def worktree() -> None:
    """Work in another checkout of this repository."""


@worktree.command("list", cls=Verb)
async def list_(context: CommandContext) -> Shown:
    """Show each worktree, and what it holds."""
    reports = await pruning.survey(await _repository(context))
    text = "\n".join(
        f"{report.name}  [{report.branch or 'detached'}]  {report.path}\n"
        f"  {'; '.join(report.reasons) or 'nothing of its own'}"
        for report in reports
    )
    return Shown(reports, text or _NONE)


@worktree.command(cls=Verb)
async def enter(context: CommandContext, name: str) -> Shown:
    """Move the session to the worktree NAME, which is made if need be.

    With no session, print its folder.
    """
    if context.session:
        text = await moving.enter(_idle_session(context), name)
        folder = context.session.cwd
    else:
        folder = await named_checkout(context.harness, name)
        text = str(folder)
    return Shown({"name": name, "path": folder}, text)


@worktree.command("exit", cls=Verb)
async def exit_(context: CommandContext) -> Shown:
    """Move the session back. The worktree stays on disk."""
    session = _idle_session(context)
    text = await moving.leave(session)
    return Shown({"path": session.cwd}, text)


@worktree.command(cls=Verb)
@click.option("--ignored", is_flag=True, help="Let files that git ignores be deleted.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and remove nothing.")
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
