"""A task's file: reading it, refusing a bad one, and laying out its project."""

import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from harmless_core import parse_toml
from harmless_hookspecs import ConfigError, Record, Value, did_you_mean, is_inside
from harmless_plumbing import real_path

BUNDLED = Path(__file__).with_name("tasks")
_DECODERS: dict[str, Callable[..., "Fixture"]] = {
    ".toml": lambda text, type: msgspec.convert(parse_toml(text), type),
    ".json": msgspec.json.decode,
}
_MOST_BYTES = 20_000_000
_MOST_FILES = 5000

Text = Annotated[str, Meta(pattern=r"\S")]
Command = Annotated[str, Meta(pattern=r"^[^\x00]+$")]


class Check(Record, frozen=True):
    name: Text
    run: Command
    expect: Text
    """Never empty, or a program that did nothing would pass."""
    input: str = ""


class Edit(Record, frozen=True):
    path: str
    new: str
    old: str = ""
    """With none, `new` is the whole file."""


class Fixture(Record, frozen=True):
    version: Literal[1]
    prompt: Text
    checks: Annotated[tuple[Check, ...], Meta(min_length=1)]
    about: str = ""
    language: str = ""
    needs: tuple[Command, ...] = ()
    workspace: str | None = None
    files: dict[str, str] = {}
    patch: tuple[Edit, ...] = ()


class Task(Value, frozen=True):
    name: str
    file: Path
    fixture: Fixture
    workspace: Path | None = None

    def lay_out(self, folder: Path) -> None:
        if self.workspace:
            shutil.copytree(self.workspace, folder, symlinks=True)
        folder.mkdir(exist_ok=True)
        for name, text in self.fixture.files.items():
            self._write(folder, name, text)

    def apply_patch(self, folder: Path) -> None:
        for edit in self.fixture.patch:
            path = folder / edit.path
            text = path.read_text("utf-8", "replace") if edit.old and os.path.isfile(path) else ""
            if edit.old and (count := text.count(edit.old)) != 1:
                raise ConfigError(
                    f"{self.file}: the patch's old text is in {edit.path} {count} times. "
                    "It must be there once."
                )
            new = text.replace(edit.old, edit.new) if edit.old else edit.new
            self._write(folder, edit.path, new)

    def _write(self, folder: Path, name: str, text: str) -> None:
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        except (OSError, RecursionError) as error:
            reason = error.strerror if isinstance(error, OSError) else "It is too deep"
            raise ConfigError(
                f"{self.file}: {name!r:.100} cannot be written. {reason}. Check the task's paths."
            ) from None


def bundled_tasks() -> list[Task]:
    return [_load(file) for file in sorted(BUNDLED.glob("*.toml"))]


def find_task(word: str, start: Path) -> Task:
    """A bundled task by its name, or a file by its path from `start`."""
    names = {file.stem: file for file in BUNDLED.glob("*.toml")}
    if word.lower() in names:
        return _load(names[word.lower()])
    if os.path.isfile(file := start / os.path.expanduser(word)):
        return _load(file.resolve())
    raise ConfigError(
        f"{word!r} is neither a task nor a file.{did_you_mean(word, names)} "
        "`harmless eval --list` names the tasks."
    )


def _load(file: Path) -> Task:
    if file.suffix.lower() not in _DECODERS:
        raise ConfigError(f"{file}: a task is a .toml or a .json file.")
    if file.stat().st_size > _MOST_BYTES:
        raise ConfigError(f"{file}: a task is at most 20 MB. Make it smaller.")
    try:
        fixture = _DECODERS[file.suffix.lower()](file.read_text("utf-8-sig"), type=Fixture)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{file}: {error}. `harmless help evals` has the format.") from None
    for name in (*fixture.files, *(edit.path for edit in fixture.patch)):
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name:
            raise ConfigError(f"{file}: the path {name!r} escapes the task. Name a file inside it.")
    workspace = None if fixture.workspace is None else _workspace(file, fixture.workspace)
    return Task(file.stem, file, fixture, workspace)


def _workspace(file: Path, written: str) -> Path:
    folder = real_path(file.parent / written.replace("\0", "?"))
    advice = "Name a subfolder of the folder that the file is in."
    if not is_inside(folder, [file.parent]):
        raise ConfigError(f"{file}: the workspace {written!r} escapes the task's folder. {advice}")
    if folder == file.parent:
        raise ConfigError(f"{file}: the workspace would show the agent these checks. {advice}")
    if not os.path.isdir(folder):
        raise ConfigError(f"{file}: the workspace {written!r} is not a folder. {advice}")
    size = 0
    for count, path in enumerate(folder.rglob("*"), 1):
        status = path.lstat()
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            raise ConfigError(
                f"{file}: {path} is a link or a special file, which could escape the task's "
                "folder. Put a plain file there."
            )
        size += status.st_size
        if size > _MOST_BYTES or count > _MOST_FILES:
            raise ConfigError(f"{file}: the workspace is over 20 MB or 5,000 files. Trim it.")
    return folder
