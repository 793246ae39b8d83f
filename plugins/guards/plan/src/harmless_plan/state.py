"""Whether a session is planning, and its plan."""

from pathlib import Path

from harmless_core import write_private
from harmless_hookspecs import Session, StateKey

# Of the session and not the branch, so that a rewind never lifts the restriction unasked.
PLANNING = StateKey[bool]("plan.on", bool, bool, "session", inherited=True)
_WRITTEN = StateKey[str]("plan.text", str, str)


def is_planning(session: Session) -> bool:
    """A child plans for as long as its parent does, whatever it has set for itself."""
    return session.state(PLANNING).get() or bool(session.parent and is_planning(session.parent))


def set_planning(session: Session, on: bool) -> None:
    session.state(PLANNING).set(on)
    session.refresh()


def plan_file(session: Session) -> Path:
    return session.folder / "plan.md"


def save_plan(session: Session, text: str) -> None:
    write_private(plan_file(session), text.encode(errors="replace"))
    session.state(_WRITTEN).set(text)


def written_plan(session: Session) -> str:
    """The plan as the model last wrote it."""
    return session.state(_WRITTEN).get()


def current_plan(session: Session) -> str:
    """The file, which the user may have edited. A fork has none until it writes one."""
    try:
        return plan_file(session).read_text("utf-8-sig", "replace")
    except FileNotFoundError:
        return written_plan(session)
