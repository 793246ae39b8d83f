"""Runs a Harmless team."""

from collections.abc import Sequence

from harmless_hookspecs import Section, Session, Settings, Tool, hookimpl

from .settings import CrewSettings
from .state import SEAT


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("crew", CrewSettings)]


@hookimpl
def register_tools(session: Session) -> list[Tool]:
    if session.parent or not session.state(SEAT).get():
        return []
    from .tools import TOOLS

    return TOOLS


@hookimpl
def withhold_tools(session: Session, tools: Sequence[Tool]) -> list[str] | None:
    """Work that outlives a seat would escape the crew's budget and its stop."""
    if not session.state(SEAT).get():
        return None
    return [tool.name for tool in tools if tool.plugin in ("tasks", "schedule")]


@hookimpl
async def register_context(session: Session) -> list[Section]:
    if session.parent or not (seat := session.state(SEAT).get()):
        return []
    from .briefing import sections

    return await sections(seat, session)


@hookimpl(tryfirst=True)
async def before_request(session: Session) -> None:
    if seat := session.state(SEAT).get():
        await seat.before_step(session)
