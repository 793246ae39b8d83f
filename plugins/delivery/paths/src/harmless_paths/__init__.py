"""Branches the conversation and the files together."""

from harmless_hookspecs import HarmlessError, Notice, Session, Settings, hookimpl, when

from .conversations import warn_if_astray
from .ledger import VISITS, PathsSettings


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("paths", PathsSettings, safe_keys=("max_paths",))]


@hookimpl
@when(state=VISITS, child=False)
def before_prompt(session: Session) -> None:
    try:
        warn_if_astray(session)
    except HarmlessError as error:  # It would discard the prompt.
        session.emit(Notice(str(error)))
