"""The `@path`s by which one instruction file includes another."""

import re
from collections.abc import Iterator

_FENCE = r"[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(`{3,}(?=[^`]*$)|~{3,})(.*)"
_SPAN = r"(?s)(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)"
_MENTION = r"(?<![^\s(\[*])@((?:\\ |[^\s`])+)"


def mentioned_paths(text: str) -> list[str]:
    """What follows each `@` that starts a word, outside code spans and fences."""
    if "@" not in text:
        return []
    paths = (
        mention.partition("#")[0].rstrip(".,;:!?)]*\"'").replace("\\ ", " ")
        for paragraph in "\n".join(_outside_fences(text)).split("\n\n")
        for mention in re.findall(_MENTION, re.sub(_SPAN, "`", paragraph))
    )
    return list(dict.fromkeys(filter(None, paths)))


def _outside_fences(text: str) -> Iterator[str]:
    opening = ""
    for line in text.split("\n"):
        fence = re.match(_FENCE, line)
        yield "" if opening or fence else line.strip()
        if fence and not opening:
            opening = fence[1]
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""
