"""The model's side of plan mode, and telling it what the user made of its plan."""

import re
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import (
    Choice,
    PlanReview,
    Question,
    Session,
    ToolError,
    in_mode,
    modes_of,
    pick_mode,
    tool,
    when,
)

from .state import (
    PLANNING,
    current_plan,
    is_planning,
    plan_file,
    save_plan,
    set_planning,
    written_plan,
)

_Plan = Annotated[str, Meta(max_length=200_000)]
_CHOICES = (
    Choice("approve", "Approve, and start the work"),
    Choice("comment", "Comment on lines", accepts=False),
    Choice("revise", "Send notes for a revision", accepts=False),
    Choice("quit", "Stop here, still in plan mode", accepts=False),
)
_EDITING = "accept-edits"
_AND_EDITS = Choice("approve-edits", "Approve, and accept edits")
_COMMENT = r"(?is)(?:lines?\s*)?(\d{1,9})(?:\s*-\s*(\d{1,9}))?\s*:\s*(\S.*)"
_HOW_TO_COMMENT = 'Comment as "4: text" or "4-9: text". An empty answer sends the comments.'
_AGAIN = "Revise the plan with write_plan, then call exit_plan_mode again."


@tool(effects=[])
@when(attended=True, child=False)
async def enter_plan_mode(session: Session) -> str:
    """Ask the user to switch to plan mode, to agree on an approach before a large change."""
    if is_planning(session):
        return "Plan mode is already on."
    _require_user(session)
    answer = await session.ask(Question("Switch to plan mode?", person_only=True))
    if not answer.accepted:
        return f"Plan mode was not approved, so go on without it. {answer.text}".strip()
    set_planning(session, True)
    return "Plan mode is on."


@tool(effects=[])
@when(state=PLANNING, child=False)
async def write_plan(session: Session, contents: _Plan) -> str:
    """Save the whole plan, in Markdown, in place of any earlier one."""
    if not contents.strip():
        raise ToolError("the plan is empty.")
    save_plan(session, contents)
    return f"Saved the plan as {plan_file(session)}."


@tool(effects=[])
@when(state=PLANNING, child=False)
async def exit_plan_mode(session: Session, contents: _Plan = "") -> str:
    """Show the saved plan, or `contents`, to the user for approval, which ends plan mode."""
    if not is_planning(session):
        raise ToolError("plan mode is not on. Go on with the work.")
    _require_user(session)
    if contents.strip():
        save_plan(session, contents)
    if not current_plan(session).strip():
        raise ToolError("there is no plan yet. Write one with write_plan first.")
    while True:
        plan, path = current_plan(session), str(plan_file(session))
        asks = in_mode(session, "ask") and _EDITING in modes_of(session)
        choices = (_CHOICES[0], *[_AND_EDITS] * asks, *_CHOICES[1:])
        question = PlanReview("Start work on this plan?", choices, plan, True, path=path)
        answer = await session.ask(question)
        if answer.by == "nobody":
            return (
                f"Nobody is here to review the plan, so plan mode stays on. It is saved as {path}. "
                "Give it in full as your reply, and stop."
            )
        key, notes = answer.choice.key if answer.choice else "revise", answer.text.strip()
        if key == _AND_EDITS.key:
            pick_mode(session, _EDITING)
        if answer.accepted:
            return _approve(session, notes)
        if key == "quit":
            session.abort()
            return "The user stopped here without approving. Plan mode is still on."
        if key == "comment" and (comments := await _comments(session, plan, notes)):
            return "\n".join(["The user commented on the plan:", *comments, _AGAIN])
        if key == "revise" and (notes := notes or await _text(session, "What should change?")):
            return f"The user wants a revision: {notes}\n{_AGAIN}"


def _require_user(session: Session) -> None:
    if session.parent:
        raise ToolError("only the main agent can change plan mode. Report what you found.")


def _approve(session: Session, remark: str) -> str:
    set_planning(session, False)
    text = "The user approved the plan, and plan mode is off. Carry it out now."
    if (plan := current_plan(session)).splitlines() != written_plan(session).splitlines():
        text += f"\nThey edited it, and it now reads:\n{plan}"
    return f"{text}\nThey added: {remark}" if remark else text


async def _comments(session: Session, plan: str, given: str) -> list[str]:
    lines = plan.removesuffix("\n").split("\n")
    numbered = "\n".join(f"{number:>4}  {line}" for number, line in enumerate(lines, 1))
    comments: list[str] = []
    pending, prompt = [line for line in given.split("\n") if line.strip()], _HOW_TO_COMMENT
    complete = bool(pending)
    while pending or not complete:
        typed = pending.pop(0).strip() if pending else await _text(session, prompt, numbered)
        if not typed:
            break
        found = re.fullmatch(_COMMENT, typed)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if found and 1 <= first <= last <= len(lines):
            place = f"Line {first}" if first == last else f"Lines {first}-{last}"
            comments.append(f"{place}: {found[3]}")
            prompt, numbered = prompt if pending else _HOW_TO_COMMENT, ""
        else:
            prompt = f"{typed!r} names none of the lines 1 to {len(lines)}. {_HOW_TO_COMMENT}"
            complete = False
    return comments


async def _text(session: Session, prompt: str, detail: str = "") -> str:
    return (await session.ask(Question(prompt, (), detail, person_only=True))).text.strip()
