"""Plan mode: nothing changes until the user has approved a plan."""

from collections.abc import Sequence

from harmless_hookspecs import (
    Deny,
    Effect,
    Fetch,
    Mode,
    Opening,
    Option,
    Place,
    Record,
    Run,
    Section,
    Session,
    Settings,
    Tool,
    describe_effect,
    hookimpl,
    only_reads,
    when,
)

from .state import is_planning, set_planning
from .tools import enter_plan_mode, exit_plan_mode, write_plan

_RULES = (
    "Plan mode is on. Read and search, but change nothing: edits, and commands that are not "
    "plainly read-only, are refused."
)
_STEPS = (
    " When you know what to do, save a plan with the tool write_plan {contents}: the goal, the "
    "files and changes in order, and how to verify them. Then call exit_plan_mode {} to have the "
    "user approve it."
)


class PlanSettings(Record, frozen=True):
    start: bool = False


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("plan", PlanSettings, safe_keys=("start",))]


@hookimpl
def register_options() -> list[Option]:
    return [Option("--plan", "plan.start", "Change nothing until you approve a plan.")]


@hookimpl
@when(flag="--permission-mode")
def translate_flag(values: Sequence[str]) -> dict[str, bool] | None:
    return {"plan.start": True} if values[-1] == "plan" else None


@hookimpl
def register_tools() -> list[Tool]:
    return [enter_plan_mode, write_plan, exit_plan_mode]


@hookimpl
def session_opened(session: Session, how: Opening) -> None:
    harness = session.harness
    asked_now = how == "resume" and harness.source_of("plan.start") == "flag"
    if harness.settings(PlanSettings).start and (how == "new" or asked_now):
        set_planning(session, True)


@hookimpl(trylast=True)
def list_modes(session: Session) -> list[Mode]:
    return [Mode("plan", "Nothing changes until you approve a plan.", is_planning(session))]


@hookimpl
def enter_mode(session: Session, name: str) -> None:
    set_planning(session, name == "plan")


@hookimpl
def register_context(session: Session) -> list[Section]:
    text = _RULES if session.parent else _RULES + _STEPS
    return [Section("plan mode", text if is_planning(session) else "", Place.RULES + 20)]


@hookimpl(tryfirst=True)
def check_tool_call(session: Session, effects: Sequence[Effect]) -> Deny | None:
    change = next((e for e in effects if not (only_reads(e) or isinstance(e, Fetch))), None)
    if change is None or not is_planning(session):
        return None
    what = (
        "this command is not known to be read-only"
        if isinstance(change, Run)
        else f"this would {describe_effect(change)}"
    )
    return Deny(f"plan mode is on, and {what}. Put it in the plan instead.")
