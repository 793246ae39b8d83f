"""One scope's folder. Whoever uses it holds the lock."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from harmless_assets import AssetError
from harmless_core import write_private
from harmless_hookspecs import MemoryNote, MemoryScope, ToolError, is_inside
from harmless_plumbing import real_path

from ..words import PROFILE, is_profile, slug
from . import formats

INBOX = "observations/_inbox"
INDEX = "MEMORY.md"
REPLACED = "archive/replaced"
LARGEST_FILE = 4_000_000


class ScopeFolder:
    """Paths are relative to the scope's folder."""

    def __init__(self, top: Path, name: str, scope: MemoryScope) -> None:
        self.name, self.scope = name, scope
        self.root = real_path(top / name)

    def stamps(self) -> dict[str, str]:
        """Each file of notes, with a value that changes when the file does."""
        found: dict[str, str] = {}
        for folder in ("", "topics/", f"{INBOX}/"):
            with suppress(FileNotFoundError):
                found |= _stamps_in(self.root, folder)
        return found

    def holds(self, path: str) -> bool:
        target = os.path.realpath(self.root / path)
        return is_inside(target, [self.root]) and os.path.isfile(target)

    def text(self, path: str) -> str:
        if not self.holds(path):
            raise AssetError("it is not a regular file inside the memory folder")
        try:
            if (self.root / path).stat().st_size > LARGEST_FILE:
                raise AssetError(f"it is over {LARGEST_FILE:,} bytes; split it")
            text = (self.root / path).read_text("utf-8-sig")
        except UnicodeError:
            raise AssetError("it is not UTF-8 text; save it as UTF-8") from None
        except OSError as error:
            raise AssetError(f"it cannot be read: {error.strerror}") from None
        if "\0" in text:
            raise AssetError("it is binary or UTF-16; save it as UTF-8")
        return text

    def parse(self, path: str) -> list[MemoryNote]:
        arguments = path, self.text(path), self.scope, (self.root / path).stat().st_mtime
        if path.startswith(INBOX):
            return [formats.parse_observation(*arguments)]
        return formats.parse_topic(*arguments)

    def write(self, path: str, text: str) -> None:
        if not is_inside(os.path.realpath(self.root / path), [self.root]):
            raise ToolError(f"{self.root / path} leads out of memory. Remove the link.")
        write_private(self.root / path, text.encode())

    def topic_path(self, topic: str) -> str:
        if is_profile(topic) and self.scope == "global":
            return self._spellings.get(PROFILE, PROFILE)
        if topic in self._spellings.values():
            return topic
        name = slug(topic.lower().removeprefix("topics/").removesuffix(".md")) or "notes"
        return self._spellings.get(name, f"topics/{name}.md")

    def archive(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._dream_folder.mkdir(0o700, parents=True, exist_ok=True)
            (self.root / path).rename(self._dream_folder / Path(path).name)

    def purge_archive(self, keys: set[str]) -> None:
        """Delete what the archive holds of these notes."""
        for file in self.root.glob("archive/*/*"):
            path = str(file.relative_to(self.root))
            with suppress(AssetError):
                text = self.text(path)
                if path.startswith(REPLACED):
                    if (kept := formats.without_blocks(text, keys)) != text:
                        self.write(path, kept)
                elif formats.parse_observation(path, text, self.scope, 0).key in keys:
                    file.unlink()

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """The topics by slug, since a person may have named one `Release Notes.MD`."""
        paths = sorted(path for path in self.stamps() if not path.startswith(INBOX))
        return {PROFILE if is_profile(path) else slug(Path(path).stem): path for path in paths}

    @cached_property
    def _dream_folder(self) -> Path:
        return self.root / "archive" / f"dream-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"


def _stamps_in(root: Path, folder: str) -> dict[str, str]:
    """This runs over every file at every call, and a descriptor spares it their long paths."""
    found = {}
    descriptor = os.open(root / folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in os.listdir(descriptor):
            wanted = name[-3:].lower() == ".md" if folder else is_profile(name)
            if wanted and name[0] != ".":
                try:
                    status = os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
                found[folder + name] = f"{status.st_ctime_ns} {status.st_size}"
    finally:
        os.close(descriptor)
    return found
