"""A service's token: where it is kept, and where it may be sent."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Harness

from .paths import text_or_empty

EncryptedOrLocalUrl = Annotated[
    str, Meta(pattern=r"^(https://[^/\s]+|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(/|$))")
]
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


def secret_variable(harness: Harness, name: str) -> str:
    """Its value, or "". From now on it is masked, and no command inherits it."""
    if token := os.environ.get(name, "").strip():
        harness.add_secret(name, token, variable=True)
    return token
