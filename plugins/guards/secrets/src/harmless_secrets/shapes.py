"""Secrets that are known by their look alone: tokens, private keys and passwords.

Every output passes through here, so no pattern meets the whole text unless a plain search for
its keyword has succeeded. Each finder gives spans in an ASCII copy of the same length.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache

from .judging import is_distinctive, is_placeholder, looks_random, sound_of

Span = tuple[int, int, str]

TOKEN, PRIVATE_KEY, PASSWORD = NAMES = "token", "private-key", "password"

_IN_A_WORD = bytes(
    ord("a" if n < 128 and (chr(n).isalnum() or chr(n) in "+/_.~-") else " ") for n in range(256)
)
_APART = str.maketrans("+/_.~-", "      ")
_IN_THE_MIDDLE = ("q~", "_mmk")
_LONG_WORD = re.compile(b"a" * 16 + b"+")
# Vendors change the lengths of their tokens more often than the starts.
_ANY_LENGTH = (
    ["sk-", "xai-", "gsk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox"],
    r"(?<![\w-])(?:sk-|xai-|gsk_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-)"
    r"(?=[\w-]{0,99}\d)(?=[\w-]{0,99}[A-Za-z0-9]{12})[\w-]{20,}",
)
_OWN_RULES = [_ANY_LENGTH, (["akia", "asia"], r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b")]
_ASSIGNED = (
    r"""([A-Za-z_][\w.-]*+)\\?["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*[br]?\\?["'`]?"""
    r"(?:(?:[Bb]earer|Basic|[Tt]oken) )?\Z"
)
_IN_A_URL = r"://(?<=[\w}]://)[^\s/:@\"'<>]{0,200}:([^\s/\"'<>]{8,300})@[\w\[]"
_PEM = r"-----(BEGIN|END) ([A-Z0-9 ]{1,40})-----"
_BASE64 = r"(?<!\\)[A-Za-z0-9/][A-Za-z0-9+/]{39,}=*"
_PEM_WIDTHS = (64, 70)
_LONGEST_KEY = 20_000
_LONGEST_TAIL = 300
# What a diff, a search, `cat -n` or a string in source code puts around the lines of a key.
_LINE_START = r"""(?:[^\n]{0,300}?[:-]\d+[:-]|[ \t]*\d+\t|[^\s:]{1,300}:)?[-+ \t>#"']*+"""
_LINE_END = r"""(?:\\r)?(?:\\n)?["',+;\\ \r]*+"""
_LAST_LINE = (
    rf"(?:{_LINE_END}\n{_LINE_START}|\\n| )((?:[A-Za-z0-9+/]{{3,69}}+=*+))"
    rf"(?={_LINE_END}(?:\n|\Z|-----END))"
)


