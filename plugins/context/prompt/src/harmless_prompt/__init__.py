"""The harness prompt, and what the model is told of its surroundings."""

import os
from datetime import date
from functools import partial
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Place, Record, Section, Session, Settings, hookimpl, printable

from .git import describe_repository
from .guidance import BRIEF_GUIDANCE, CHAT_GUIDANCE, guidance


class PromptSettings(Record, frozen=True):
    git_timeout: Annotated[float, Meta(ge=0, le=60)] = 0.5


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("prompt", PromptSettings)]


@hookimpl
async def register_context(session: Session) -> list[Section]:
    today = Section("date", f"Today is {date.today().isoformat()}.", Place.ENVIRONMENT)
    if not session.harness.has_project:
        return [Section("harness", CHAT_GUIDANCE, Place.HARNESS), today]
    folder = printable(str(session.cwd))
    return [
        Section("harness", guidance(await session.tools()), Place.HARNESS, BRIEF_GUIDANCE),
        Section("working folder", f"Working folder: {folder}", Place.ENVIRONMENT),
        today,
        Section("environment", partial(_snapshot, session), Place.ENVIRONMENT),
    ]


async def _snapshot(session: Session) -> str:
    harness, system = session.harness, os.uname()
    name = "macOS" if system.sysname == "Darwin" else system.sysname
    seconds = harness.settings(PromptSettings).git_timeout
    repository = await describe_repository(session.cwd, harness.child_environment(), seconds)
    return printable(f"System: {name} {system.machine}\n{repository}")
