"""The manual's index and pages as Markdown, from the installed distributions."""

import json
import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import Distribution, distributions
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

import click

from harmless_hookspecs import CommandLoader, ConfigError, HarmlessError, Value, did_you_mean

Commands = Mapping[str, CommandLoader]
_HEADINGS = {"guide": "Guides", "plugin": "Plugins", "library": "Libraries"}
_CODE_OR_LINK = re.compile(r"(?s)```.*?```|`[^`\n]*`|\[([^\[\]]+)\]\(([\w./#-]+)\)")
_MOST_MENTIONS = 8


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
        context = click.Context(
            load(), None, f"harmless {name}", terminal_width=78, help_option_names=["-h", "--help"]
        )
    except HarmlessError as error:
        return str(error)
    return f"## The {name} command\n\n```text\n{context.get_help()}\n```"


def topics(commands: Commands | None = None) -> list[str]:
    """The name of each page. Pass `await harness.commands()` to have theirs too."""
    return sorted({part.topic for part in find_parts(commands or {})})


def index(commands: Commands | None = None) -> str:
    parts = find_parts(commands or {})
    paragraphs = ["# The Harmless manual", "`harmless help TOPIC` shows a page."]
    for kind, heading in _HEADINGS.items():
        if listed := [part for part in parts if part.kind == kind]:
            width = max(len(part.topic) for part in listed)
            rows = "\n".join(f"{part.topic:{width}}  {part.summary()}" for part in listed)
            paragraphs += [f"## {heading}", f"```text\n{rows}\n```"]
    if commands:
        names = textwrap.fill(", ".join(sorted(commands)), 78, break_on_hyphens=False)
        paragraphs += ["## Commands", f"```text\n{names}\n```"]
    return "\n\n".join(paragraphs)


def page(topic: str, commands: Commands | None = None) -> str:
    """Raises `ConfigError`, with suggestions, if there is no such page."""
    parts = find_parts(commands or {})
    known = {part.topic for part in parts}
    name = topic.strip().lstrip("/").lower().removeprefix("harmless-").removesuffix(".md")
    texts = [part.text().strip() for part in parts if part.topic.lower() == name]
    if not texts:
        raise ConfigError(_not_found(topic.strip(), parts))
    return _CODE_OR_LINK.sub(lambda found: _relink(found, known), "\n\n".join(texts))


def _relink(found: re.Match[str], known: Collection[str]) -> str:
    """A link to a file leads nowhere in a terminal, so name the page instead."""
    if not found[1]:
        return found[0]
    target = PurePosixPath(found[2].partition("#")[0].removesuffix("/README.md"))
    topic = target.name.removesuffix(".md")
    if topic not in known:
        return found[1]
    return f"{found[1]} (`harmless help {topic}`)"


def _not_found(word: str, parts: Sequence[Part]) -> str:
    counts: dict[str, int] = {}
    for part in parts:
        if word and (count := part.text().lower().count(word.lower())):
            counts[part.topic] = counts.get(part.topic, 0) + count
    best = sorted(counts, key=lambda topic: -counts[topic])[:_MOST_MENTIONS]
    nearest = did_you_mean(word, [part.topic for part in parts], 0.75)
    advice = f"It is mentioned in: {', '.join(best)}." if best else "`harmless help` lists them."
    return f"There is no page {word[:80]!r}.{nearest} {advice}"
