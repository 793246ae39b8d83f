"""Small coding tasks that compare models and plugin sets, and a demo."""

from collections.abc import Sequence

from harmless_hookspecs import Effect, Session, ToolError, Verdict, hookimpl, when

from .guard import verdict
from .state import BOUNDS


@hookimpl
@when(state=BOUNDS)
def check_tool_call(session: Session, effects: Sequence[Effect]) -> Verdict | None:
    if (bounds := session.state(BOUNDS).get()) is None:
        return None
    return verdict(session, bounds, effects)


@hookimpl(optionalhook=True, tryfirst=True)
@when(state=BOUNDS)
def open_checkout(session: Session) -> None:
    """Git would run outside the sandbox, with a configuration that the agent could have written."""
    if session.state(BOUNDS).get():
        raise ToolError("this work has no worktrees. Do without one.")
