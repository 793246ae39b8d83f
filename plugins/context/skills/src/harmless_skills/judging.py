"""What skills change at the gate: their limits, what they approve, and reading their files."""

from collections.abc import Sequence

from harmless_hookspecs import (
    Allow,
    Deny,
    Effect,
    Read,
    Session,
    ToolCall,
    Verdict,
    is_inside,
)
from harmless_permissions import ToolList

from .catalogue import describe_limit
from .state import LOADED, Limit, grants_of, limits_of

_ALWAYS = ("skill", "describe_tools")


async def judge(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    for limit in limits_of(session):
        if not _within(session, limit, call, effects):
            return Deny(f"{describe_limit(limit)} {_way_out(session, limit)}")
    grants = grants_of(session)
    folders = [path for loaded in session.state(LOADED).get() for path in loaded.readable]
    folders += [path for grant in grants for path in grant.readable]
    if effects and all(isinstance(e, Read) and is_inside(e.path, folders) for e in effects):
        return Allow("it reads a loaded skill's own files")
    rules = [rule for grant in grants for rule in grant.rules]
    if rules and _has_rules(session) and ToolList(rules).approves(session, call, effects):
        return Allow("the allowed-tools of a skill or a command approve it")
    return None


def _has_rules(session: Session) -> bool:
    """Without that plugin, nothing would hold back what is denied or protected."""
    return any(p.name == "permissions" and p.status == "loaded" for p in session.harness.plugins)


def _way_out(session: Session, limit: Limit) -> str:
    loaded = next((s for s in session.state(LOADED).get() if s.limit == limit), None)
    if loaded is None:
        return "That holds for this turn."
    if loaded.by_user:
        return "The user can lift that with /skill unload."
    return "When its work is done, unload it with the skill tool."


def _within(session: Session, limit: Limit, call: ToolCall, effects: Sequence[Effect]) -> bool:
    allowed = None if call.name in _ALWAYS else limit.allowed
    return ToolList(allowed, limit.disallowed).permits(session, call, effects)
