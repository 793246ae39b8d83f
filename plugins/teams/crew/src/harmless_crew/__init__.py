"""Runs a Harmless team."""

from collections.abc import Sequence

from harmless_hookspecs import Section, Session, Settings, Tool, hookimpl, when

from .agent import SEAT
from .briefing import sections
from .settings import CrewSettings
from .tools import TOOLS


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("crew", CrewSettings)]


@hookimpl
@when(state=SEAT, child=False)
def register_tools() -> list[Tool]:
    return TOOLS


@hookimpl
@when(state=SEAT)
def withhold_tools(session: Session, tools: Sequence[Tool]) -> list[str] | None:
    """Work that outlives a seat would escape the crew's budget and its stop."""
    if not session.state(SEAT).get():
        return None
    return [tool.name for tool in tools if tool.plugin in ("tasks", "schedule")]


@hookimpl
@when(state=SEAT)
async def register_context(session: Session) -> list[Section]:
    if session.parent or not (seat := session.state(SEAT).get()):
        return []
    return await sections(seat, session)


@hookimpl(tryfirst=True)
@when(state=SEAT)
async def before_request(session: Session) -> None:
    if seat := session.state(SEAT).get():
        await seat.before_step(session)
