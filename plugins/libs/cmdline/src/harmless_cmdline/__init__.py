"""What a shell command line would do."""

from collections.abc import Mapping, Sequence

from .findings import DOUBTS_OF_DATA, Access, Command, Line

__all__ = [
    "DOUBTS_OF_DATA",
    "Access",
    "Command",
    "Line",
    "analyse",
    "is_interpreter",
    "resembles",
    "scripts_run",
]


def analyse(line: str, cwd: str, variables: Mapping[str, str | None] | None = None) -> Line:
    """Find what a line would do if bash ran it in `cwd`. Any text gets an answer.

    `variables` are exported, with None for a value that is not known.
    """
    from . import walker  # noqa: PLC0415

    return walker.analyse(line, cwd, variables or {})


def scripts_run(
    line: str, cwd: str, variables: Mapping[str, str] | None = None, *, recipes: bool = False
) -> list[str]:
    """The absolute paths that a line runs as code, existing or not, and those that they run.

    With `recipes`, the Makefile of `make` and the package.json of `npm` count too.
    """
    from . import scripts  # noqa: PLC0415

    return scripts.scripts_run(line, cwd, variables or {}, recipes)


def resembles(pattern: Sequence[str], command: Command) -> bool | None:
    """Whether a command is what a pattern's globs describe, with options in any order and spelling.

    None if that hangs on words that are not known yet.
    """
    from . import resemblance  # noqa: PLC0415

    return resemblance.resembles(pattern, command)


def is_interpreter(program: str) -> bool:
    """Whether it is a shell or a language, whose arguments can be any code."""
    from .spellings import INTERPRETER  # noqa: PLC0415

    return bool(INTERPRETER.fullmatch(program))
