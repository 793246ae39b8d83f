"""What a call would change: its effects, and the changes, worked out before any is written."""

import codecs
import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from harmless_hookspecs import Effect, Read, Session, StateKey, ToolError, Write, is_inside
from harmless_read import (
    LARGEST_TRACKED,
    as_utf8,
    digest,
    last_seen,
    not_found,
    require_text,
    utf16_codec,
)

from .document import Document, require_unicode, with_lf
from .numbers import doubts
from .replacing import Edited, replace_text
from .transaction import Change

Digests = dict[Path, str | None]

_LONGEST_PATH = 4096
_DEEPEST_PATH = 200

PREVIEWED = StateKey[Digests | Exception | None]("edit.previewed", object, lambda: None, "process")
"""If the current call was shown for approval: the files as they were then, or why it must fail."""
_WARNED = StateKey[list[str]]("edit.warned", list[str], list)
"""The files that the model was stopped from overwriting unread."""
_CHANGED = "The file has changed since you last saw it. Read it before you rely on the rest."
_MIXED = "The file is not UTF-8, but the new text was written as UTF-8."


def location(session: Session, name: str) -> Path:
    """Like `session.resolve`, but a link in the last place is not followed."""
    if os.path.basename(name) in ("", ".", ".."):
        return session.resolve(name)
    written = session.resolve(name, links=False)
    return session.resolve(written.parent) / written.name


def declare(session: Session, changed: Iterable[str], removed: Iterable[str] = ()) -> list[Effect]:
    """Begin a call. It reads the files that exist, since diffs and errors show their content."""
    session.state(PREVIEWED).set(None)
    removed = list(removed)
    effects: list[Effect] = []
    for name in dict.fromkeys([*changed, *removed]):
        if not name.strip() or "\0" in name or name != name.encode(errors="replace").decode():
            raise ToolError(f"{name!r} is not a valid path.")
        if len(name) > _LONGEST_PATH or name.count("/") > _DEEPEST_PATH:
            raise ToolError(
                f"a path has at most {_LONGEST_PATH:,} characters and {_DEEPEST_PATH} folders. "
                "Use a shorter one."
            )
        if os.path.exists(session.resolve(name)):
            effects.append(Read(name))
        effects.append(Write(name))
    for path in (location(session, name) for name in removed):
        # Guards judge a link by where it leads, but removing it changes the folder that it is in.
        if os.path.islink(path) and not is_inside(path, [session.cwd]):
            effects.append(Write(str(path.parent)))
    return effects


