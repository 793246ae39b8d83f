"""Git worktrees for Harmless sessions."""

from pathlib import Path

from harmless_hookspecs import Place, Section, Session, Tool, hookimpl, when

from .moving import CLAIM, ORIGIN, enter_worktree, exit_worktree, settle
from .places import checkout_at
from .repository import named_checkout

__all__ = ["named_checkout"]


@hookimpl
@when(project=True, child=False, state=ORIGIN)
@when(project=True, child=False, file=".git")
def register_tools() -> list[Tool]:
    """A child stays where its parent put it."""
    return [enter_worktree, exit_worktree]


@hookimpl
@when(user_file="worktrees/*/*")
def register_context(session: Session) -> list[Section]:
    if not (checkout := checkout_at(session.harness, session.cwd)):
        return []
    text = (
        f"The working folder is in a git worktree, made on the branch {checkout.branch}. "
        "Keep your changes inside it, and leave the repository's other checkouts alone."
    )
    return [Section("worktree", text, Place.ENVIRONMENT + 5)]


@hookimpl(optionalhook=True)
async def open_checkout(session: Session, name: str) -> Path:
    return await named_checkout(session.harness, name, start=session.cwd)


@hookimpl(tryfirst=True)
@when(user_file="worktrees/*/*")
async def session_opened(session: Session) -> None:
    if checkout := checkout_at(session.harness, session.cwd):
        await settle(session, checkout)


@hookimpl(trylast=True)
@when(state=CLAIM)
def session_closing(session: Session) -> None:
    if claim := session.state(CLAIM).get():
        claim.release()
