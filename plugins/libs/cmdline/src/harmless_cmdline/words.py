"""Reads one word: its quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod

from .findings import SUBSCRIPT
from .syntax import MAX_DEPTH, Part, Phrase, Script, Unreadable, Word

_PLAIN = re.compile(r"""[^ \t\n;&|()<>'"\\$`]+""")
_INNER = re.compile(r"""[^'"\\$`()\[\]}<>]+""")
_NAME = re.compile(r"([A-Za-z_]\w*|[0-9@*#?$!-])|\{(\w+|[@*#?$!-])\}", re.ASCII)
_PARAMETER = re.compile(r"\{([#!]?)(\w+|[@*#?$!-])", re.ASCII)
_ARRAY = re.compile(r"[A-Za-z_]\w*\+?=", re.ASCII)
_ANSI = re.compile(r"'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_ESCAPE = re.compile(
    r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|.)", re.DOTALL
)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
BLANKS = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")


class WordReader(ABC):
    def __init__(self, text: str, phrases: list[Phrase], depth: int) -> None:
        self.text, self.at, self.depth = text, 0, depth
        self.phrases = phrases
        """Every phrase met at any depth, so that an error loses none."""
        self.needs_bash = False

    @abstractmethod
    def script(self, nested: bool = False) -> Script: ...

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def skip(self, prefix: str) -> bool:
        if found := self.text.startswith(prefix, self.at):
            self.at += len(prefix)
        return found

    def word(self) -> Word | None:
        start, text = self.at, self.text
        parts: list[Part] = []
        while self.at < len(text):
            if plain := self.take(_PLAIN):
                _add_text(parts, plain[0], False)
            elif text[self.at] == "(" and _ARRAY.fullmatch(text, start, self.at):
                parts.append(self._array())
            elif not self._special(parts):
                break
        return Word(text[start : self.at], parts) if parts else None

    def _special(self, parts: list[Part]) -> bool:
        """Read a quote, escape or expansion that stands outside double quotes."""
        char = self.text[self.at]
        if char == "\\":
            escaped = self.text[self.at + 1 : self.at + 2]
            self.at += 1 + len(escaped)
            if escaped != "\n":
                _add_text(parts, escaped or "\\", True)
        elif char == "'":
            end = self.text.find("'", self.at + 1)
            if end < 0:
                raise Unreadable("a quote is not closed")
            _add_text(parts, self.text[self.at + 1 : end], True)
            self.at = end + 1
        elif self.skip('"'):
            parts += self.quoted('"')
        elif char in "$`":
            self._expansion(parts, False, False)
        elif self.skip("<(") or self.skip(">("):
            parts.append(Part("pipe", self.script(nested=True), False))
        else:
            return False
        return True

    def quoted(self, closer: str) -> list[Part]:
        """Read up to a closing double quote or, with no closer, a whole here-document."""
        parts = [Part("text", "", True)]
        while self.at < len(self.text):
            char, following = self.text[self.at], self.text[self.at + 1 : self.at + 2]
            if plain := self.take(_INNER):
                _add_text(parts, plain[0], True)
            elif char in "$`":
                self._expansion(parts, True, bool(closer))
            elif char == "\\" and following and following in "$`\\\n" + closer:
                self.at += 2
                _add_text(parts, following.strip("\n"), True)
            else:
                self.at += 1
                if char == closer:
                    return parts
                _add_text(parts, char, True)
        if closer:
            raise Unreadable("a quote is not closed")
        return parts

    def _array(self) -> Part:
        self.at += 1
        self.descend()
        parts: list[Part] = []
        while self.take(BLANKS) and not self.skip(")"):
            if word := self.word():
                parts += word.parts
                if word.source.startswith("["):
                    parts.append(Part("doubt", SUBSCRIPT, False))
            elif not self.skip("\n"):
                raise Unreadable("an array is not closed")
        self.depth -= 1
        return Part("opaque", parts, False)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable("it is nested too deeply")

    def _expansion(self, parts: list[Part], quoted: bool, in_string: bool) -> None:
        self.descend()
        if self.text[self.at] == "`":
            if not (found := self.take(_BACKTICKS)):
                raise Unreadable("a backtick is not closed")
            escapes = r'\\([$`\\"])|\\\n' if in_string else r"\\([$`\\])|\\\n"
            inner = type(self)(re.sub(escapes, r"\1", found[1]), self.phrases, self.depth)
            parts.append(Part("output", inner.script(), quoted))
            self.needs_bash |= inner.needs_bash
        elif self.skip("$(("):
            parts.append(self.math("))"))
        elif self.skip("$["):
            self.needs_bash = True
            parts.append(self.math("]"))
        elif self.skip("$("):
            parts.append(Part("output", self.script(nested=True), quoted))
        else:
            self.at += 1
            self._after_dollar(parts, quoted)
        self.depth -= 1

    def _after_dollar(self, parts: list[Part], quoted: bool) -> None:
        if name := self.take(_NAME):
            parts.append(Part("variable", name[1] or name[2], quoted and "@" not in name[0]))
        elif head := self.take(_PARAMETER):
            parts.append(self._parameter(head[1], head[2], quoted))
        elif self.skip("{"):
            raise Unreadable("a ${...} expansion is not understood")
        elif not quoted and (ansi := self.take(_ANSI)):
            self.needs_bash = True
            try:
                _add_text(parts, _ESCAPE.sub(_unescape, ansi[1]), True)
            except ValueError:
                parts.append(Part("opaque", [], True))
        elif not quoted and self.text.startswith('"', self.at):
            self.needs_bash = True
        else:
            _add_text(parts, "$", quoted)

    def _parameter(self, prefix: str, name: str, quoted: bool) -> Part:
        parts: list[Part] = []
        many = name == "@" or self.skip("[@]") or self.skip("[*]")
        if self.skip("["):
            parts.append(self.math("]"))
        operator = self.text[self.at : self.at + 2]
        if prefix == "!" or operator.startswith("@"):
            parts.append(Part("doubt", "an indirect expansion can run commands", quoted))
        if operator.startswith(("=", ":=")):
            parts.append(Part("assigns", name, quoted))
        if operator.startswith(":") and operator[1:] not in "-=+?":
            parts.append(self.math("}"))
        else:
            parts += self._until("}", quoted)
        return Part("opaque", parts, quoted and not many)

    def math(self, closer: str) -> Part:
        return Part("math", self._until(closer, True), True)

    def _until(self, closer: str, quoted: bool) -> list[Part]:
        parts: list[Part] = []
        opener, level = {"))": "(", "]": "["}.get(closer), 0
        while level or not self.skip(closer):
            char = self.text[self.at : self.at + 1]
            if not char or (char == closer[0] and not level):
                raise Unreadable(f"{closer} is missing")
            start = self.at
            if plain := self.take(_INNER):
                _add_text(parts, plain[0], quoted)
            elif not self._special(parts):
                level += (char == opener) - (char == closer[0])
                self.at += 1
                _add_text(parts, char, quoted)
            elif quoted and re.search(_SLIPPERY, self.text[start : self.at]):
                raise Unreadable("shells differ about quotes inside an expansion")
        return parts


# Inside a quoted expansion, single quotes may or may not protect what they hold.
_SLIPPERY = r"""(?s)^'.*[$`"}\\]|^\$'|^`.*\\|^\$\{.*'|^".*`.*\\"""


def _add_text(parts: list[Part], text: str, quoted: bool) -> None:
    if parts and parts[-1].kind == "text" and parts[-1].quoted == quoted:
        text = parts.pop().value + text
    parts.append(Part("text", text, quoted))


def _unescape(found: re.Match[str]) -> str:
    """Raises ValueError where the result hangs on the locale or on the version of bash."""
    code = found[1]
    if code in _LETTERS:
        return _LETTERS[code]
    if code[0] not in "01234567xuUc":
        return found[0]
    number = int(code, 8) if code.isdigit() else int(code[1:], 16)
    if not 0 < number < 128:
        raise ValueError(code)
    return chr(number)
