"""Whether the user has trusted a project as it now stands."""

import hashlib
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harmless_hookspecs import ConfigError, Value, to_json

from ..folders import PROJECT_FOLDER, project_slug
from ..storage import NewerFormat, read_stored, write_private
from .keys import Key, dotted
from .schema import Schema

_LARGEST_KEPT = 200_000


class _Grant(Value, frozen=True):
    items: dict[str, str]
    """Each item's content, kept so that a later change can be shown."""
    version: int = 1


class Change(Value, frozen=True):
    name: str
    before: str | None
    after: str


class Trust:
    """The items are the project's settings that are not marked safe, and its plugins' files."""

    def __init__(
        self,
        project: Path,
        data_dir: Path,
        values: Mapping[Key, Any],
        schema: Schema,
        *,
        possible: bool = True,
    ) -> None:
        self._path = data_dir / "trust" / f"{project_slug(project)}.json"
        self._project, self._possible = project, possible
        holds_data = data_dir.is_relative_to(project)
        self._settings = {dotted(key): to_json(value) for key, value in values.items()}
        groups: list[Sequence[str]] = [[f"{PROJECT_FOLDER}/plugins/**/*"]]
        groups += [table.trusted_files for table in schema.tables.values()]
        self._files = {
            str(path.relative_to(project)): path
            for globs in groups
            for path in _matching(project, globs)
            if os.path.isfile(path) and not (holds_data and path.is_relative_to(data_dir))
        }
        self.items = [*(dotted(key) for key in values if not schema.is_safe(key)), *self._files]
        self._included: list[str] = []
        self._newer: NewerFormat | None = None
        self._stored = self._read() if possible else None
        self.was_trusted = self._stored is not None
        self.granted = self.was_trusted and not self.changes()

    def include(self, paths: Iterable[Path]) -> None:
        """Add files from anywhere to the review. If one changes, only `covers` tells."""
        named = {
            os.path.relpath(path, self._project): path for path in paths if os.path.isfile(path)
        }
        self._included = [name for name in named if name not in self.items]
        self._files = named | self._files

    def changes(self) -> list[Change]:
        """What differs from what was trusted."""
        granted = self._stored or {}
        names = (*self.items, *self._included)
        found = (Change(name, granted.get(name), self._content(name)) for name in names)
        return [change for change in found if change.before != change.after]

    @property
    def ignored(self) -> Sequence[str]:
        return () if self.granted else tuple(self.items)

    def covers(self, path: Path, content: bytes) -> bool:
        name = os.path.relpath(path, self._project)
        return self.granted and (self._stored or {}).get(name) == _kept(io.BytesIO(content))

    def grant(self, changes: list[Change]) -> None:
        """Trust these changes as they were shown, whatever has happened to the files since."""
        known = {*self.items, *self._included}
        kept = {name: text for name, text in (self._stored or {}).items() if name in known}
        self._store(self._settings | kept | {change.name: change.after for change in changes})

    def grant_setting(self, key: Key, value: Any) -> None:
        self.items.append(dotted(key))
        self._settings[dotted(key)] = to_json(value)
        self._store((self._stored or {}) | {dotted(key): to_json(value)})

    def revoke(self) -> None:
        self._path.unlink(missing_ok=True)

    def _store(self, granted: dict[str, str]) -> None:
        if self._newer:
            raise self._newer
        if not self._possible:
            raise ConfigError(
                "Harmless keeps this folder for a model to work in, so it cannot be trusted. "
                "Move what you want to use to a project or to your own settings."
            )
        self._stored = granted
        write_private(self._path, to_json(_Grant(granted)).encode())

    def _content(self, name: str) -> str:
        if name not in self._files:
            return self._settings[name]
        with self._files[name].open("rb") as file:
            return _kept(file)

    def _read(self) -> dict[str, str] | None:
        try:
            return read_stored(self._path, _Grant).items
        except NewerFormat as error:
            self._newer = error
            return None
        except (OSError, ValueError):
            return None


def _matching(project: Path, globs: Sequence[str]) -> list[Path]:
    found: list[Path] = []
    for glob in globs:
        if not glob.startswith("!"):
            found += sorted(_globbed(project, glob))
        elif found:
            left_out = set(_globbed(project, glob[1:]))
            found = [path for path in found if path not in left_out]
    return found


def _globbed(project: Path, glob: str) -> list[Path]:
    try:
        return list(project.glob(glob))
    except OSError:  # Its fixed part is a link that nothing can follow, so nothing lies there.
        return []


def _kept(file: io.BytesIO | io.BufferedReader) -> str:
    data = file.read(_LARGEST_KEPT + 1)
    if len(data) <= _LARGEST_KEPT and b"\0" not in data:
        return data.decode(errors="surrogateescape")
    file.seek(0)
    return f"\0sha256 {hashlib.file_digest(file, 'sha256').hexdigest()}"
