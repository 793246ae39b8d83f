"""The changes that a critic is shown. A file that the guards keep from the model is left out."""

import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from harmless_hookspecs import HarmlessError, Session, Value, require_plugin
from harmless_process import GitError, GitReader, repository_root
from harmless_undo import diff_snapshots, drop_snapshot, take_snapshot

from .documents import REPORT

_MOST_FILES = 200
_MOST_PER_FILE = 12_000
_MOST_CHARACTERS = 48_000
_STATUS = ("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules")
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules", "HEAD")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


class Changes(Value, frozen=True):
    patches: dict[str, str] = {}
    stamps: tuple[int, ...] = ()
    """When the files that have no patch were last written."""

    def mark(self) -> str:
        """Equal for equal changes."""
        return hashlib.sha256(ascii(self).encode()).hexdigest()

    def text(self, window: int | None) -> str:
        """About a quarter of the critic's window at most. It can read the rest for itself."""
        room = min(window or _MOST_CHARACTERS, _MOST_CHARACTERS)
        shown = []
        for path, patch in list(self.patches.items())[:_MOST_FILES]:
            fits = patch and len(patch) <= min(room, _MOST_PER_FILE)
            room -= len(patch) if fits else 0
            shown.append(patch if fits else f"{path} changed. Read it for yourself.")
        if (more := len(self.patches) - _MOST_FILES) > 0:
            shown.append(f"{more} more files changed.")
        return "\n".join(shown) or "No changes are known. Judge the files as they are."


@asynccontextmanager
async def snapshot(session: Session) -> AsyncIterator[str | None]:
    """None if the workspace is beyond what can be saved."""
    taken = None
    with suppress(HarmlessError):
        require_plugin(session.harness, "undo")
        taken = await take_snapshot(session.harness, session.cwd)
    try:
        yield taken
    finally:
        if taken:
            await drop_snapshot(session.harness, taken)


async def changes_since(session: Session, start: str | None) -> Changes:
    """A snapshot needs no git, and still shows what the model has committed."""
    if start:
        async with snapshot(session) as now:
            if now:
                ignored, patches = await _ignored(session), {}
                for each in await diff_snapshots(session.harness, start, now):
                    wanted = not ignored & {Path(each.path), *Path(each.path).parents}
                    if wanted and await _shown(session, each.path):
                        patches[each.path] = each.patch
                return Changes(patches)
    return await uncommitted(session)


async def uncommitted(session: Session) -> Changes:
    cwd, patches = session.cwd, dict[str, str]()
    if not (root := repository_root(cwd)):
        return Changes()
    with suppress(GitError):
        reader = GitReader(root, cwd, session.harness.child_environment())
        listing, _ = await reader.read(*_STATUS, "--", ".", limit=1_000_000)
        for entry in listing.split(b"\0")[:-1]:
            path = os.path.relpath(root / os.fsdecode(entry[3:]), cwd)
            if not await _shown(session, path):
                continue
            patches[path] = ""
            if not entry.startswith(b"??") and len(patches) <= _MOST_FILES:
                with suppress(GitError):  # There may be no commit yet.
                    only = f":(literal){path}"
                    patch, _ = await reader.read(*_DIFF, "--", only, limit=_MOST_PER_FILE * 8)
                    patches[path] = patch.decode(errors="replace")
    bare = [cwd / path for path, patch in patches.items() if not patch]
    return Changes(patches, tuple(path.stat().st_mtime_ns for path in bare if path.exists()))


async def _ignored(session: Session) -> set[Path]:
    """Build output would crowd out the work, and would make every round look like progress."""
    if root := repository_root(session.cwd):
        with suppress(GitError):
            reader = GitReader(root, session.cwd, session.harness.child_environment())
            listing, _ = await reader.read(*_IGNORED, limit=1_000_000)
            return {Path(os.fsdecode(name)) for name in listing.split(b"\0")[:-1]} - {Path()}
    return set()


async def _shown(session: Session, path: str) -> bool:
    if path == REPORT or _CACHES & {*path.split("/")} or (session.cwd / path).is_dir():
        return False
    return await session.files.may_read(session.resolve(session.cwd / path))
