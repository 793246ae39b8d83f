"""Reading a `.netrc` or `.authinfo` file."""

import re
from collections.abc import Iterator
from pathlib import Path

from .paths import text_or_empty

_COMMENT_OR_MACRO = r"(?m)^[ \t]*(#.*|macdef\b.*(\n.*\S.*)*)"
_WORD = r""""((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(\S+)"""


def netrc_entries(path: Path) -> Iterator[dict[str, str]]:
    """The standard library's reader refuses `port`, and keeps only one login for each host."""
    found = re.findall(_WORD, re.sub(_COMMENT_OR_MACRO, "", text_or_empty(path)))
    words = (re.sub(r'\\(["\\])', r"\1", quoted) + "".join(other) for quoted, *other in found)
    entry: dict[str, str] = {}
    for word in map(str.lower, words):
        if word in ("machine", "default"):
            yield entry
            entry = {}
        if word in ("machine", "login", "user", "password", "port", "account"):
            entry[word] = next(words, "")
    yield entry
