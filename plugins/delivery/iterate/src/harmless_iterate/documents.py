"""The Markdown files under `.harmless/`: the spec and the rubric, with its arithmetic."""

import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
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
_MOST_CRITERIA = 50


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


class Spec(Value, frozen=True):
    goal: str
    criteria: tuple[str, ...] = ()
    text: str = ""
    """The whole file, or nothing for a goal that was typed."""

    def brief(self) -> str:
        if not self.text:
            return f"<goal>\n{self.goal}\n</goal>"
        return f"<spec>\n{self.text.strip()}\n</spec>"


def parse_spec(text: str) -> Spec:
    """Raises `ValueError`, with what is wrong."""
    if len(text) > LONGEST:
        raise ValueError(f"it is over {LONGEST:,} characters")
    goal, items = "", list[str]()
    for part in parts(text):
        title = " ".join(part.title.lower().replace("-", " ").split())
        if title == "goal":
            goal = goal or part.body
        elif title == "done criteria":
            items += part.items
    # A ticked box is a claim, so it is checked like the rest.
    criteria = tuple(filter(None, (re.sub(r"^\[[ xX]?\](?: |$)", "", item) for item in items)))
    if not goal:
        raise ValueError('it needs some text under the heading "## Goal"')
    if not criteria:
        raise ValueError('it needs a list under the heading "## Done criteria"')
    if len(criteria) > _MOST_CRITERIA:
        raise ValueError(f"it has over {_MOST_CRITERIA} done criteria")
    return Spec(goal, criteria, text)


def spec_text(root: Path) -> str:
    if (text := read(root, SPEC)) is None:
        raise ConfigError(f"There is no {SPEC}. Write one with `/spec INTENT`.")
    return text


def load_spec(root: Path) -> Spec:
    try:
        return parse_spec(spec_text(root))
    except ValueError as error:
        raise ConfigError(f"{SPEC} cannot be used: {error}.") from None


class Dimension(Value, frozen=True):
    name: str
    weight: float
    guidance: str


Rubric = tuple[Dimension, ...]

FOR_WORK = (
    Dimension("Functionality", 4, "It does all that the goal asks, bad input included."),
    Dimension("Quality", 3, "The design is sound and fits the project. Tests could catch a fault."),
    Dimension("Craft", 2, "Names, errors and docs are clear. No stubs or leftovers remain."),
    Dimension("Originality", 1, "It is made for this problem. Filler and boilerplate score low."),
)
FOR_ANSWERS = (
    Dimension("Correctness", 3, "What the answer claims is true, and what was changed works."),
    Dimension("Completeness", 2, "All that was asked is dealt with, and any gap is admitted."),
)

_HEADING = re.compile(r"(.*\S) ?\( ?weight ?[:=]? ?(\d{0,6}\.?\d{1,6}) ?\)", re.IGNORECASE)


def load_rubric(root: Path, default: Rubric = FOR_WORK) -> Rubric:
    if (text := read(root, RUBRIC)) is None:
        return default
    found: dict[str, Dimension] = {}
    for part in parts(text):
        heading = _HEADING.fullmatch(" ".join(part.title.split()))
        if not heading and part.level != 2 and "(weight" not in part.title.lower():
            continue
        if not heading or not float(heading[2]):
            raise _mistake(f"the heading {part.title!r} needs a weight above 0")
        name = heading[1].strip("*_ ")
        if name.casefold() in found:
            raise _mistake(f"{name!r} is there twice")
        found[name.casefold()] = Dimension(name, float(heading[2]), part.body)
    if not found:
        raise _mistake("it has nothing to score")
    return tuple(found.values())


def weighted_total(rubric: Rubric, scores: Mapping[str, float]) -> float:
    """Exact, then rounded down to hundredths, so that rounding never makes a pass."""
    weights = {each.name: Fraction(str(each.weight)) for each in rubric}
    points = sum(weight * Fraction(str(scores[name])) for name, weight in weights.items())
    return math.floor(100 * points / sum(weights.values())) / 100


def _mistake(why: str) -> ConfigError:
    return ConfigError(f"{RUBRIC} cannot be used: {why}. Write headings as `## Name (weight: 2)`.")
