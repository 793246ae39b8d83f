"""Files whose fields are limits. Those are read as they were meant, or the file is refused."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Any

from harmless_hookspecs import did_you_mean

from .frontmatter import Document, parse_document
from .text import AssetError

_INVISIBLE = "\ufeff\u200b\u200c\u200d\u2060"
_COMMENTS = rf"(?:[\s{_INVISIBLE}]++|<!--(?s:.*?)-->|(?:#|//).*+)*+"
_LIKE_A_FIELD = r"""(?m)^[^\w\n]{0,20}+([A-Za-z][\w -]{2,30}?)[^\w\n:=]{0,3}+[:=\uff1a]"""
_LIKE_A_FENCE = r"(?m)^[^\w\n]{0,8}(?:[-+]{2}|[\u2013\u2014])[^\w\n]{0,80}$"
_CODE = r"(?ms)(?<=\n)[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"
_ABOUT_TOOLS = "allow|den[iy]|disab|enab|block|forbid|exclud|ban|restrict|permit"
_SOUNDS_LIKE_A_LIMIT = rf"(?:dis)?(?:{_ABOUT_TOOLS})\w*tools?|tools?(?:dis)?(?:{_ABOUT_TOOLS})\w*"
_SOUNDS_LIKE_A_LIMIT += "|deny|denied|disallow|disallowed"


def plain_key(written: str) -> str:
    """`disallowedTools`, `disallowed-tools` and `disallowed_tools` are one field."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", written).lower())


def parse_definition(text: str, limits: Collection[str]) -> Document:
    """As `parse_document`, past any comments. Refuses a limit that is written and not read."""
    wanted = set(map(plain_key, limits))
    document = _past_comments(text, wanted) or parse_document(text)
    head = text[: len(text) - len(document.body)]
    read = set(map(plain_key, document.fields))
    seen = set()
    # What is commented out above the frontmatter is no field.
    above = re.match(_COMMENTS, head)
    for key, found in _fields_in(head, wanted, above.end() if above else 0):
        # A valid map may nest, or quote such a line in a description.
        at_the_top = found[0].lstrip("\"'")[0].isalpha()
        if at_the_top and key in seen:
            raise AssetError(f"it has {found[1]} twice; keep one")
        if document.problem and key not in read and not found[0].lstrip().startswith("#"):
            raise AssetError(
                f"{_place(text, found)} cannot be read; write `{found[1]}: ...` at the line's start"
            )
        seen.update([key] * at_the_top)
    if document.problem and (loose := re.search(rf"(?m)^({'|'.join(limits)}) +[^\s:]", head)):
        raise AssetError(f"{_place(text, loose)} needs a colon after it")
    if stray := _stray_limit(document.body, wanted, has_frontmatter=bool(head)):
        raise AssetError(
            f"{_place(text, stray, len(head))} is outside the frontmatter, so it would limit "
            "nothing; start the file with a --- line, the fields, and another --- line"
        )
    return document


def check_keys(fields: dict[str, Any], limits: Collection[str], others: Collection[str]) -> None:
    """Refuse a field that is none of these, but looks meant as one of the limits."""
    known = {plain_key(key): key for key in (*others, *limits)}
    for written in fields:
        if (key := plain_key(written)) in known:
            continue
        guess = did_you_mean(key, known, cutoff=0.8)
        near = next((name for name in limits if f"'{plain_key(name)}'" in guess), None)
        if near or re.fullmatch(_SOUNDS_LIKE_A_LIMIT, key):
            advice = near if near and "tool" not in key else f"one of {', '.join(limits)}"
            raise AssetError(f"the field {written!r} may be a misspelt limit; write {advice}")


def _past_comments(text: str, wanted: set[str]) -> Document | None:
    comments = re.match(_COMMENTS, text)
    if not (comments and comments[0].strip()):
        return None
    try:
        document = parse_document(text[comments.end() :])
    except AssetError:
        return None
    # A heading and a rule may open a prompt that has no frontmatter at all.
    meant = {"name", "description", *wanted}.intersection(map(plain_key, document.fields))
    return document if meant else None


def _fields_in(text: str, wanted: set[str], start: int = 0) -> Iterator[tuple[str, re.Match[str]]]:
    for found in re.compile(_LIKE_A_FIELD).finditer(text, start):
        if (key := plain_key(found[1])) in wanted:
            yield key, found


def _stray_limit(body: str, wanted: set[str], *, has_frontmatter: bool) -> re.Match[str] | None:
    """Prose may say "Tools: use grep", and a sample of code may hold anything."""
    text = body.partition("\n\n")[0] if has_frontmatter else body
    if not text.startswith(("```", "~~~")) or not has_frontmatter:
        text = re.sub(_CODE, lambda code: re.sub(".", " ", code[0]), text)
        for _, found in _fields_in(text, wanted):
            paragraph = text[max(found.start() - 2000, 0) : found.start()].rpartition("\n\n")[2]
            bare = re.match(rf"[\s{_INVISIBLE}]*[a-z]", found[0])
            if bare or (not has_frontmatter and re.search(_LIKE_A_FENCE, paragraph)):
                return found
    return None


def _place(text: str, found: re.Match[str], offset: int = 0) -> str:
    line = text.count("\n", 0, offset + found.start()) + 1
    return f"its {found[1]} at line {line}"
