"""The verdict on one call."""

from collections.abc import Sequence

from harmless_hookspecs import Allow, Ask, Deny, Effect, Session, ToolCall, Verdict

from .allowances import allowance
from .case import Case
from .modes import PRESETS
from .restrictions import refusal_unconfined, restriction


def is_held_back(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
    """Whether a rule, a protected path or a risk stands against the call, in every mode."""
    return restriction(Case.of(session, call, effects)) is not None


def judge(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    case = Case.of(session, call, effects)
    verdict = _verdict(case)
    return verdict if isinstance(verdict, Allow | Deny) else refusal_unconfined(case) or verdict


def judge_approved(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Deny | None:
    """Another guard may have put to a person a call that we allowed because it was confined."""
    return refusal_unconfined(Case.of(session, call, effects))


def _verdict(case: Case) -> Verdict | None:
    if (held := restriction(case)) or not case.call.name:
        return held
    found = allowance(case)
    if not found.missing:
        return Allow("; ".join(found.reasons))
    # With no verdict, the gate would run it because it is confined.
    if PRESETS[case.preset].refuses and any(r.confined and not r.read_only for r, _ in case.runs):
        return Ask(f"The mode {case.preset} refuses edits, and this command could make some.")
    return None
