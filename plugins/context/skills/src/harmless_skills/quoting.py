"""Putting a value into a shell line, so that it stays a value."""

import re
import shlex
from collections.abc import Sequence

_LONGEST_LINE = 5000
_PLAIN = r"[\w@%+=:,./ -]*"
_TOKEN = r"""(?s)\\.?|\$\(\(|\$[({\['"]|\(\(|\[\[|<<<|<<|(?<![^\s;&|()])(?:#[^\n]*|case\b)|."""
# After these, quoting has other rules, or what is quoted is read once more.
_UNCLEAR = ("\\", "$((", "((", "[[", "$[", "$'", '$"', "`", "<<", "case")
_READS_AGAIN = r"\b(?:eval|let|trap|ssh|watch)\b"
_TAKES_CODE = r"""(?:\s-[a-z]*[ce]|\b(?:[gm]?awk|sed)(?:\s+-\S+)*)\s+['"]\Z"""


class NotSafe(Exception):
    """There is no sure way to quote the value at this place."""


def shell_text(before: str, value: str, words: Sequence[str] | None = None) -> str:
    """What to write after the start of a line. Outside quotes, each of `words` is one word."""
    quote = _open_quote(before) if len(before) <= _LONGEST_LINE else None
    if quote is None or re.search(_READS_AGAIN, before) or _in_code(before, quote):
        if re.fullmatch(_PLAIN, value):
            return value
        raise NotSafe
    if "\0" in value:
        raise NotSafe
    if quote == "'":
        return value.replace("'", "'\\''")
    if quote == '"':
        return re.sub(r'([\\"$`])', r"\\\1", value)
    return shlex.join(filter(None, [value]) if words is None else words)


def _in_code(before: str, quote: str) -> bool:
    """In a program for another shell or language, as after `bash -c`."""
    opened = (found.end() for found in re.finditer(quote, before)) if quote else ()
    return any(re.search(_TAKES_CODE, before[:at]) for at in opened if at < len(before))


def _open_quote(before: str) -> str | None:
    """The quote that is open at the end, if any. None if that is not sure."""
    stack, at = [""], 0
    while at < len(before):
        if stack[-1] == "'":
            if (at := before.find("'", at) + 1) == 0:
                return "'"
            stack.pop()
            continue
        found = re.compile(_TOKEN).match(before, at)
        token = found[0] if found else ""
        if stack[-1] == '"' and token not in ("$(", "$((", "${", "$[") and token[0] != "\\":
            token = token[0]
        at += len(token)
        if token == "${" and (name := re.compile(r"\w+\}").match(before, at)):
            at = name.end()
        elif token in _UNCLEAR or token == "${" or (token[0] in "#$" and at == len(before)):
            return None
        elif token == stack[-1] == '"' or (token == ")" and stack[-1] == "("):
            stack.pop()
        elif token == "$(" or (token in ("'", '"', "(") and stack[-1] != '"'):
            stack.append(token[-1])
    return stack[-1].strip("(")
