"""A spec: a goal, and the criteria that say when it is reached."""

import re
from pathlib import Path

from harmless_hookspecs import ConfigError, Value

from . import documents
from .documents import LONGEST, SPEC

_MOST_CRITERIA = 50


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
    for part in documents.parts(text):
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
    if (text := documents.read(root, SPEC)) is None:
        raise ConfigError(f"There is no {SPEC}. Write one with `/spec INTENT`.")
    return text


def load_spec(root: Path) -> Spec:
    try:
        return parse_spec(spec_text(root))
    except ValueError as error:
        raise ConfigError(f"{SPEC} cannot be used: {error}.") from None
