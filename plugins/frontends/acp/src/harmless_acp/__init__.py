"""Harmless in an editor, through the Agent Client Protocol."""

from collections.abc import Awaitable, Callable, Sequence

from harmless_hookspecs import Effect, Session, StateKey, ToolResult, hookimpl, when

HAS_EDITOR = StateKey[bool]("acp.has_editor", bool, bool, "process")


@hookimpl(tryfirst=True)
@when(state=HAS_EDITOR)
async def around_tool(
    session: Session, effects: Sequence[Effect], run: Callable[[], Awaitable[ToolResult]]
) -> ToolResult:
    """Outside undo's checkpoint, which would otherwise take unsaved typing for the call's work."""
    if save_buffers := getattr(session.files, "save_buffers", None):
        await save_buffers(effects)
    return await run()
