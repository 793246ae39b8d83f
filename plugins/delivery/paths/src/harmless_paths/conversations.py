"""The session that goes with each path."""

from harmless_hookspecs import CommandContext, ConfigError, Harness, Notice, OpenSession, Session

from .ledger import VISITS, Branch, Ledger, Workspace


def adopt(context: CommandContext, ledger: Ledger, current: Branch) -> None:
    """The conversation that the user is in becomes the current path's, unless it is another's."""
    session = context.session
    if not session or any(path.session == session.id for path in ledger.paths):
        return
    if session.transcript or not current.session:
        # A fork's copy of the conversation shows this too.
        join(session, current, f"This conversation began on the path {current.name!r}.")


def join(session: Session, path: Branch, text: str) -> None:
    """Writing to its log also makes it the session that `harmless -c` continues."""
    path.session = session.id
    session.state(VISITS).set(session.state(VISITS).get() + 1)
    # A session that holds only notes is not kept.
    session.post(text, source=None if session.transcript else "paths")


async def open_session(workspace: Workspace, path: Branch, *, fork: bool = False) -> Session:
    """The path's session or a copy of it, or a new one if it has none or that was deleted."""
    harness = workspace.harness
    if _exists(harness, path.session):
        return await (harness.fork_session if fork else harness.resume_session)(path.session)
    session = await harness.new_session()
    if session.cwd != workspace.folder:
        session.move(workspace.folder)
    return session


def go_to(context: CommandContext, session: Session) -> str:
    """Have the frontend show a session. With no frontend, return how to continue it."""
    if context.session and context.session.answerer:
        context.session.emit(OpenSession(session.id))
        return ""
    return context.harness.hint(f"To continue it: harmless --resume {session.id[:8]}")


def warn_if_astray(session: Session) -> None:
    ledger = Workspace(session.harness, session.cwd).read()
    own = next((path for path in ledger.paths if path.session == session.id), None)
    if own and own.name != ledger.current:
        files = f"those of {ledger.current!r}" if ledger.current else "from an unfinished switch"
        text = f"This conversation is on the path {own.name!r}, but the files are {files}."
        session.emit(Notice(f"{text} `/path switch {own.name}` brings back its own."))
        session.post(f"{text} Read files again before you rely on them.")


def _exists(harness: Harness, session_id: str) -> bool:
    try:
        return bool(session_id and harness.read_session(session_id))
    except ConfigError:
        return False
