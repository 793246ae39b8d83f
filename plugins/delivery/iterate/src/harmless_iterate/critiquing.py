"""Single grades: the `critique` tool and `--critique`."""

from harmless_checks import run_checks
from harmless_hookspecs import (
    HarmlessError,
    Notice,
    Reply,
    Session,
    ToolError,
    ToolResult,
    UserMessage,
)

from .changes import Changes, uncommitted
from .critic import choose_critic, grade
from .rubrics import FOR_ANSWERS, load_rubric
from .settings import IterateSettings
from .specs import Spec

_MOST_QUOTED = 20_000
_EARLIER_PROMPTS = 3


async def critique_work(session: Session, goal: str) -> ToolResult:
    if not goal.strip():
        raise ToolError("The goal is empty. Say what the work should achieve.")
    settings = session.harness.settings(IterateSettings)
    rubric, critic = load_rubric(session.cwd), await choose_critic(session)
    checks = await run_checks(session) if settings.verify else []
    given = await grade(session, critic, Spec(goal), rubric, await uncommitted(session), checks)
    text = f"The work is graded: {given.headline(settings.threshold)}\n\n{given.explain()}".strip()
    details = {"total": given.total, "passed": given.passes(settings.threshold), "show": text}
    return ToolResult(text, is_error=bool(given.problem), details=details)


async def critique_answer(session: Session, reply: Reply) -> str | None:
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
