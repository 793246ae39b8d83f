"""Having a secret masked: anywhere if it is distinctive, and otherwise only where it is named."""

import json
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote
from weakref import WeakKeyDictionary

from harmless_hookspecs import Harness

from .files import kind_of
from .shapes import (
    NAMES,
    PASSWORD,
    TOKEN,
    Span,
    find_shapes,
    is_distinctive,
    is_identifier,
    looks_random,
    masked,
    sound_of,
)
from .values import BLANK, Secret, secrets_in_file, secrets_in_value

# Each starts with its one fixed character, which the search can skip to.
_VALUE = r"""=(?<=[A-Z0-9]=)(?:"([^"\n]++)"|'([^'\n]++)'|([^\s"'`]++))(?=\r?$|[ \t]+\#)"""
_AFTER_A_PATH = r":(?<=\w:)(?:\d+:)?(?=[^\n]{0,200}[=:])"
_VARIABLE = r"(?:^[ \t\ufeff#>+-]*|[:\t]|\d-)(?:export |declare -x )?([A-Z][A-Z0-9_]*)\Z"
_CODE = r"[$`]|\w[(\[]|[,;\\]$|^[(\[{]|^(?:os|self|settings|config|env|process)\."
_LONGEST_PATH = 400
_QUOTE = r"""(?:\\?["'`])?"""
_GIVEN = rf"{_QUOTE}\]?(?:{BLANK}*+(?:=>|:=|[:=]){BLANK}*+|{BLANK}+){_QUOTE}"


def mask_unknown(text: str) -> str:
    """For secrets from no file or variable that is known, such as another project's."""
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


class Masker:
    """For what its value alone does not find: a word such as `sunshine` may be anything."""

    def __init__(self) -> None:
        self.words: dict[tuple[str, str], str] = {}

    def __call__(self, text: str) -> str:
        for (name, value), pattern in tuple(self.words.items()):
            if value in text:
                text = re.sub(pattern, r"\1" + f"[masked:{name}]".replace("\\", r"\\"), text)
        return mask_unknown(text)


_MASKERS: WeakKeyDictionary[Harness, Masker] = WeakKeyDictionary()


def masker_of(harness: Harness) -> Masker:
    if harness not in _MASKERS:
        harness.add_masker(_MASKERS.setdefault(harness, Masker()))
        for name in NAMES:
            harness.add_secret(name, "")
    return _MASKERS[harness]


def teach(harness: Harness, secret: Secret, public: str = "") -> None:
    """A value that is also in the `public` text, such as the project's name, is not distinctive."""
    name, value = secret.name, secret.value
    if secret.in_url:
        harness.add_secret(name, quote(f"[masked:{name}]"))  # As a stand-in spells it.
    is_public = value in public and not looks_random(value)
    if is_public or is_identifier(value) or not is_distinctive(value):
        harness.add_secret(name, "")
        same = re.escape(value)
        named = rf"{re.escape(name)}{_GIVEN}(?={same}(?!\w))"
        in_a_url = rf"://[^\s/:@]{{0,200}}:(?={same}@)"
        alone = "" if is_public or len(value) < 8 else rf"|^(?={same}\r?$)"
        masker_of(harness).words[name, value] = f"(?m)({named}|{in_a_url}{alone}){same}"
        return
    if "\n" not in value:
        for form in {value, json.dumps(value)[1:-1], quote(value, safe=""), unquote(value)}:
            harness.add_secret(name, form)
    if len(lines := re.split(r"\n|\\n", value)) > 1:
        for line in map(str.strip, lines):
            if looks_random(line) or (is_distinctive(line) and not re.search(r"\s", line)):
                harness.add_secret(name, line)
