"""What is known of a line before it runs."""

from typing import Literal

from harmless_hookspecs import Value

ARITHMETIC = "arithmetic on text that is not known can run commands"
SUBSCRIPT = "an array subscript can run commands"
TEST_WORDS = "test is given words that can run commands"
TEST_NAME = "test -v can run commands"
PRINTF_WORD = "printf is given a word that could be -v"
FIND_WORDS = "find is given words that could be -exec"

DOUBTS_OF_DATA = frozenset({ARITHMETIC, SUBSCRIPT, TEST_WORDS, TEST_NAME, PRINTF_WORD, FIND_WORDS})
"""They are about everyday forms, such as `$((n + 1))`, where only crafted data runs anything."""


class Access(Value, frozen=True):
    path: str
    """Absolute, with `~` and globs expanded. Links and `..` are left for the caller to resolve."""
    kind: Literal["look", "read", "search", "write"]
    """`look` sees only names or sizes, and `search` reads every file under a folder."""
    skips_hidden: bool = False
    """A search that passes over names that start with a dot."""


class Command(Value, frozen=True):
    """A simple command. One that runs another, such as `env` or `sh -c`, is followed by it."""

    words: tuple[str, ...]
    """The program and its arguments, unquoted. A word that is not known keeps its source."""
    unknown: frozenset[int] = frozenset()
    """The positions of the words whose value is not known until the line runs."""
    program: str | None = None
    """The first word's base name, in lower case and without `.exe`. None if it is not known."""
    operands: tuple[str, ...] = ()
    """The arguments from the subcommand on: `git -C . push -f` has `push`, `-f`."""
    cwd: str | None = None
    """Where it runs, or None if that is not known."""
    variables: tuple[str, ...] = ()
    """The variables that the line sets for it and that could change what it does."""
    assignments: tuple[str, ...] = ()
    """NAME=value for each of those whose value is known."""
    launches: bool = False
    """The next command is made of its arguments, as with `sudo` or `uv run`."""
    transparent: bool = False
    """It does nothing but run the commands that follow it: `timeout`, but not `sudo`."""
    read_only: bool = False
    """By itself it changes nothing, runs nothing unknown, and reads only its `accesses`."""
    accesses: tuple[Access, ...] = ()
    """The files that its arguments name, for the programs whose arguments are understood."""


class Line(Value, frozen=True):
    commands: tuple[Command, ...] = ()
    redirects: tuple[Access, ...] = ()
    """Without `/dev/null` and the like, and without copies of descriptors."""
    doubts: tuple[str, ...] = ()
    """Why the line may run a program, or redirect to a file, that is not listed here."""
    unknown_redirects: dict[str, Literal["read", "write"]] = {}
    """Those of the doubts that hide only a file and no program, each with what is done to it."""

    @property
    def read_only(self) -> bool:
        return (
            not self.doubts
            and all(command.read_only for command in self.commands)
            and all(redirect.kind != "write" for redirect in self.redirects)
        )
