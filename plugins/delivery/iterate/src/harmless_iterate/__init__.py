"""Specs and graded loops for Harmless."""

from typing import Annotated

from harmless_hookspecs import (
    Act,
    Option,
    Reply,
    Session,
    Settings,
    Tool,
    ToolResult,
    TurnStarted,
    hookimpl,
    tool,
    when,
)
from harmless_plumbing import root_session

from .critiquing import critique_answer, critique_work
from .settings import CRITIQUED, RUN_BUDGET, IterateSettings


@tool(effects=[Act("delegate", like="edit", read_only=True)])
async def critique(
    session: Session,
    goal: Annotated[str, "What the work should achieve, and where it is."],
) -> ToolResult:
    """Have an independent, read-only critic score the work against the project's rubric."""
    return await critique_work(session, goal)


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("iterate", IterateSettings, safe_keys=("threshold",))]


@hookimpl
def register_options() -> list[Option]:
    return [Option("--critique", "iterate.critique", "Have a critic review each answer once.")]


@hookimpl
@when(project=True, child=False)
def register_tools() -> list[Tool]:
    return [critique]


@hookimpl(tryfirst=True)
@when(state=RUN_BUDGET)
def before_request(session: Session) -> None:
    """A run's budget holds within a round too, and for the critic and other children."""
    session = root_session(session)
    if run_budget := session.state(RUN_BUDGET).get():
        run_budget.check()


@hookimpl
@when(event=TurnStarted, state=CRITIQUED)
def on_event(session: Session) -> None:
    session.state(CRITIQUED).set(False)


@hookimpl
@when(setting="iterate.critique", child=False)
async def before_stop(session: Session, reply: Reply) -> str | None:
    if not session.harness.settings(IterateSettings).critique:
        return None
    if session.state(RUN_BUDGET).get() or session.state(CRITIQUED).get():
        return None
    session.state(CRITIQUED).set(True)
    return await critique_answer(session, reply)
