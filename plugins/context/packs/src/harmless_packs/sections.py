"""One section of a Markdown document."""

import re
import unicodedata

from markdown_it import MarkdownIt

from harmless_hookspecs import did_you_mean

from .manifest import PackError

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n[\w-]+:.*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)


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
