"""Calls that quote a masked line of a file that they change.

The tool gets the real text, so that it finds its place. It may keep such a line or drop it, but not
alter or copy it, which could bring the value to light.
"""

import codecs
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from harmless_hookspecs import (
    Effect,
    Files,
    HarmlessError,
    Read,
    ToolError,
    Write,
    each_text,
    to_json,
)

from ..masking import MASK

if TYPE_CHECKING:
    from ..sessions.session import Session

T = TypeVar("T")

_LARGEST = 2_000_000
_CONTEXT = 1000
_UNQUOTABLE = (
    "the call did not fit the file, and the details could show a secret. Read the file again, and "
    "quote one place in it exactly."
)
_ALTERED = (
    "a mask stands for a secret, whose line may be kept or removed but not altered or copied. "
    "To alter it, quote only the text around the mask."
)


class _Place(NamedTuple):
    mask: str
    value: str
    before: str
    """Backwards."""
    after: str


class Quotation:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._lines: dict[Path, Counter[bytes]] = {}
        self._places: list[_Place] = []
        self._masks: dict[str, str] = {}
        self._restored = 0

    async def restore(self, arguments: Mapping[str, Any], effects: Sequence[Effect]) -> Any:
        """The arguments with values for masks, or None unless the files have a place for each."""
        files, secrets = self._session.files, self._session.harness.journal.secrets
        if not all(isinstance(e, Read | Write) and not MASK.search(repr(e)) for e in effects):
            return None
        written = {effect.path for effect in effects if isinstance(effect, Write)}
        for path in (Path(e.path) for e in effects if isinstance(e, Read) and e.path in written):
            with suppress(OSError, HarmlessError):
                if await files.may_read(path):
                    with await files.open(path) as file:
                        data = _as_utf8(file.read(_LARGEST))
                    self._lines[path] = Counter(data.splitlines())
                    text = data.decode(errors="replace").replace("\r\n", "\n")
                    self._places += _places(text, secrets.scrub(text))
        restored = each_text(dict(arguments), lambda text: MASK.sub(self._value, text))
        masks = [mask for mask in MASK.findall(to_json(arguments)) if secrets.mask_in(mask)]
        return restored if self._restored == len(masks) else None

    async def guard(self, work: Callable[[], Awaitable[T]]) -> T:
        """Run the tool's code. What it says of a failure may repeat any part of its arguments."""
        session = self._session
        files: Any = _CheckedFiles(real := session.files, self._check)
        session.files = files
        try:
            return await work()
        except (HarmlessError, OSError):
            raise ToolError(files.failure or _UNQUOTABLE) from None
        finally:
            session.files = real

    def masked(self, text: str) -> str:
        for value, mask in self._masks.items():
            text = text.replace(value, mask)
        return text

    def _value(self, found: re.Match[str]) -> str:
        """Many values may share a mask, and the text around it then tells which is meant."""
        before, after = _around(found)
        fits: dict[int, set[str]] = {}
        for place in (each for each in self._places if each.mask == found[0]):
            fit = _in_common(before, place.before) + _in_common(after, place.after)
            fits.setdefault(fit, set()).add(place.value)
        known = self._session.harness.journal.secrets.mask_in(found[0])
        if not (known and fits) or len(best := fits[max(fits)]) > 1:
            return found[0]
        self._restored += 1
        self._masks[value := best.pop()] = found[0]
        return value

    def _check(self, path: Path, data: bytes) -> None:
        new = Counter(_as_utf8(data).splitlines()) - self._lines.get(path, Counter())
        parts = [part for value in self._masks for part in value.encode().splitlines() if part]
        if any(part in line for part in parts for line in new):
            raise ToolError(_ALTERED)


class _CheckedFiles:
    def __init__(self, files: Files, check: Callable[[Path, bytes], None]) -> None:
        self._files, self._check = files, check
        self.failure = ""

    async def write(self, path: Path, data: bytes) -> None:
        try:
            self._check(path, data)
            await self._files.write(path, data)
        except (HarmlessError, OSError) as error:
            self.failure = str(error)
            raise

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)


def _as_utf8(data: bytes) -> bytes:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16", "replace").encode() if wide else data


def _places(text: str, shown: str) -> list[_Place]:
    """Empty unless the values that are found give the text back exactly."""
    places, between, at = [], MASK.split(shown), 0
    for number, found in enumerate(MASK.finditer(shown)):
        at += len(between[number])
        following = between[number + 1]
        last = number + 2 == len(between)
        end = len(text) - len(following) if last else text.find(following, at + 1)
        places.append(_Place(found[0], text[at:end], *_around(found)))
        at = end
    whole = between[0] + "".join(p.value + b for p, b in zip(places, between[1:], strict=True))
    return places if whole == text else []


def _around(found: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = found.string, found.span()
    return text[max(start - _CONTEXT, 0) : start][::-1], text[end : end + _CONTEXT]


def _in_common(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
