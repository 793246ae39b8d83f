"""From a call as the model wrote it to the one that is logged, judged and run."""

from typing import TYPE_CHECKING, Any

from harmless_hookspecs import Spelling, ToolCall, replace

from .deferred import call_tool
from .signature import signature_of

if TYPE_CHECKING:
    from ..sessions.session import Session


async def translated(session: "Session", call: ToolCall) -> ToolCall:
    """What cannot be translated is left for the gate to refuse."""
    plain, checked = await _fitted(session, call)
    written = call.arguments if call.malformed is None else plain.arguments
    if plain.name == call_tool.name and checked:  # No guard sees the wrapper.
        plain, _ = await _fitted(
            session, ToolCall(call.id, checked["name"], checked["arguments"] or {})
        )
    if plain == call:
        return call
    return replace(plain, id=call.id, spelling=Spelling(call.name, written))


async def _fitted(session: "Session", call: ToolCall) -> tuple[ToolCall, dict[str, Any] | None]:
    if (checked := await _checked(session, call)) is None:
        hooks, arguments = session.harness.hooks, {"session": session, "call": call}
        call = await hooks.chained("translate_call", "call", arguments, ToolCall, "report")
        checked = await _checked(session, call)
    return call, checked


async def _checked(session: "Session", call: ToolCall) -> dict[str, Any] | None:
    """The arguments, if they are sure to fit."""
    if call.malformed is not None or call.name not in await session.tools():
        return None
    try:
        tool = await session.context.toolbox.find(call.name)
        return None if tool.parameters else signature_of(tool.run).validate(call.arguments)
    except Exception:  # The gate meets it again, and names the plugin.
        return None
