"""Taking a session into a checkout and out again."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from harmless_hookspecs import Act, HarmlessError, Notice, Session, StateKey, tool, when
from harmless_plumbing import Lock

from .places import Checkout, checkout_at, claim, exclusively
from .repository import Repository

# Kept just as the session's folder is, so that rewind and fork cannot part the two.
ORIGIN = StateKey[str | None]("worktree.origin", str | None, lambda: None, "session", True)
CLAIM = StateKey[Lock | None]("worktree.claim", object, lambda: None, "process")


async def enter(session: Session, name: str) -> str:
    start = session.cwd if session.cwd.is_dir() else _origin(session)
    repository = await Repository.around(session.harness, start)
    checkout = repository.checkout(name)
    async with exclusively(repository.checkouts_dir):
        made = await repository.provide(checkout)
        folder = repository.counterpart(start, checkout)
        _own(session, checkout)
    if session.state(ORIGIN).get() is None:
        session.state(ORIGIN).set(str(session.cwd))
    session.move(folder)
    news = "Uncommitted files were not copied." if made else "It is as it was left."
    return f"Now in the {'new ' * made}worktree {name}, at {folder}. {news}"


async def leave(session: Session) -> str:
    if session.state(ORIGIN).get() is None:
        raise HarmlessError(f"This session has entered no worktree. It stays in {session.cwd}.")
    left = session.cwd
    session.move(_origin(session))
    session.state(ORIGIN).set(None)
    if outer := checkout_at(session.harness, session.cwd):
        await settle(session, outer)
    else:
        _keep(session, None)
    return f"Back in {session.cwd}. Nothing was merged, and the worktree stays at {left}."


async def settle(session: Session, checkout: Checkout) -> None:
    """Own the checkout that a session opens in. One that has gone is made again, because falling
    back to the project would turn the session's edits on the wrong files."""
    async with exclusively(checkout.path.parent):
        _own(session, checkout)
        if session.harness.former_folders:
            with suppress(HarmlessError):  # Finding the repository reconnects its checkouts.
                await Repository.around(session.harness, _origin(session))
        if (checkout.path / ".git").exists():
            return
        gone = f"The worktree {checkout.name} was removed"
        try:
            repository = await Repository.around(session.harness, _origin(session))
            if repository.checkouts_dir != checkout.path.parent:
                raise HarmlessError("The repository has moved.")
            await repository.provide(checkout)
            session.cwd.mkdir(parents=True, exist_ok=True)
        except HarmlessError as error:
            advice = "`/worktree exit` returns to the project."
            session.emit(Notice(f"{gone} and cannot be made again. {error} {advice}", "error"))
        else:
            session.emit(Notice(f"{gone}, so it was made again from what is committed."))
            session.post(f"{gone} and made again. Read files again before you rely on them.")


def _origin(session: Session) -> Path:
    origin = session.state(ORIGIN).get()
    return Path(origin) if origin and Path(origin).is_dir() else session.harness.project


def _own(session: Session, checkout: Checkout) -> None:
    if lock := claim(checkout, session.id):
        _keep(session, lock)


def _keep(session: Session, lock: Lock | None) -> None:
    if previous := session.state(CLAIM).get():
        previous.release()
    session.state(CLAIM).set(lock)


@tool(effects=lambda name: [Act(f"work in the worktree {name}", like="edit")])
async def enter_worktree(
    session: Session, name: Annotated[str, "Letters, digits, - and _, such as fix-login."]
) -> str:
    """Move this session to a separate git checkout, so that edits leave the project alone.

    A new one starts at HEAD on the branch harmless/NAME, without uncommitted files. The same
    name gives the same checkout again.
    """
    return await enter(session, name)


# It ends an isolation that the user may be relying on, so it is judged as an edit is.
@tool(effects=[Act("leave the worktree and work in the project", like="edit")])
@when(state=ORIGIN)
async def exit_worktree(session: Session) -> str:
    """Return to the folder that enter_worktree left. Nothing is merged or deleted."""
    return await leave(session)
