"""Finding plugins and importing them."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Literal

import msgspec

from harmless_hookspecs import HarmlessError

from .declarations import Declaration
from .manifest import Entry, Manifest

Source = Literal["installed", "user", "project", "program"]
Status = Literal["loaded", "failed", "disabled", "untrusted", "skipped"]


class Plugin(msgspec.Struct, eq=False):
    name: str
    source: Source
    location: str
    load: Callable[[], object]
    entry: Entry | None = None
    may_guard: bool = True
    """It is imported at once. If that fails, calls that change anything are refused."""
    status: Status = "skipped"
    """One that is "loaded" is in use, though it is imported only when it has work."""
    declaration: Declaration = Declaration()
    imported: object = None
    error: str | None = None
    seconds: float = 0
    failures: int = 0

    @property
    def version(self) -> str | None:
        return self.entry.version if self.entry else None

    @property
    def bundled(self) -> bool:
        return bool(self.entry and is_bundled(self.entry.distribution))


def is_bundled(distribution: str) -> bool:
    """Whether a distribution's name is on the kernel's list of the parts of Harmless."""
    return distribution.lower().replace("_", "-") in _bundled()


def installed_plugins(manifest: Manifest) -> Iterator[Plugin]:
    guards = {entry.name for entry in manifest.entries("harmless.guards")}
    # Ours come first, so that no other package takes the name of one.
    entries = manifest.entries("harmless")
    for entry in sorted(entries, key=lambda e: (e.name, not is_bundled(e.distribution))):
        load = partial(_import_installed, entry)
        yield Plugin(entry.name, "installed", entry.value, load, entry, entry.name in guards)


def loose_plugins(folder: Path, source: Source) -> Iterator[Plugin]:
    for path in sorted(folder.glob("*.py")) if os.path.isdir(folder) else ():
        if not path.name.startswith((".", "_")):
            yield Plugin(path.stem, source, str(path), partial(_import_file, path, source))


def given_plugin(plugin: object) -> Plugin:
    name = getattr(plugin, "__name__", type(plugin).__name__)
    return Plugin(name, "program", repr(plugin), lambda: plugin)


@cache
def _bundled() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("bundled.txt").read_text().split())


def _import_installed(entry: Entry) -> object:
    if entry.unfit:
        raise HarmlessError(entry.unfit)
    return entry.load()


def _import_file(path: Path, source: Source) -> ModuleType:
    """Compile the source itself: a `.pyc` beside it is not what the user trusted."""
    module = ModuleType(f"harmless_{source}_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def explain_failure(error: BaseException) -> str:
    """The error, with the file and line at which a plugin's author would look."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}"
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.name == "<module>" or frame.name.startswith("register_")
    ]
    place = f"{frames[0].filename}:{frames[0].lineno}: " if frames else ""
    return f"{place}{type(error).__name__}: {error}"
