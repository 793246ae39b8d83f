"""Secrets in output that came from no file or variable that is known, such as another project's."""

import re
from collections.abc import Iterator

from .files import kind_of
from .judging import is_identifier, looks_random, sound_of
from .shapes import PASSWORD, TOKEN, Span, find_shapes, masked
from .values import secrets_in_file, secrets_in_value

# Each starts with its one fixed character, which the search can skip to.
_VALUE = r"""=(?<=[A-Z0-9]=)(?:"([^"\n]++)"|'([^'\n]++)'|([^\s"'`]++))(?=\r?$|[ \t]+\#)"""
_AFTER_A_PATH = r":(?<=\w:)(?:\d+:)?(?=[^\n]{0,200}[=:])"
_VARIABLE = r"(?:^[ \t\ufeff#>+-]*|[:\t]|\d-)(?:export |declare -x )?([A-Z][A-Z0-9_]*)\Z"
_CODE = r"[$`]|\w[(\[]|[,;\\]$|^[(\[{]|^(?:os|self|settings|config|env|process)\."
_LONGEST_PATH = 400


def mask_unknown(text: str) -> str:
    return masked(text, find_unknown(text))


def find_unknown(text: str) -> list[Span]:
    return [*find_shapes(text), *_variables(text), *_search_hits(text)]


def _variables(text: str) -> Iterator[Span]:
    """A line such as `SOME_TOKEN=value`, also as a search, a diff or `cat -n` shows it."""
    for found in re.finditer(_VALUE, text, re.MULTILINE):
        named = re.search(_VARIABLE, _line_before(text, found.start()))
        value, start = found[found.lastindex or 0], found.start(found.lastindex or 0)
        if not named or (re.search(_CODE, value) and not looks_random(value)):
            continue
        sure = sound_of(named[1]) == "firm" and not is_identifier(value)
        for part in secrets_in_value(named[1], value):
            if sure or part.in_url or looks_random(part.value):
                yield _span(named[1], start + part.start, part.value)


def _search_hits(text: str) -> Iterator[Span]:
    """A line that starts with the path of a file of secrets is read as that file would be."""
    done = 0
    for found in re.finditer(_AFTER_A_PATH, text):
        if found.start() < done:
            continue
        path, start = _line_before(text, found.start()), found.end()
        done = end if (end := text.find("\n", start)) >= 0 else len(text)
        if kind := kind_of(path.rpartition("/")[2]):
            for secret in secrets_in_file(text[start:done], wary=kind == "env"):
                yield _span(secret.name, start + secret.start, secret.value)


def _line_before(text: str, position: int) -> str:
    return text[max(position - _LONGEST_PATH, 0) : position].rpartition("\n")[2]


def _span(name: str, start: int, value: str) -> Span:
    return start, start + len(value), PASSWORD if "pass" in name.lower() else TOKEN