def masked(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, name in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += text[done:start], f"[masked:{name}]", "\n" * text.count("\n", start, end)
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def find_shapes(text: str) -> list[Span]:
    data = text.replace("\xa0", " ").encode("ascii", "replace")
    words = [found.span() for found in _LONG_WORD.finditer(data.translate(_IN_A_WORD))]
    spans = list(_passwords(text)) if "://" in text else []
    if words:
        flat = data.decode()
        spans += [*_private_keys(flat, words), *_tokens(flat, words), *_assigned(flat, words)]
    return spans


@cache
def _rules() -> dict[str, list[str]]:
    """The patterns by keyword. A short one counts only where a token could start."""
    with open(os.path.join(os.path.dirname(__file__), "gitleaks.json"), "rb") as file:
        published = json.load(file)["rules"].values()
    by_keyword: dict[str, list[str]] = {}
    for keywords, pattern in (*published, *_OWN_RULES):
        for keyword in keywords:
            lead = " " * (len(keyword) <= 4 and keyword not in _IN_THE_MIDDLE)
            by_keyword.setdefault(lead + keyword.translate(_APART), []).append(pattern)
    return by_keyword


def _tokens(text: str, words: list[tuple[int, int]]) -> Iterator[Span]:
    # Each distinct word is searched once, and a pattern then meets only what holds its keyword.
    places: dict[str, list[tuple[int, int]]] = {}
    for start, end in words:
        # The "n" of an escaped line break is no part of the word.
        start += text[start - 1 : start + 1] in ("\\n", "\\t")
        places.setdefault(f" {text[start:end].lower()}", []).append((start, end))
    together = "\n".join(places) + "\n"
    apart = together.translate(_APART)
    for keyword, patterns in _rules().items():
        at = apart.find(keyword)
        while at >= 0:
            stop = together.index("\n", at)
            for start, end in places[together[together.rfind("\n", 0, at) + 1 : stop]]:
                for pattern in patterns:
                    yield from _matches(pattern, text, start, end)
            at = apart.find(keyword, stop)


def _matches(pattern: str, text: str, start: int, end: int) -> Iterator[Span]:
    """Those that start in this word. A token may run on past an `=` or an `@`."""
    start -= len("https:") * text.endswith("https:", 0, start)
    window = text[start : end + _LONGEST_TAIL]
    for found in re.finditer(pattern, window):
        first, last = found.span()
        # In the middle of encoded data, any short start turns up by chance.
        buried = first and window[first - 1].isalnum()
        if start + first < end and not (buried or is_placeholder(found[0])):
            yield start + first, start + last, TOKEN


def _assigned(text: str, words: list[tuple[int, int]]) -> Iterator[Span]:
    """A random value that is given to a name such as `api_key`."""
    for start, end in words:
        before = text[max(start - 80, 0) : start].rpartition("\n")[2]
        if not ("=" in before or ":" in before) or not looks_random(value := text[start:end]):
            continue
        if not (found := re.search(_ASSIGNED, before)) or text[end : end + 1] == "(":
            continue
        name = found[1]
        in_a_header = name.lower().endswith(("authorization", "_auth"))
        if (in_a_header or sound_of(name) == "firm") and not is_placeholder(value):
            padding = text[end : end + 2]
            yield start, end + len(padding) - len(padding.lstrip("=")), TOKEN


def _passwords(text: str) -> Iterator[Span]:
    for found in re.finditer(_IN_A_URL, text):
        if is_distinctive(found[1]) and not is_placeholder(found[1]):
            yield *found.span(1), PASSWORD


def _private_keys(text: str, words: list[tuple[int, int]]) -> Iterator[Span]:
    """Line by line, since a search, a page or a pipe may show any part of a key alone."""
    long_words = [(start, end) for start, end in words if end - start >= 40]
    if not long_words:
        return
    marks = re.finditer(_PEM, text)
    before, after = None, next(marks, None)
    for start, end in long_words:
        for line in re.compile(_BASE64).finditer(text, start, end + 2):
            while after and after.start() < line.start():
                before, after = after, next(marks, None)
            if before and before[1] == "BEGIN" and line.start() - before.end() < _LONGEST_KEY:
                private = "PRIVATE" in before[2] and _is_encoded(line[0])
            else:
                public = after and after[1] == "END" and "PRIVATE" not in after[2]
                private = not public and _is_alone(text, line)
            if private:
                yield *line.span(), PRIVATE_KEY
                last = re.compile(_LAST_LINE).match(text, line.end())
                if last and len(last[1]) % 2 == 0 and not last[1].islower():
                    yield *last.span(1), PRIVATE_KEY


def _is_alone(text: str, line: re.Match[str]) -> bool:
    """Whether it fills a line as a key's base64 does."""
    value, (start, end) = line[0], line.span()
    pluses = len(margin := text[max(start - 2, 0) : start]) - len(margin.rstrip("+"))
    if not any(len(value) + more in _PEM_WIDTHS for more in range(pluses + 1)):
        return False
    before = text[max(start - 400, 0) : start].rpartition("\n")[2]
    return bool(
        _is_encoded(value)
        and re.fullmatch(_LINE_START, before)
        and re.compile(rf"{_LINE_END}(?:\n|\Z)").match(text, end)
    )


def _is_encoded(value: str) -> bool:
    """Base64, and neither a long name nor a hash in hexadecimal."""
    return value not in (value.lower(), value.upper()) and (looks_random(value) or "AAAA" in value)
