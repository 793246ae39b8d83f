"""Which flags `harmless` has, and sorting a command line into flags and words."""

import os
import re
from collections import deque
from collections.abc import Collection, Sequence

import click

from harmless_hookspecs import Option, did_you_mean

from ..config.keys import parse_key
from ..config.schema import Shape
from ..harness import Harness

EXEC = "exec"

_OWN = (
    Option("--print", "", "Run one turn and print the reply.", aliases=("-p",)),
    Option("--continue", "", "Continue this project's latest session.", aliases=("-c",)),
    Option("--resume", "", "Continue this session, or pick one.", "[SESSION]", ("-r",)),
    Option("--last", "", "The same as --continue, for `exec resume`.", headless=True),
    Option("--fork-session", "", "With -c or --resume, go on in a copy."),
    Option("--session-id", "", "Give the new session, or the copy, this id.", "UUID"),
    Option(
        "--no-session-persistence",
        "",
        "Store nothing of the conversation.",
        aliases=("--ephemeral",),
        headless=True,
    ),
    Option("--cd", "", "Take this folder for the project.", "DIR", ("-C",)),
    Option("--safe", "", "Load only the bundled plugins."),
    Option("--version", "", "Show the version.", aliases=("-v", "-V")),
    Option("--help", "", "Show the everyday flags and the commands.", aliases=("-h",)),
    Option("--help-all", "", "Show every flag, and what each command does."),
)
_FLAG = re.compile(r"--[A-Za-z][\w-]*(=|$)|-[A-Za-z]")


class Flags:
    def __init__(self, harness: Harness) -> None:
        self._schema = harness.config.schema
        self.options = [*_OWN[:3], *harness.startup.flags, *_OWN[3:]]
        ranked = sorted(harness.startup.flags, key=lambda o: (not o.refused, not o.borrowed))
        self._spellings = {s: o for o in (*ranked, *_OWN) for s in (o.flag, *o.aliases)}
        self._spellings |= {o.flag: o for o in ranked if not (o.borrowed or o.refused)}

    def find(self, spelling: str, *, after_exec: bool) -> Option | None:
        special = self._spellings.get(f"{EXEC} {spelling}") if after_exec else None
        return special or self._spellings.get(spelling)

    def shape(self, option: Option) -> Shape:
        if option.setting:
            return self._schema.shape_of(parse_key(option.setting))
        return Shape("value" if option.metavar else "switch", ())

    def displaces(self, option: Option) -> bool:
        """Whether it has the name of a borrowed flag, whose translation is then not for it."""
        namesakes = [other for other in self.options if other.flag == option.flag]
        return bool(option.setting) and len(namesakes) > 1 and not option.borrowed

    def nearest(self, spelling: str) -> str:
        return did_you_mean(spelling, (s for s, o in self._spellings.items() if not o.refused), 0.7)

    def described(self) -> list[click.Option]:
        """For help and completion."""
        described = []
        for option in self.options:
            names = (option.flag, *option.aliases)
            own = [n for n in names if n[0] == "-" and self._spellings[n] is option]
            if own and not option.refused:
                shape = self.shape(option)
                is_switch = shape.takes == "switch"
                metavar = option.metavar or "|".join(shape.choices) or "VALUE"
                described.append(
                    click.Option(
                        own,
                        is_flag=is_switch,
                        multiple=shape.takes == "list",
                        metavar=None if is_switch else metavar + "..." * bool(option.many),
                        help=option.help,
                    )
                )
        return described


class Line:
    """A command line, sorted. click cannot take several words for a flag, or tell when to stop."""

    def __init__(
        self, flags: Flags, commands: Collection[str], argv: Sequence[str], *, is_exec: bool
    ) -> None:
        self.given: list[tuple[Option, str, str]] = []
        """Each flag as it was spelt, with its value. A switch has an empty one."""
        self.own: dict[str, str | None] = {}
        """The kernel's flags that are no settings."""
        self.words: list[str] = []
        self.before_words = 0
        """How many of `given` stand before the first word."""
        self.problems: list[str] = []
        self.is_command = self.is_literal = False
        self._flags, self._is_exec, self._rest = flags, is_exec, deque(argv)
        is_headless = is_exec or not {"-p", "--print"}.isdisjoint(argv)
        self._ends_a_list = () if is_headless else commands
        previous = ""
        while self._rest:
            word = self._rest.popleft()
            # A prompt may start with a dash.
            is_prose = previous in ("-p", "--print") and re.match(r"[^=]*\s", word)
            if word == "--":
                self.is_literal = not self.words
                self._take_the_rest()
            elif _FLAG.match(word) and not is_prose:
                self._take_flag(word)
                self.before_words = self.before_words if self.words else len(self.given)
            else:
                self.is_command = not self.words and "--print" not in self.own and word in commands
                self.words.append(word)
                if self.is_command:
                    self._take_the_rest()
            previous = word

    def _take_the_rest(self) -> None:
        self.words += self._rest
        self._rest.clear()

    def _take_flag(self, word: str) -> None:
        is_long = word[1] == "-"
        spelling, joined, value = word.partition("=") if is_long else (word[:2], word[2:], word[2:])
        if (option := self._flags.find(spelling, after_exec=self._is_exec)) is None:
            name = word.partition("=")[0]
            self.problems.append(f"No such option {name!r}.{self._flags.nearest(name)}")
        elif option.refused:
            self.problems.append(
                f"Harmless has no {spelling if is_long else option.flag}. {option.help}"
            )
        elif self._flags.shape(option).takes == "switch":
            self._note(option, spelling, "")
            if joined and not is_long and re.fullmatch("[chrvV]+", value):
                self._rest.appendleft(f"-{value}")
            elif joined and option is _OWN[0]:
                self.words.append(value)
            elif joined and not is_long:
                self._rest.appendleft(f"-{value}")
            elif joined:
                self.problems.append(f"{spelling} takes no value.")
        elif option is _OWN[2] and not joined and not self._next_is_word():
            self.own[option.flag] = None
        elif not (joined or self._rest):
            self.problems.append(f"{spelling} needs a value.")
        else:
            self._note(option, spelling, value if joined else self._rest.popleft())
            while not joined and self._next_is_one_more(option):
                self._note(option, spelling, self._rest.popleft())

    def _next_is_word(self) -> bool:
        return bool(self._rest) and self._rest[0] != "--" and not _FLAG.match(self._rest[0])

    def _next_is_one_more(self, option: Option) -> bool:
        if not (option.many and self._next_is_word()) or self._rest[0] in self._ends_a_list:
            return False
        return option.many == "words" or os.path.exists(self._rest[0])

    def _note(self, option: Option, spelling: str, value: str) -> None:
        self.given.append((option, spelling, value))
        if option in _OWN:
            self.own[option.flag] = value


def root_flags(harness: object) -> list[click.Option]:
    """The flags of `harmless` itself, with those that this harness's plugins add."""
    assert isinstance(harness, Harness)
    return Flags(harness).described()
