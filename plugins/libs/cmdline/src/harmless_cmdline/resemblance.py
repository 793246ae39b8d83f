"""Whether a command does what a pattern describes, in other words."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from .findings import Command
from .spellings import Operand, Reading, read_arguments


def resembles(pattern: Sequence[str], command: Command) -> bool | None:
    """None if that hangs on words which are not known yet. The pattern's words are globs."""
    program = command.program
    if not (program and pattern and fnmatchcase(program, pattern[0].rpartition("/")[2].lower())):
        return False
    # A star beside an option, as in `*--force*`, stands for the other arguments.
    words = [re.sub(r"^\*?(--?\w[\w-]*)\*?$", r"\1", word) for word in pattern]
    has_star = words != list(pattern) or "*" in words[1:] or words[-1].endswith("*")
    wanted = read_arguments(program, [word for word in words if word != "*"], command.launches)
    # Whoever names `git push --force` means the flag, whatever is pushed.
    is_open = has_star or bool(wanted.options)
    if not wanted.operands and (program == "git" or not is_open):
        return False
    given = read_arguments(program, command.words, command.launches)
    first_option = min(wanted.options.values(), default=len(words))
    cut = min(first_option, words.index("*") if "*" in words else first_option)
    head = [operand for operand in wanted.operands if operand.at < cut]
    if (rest := _after(head, given.operands)) is None:
        return False
    others = [*wanted.operands[len(head) :], *wanted.values]
    fits = (
        all(_has(given, option) for option in wanted.options)
        and all(any(_same(other, each) for each in (*rest, *given.values)) for other in others)
        and (is_open or not rest)
    )
    unsure = any(
        operand.at in command.unknown
        and operand.at < given.ended
        and re.match(r"""["']?[$`*?{]""", operand.spellings[0])
        for operand in rest
    )
    return fits or (None if unsure and wanted.options else False)


def _after(head: list[Operand], given: list[Operand]) -> list[Operand] | None:
    """The operands that are left, if they start with these, such as a subcommand."""
    skipped, waiting = [], list(given)
    for wanted in head:
        while waiting and waiting[0].after_option and not _same(wanted, waiting[0]):
            skipped.append(waiting.pop(0))
        if not (waiting and _same(wanted, waiting.pop(0))):
            return None
    return skipped + waiting


def _same(wanted: Operand, given: Operand) -> bool:
    patterns = wanted.spellings[:2]
    return any(fnmatchcase(text, pattern) for pattern in patterns for text in given.spellings)


def _has(given: Reading, wanted: str) -> bool:
    return any(
        fnmatchcase(option, wanted)
        or (option.startswith("--") and option not in given.names and wanted.startswith(option))
        for option in given.options
    )
