"""The server, schedules, tasks and channels in one process."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Record, Settings, hookimpl

from . import hooks
from .hooks import Service

__all__ = ["Service"]


class DaemonSettings(Record, frozen=True):
    without: tuple[str, ...] = ()
    grace: Annotated[float, Meta(gt=0, le=3600)] = 20


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("daemon", DaemonSettings)]
