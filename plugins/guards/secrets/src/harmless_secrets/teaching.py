"""Having a secret masked: anywhere if it is distinctive, and otherwise only where it is named."""

import json
import re
from urllib.parse import quote, unquote
from weakref import WeakKeyDictionary

from harmless_hookspecs import Harness

from .judging import is_distinctive, is_identifier, looks_random
from .lines import mask_unknown
from .shapes import NAMES
from .values import BLANK, Secret

_QUOTE = r"""(?:\\?["'`])?"""
_GIVEN = rf"{_QUOTE}\]?(?:{BLANK}*+(?:=>|:=|[:=]){BLANK}*+|{BLANK}+){_QUOTE}"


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
