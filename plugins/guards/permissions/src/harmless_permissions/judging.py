"""The verdict on one call."""

from collections.abc import Sequence

from harmless_hookspecs import Allow, Ask, Effect, Session, ToolCall, Verdict

from .allowances import allowance
from .case import Case
from .modes import PRESETS
from .restrictions import restriction


def is_held_back(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
    """Whether a rule, a protected path or a risk stands against the call, in every mode."""
    return restriction(Case.of(session, call, effects)) is not None


def judge(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    case = Case.of(session, call, effects)
    if (held := restriction(case)) or not call.name:
        return held
    found = allowance(case)
    if not found.missing:
        return Allow("; ".join(found.reasons))
    # With no verdict, the gate would run it because it is confined.
    if PRESETS[case.preset].refuses and any(r.confined and not r.read_only for r, _ in case.runs):
        return Ask(f"The mode {case.preset} refuses edits, and this command could make some.")
    return None
