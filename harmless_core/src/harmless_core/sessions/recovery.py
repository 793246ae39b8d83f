"""Taking up a stored session, however it was left."""

from typing import TYPE_CHECKING

from harmless_hookspecs import Notice

from ..config.core import CoreSettings
from .history import unknown_outcome
from .state import EFFORT, MODEL

if TYPE_CHECKING:
    from .session import Session


def recover(session: "Session") -> None:
    harness = session.harness
    if damaged := session.log.damaged:
        lines = ", ".join(map(str, damaged[:10])) + (" and more" if damaged[10:] else "")
        session.emit(Notice(f"Skipped damaged records in {session.log.path}: line {lines}."))
    for call in list(session.history.open_calls):
        session.record(unknown_outcome(call))
    for message in session.messages:
        harness.journal.secrets.note_masks(message.text)
    # A choice made for this run outranks the one that the session was saved with.
    settings = harness.settings(CoreSettings)
    if harness.source_of("model") == "flag":
        session.state(MODEL).set(settings.model)
    if harness.source_of("effort") == "flag":
        session.state(EFFORT).set(settings.effort)
