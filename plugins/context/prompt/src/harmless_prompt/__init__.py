"""The harness prompt, and what the model is told of its surroundings."""

import asyncio
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Place, Record, Section, Session, Settings, hookimpl, printable
from harmless_plumbing import git_folder, git_text
from harmless_process import GitError, GitReader, repository_root

from .guidance import BRIEF_GUIDANCE, CHAT_GUIDANCE, guidance

_MOST_CHANGES = 15
_LONGEST_LINE = 120
# Each submodule has a config of its own.
_STATUS = ("status", "--porcelain", "--ignore-submodules=all", "--no-renames", "--", ".")


async def describe_repository(cwd: Path, environment: Mapping[str, str], seconds: float) -> str:
    root = repository_root(cwd)
    if root is None:
        return "Not a git repository."
    place = "" if root == cwd else f" (root {root})"
    facts = [_head(root)]
    with suppress(OSError, GitError):  # A TimeoutError is an OSError.
        if seconds:
            async with asyncio.timeout(seconds):
                facts.append(await _changes(GitReader(root, cwd, environment)))
    return f"Git{place}, when this conversation began: {', '.join(filter(None, facts))}"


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
