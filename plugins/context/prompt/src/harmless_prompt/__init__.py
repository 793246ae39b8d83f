"""The harness prompt, and what the model is told of its surroundings."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import (
    Option,
    Place,
    Record,
    Reply,
    Section,
    Session,
    Settings,
    StateKey,
    hookimpl,
    is_attended,
    printable,
    when,
)
from harmless_plumbing import git_folder, git_text, named_text
from harmless_process import GitError, GitReader, repository_root

from .guidance import ALONE, ATTENDED, BRIEF_GUIDANCE, CHAT_GUIDANCE, GUIDANCE

_MOST_CHANGES = 15
_LONGEST_LINE = 120
_STARTS = StateKey[dict[str, str]]("prompt.git_at_start", dict[str, str], dict)
_GIVEN = StateKey[dict[str, str]]("prompt.given", dict[str, str], dict)
_LAST = Place.MEMORY + 100
# Each submodule has a config of its own.
_STATUS = ("status", "--porcelain", "--ignore-submodules=all", "--no-renames", "--", ".")


async def describe_repository(cwd: Path, environment: Mapping[str, str], seconds: float) -> str:
    root = repository_root(cwd)
    if root is None:
        return "no repository"
    facts = [_head(root)]
    with suppress(OSError, GitError):  # A TimeoutError is an OSError.
        if seconds:
            async with asyncio.timeout(seconds):
                facts.append(await _changes(GitReader(root, cwd, environment)))
    return ", ".join([f"root {root}"] * (root != cwd) + facts)


def _head(root: Path) -> str:
    head = git_text(git_folder(root) / "HEAD")
    # A repository in the reftable format has the stand-in ".invalid" here.
    if branch := re.fullmatch(r"ref: refs/heads/([^.\s]\S*)", head):
        return f"branch {branch[1][:_LONGEST_LINE]}"
    return "detached HEAD" if re.fullmatch("[0-9a-f]{40,64}", head) else "branch unknown"


async def _changes(git: GitReader) -> str:
    output, _ = await git.read(*_STATUS)
    if not output:
        return "no changes"
    lines = output.decode(errors="replace").rstrip("\n").split("\n")
    shown = [line[:_LONGEST_LINE] for line in lines[:_MOST_CHANGES]]
    return "\n".join(["changes:", *shown, *["(and more)"] * (len(lines) > _MOST_CHANGES)])


class PromptSettings(Record, frozen=True):
    git_timeout: Annotated[float, Meta(ge=0, le=60)] = 0.5
    system: str | None = None
    append: str | None = None


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("prompt", PromptSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option("--system-prompt", "", "Replace Harmless's own guidance.", "TEXT", borrowed=True),
        Option("--system-prompt-file", "", "The same, from a file.", "FILE", borrowed=True),
        Option("--append-system-prompt", "", "Add to the system prompt.", "TEXT", borrowed=True),
        Option("--append-system-prompt-file", "", "The same, from a file.", "FILE", borrowed=True),
    ]


@hookimpl
@when(flag=["--system-prompt", "--system-prompt-file"])
@when(flag=["--append-system-prompt", "--append-system-prompt-file"])
def translate_flag(flag: str, values: Sequence[str]) -> dict[str, str]:
    text = named_text(values[-1]) if flag.endswith("-file") else values[-1]
    return {"prompt.append" if flag.startswith("--append") else "prompt.system": text}


@hookimpl
@when(setting=["prompt.system", "prompt.append"], child=False)
def session_opened(session: Session) -> None:
    """What a flag gave stays with the session, so that a resume finds the same prompt."""
    harness, given = session.harness, session.state(_GIVEN)
    for key in ("system", "append"):
        if harness.source_of(f"prompt.{key}") == "flag":
            given.set(given.get() | {key: getattr(harness.settings(PromptSettings), key)})


@hookimpl
def register_context(session: Session) -> list[Section]:
    sections = _own_sections(session)
    if session.parent:
        return sections
    settings, given = session.harness.settings(PromptSettings), session.state(_GIVEN).get()
    if (system := given.get("system", settings.system)) is not None:
        facts = [section for section in sections if section.place != Place.HARNESS]
        sections = [Section("harness", system, Place.IDENTITY), *facts]
    appended = given.get("append", settings.append)
    return [*sections, Section("appended", appended, _LAST)] if appended else sections


def _own_sections(session: Session) -> list[Section]:
    today = Section("date", f"Today is {date.today().isoformat()}.", Place.ENVIRONMENT)
    if not session.harness.has_project:
        return [Section("harness", CHAT_GUIDANCE, Place.HARNESS), today]
    company = ATTENDED if is_attended(session) and not session.parent else ALONE
    folder = printable(str(session.cwd))
    return [
        Section("harness", GUIDANCE, Place.HARNESS, BRIEF_GUIDANCE),
        Section("user", company, Place.HARNESS),
        Section("working folder", f"Working folder: {folder}", Place.ENVIRONMENT),
        today,
        Section("environment", partial(_snapshot, session), Place.ENVIRONMENT),
    ]


async def _snapshot(session: Session) -> str:
    harness, system = session.harness, os.uname()
    name = "macOS" if system.sysname == "Darwin" else system.sysname
    seconds = harness.settings(PromptSettings).git_timeout
    repository = await describe_repository(session.cwd, harness.child_environment(), seconds)
    return printable(f"System: {name} {system.machine}\n{_then_and_now(session, repository)}")


def _then_and_now(session: Session, now: str) -> str:
    """After a compaction, the model must still tell the user's changes from its own."""
    starts, folder = session.state(_STARTS), str(session.cwd)
    if not any(isinstance(m, Reply) for m in session.transcript):
        if session.busy:  # Otherwise it is a preview.
            starts.set({folder: now})
        return f"Git when this conversation began: {now}"
    then = starts.get().get(folder)
    lines = [f"Git when this conversation began: {then}"] * bool(then)
    return "\n".join([*lines, f"Git when it was last summarised: {now}"])
