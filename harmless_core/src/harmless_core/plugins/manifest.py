"""A cache of the installed entry points and of what each declares, so that none is imported early.

A folder's entries hold while it keeps its modification time. A declaration holds while the files
of its package, and of the packages that this imports, keep theirs.
"""

import os
import sys
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from .. import __version__
from ..storage import write_whole
from .declarations import Declaration

_STARTED = time.time_ns()
_THIS_PROCESS = ""
"""Stands for the packages of what is known only here: the next start finds it missing."""


class Entry(msgspec.Struct, omit_defaults=True):
    """An entry point. What follows `unfit` is known once it has been imported."""

    group: str
    name: str
    value: str
    distribution: str
    version: str | None
    unfit: str = ""
    """Why it must not be imported."""
    packages: tuple[str, ...] = ()
    declaration: Declaration | None = None
    summary: str | None = None
    """A command's line of help."""

    @property
    def module(self) -> str:
        return self.value.partition("[")[0].partition(":")[0].strip()

    def load(self) -> Any:
        attributes = self.value.partition("[")[0].partition(":")[2].strip()
        return reduce(getattr, filter(None, attributes.split(".")), import_module(self.module))


class _Folder(msgspec.Struct):
    changed: int
    entries: list[Entry]
    files: dict[str, str]
    """Those that list the entries, which `setup.py develop` rewrites in place."""


class _Package(msgspec.Struct):
    folder: str
    files: dict[str, str]


class _Kept(msgspec.Struct):
    version: str = __version__
    folders: dict[str, _Folder] = {}
    packages: dict[str, _Package] = {}


class Manifest:
    def __init__(self, data_dir: Path) -> None:
        self.path = _place(data_dir)
        self._kept = _Kept()
        with suppress(OSError, ValueError, RecursionError):
            kept = msgspec.json.decode(self.path.read_bytes(), type=_Kept)
            self._kept = kept if kept.version == __version__ else self._kept
        self._changed = False
        self._checked: set[str] = set()
        self._folder_of: dict[str, str] = {}
        """Where Python finds each name: a checkout on PYTHONPATH may hide what is installed."""
        self._kept.folders = self._read_path()

    def entries(self, group: str) -> list[Entry]:
        """Of distributions with one name, only the first on the path counts."""
        first: dict[str, str] = {}
        return [
            entry
            for path, folder in self._kept.folders.items()
            for entry in folder.entries
            if first.setdefault(entry.distribution, path) == path and entry.group == group
        ]

    def checked(self, entry: Entry) -> Entry:
        """Forget what is known of an entry point if its code has changed."""
        for name in entry.packages:
            self._check(name)
        return entry

    def keep(self, entry: Entry, declaration: Declaration | None, summary: str | None) -> None:
        """Remember what an import has just shown."""
        sources = recording().sources_of(entry.module)
        self._check(_THIS_PROCESS)
        packages: tuple[str, ...] = (_THIS_PROCESS,)
        with suppress(OSError):
            # Otherwise this process may hold the code of a file as it was before it changed.
            if all(os.stat(f).st_ctime_ns < _STARTED for each in sources.values() for f in each):
                for name, files in sources.items():
                    self._check(name)
                    empty = _Package(self._folder_of.get(name, ""), {})
                    self._kept.packages.setdefault(name, empty).files |= _stamps(files)
                packages, self._changed = tuple(sources), True
        entry.packages, entry.declaration, entry.summary = packages, declaration, summary

    def save(self) -> None:
        if self._changed:
            self._changed = False
            with suppress(OSError):
                write_whole(self.path, msgspec.json.encode(self._kept))

    def _read_path(self) -> dict[str, _Folder]:
        folders = {}
        for path in dict.fromkeys(map(os.path.abspath, sys.path)):
            with suppress(OSError):
                changed, names = os.stat(path).st_mtime_ns, os.listdir(path)
                for name in names:
                    self._folder_of.setdefault(name.removesuffix(".py"), path)
                if any(name.endswith((".dist-info", ".egg-info")) for name in names):
                    folders[path] = self._folder(path, changed)
        return folders

    def _folder(self, path: str, changed: int) -> _Folder:
        kept = self._kept.folders.get(path)
        if kept and kept.changed == changed and _are_unchanged(kept.files):
            return kept
        self._changed = True
        entries, files = recording().entries_in(path)
        return _Folder(changed, entries, _stamps(files))

    def _check(self, package: str) -> None:
        if package in self._checked:
            return
        self._checked.add(package)
        kept = self._kept.packages.get(package)
        if kept and kept.folder == self._folder_of.get(package, "") and _are_unchanged(kept.files):
            return
        self._kept.packages.pop(package, None)
        for folder in self._kept.folders.values():
            for entry in folder.entries:
                if package in entry.packages:
                    entry.packages, entry.declaration, entry.summary = (), None, None


def recording() -> Any:
    from . import recording  # noqa: PLC0415  # Most starts need none of it.

    return recording


def _place(data_dir: Path) -> Path:
    """Beside the kernel's bytecode, so that every home shares it, if that can be written."""
    name = f"manifest-{zlib.crc32(os.fsencode(sys.prefix)):08x}.{sys.implementation.cache_tag}.json"
    here = Path(__file__).parent
    return (here / "__pycache__" if os.access(here, os.W_OK) else data_dir / "cache") / name


def _stamps(files: Iterable[str]) -> dict[str, str]:
    return {file: f"{(status := os.stat(file)).st_mtime_ns} {status.st_size}" for file in files}


def _are_unchanged(files: dict[str, str]) -> bool:
    try:
        return _stamps(files) == files
    except OSError:
        return False
