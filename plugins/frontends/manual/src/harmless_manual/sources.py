"""Finding the manual's pages in the installed distributions."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

import click

from harmless_hookspecs import CommandLoader, HarmlessError, Value

Commands = Mapping[str, CommandLoader]


class Part(Value, frozen=True):
    """A guide, a plugin and a command that share a name make up one page."""

    topic: str
    kind: Literal["guide", "plugin", "library", "command"]
    summary: Callable[[], str]
    text: Callable[[], str]


def find_parts(commands: Commands) -> list[Part]:
    # The first of a name on the path is the one that is imported.
    ours = {found.name: found for found in reversed(list(filter(_is_ours, distributions())))}
    root = ours.pop("harmless", None)
    parts = list(_guides(root)) if root else []
    parts += [part for _, found in sorted(ours.items()) for part in _readmes(found)]
    parts += [
        Part(name, "command", load.summary, partial(_help, name, load))
        for name, load in sorted(commands.items())
    ]
    return parts


def _is_ours(distribution: Distribution) -> bool:
    # Reading the metadata of every other package would be slow.
    if distribution.entry_points.select(group="harmless"):
        return True
    return bool(re.search(r"(?m)^Name: harmless\b", distribution.read_text("METADATA") or ""))


def _source_folder(distribution: Distribution) -> Path | None:
    """An editable install's files change after its metadata is written."""
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        return Path(unquote(urlsplit(origin["url"]).path))
    return None


def _guides(root: Distribution) -> Iterator[Part]:
    source = _source_folder(root)
    folder = source / "docs" if source else Path(str(root.locate_file("harmless_docs")))
    yield Part("overview", "guide", lambda: "What Harmless is", partial(_readme, root))
    for path in sorted(folder.glob("*.md")):
        yield Part(path.stem, "guide", partial(_heading, path), partial(_read, path))


def _readmes(distribution: Distribution) -> Iterator[Part]:
    def summary() -> str:
        return "".join(distribution.metadata.get_all("Summary", []))

    text = partial(_readme, distribution)
    plugins = distribution.entry_points.select(group="harmless").names
    yield from (Part(name, "plugin", summary, text) for name in sorted(plugins))
    if not plugins:
        yield Part(distribution.name.removeprefix("harmless-"), "library", summary, text)


def _readme(distribution: Distribution) -> str:
    source = _source_folder(distribution)
    if source and (source / "README.md").is_file():
        return _read(source / "README.md")
    described = str(distribution.metadata.json.get("description", "")).strip()
    return described or f"# {distribution.name}\n\nThis package has no README."


def _read(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


def _heading(path: Path) -> str:
    return _read(path).lstrip("# \n").partition("\n")[0]


def _help(name: str, load: CommandLoader) -> str:
    try:
        context = click.Context(load(), info_name=f"harmless {name}", terminal_width=78)
    except HarmlessError as error:
        return str(error)
    return f"## The {name} command\n\n```text\n{context.get_help()}\n```"
