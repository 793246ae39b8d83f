"""Notes that outlive sessions, in any store that `register_memory` supplies."""

from functools import partial

from harmless_hookspecs import (
    Harness,
    Memory,
    Place,
    Section,
    Session,
    Settings,
    Tool,
    TurnEnded,
    hookimpl,
    when,
)

from . import observer
from .markdown import MarkdownMemory
from .notebook import MemorySettings, Notebook, masked
from .tools import TOOLS, digest

__all__ = ["Notebook", "masked"]


@hookimpl
def register_hookspecs() -> list[object]:
    return [observer]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("memory", MemorySettings)]


@hookimpl
def register_memory(harness: Harness) -> list[Memory]:
    return [MarkdownMemory(harness)]


@hookimpl
def register_tools() -> list[Tool]:
    return TOOLS


@hookimpl
def register_context(session: Session) -> list[Section]:
    brief = "memory_search finds notes from earlier sessions."
    return [Section("memory", partial(digest, session.harness), Place.MEMORY, brief)]


@hookimpl
@when(event=TurnEnded, child=False)
def on_event(session: Session, event: TurnEnded) -> None:
    if event.result.outcome == "done":
        observer.start(session, event.result)


@hookimpl(tryfirst=True)
async def session_closing(session: Session) -> None:
    await observer.finish(session)
