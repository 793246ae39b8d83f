"""Specs and graded loops for Harmless."""

from typing import Annotated

from harmless_checks import run_checks
from harmless_hookspecs import (
    Act,
    HarmlessError,
    Notice,
    Option,
    Reply,
    Session,
    Settings,
    Tool,
    ToolError,
    ToolResult,
    TurnStarted,
    UserMessage,
    hookimpl,
    tool,
    when,
)
from harmless_plumbing import root_session

from .changes import Changes, uncommitted
from .critic import choose_critic, grade
from .documents import FOR_ANSWERS, Spec, load_rubric
from .settings import CRITIQUED, RUN_BUDGET, IterateSettings

_MOST_QUOTED = 20_000
_EARLIER_PROMPTS = 3


@tool(effects=[Act("delegate", like="edit", read_only=True)])
async def critique(
    session: Session,
    goal: Annotated[str, "What the work should achieve, and where it is."],
) -> ToolResult:
    """Have an independent, read-only critic score the work against the project's rubric."""
    if not goal.strip():
        raise ToolError("The goal is empty. Say what the work should achieve.")
    settings = session.harness.settings(IterateSettings)
    rubric, critic = load_rubric(session.cwd), await choose_critic(session)
    checks = await run_checks(session) if settings.verify else []
    given = await grade(session, critic, Spec(goal), rubric, await uncommitted(session), checks)
    text = f"The work is graded: {given.headline(settings.threshold)}\n\n{given.explain()}".strip()
    details = {"total": given.total, "passed": given.passes(settings.threshold), "show": text}
    return ToolResult(text, is_error=bool(given.problem), details=details)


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
    return await _critique_answer(session, reply)


async def _critique_answer(session: Session, reply: Reply) -> str | None:
    """A note that sends the model back to work, if the answer falls short."""
    threshold = session.harness.settings(IterateSettings).threshold
    said = [each.text for each in session.transcript if isinstance(each, UserMessage)]
    asked = "\n\nThen: ".join(said[-1 - _EARLIER_PROMPTS :])[-_MOST_QUOTED:]
    spec = Spec(f"Answer the last of these messages from the user.\n\n{asked}")
    try:
        rubric, critic = load_rubric(session.cwd, FOR_ANSWERS), await choose_critic(session)
        changes = await uncommitted(session) if session.harness.has_project else Changes()
        given = await grade(session, critic, spec, rubric, changes, (), reply.text[:_MOST_QUOTED])
        if given.problem:
            raise HarmlessError(given.problem)
    except HarmlessError as error:
        session.emit(Notice(f"This answer was not reviewed. {error}"))
        return None
    session.emit(Notice(f"Critique: {given.headline(threshold)}", "info"))
    if given.passes(threshold):
        return None
    return (
        f"An independent critic found fault with your answer.\n\n{given.explain()}\n\n"
        "Mend what it is right about, then give your whole answer again."
    )
