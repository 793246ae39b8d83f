"""AGENTS.md, HARMLESS.md, CLAUDE.md and `.claude/rules/`."""

import os
import re
from collections.abc import Awaitable, Callable, Sequence

from harmless_assets import Foreign
from harmless_hookspecs import Effect, Harness, Section, Session, Settings, ToolResult, hookimpl

from .loading import InstructionHooks, InstructionSettings
from .tracking import Tracker, load


@hookimpl
def register_hookspecs() -> list[object]:
    return [InstructionHooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("instructions", InstructionSettings, safe_keys=("claude_md",))]


@hookimpl
async def register_context(session: Session) -> list[Section]:
    return await Tracker.of(session).sections()


@hookimpl(optionalhook=True)
async def list_foreign(harness: Harness) -> list[Foreign]:
    session = await harness.new_session()
    try:
        entries = (await load(session)).report()
    finally:
        await session.close()
    return [
        Foreign(
            harness.project / os.path.expanduser(entry.path),
            "",
            entry.status not in ("unused", "skipped"),
            entry.problem or entry.detail or "sent to the model",
        )
        for entry in entries
        if re.search(r"CLAUDE|AGENTS|\.claude/|\.codex/", entry.path)
    ]


@hookimpl
async def around_tool(
    session: Session, effects: Sequence[Effect], run: Callable[[], Awaitable[ToolResult]]
) -> None:
    result = await run()
    await Tracker.of(session).touch(effects, result.text)
