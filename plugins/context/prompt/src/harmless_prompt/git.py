"""A repository's branch and changes, found without running anything that it configures."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from harmless_plumbing import git_folder, git_text
from harmless_process import GitError, GitReader, repository_root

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
