"""What loaded skills change at the gate: their limits, and reading their own files."""

from collections.abc import Iterable, Sequence

from harmless_assets import AssetError, require_tool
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
from harmless_permissions import ToolList, parse_rule, split_item

from .catalogue import describe_limit
from .state import LOADED, Limit, limits_of

_ALWAYS = ("skill", "describe_tools")


def judge(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    for limit in limits_of(session):
        if not _within(session, limit, call, effects):
            return Deny(f"{describe_limit(limit)} {_way_out(session, limit)}")
    folders = [folder for loaded in session.state(LOADED).get() for folder in loaded.readable]
    if effects and all(isinstance(e, Read) and is_inside(e.path, folders) for e in effects):
        return Allow("it reads a loaded skill's own files")
    return None


async def check_names(session: Session, field: str, items: Iterable[str]) -> None:
    for item in items:
        try:
            await require_tool(session, split_item(item)[0], barred=field == "disallowed-tools")
        except AssetError as error:
            raise AssetError(f"in its {field}, {error}") from None
        parse_rule(item)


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
