"""Small coding tasks that compare models and plugin sets, and a demo."""

from collections.abc import Sequence

from harmless_hookspecs import (
    Act,
    Allow,
    Deny,
    Effect,
    Read,
    Records,
    Run,
    Session,
    StateKey,
    ToolError,
    Value,
    Verdict,
    Write,
    describe_effect,
    hookimpl,
    is_inside,
    when,
)


class Bounds(Value, frozen=True):
    folder: str
    hidden: tuple[str, ...]


# Stored, so that the session stays bound if it is resumed.
BOUNDS = StateKey[Bounds | None]("evals.bounds", Bounds | None, lambda: None, "session", True)


@hookimpl
@when(state=BOUNDS)
def check_tool_call(session: Session, effects: Sequence[Effect]) -> Verdict | None:
    """What an agent may do on a task, whatever the user's mode and allow rules say."""
    if (bounds := session.state(BOUNDS).get()) is None:
        return None
    if any(isinstance(effect, Records) for effect in effects):
        return Deny("nothing is kept from this work, and no other session takes part in it.")
    confined = any(isinstance(effect, Run) and effect.confined for effect in effects)
    for effect in effects:
        if not _within(session, bounds, effect, confined=confined):
            return Deny(
                f"this work is held to {bounds.folder}, with no network, so you may not "
                f"{describe_effect(effect)}."
            )
    return Allow("it stays in the temporary copy")


@hookimpl(optionalhook=True, tryfirst=True)
@when(state=BOUNDS)
def open_checkout() -> None:
    """Git would run outside the sandbox, with a configuration that the agent could have written."""
    raise ToolError("this work has no worktrees. Do without one.")


def _within(session: Session, bounds: Bounds, effect: Effect, *, confined: bool) -> bool:
    match effect:
        case Read(path) | Write(path) if is_inside(path, [bounds.folder]):
            return True
        case Read(path) if is_inside(path, [session.folder]):  # Long output is saved there.
            return True
        case Read(path) | Write(path):
            return confined and not is_inside(path, bounds.hidden)
        case Run():
            return effect.confined and not effect.network
        case Act("delegate", "edit"):  # A child session, which inherits the bounds.
            return True
        case Act():
            return effect.read_only and not effect.private and effect.like != "network"
    return False
