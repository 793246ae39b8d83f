"""Stepping through the everyday modes."""

from harmless_hookspecs import Session, modes_of, pick_mode, shown_mode

_FOLLOWING = {"ask": "accept-edits", "accept-edits": "plan"}


def cycle_mode(session: Session) -> None:
    if session.harness.has_project and (shown := shown_mode(session)):
        name = _FOLLOWING.get(shown.name)
        pick_mode(session, name if name in modes_of(session) else "ask")