class Draft:
    """Each step sees the steps before it. Paths are given as the model wrote them."""

    def __init__(self, session: Session, previewed: Digests | None = None) -> None:
        self.session = session
        self.changes: dict[Path, Change] = {}
        self._previewed = previewed
        self._unseen: set[Path] = set()
        """Files whose content is not what the model last saw."""
        self._unapproved: set[Path] = set()
        """Files whose content is not what the preview was made from."""
        self._unread: set[Path] = set()
        """Files that hold something, and that the model has never seen."""
        self._overwritten: list[Change] = []
        """Those of them whose content would be lost."""

    @property
    def seen(self) -> dict[str, str | None]:
        """What the model will know. An edit does not show it what someone else changed."""
        return {
            str(path): None if change.after is None else digest(change.after)
            for path, change in self.changes.items()
            if path not in self._unseen | self._unapproved
        }

    async def stale(self) -> str | None:
        """The name of a file that is no longer as it was read."""
        for path, change in self.changes.items():
            if change.link is None and await self._read(change.name, path) != change.before:
                return change.name
        return None

    def require_looked_at(self) -> None:
        """Refuse, once for each file, to overwrite what the model has never seen."""
        if not (self._overwritten and self.session.busy):  # Between turns the call is the user's.
            return
        warned = self.session.state(_WARNED).get()
        if names := {str(c.path): c.name for c in self._overwritten if str(c.path) not in warned}:
            self.session.state(_WARNED).set([*warned, *names])
            raise ToolError(
                f"nothing was changed, because you have not read {', '.join(names.values())}, "
                "whose content would be lost. Read it first, or repeat the call to overwrite it."
            )

    async def write(self, name: str, content: str) -> None:
        change = await self._load(name)
        if change.after is None and change.before is None:
            require_unicode(content)
            self._overwrite(change, content.encode())
        else:
            old = change.before if change.after is None else change.after
            document = self._document(name, old := old or b"")
            self._overwrite(change, _encoded_as(old, document.rewritten(content)))
            change.remarks += doubts(document.text, content)

    async def replace(
        self, name: str, old: str, new: str, *, everywhere: bool = False, count: int = 0
    ) -> None:
        if not old and not (await self._load(name)).after:  # Claude Code creates a file this way.
            await self.write(name, new)
            return

        def editor(document: Document) -> Edited:
            if count and (found := document.text.count(with_lf(old))) not in (0, count):
                raise ToolError(f"old_string occurs in {name} not {count} times, but {found}.")
            scrub = self.session.harness.scrub
            return replace_text(document, old, new, everywhere or count > 1, scrub)

        await self.edit(name, editor)

    async def edit(self, name: str, editor: Callable[[Document], Edited]) -> None:
        change, data = await self._existing(name)
        change.after, remarks = self._edited(change, data, editor)
        change.remarks += remarks

    async def move(
        self, name: str, target: str, editor: Callable[[Document], Edited] | None = None
    ) -> None:
        """A link's content goes to the target as a regular file, and what it points to stays."""
        source, data = await self._existing(name)
        moved = await self._load(target)
        if location(self.session, name) == location(self.session, target):
            if editor:
                await self.edit(name, editor)
            return
        if moved is source or _same_file(source.path, moved.path):
            raise ToolError(f"{name} and {target} are the same file. Move it with a shell command.")
        data, remarks = self._edited(source, data, editor) if editor else (data, [])
        self._overwrite(moved, data)
        moved.new_mode = source.old_mode if source.new_mode is None else source.new_mode
        moved.origin = source.path
        moved.remarks += [f"Moved from {name}.", *remarks]
        if source.path in self._unseen | self._unapproved:
            self._unseen.add(moved.path)
        if not self._unlink(name):
            self._remove(source)

    async def delete(self, name: str) -> None:
        if not self._unlink(name):
            change, _ = await self._existing(name)
            self._require_known(change)
            self._remove(change)

    def _edited(self, change: Change, data: bytes, editor: Callable[[Document], Edited]) -> Edited:
        document = self._document(change.name, data)
        edited, remarks = editor(document)
        if change.path in self._unseen | self._unapproved:
            remarks.append(_CHANGED)
        if not document.is_utf8 and _beyond_ascii(edited) > _beyond_ascii(data):
            remarks.append(_MIXED)
        self._unread.discard(change.path)
        return _encoded_as(data, edited), remarks

    def _overwrite(self, change: Change, data: bytes) -> None:
        if data != change.before:
            self._require_known(change)
            if change.path in self._unread and change.after is not None:
                self._overwritten.append(change)
        change.after = data
        self._unseen.discard(change.path)
        self._unapproved.discard(change.path)

    def _require_known(self, change: Change) -> None:
        if change.before is not None and change.path in self._unseen | self._unapproved:
            when = "since you last saw it" if change.path in self._unseen else "during the approval"
            raise ToolError(
                f"{change.name} has changed {when}, and those changes would be lost. "
                "Read it again first."
            )

    def _remove(self, change: Change) -> None:
        if change.old_mode is not None and not change.old_mode & 0o222:
            raise ToolError(f"{change.name} is read-only, so it is not removed.")
        change.after = change.new_mode = None

    def _unlink(self, name: str) -> bool:
        """If this is a symbolic link, remove the link itself."""
        path = location(self.session, name)
        if not path.is_symlink():
            return False
        self._require_reachable(name, path)
        link = os.readlink(path)
        self.changes[path] = Change(name, path, os.fsencode(link), None, link=link)
        return True

    def _document(self, name: str, data: bytes) -> Document:
        require_text(name, data)
        if _encoded_as(data, converted := as_utf8(data)) != data:
            raise ToolError(
                f"{name} is damaged UTF-16, and an edit would lose bytes. Mend it first."
            )
        return Document(name, converted)

    async def _existing(self, name: str) -> tuple[Change, bytes]:
        change = await self._load(name)
        if change.after is not None:
            return change, change.after
        if change.before is not None:
            raise ToolError(f"{name} is removed by an earlier step.")
        raise await not_found(self.session, name)

    async def _load(self, name: str) -> Change:
        path = self.session.resolve(name)
        self._require_reachable(name, path)
        if path not in self.changes:
            data = await self._read(name, path)
            mode = stat.S_IMODE(path.stat().st_mode) if os.path.exists(path) else None
            self.changes[path] = Change(name, path, data, data, mode)
            current = None if data is None else digest(data)
            if (seen := last_seen(self.session, path)) not in (None, current):
                self._unseen.add(path)
            elif seen is None and data and as_utf8(data).removeprefix(codecs.BOM_UTF8).strip():
                self._unread.add(path)
            if self._previewed is not None and self._previewed[path] != current:
                self._unapproved.add(path)
        return self.changes[path]

    def _require_reachable(self, name: str, path: Path) -> None:
        if self._previewed is not None and path not in self._previewed:
            raise ToolError(f"{name} no longer leads to the file that was approved. Try again.")
        links = [change.path for change in self.changes.values() if change.link is not None]
        if any(is_inside(p, links) for p in (self.session.resolve(name, links=False), path)):
            raise ToolError(f"{name} is a link that an earlier step removes. Use two calls.")

    async def _read(self, name: str, path: Path) -> bytes | None:
        if name.endswith("/") or os.path.isdir(path):
            raise ToolError(f"{name or '.'} names a folder. Give the path of a file.")
        try:
            with await self.session.files.open(path) as file:
                data = file.read(LARGEST_TRACKED + 1)
        except FileNotFoundError:
            return None
        if len(data) > LARGEST_TRACKED:
            raise ToolError(
                f"{name} is over the limit of {LARGEST_TRACKED // 10**6} MB. Use a shell command."
            )
        return data


def _encoded_as(original: bytes, utf8: bytes) -> bytes:
    return utf8.decode().encode(codec) if (codec := utf16_codec(original)) else utf8


def _same_file(one: Path, other: Path) -> bool:
    """Where letter case is ignored, removing the old name would remove the new one too."""
    return one.exists() and other.exists() and one.samefile(other)


def _beyond_ascii(data: bytes) -> int:
    text = data.decode("utf-8", "ignore")
    return len(text.encode()) - len(text)
