"""The blocks of the user docs that a reader would type or save."""

import re
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("plugins/*/*/README.md")]),
]
_SHELLS = ("sh", "bash", "shell", "zsh", "fish", "console")


class Block(NamedTuple):
    page: str
    """A guide's name, such as `delivery`, a plugin's, such as `tools/mcp`, or `README`."""
    language: str
    text: str

    def __str__(self):
        return f"{self.page}: {self.text.partition(chr(10))[0][:40].strip()}"

    @property
    def is_typed(self):
        commands = re.search(r"(?m)^(?:\$ |harmless(?: |$)|/[a-z-]+(?: |$))", self.text)
        return self.language in _SHELLS or (self.language in ("", "text") and bool(commands))

    @property
    def steps(self):
        """Each line to type, with what the page says that it prints."""
        text = re.sub(r"\\\n|(?<=[|&])\n", "", self.text)
        if text.startswith("$ "):
            return [tuple(step.split("\n", 1)) for step in re.split(r"(?m)^\$ ", text)[1:]]
        return [(line, "") for line in text.splitlines() if line.strip() and line[0] != "#"]

    @property
    def lines(self):
        return [line for line, _ in self.steps]


def _blocks(path):
    name = re.sub(r"^docs/|^plugins/|/README\.md$|\.md$", "", str(path.relative_to(ROOT)))
    fenced = re.findall(r"(?ms)^( *)(`{3,}|~{3,}) *(\w*)[^\n]*\n(.*?)^\1\2 *$", path.read_text())
    return [Block(name, language, dedent(text)) for *_, language, text in fenced]


BLOCKS = [block for path in PAGES for block in _blocks(path)]


def blocks_at(place):
    """A place is a page, for all that is typed there, or `PAGE: WORDS`, for what has those."""
    page, _, words = place.partition(": ")
    own = [block for block in BLOCKS if block.page == page and words in block.text]
    return [block for block in own if block.is_typed or (words and block.language == "toml")]
