"""Turns words into arguments, as far as that can be done without running anything."""

import glob
import os
import re
from collections.abc import Callable
from typing import NamedTuple

from .braces import expand_braces
from .findings import ARITHMETIC
from .globs import Globber
from .state import NUMBER, State, is_evaluated, is_numeric
from .syntax import MAX_ARGUMENTS, Part, Script, Unreadable, Word

MAX_VALUE = 100_000
_ACTIVE = re.compile(r"[{~*?\[]")
_LONG_RANGE = re.compile(r"[\w./-]*\{\d+\.\.\d+\}[\w./-]*")
_MAGIC = re.compile(r"[*?\[]")
_ASSIGNS = re.compile(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--")
# In arithmetic, `$` stands for unknown text and `#0` for a number, which could lengthen a name.
_UNSURE = re.compile(r"[$`]|\b[A-Za-z_]\w*#0")
_ASSIGNED_TILDE = re.compile(r"[A-Za-z_]\w*\+?=(?:.*:)?~", re.ASCII | re.DOTALL)


class Arg(NamedTuple):
    text: str
    """Its source, if it is not known."""
    known: bool = True
    splits: bool = False
    """It may stand for any number of arguments."""
    matches: tuple[str, ...] = ()
    """What it matches, if it is a pattern."""
    pattern: bool = False
    pipe: bool = False
    """A process substitution."""
    numeric: bool = False

    @property
    def exact(self) -> bool:
        return self.known and not self.pattern


class Expander:
    """Expands the words of one command. `state` follows the assignments made inside them."""

    def __init__(
        self,
        state: State,
        globber: Globber,
        run: Callable[[Script, State], object],
        doubt: Callable[[str], None],
    ) -> None:
        self.state, self._globber, self._run, self._doubt = state, globber, run, doubt

    def arguments(self, words: list[Word]) -> list[Arg]:
        arguments = []
        for word in words:
            bare = word.bare
            if bare and not _ACTIVE.search(bare):
                arguments.append(Arg(bare))
                continue
            choices = [word.parts]
            if any(p.kind == "text" and not p.quoted and "{" in p.value for p in word.parts):
                try:
                    choices = expand_braces(word.parts)
                except Unreadable as error:
                    if not _LONG_RANGE.fullmatch(bare):
                        self._doubt(str(error))
                    choices = [[Part("opaque", word.parts, False)]]
                if self.state.altered and choices != [word.parts]:
                    choices = [[Part("opaque", word.parts, False)]]
            for parts in choices:
                arguments += self._fields(word.source, parts)
            if len(arguments) > MAX_ARGUMENTS:
                raise Unreadable("it has too many arguments")
        return arguments

    def single(self, word: Word) -> Arg:
        """A word that is neither split nor matched against files."""
        value = self.value(word.parts)
        if isinstance(value, str):
            return Arg(value)
        return Arg(word.source, known=False, numeric=value == NUMBER)

    def value(self, parts: list[Part]) -> str | int | None:
        values = [self._part(part) for part in self._tilde(parts)]
        if any(p.kind == "text" and not p.quoted and ":~" in p.value for p in parts):
            return None
        texts = [value for value in values if isinstance(value, str)]
        if len(texts) == len(values):
            return "".join(texts) if sum(map(len, texts)) <= MAX_VALUE else None
        return NUMBER if None not in values and not any(texts) else None

    def assign(self, name: str, value: str | int | None, export: bool = False) -> None:
        if is_evaluated(name):
            self._doubt(f"the shell may run what {name} is set to")
        self.state = self.state.assign(name, value, export)

    def arithmetic(self, text: str) -> None:
        names = re.findall(r"(?<![\w#])[A-Za-z_]\w*", text)
        if _UNSURE.search(text) or not all(is_numeric(self.state, name) for name in names):
            self._doubt(ARITHMETIC)
        if _ASSIGNS.search(text):
            for name in names:
                if name != "RANDOM":
                    self.assign(name, NUMBER)

    def _part(self, part: Part) -> str | int | None:
        kind, value, _ = part
        if kind == "text":
            return str(value)
        if kind == "variable":
            return self.state.value(value)
        if kind in ("output", "pipe"):
            self._run(value, self.state)
        elif kind == "assigns":
            self.assign(value, None)
        elif kind == "doubt":
            self._doubt(value)
        elif kind == "math":
            self.arithmetic("".join(self._operand(inner) for inner in value))
            return NUMBER
        else:
            for inner in value:
                self._part(inner)
        return None

    def _operand(self, part: Part) -> str:
        value = self._part(part)
        return value if isinstance(value, str) else "$" if value is None else "#0"

    def _tilde(self, parts: list[Part]) -> list[Part]:
        if not parts or parts[0].kind != "text" or parts[0].quoted or parts[0].value[:1] != "~":
            return parts
        user, slash, rest = parts[0].value[1:].partition("/")
        if not slash and len(parts) > 1 and parts[1].kind == "text":
            return parts
        if not user and (slash or len(parts) == 1):
            home = Part("variable", "HOME", True)
        elif user == "+" and slash:
            home = Part("variable", "PWD", True)
        elif re.fullmatch(r"[A-Za-z_][\w.-]*", user) and (slash or len(parts) == 1):
            home = Part("text", os.path.expanduser("~" + user), True)
        else:
            home = Part("opaque", [], True)
        return [home, Part("text", slash + rest, False), *parts[1:]]

    def _fields(self, source: str, parts: list[Part]) -> list[Arg]:
        if len(parts) == 1 and parts[0].kind == "pipe":
            self._part(parts[0])
            return [Arg(source, known=False, pipe=True)]
        parts = self._tilde(parts)
        values = [self._part(part) for part in parts]
        fields: list[list[tuple[str, bool]]] = [[]]
        known = not ("~" in source and _ASSIGNED_TILDE.match(source))
        splits, size = False, 0
        for part, value in zip(parts, values, strict=True):
            loose = not part.quoted and part.kind != "text"
            if not isinstance(value, str) or (loose and (self.state.altered or "\\" in value)):
                known, splits = False, splits or (loose and value != NUMBER)
                continue
            size += len(value)
            first, *others = re.split(r"[ \t\n]+", value) if loose else [value]
            if first or part.quoted:
                fields[-1].append((first, part.quoted))
            fields += [[(other, False)] if other else [] for other in others]
        if not known or size > MAX_VALUE:
            magic = any(not q and _MAGIC.search(text) for field in fields for text, q in field)
            numeric = all(value in (NUMBER, "") for value in values)
            return [Arg(source, False, splits or magic or len(fields) > 1, numeric=numeric)]
        return [self._match(field) for field in fields if field]

    def _match(self, field: list[tuple[str, bool]]) -> Arg:
        text = "".join(piece for piece, _ in field)
        loose = "".join(piece for piece, quoted in field if not quoted)
        if not ("*" in loose or "?" in loose or "]" in loose.partition("[")[2]):
            return Arg(text)
        pattern = "".join(glob.escape(piece) if quoted else piece for piece, quoted in field)
        unsure = self.state.altered or ("[" in loose and loose != text)
        matches = None if unsure else self._globber.matches(pattern, self.state.cwd)
        if matches is None:
            return Arg(text, known=False, splits=True, pattern=True)
        # A lone match that only some shells or locales find may leave the pattern as it is.
        if len(matches) == 1 and ("[" in loose or "?" in loose):
            lone = matches[0]
            if "[^" in loose or not lone.isascii() or ".." in lone.split("/"):
                matches.append(text)
        return Arg(text, splits=True, matches=tuple(matches), pattern=True)


def spread(arguments: list[Arg]) -> list[Arg]:
    """Put its matches in the place of each pattern.

    One of several keeps the mark `pattern`, because their order hangs on the locale.
    """
    result = []
    for arg in arguments:
        if arg.known and arg.pattern:
            result += [Arg(m, pattern=len(arg.matches) > 1) for m in arg.matches or [arg.text]]
        else:
            result.append(arg)
    return result
