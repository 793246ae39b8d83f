"""Finding packs and reading inside one. PACK.md lists its files, and each situation's pieces."""

import os
from pathlib import Path, PurePosixPath

from harmless_hookspecs import ConfigError, Value, did_you_mean, is_inside, printable
from harmless_plumbing import real_path

SITUATIONS = ("fresh", "handover", "post-compaction")
_FILES = "files"
_MOST_ENTRIES = 1000
MOST_CHARACTERS = 2_000_000
_MANIFEST = "PACK.md"


class PackError(ConfigError):
    """A pack, or what was asked of it, cannot be used."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class Entry(Value, frozen=True):
    file: str
    heading: str | None = None
    line: int = 0

    def __str__(self) -> str:
        return self.file if self.heading is None else f"{self.file}#{self.heading}"


class Manifest(Value, frozen=True):
    files: list[Entry]
    situations: dict[str, list[Entry]]


def parse_entry(text: str, line: int = 0) -> Entry:
    """FILE or FILE#HEADING."""
    file, mark, heading = (part.strip() for part in text.partition("#"))
    path = PurePosixPath(file)
    if "\\" in file:
        raise PackError(f"{file!r} has a backslash. Separate folders with /.")
    if not path.parts or path.is_absolute() or file.startswith("~") or ".." in path.parts:
        raise PackError(f"{file!r} is not a file in the pack. Give a path from the pack's folder.")
    if mark and not heading:
        raise PackError(f"{text!r} has no heading after its #. Add one, or remove the #.")
    return Entry(str(path), heading or None, line)


def parse_manifest(text: str, shown: str) -> Manifest:
    """`shown` names the file in errors."""
    sections: dict[str, list[Entry]] = {}
    starts: dict[str, int] = {}
    current = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line:
            continue
        try:
            if not sections and not (line.startswith("#") and _title(line) == _FILES):
                raise PackError("a manifest starts with the line `# Files`.")
            if line.startswith("#"):
                current = _new_section(line, starts)
                sections[current], starts[current] = [], number
            else:
                sections[current].append(_new_entry(line, number, current, sections))
        except PackError as error:
            raise PackError(f"{shown}:{number}: {error}") from None
    if not sections:
        raise PackError(f"{shown}:1: it is empty. Write `# Files`, then one file on each line.")
    for name, entries in sections.items():
        if not entries:
            raise PackError(f"{shown}:{starts[name]}: nothing is listed under it. Add a file.")
    return Manifest(sections.pop(_FILES), sections)


def _title(line: str) -> str:
    return "-".join(line[1:].lower().split())


def _new_section(line: str, starts: dict[str, int]) -> str:
    name = _title(line)
    if name in starts:
        raise PackError(f"{line!r} is also on line {starts[name]}. Join the two lists.")
    if name not in (_FILES, *SITUATIONS):
        known = ", ".join(f"`# {situation}`" for situation in SITUATIONS)
        raise PackError(f"{line!r} is not a situation. Use {known}.")
    return name


def _new_entry(line: str, number: int, section: str, sections: dict[str, list[Entry]]) -> Entry:
    if line[0] in "-*+" and line[1:2].isspace():
        raise PackError(f"an entry has no bullet. Write {line[1:].strip()!r} alone.")
    if len(sections[section]) == _MOST_ENTRIES:
        raise PackError(f"a list holds at most {_MOST_ENTRIES:,} entries. Split the pack.")
    entry = parse_entry(line, number)
    listed = {file.file: file.line for file in sections[_FILES]}
    if section != _FILES:
        if entry.file not in listed:
            hint = did_you_mean(entry.file, listed) or " Add it there."
            raise PackError(f"{entry.file!r} is not listed under `# Files`.{hint}")
    elif entry.heading:
        raise PackError("`# Files` lists whole files. Name a heading under a situation.")
    elif entry.file in listed:
        raise PackError(f"{entry.file!r} is also on line {listed[entry.file]}. List it once.")
    return entry


def pack_names(project: Path) -> list[str]:
    """The folders under `packs/` that have a manifest, sorted."""
    return sorted(_manifests(project))


def _manifests(project: Path) -> dict[str, Path]:
    # In reverse order PACK.md comes last, so it wins over a pack.md beside it.
    found = sorted(project.glob("packs/*/[Pp][Aa][Cc][Kk].[Mm][Dd]"), reverse=True)
    return {path.parent.name: path for path in found}


class Pack:
    def __init__(self, project: Path, name: str) -> None:
        manifests = _manifests(project)
        if name not in manifests:
            hint = did_you_mean(name, manifests) or f" A pack is packs/NAME/{_MANIFEST}."
            raise PackError(f"There is no pack named {name!r}.{hint}")
        self.name = name
        self._folder = os.path.realpath(manifests[name].parent)
        if not is_inside(self._folder, [os.path.realpath(project)]):
            raise PackError(f"packs/{name} leads out of the project. Copy the pack into it.")
        self.shown = f"packs/{name}/{manifests[name].name}"
        self.text = self.read(manifests[name].name)
        self.manifest = parse_manifest(self.text, self.shown)

    def locate(self, file: str) -> Path:
        path, shown = real_path(Path(self._folder, file)), f"packs/{self.name}/{file}"
        if not is_inside(path, [self._folder]):
            raise PackError(f"{shown} is a link that leads out of the pack. Copy the file into it.")
        if not os.path.isfile(path):
            raise PackError(f"{shown} is missing or is not a regular file. Check its name.")
        return path

    def read(self, file: str) -> str:
        shown = f"packs/{self.name}/{file}"
        try:
            with self.locate(file).open(encoding="utf-8-sig") as stream:
                text = stream.read(MOST_CHARACTERS + 1)
        except OSError as error:
            raise PackError(f"{shown} cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise PackError(f"{shown} is not UTF-8 text. Save it as UTF-8.") from None
        if "\0" in text:
            raise PackError(f"{shown} is binary or UTF-16. Save it as UTF-8.")
        if len(text) > MOST_CHARACTERS:
            raise PackError(f"{shown} has over {MOST_CHARACTERS:,} characters. Split it.")
        return text
