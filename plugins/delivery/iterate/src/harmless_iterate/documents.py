"""The Markdown files under `.harmless/`."""

import os
from contextlib import suppress
from pathlib import Path

from markdown_it import MarkdownIt

from harmless_assets import AssetError, read_whole_text
from harmless_core import write_whole
from harmless_hookspecs import ConfigError, Value
from harmless_process import repository_root

SPEC = ".harmless/spec.md"
PREVIOUS_SPEC = ".harmless/spec.previous.md"
RUBRIC = ".harmless/rubric.md"
REPORT = ".harmless/auto-report.md"
LONGEST = 40_000

_IGNORE = ".harmless/.gitignore"
_IGNORED = """\
# Written by Harmless. Take out the next line to commit this file.
/.gitignore
/auto-report.md
/spec.previous.md
"""


class Part(Value, frozen=True):
    """A heading, and what follows it up to the next of the same or a higher rank."""

    title: str
    level: int
    body: str
    items: tuple[str, ...]
    """The outermost list items, each on one line."""


def own_file(root: Path, name: str) -> Path:
    """A cloned project could make one of these a link to any file of the user's."""
    path = root.resolve() / name
    if os.path.realpath(path) != str(path):
        raise ConfigError(f"{name} leads through a link. Replace the link with a plain file.")
    return path


def read(root: Path, name: str) -> str | None:
    if not (path := own_file(root, name)).exists():
        return None
    try:
        return read_whole_text(path, LONGEST)
    except AssetError as error:
        raise ConfigError(f"{name} cannot be used: {error}.") from None


def write(path: Path, text: str) -> None:
    write_whole(path, f"{text.strip()}\n".encode(errors="replace"))


def keep_out_of_git(root: Path) -> None:
    """Have git ignore the report and the earlier spec, unless the user has rules of their own."""
    if repository_root(root):
        with suppress(OSError, ConfigError), own_file(root, _IGNORE).open("x") as file:
            file.write(_IGNORED)


def parts(text: str) -> list[Part]:
    tokens, lines = MarkdownIt(options_update={"maxNesting": 100}).parse(text), text.split("\n")
    headings = [
        (token.map[0], token.map[1], int(token.tag[1]), tokens[index + 1].content.strip("*_: "))
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    items = [t.map for t in tokens if t.type == "list_item_open" and t.level == 1 and t.map]
    found = []
    for index, (_, start, level, title) in enumerate(headings):
        end = next((h[0] for h in headings[index + 1 :] if h[2] <= level), len(lines))
        inside = (" ".join(lines[a:b]).split()[1:] for a, b in items if start <= a < end)
        body = "\n".join(lines[start:end]).strip()
        found.append(Part(title, level, body, tuple(map(" ".join, inside))))
    return found
