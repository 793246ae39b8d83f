"""AGENTS.md, HARMLESS.md, CLAUDE.md and `.claude/rules/`."""

from collections.abc import Awaitable, Callable, Sequence

from harmless_hookspecs import Effect, Section, Session, Settings, ToolResult, hookimpl

from .loading import InstructionSettings
from .tracking import Tracker


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("instructions", InstructionSettings, safe_keys=("claude_md",))]


@hookimpl
async def register_context(session: Session) -> list[Section]:
    return await Tracker.of(session).sections()


@hookimpl
async def around_tool(
    session: Session, effects: Sequence[Effect], run: Callable[[], Awaitable[ToolResult]]
) -> None:
    result = await run()
    await Tracker.of(session).touch(effects, result.text)
