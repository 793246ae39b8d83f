"""Putting a value into a shell line, so that it stays a value."""

import os
import re
import shlex
from collections.abc import Sequence

from harmless_cmdline import is_interpreter

_LONGEST_LINE = 5000
_PLAIN = r"[\w@%+=:,./ -]*"
_TOKEN = r"""(?s)\\.?|\$\(\(|\$[({\['"]|\(\(|\[\[|<<<|<<|(?<![^\s;&|()])(?:#[^\n]*|case\b)|."""
# After these, quoting has other rules, or what is quoted is read once more.
_UNCLEAR = ("\\", "$((", "((", "[[", "$[", "$'", '$"', "`", "<<", "case")
_READS_AGAIN = r"\b(?:eval|let|trap|ssh|watch)\b"
_TAKES_CODE = r"""(?:\s-[a-z]*[ce]|\b(?:[gm]?awk|sed)(?:\s+-\S+)*)\s+['"]\Z"""
_WORD = r"""(?:"(?:\\.|[^"])*+"?|'[^']*+'?|[^\s'"<])++|<+"""
_EDITS = r"[gmn]?awk|g?sed"
_START_NOTHING = ("cat", "echo", "gh", "grep", "head", "ls", "rg", "tail", "wc")
_PIPED_TO = r"(?<!\|)\|&?(?!\|)\s*([^|;&\n]*)"


class NotSafe(Exception):
    """There is no sure way to quote the value at this place."""


def argument_text(before: str, value: str, words: Sequence[str] | None, after: str) -> str:
    """As `shell_text`, for a value that must not become code in any language either."""
    commands = [before[start:] for start in _scan(before)[1]]
    commands += [
        f"{piped} " for piped in re.findall(_PIPED_TO, after) if not re.match(_EDITS, piped)
    ]
    if not (programs := list(filter(None, map(_code_taker, commands)))):
        return shell_text(before, value, words)
    # In the middle of sed's script, a slash would end a pattern and start a command.
    in_script = any(re.fullmatch(_EDITS, p) for p in programs) and not re.search(
        r"\s['\"]?\Z", before
    )
    if not re.fullmatch(_PLAIN, value) or (in_script and "/" in value):
        raise NotSafe
    return value


def in_single_quotes(before: str) -> bool:
    quote = _scan(before)[0]
    return before.count("'") % 2 == 1 if quote is None else quote == "'"


def _code_taker(command: str) -> str:
    """The shell, language, awk or sed in the start of a command, unless it has its script."""
    words = [re.sub(r"""['"\\]""", "", word) for word in re.findall(_WORD, f"{command}\0")][:-1]
    if words and words[0] in _START_NOTHING:
        return ""
    for at, word in enumerate(words):
        program = os.path.basename(word).lower()
        edits = re.fullmatch(_EDITS, program)
        if edits or (is_interpreter(program) and not (at and program in (".", "source"))):
            script = r"-f [^-<]" if edits else r"(?:-u |run )?(?:-m \w|(?!-|\d*[<>])\S*[./])"
            if not re.match(script, " ".join(words[at + 1 :])):
                return program
            break
    return ""


def shell_text(before: str, value: str, words: Sequence[str] | None = None) -> str:
    """What to write after the start of a line. Outside quotes, each of `words` is one word."""
    quote = _scan(before)[0]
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


def _scan(before: str) -> tuple[str | None, list[int]]:
    """The quote that is open at the end, or None if unsure, and where each open command starts."""
    if len(before) > _LONGEST_LINE:
        return None, []
    stack, starts, at = [""], [0], 0
    while at < len(before):
        if stack[-1] == "'":
            if (at := before.find("'", at) + 1) == 0:
                return "'", starts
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
            return None, starts
        elif token == stack[-1] == '"':
            stack.pop()
        elif token == ")" and stack[-1] == "(":
            del stack[-1], starts[-1]
        elif token == "$(" or (token in ("'", '"', "(") and stack[-1] != '"'):
            stack.append(token[-1])
            starts += [at] * (token[-1] == "(")
        elif token in ";|&\n" and stack[-1] != '"' and before[at - 2 : at] not in (">&", "<&"):
            starts[-1] = at
    return stack[-1].strip("("), starts
