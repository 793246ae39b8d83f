"""What a line runs through the user's git aliases."""

import os
from collections.abc import Iterator
from itertools import pairwise

from harmless_cmdline import Command, Line, analyse
from harmless_hookspecs import Session, replace

from .run_by_git import git_settings, repository_of
from .shell import shown
from .watching import kept

_DEEPEST = 5


def aliased(session: Session, line: Line, depth: int = 0) -> Iterator[Line]:
    """The meaning of each alias in the line, with its arguments."""
    for command in line.commands:
        if command.program != "git" or not command.operands:
            continue
        folder = _folder(command, command.cwd or str(session.cwd))
        if not (text := _aliases(session, folder).get(command.operands[0].lower())):
            continue
        if depth == _DEEPEST:
            yield Line(doubts=("its git aliases are nested too deeply",))
            continue
        start = len(command.words) - len(command.operands) + 1
        unknown = frozenset(at - start for at in command.unknown)
        arguments = shown(
            replace(command, words=command.words[start:], unknown=unknown, assignments=())
        )
        meant = analyse(f"{text[1:] if text[0] == '!' else f'git {text}'} {arguments}", folder)
        yield meant
        yield from aliased(session, meant, depth + 1)


def _folder(command: Command, cwd: str) -> str:
    options = command.words[: len(command.words) - len(command.operands)]
    return os.path.join(cwd, *(value for option, value in pairwise(options) if option == "-C"))


def _aliases(session: Session, folder: str) -> dict[str, str]:
    top = repository_of(os.path.realpath(folder)) or "/"
    settings = kept(session, ("settings", top), lambda watch: git_settings(top, watch))
    return {key[6:].lower(): value for _, key, value in settings if key.startswith("alias.")}
