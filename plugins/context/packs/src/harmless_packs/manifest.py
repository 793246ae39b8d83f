"""PACK.md: a pack's files, and the pieces that each situation needs."""

from pathlib import PurePosixPath

from harmless_hookspecs import ConfigError, Value, did_you_mean, printable

SITUATIONS = ("fresh", "handover", "post-compaction")
_FILES = "files"
_MOST_ENTRIES = 1000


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
