"""The text of a ref or of a situation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from harmless_hookspecs import Value, did_you_mean

from .manifest import MOST_CHARACTERS, SITUATIONS, Entry, Pack, PackError, parse_entry

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n[\w-]+:.*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)


class Piece(Value, frozen=True):
    ref: str
    path: str
    """Absolute, with links resolved. Ask `session.files.may_read` before a model is sent it."""
    tokens: int


class Excerpt(Value, frozen=True):
    ref: str
    pieces: list[Piece]
    text: str
    tokens: int


class Profile(Value, frozen=True):
    pack: str
    situation: str
    pieces: list[Piece]
    text: str
    tokens: int
    budget: int | None
    over: int
    """How many tokens the text is over the budget. It is never cut."""


def get(project: Path, ref: str) -> Excerpt:
    """PACK, PACK/FILE or PACK/FILE#HEADING."""
    name, _, rest = ref.partition("/")
    pack = Pack(project, name)
    entries = pack.manifest.files
    if rest:
        entry, listed = parse_entry(rest), [file.file for file in entries]
        if entry.file not in listed:
            hint = did_you_mean(entry.file, listed) or " Add it under `# Files`."
            raise PackError(f"{pack.shown} does not list {entry.file!r}.{hint}")
        entries = [entry]
    pieces, text = _compose(pack, entries)
    return Excerpt(ref, pieces, text, _tokens(text))


def profile(project: Path, name: str, situation: str, budget: int | None = None) -> Profile:
    """Compose what a pack declares for a situation, or raise `PackError`. It reads files."""
    if budget is not None and (type(budget) is not int or budget < 1):
        raise PackError(f"A budget is a whole number of tokens above 0, not {budget!r}.")
    situation = situation.lower()
    if situation not in SITUATIONS:
        raise PackError(f"{situation!r} is not a situation. Use {', '.join(SITUATIONS)}.")
    pack = Pack(project, name)
    if situation not in pack.manifest.situations:
        raise PackError(
            f"{pack.shown} does not declare {situation}. Add `# {situation}` and its pieces."
        )
    pieces, text = _compose(pack, pack.manifest.situations[situation])
    tokens = _tokens(text)
    over = max(tokens - budget, 0) if budget else 0
    return Profile(name, situation, pieces, text, tokens, budget, over)


def _compose(pack: Pack, entries: Iterable[Entry]) -> tuple[list[Piece], str]:
    @cache
    def document(file: str) -> Document:
        return Document(pack.read(file), f"packs/{pack.name}/{file}")

    pieces, texts, size = [], [], 0
    for entry in entries:
        try:
            file, heading = entry.file, entry.heading
            text = document(file).section(heading) if heading else pack.read(file)
            text = re.sub(r"\A\s*\n", "", text).rstrip()
            if (size := size + len(text)) > MOST_CHARACTERS:
                raise PackError(f"the pieces pass {MOST_CHARACTERS:,} characters. Use fewer.")
            pieces.append(Piece(f"{pack.name}/{entry}", str(pack.locate(file)), _tokens(text)))
        except PackError as error:
            place = f"{pack.shown}:{entry.line}: " if entry.line else ""
            raise PackError(f"{place}{error}") from None
        texts.append(text)
    return pieces, "\n\n".join(filter(None, texts))


def _tokens(text: str) -> int:
    return (len(text) + 3) // 4


class Document:
    def __init__(self, text: str, shown: str) -> None:
        self._lines, self._shown = text.split("\n"), shown
        body = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
        tokens = MarkdownIt(options_update={"maxNesting": 100}).disable("inline").parse(body)
        self._headings = [
            (token.map[0], int(token.tag[1]), tokens[n + 1].content)
            for n, token in enumerate(tokens)
            if token.type == "heading_open" and token.level == 0 and token.map
        ]

    def section(self, heading: str) -> str:
        """From the heading to the next one of the same or a shallower level."""
        # The text is tried first, since "C++" and "C#" have one slug.
        for key in (str.casefold, _slug):
            wanted = key(heading)
            for n, (start, level, title) in enumerate(self._headings):
                if wanted and key(title) == wanted:
                    ends = (line for line, other, _ in self._headings[n + 1 :] if other <= level)
                    return "\n".join(self._lines[start : next(ends, None)])
        titles = [title for _, _, title in self._headings]
        known = f" It has: {', '.join(titles[:20])}." if titles else " It has no headings."
        hint = did_you_mean(heading, titles) or known
        raise PackError(f"{self._shown} has no heading {heading!r}.{hint}")


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", text).casefold()).strip("-")
