"""Checks of a Harmless installation and its connections."""

import asyncio
from typing import Any

from harmless_hookspecs import Attended, Harness, Session, Settings, StateKey, hookimpl, when

from . import values
from .examining import standard_checks
from .updates import announce
from .values import Check, DoctorSettings, Finding

__all__ = ["Check", "Finding"]

_UPDATE = StateKey[asyncio.Task[None] | None]("doctor.update", Any, lambda: None, "process")


@hookimpl
def register_hookspecs() -> list[object]:
    return [values]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("doctor", DoctorSettings)]


@hookimpl(tryfirst=True)
def register_checks(harness: Harness) -> list[Check]:
    return standard_checks(harness)


@hookimpl
@when(event=Attended, setting="doctor.release_url")
def on_event(session: Session) -> None:
    if session.harness.settings(DoctorSettings).release_url and not session.state(_UPDATE).get():
        session.state(_UPDATE).set(asyncio.create_task(announce(session)))


@hookimpl
@when(state=_UPDATE)
def session_closing(session: Session) -> None:
    if task := session.state(_UPDATE).get():
        task.cancel()
