"""What a shell line would do, and whether a rule's pattern covers a part of it."""

import fnmatch
import glob
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache

from harmless_cmdline import Access, Command, Line, analyse, resembles
from harmless_hookspecs import Effect, Read, Run, Session, StateKey, Write, replace

from .rules import Rule

_STAR = "\0"
"""Stands for `\\*`, a star that is no wildcard, while a pattern is split into words."""

_PYTHON = r"python(?:3(?:\.\d+)?)?"

# How debuggers, database clients and languages are told to run a shell line.
_ESCAPES = (
    r"""(?m)^\s*(?::?!|\\!|(?:[.%]?(?:shell|system)|%sx) )(.+)|`([^`\n]+)`"""
    r"""|\b(?:system|popen|exec\w*|spawn\w*|run|\w*call|\w*output|Popen) ?\(? ?"""
    r"""(?:\[([^\]\n]+)\]|"([^"\n]+)"|'([^'\n]+)')"""
)

_LATEST = StateKey[dict[object, Line]]("permissions.lines", dict, dict, "process")


def refine(session: Session, effects: Sequence[Effect]) -> list[Effect]:
    """Parse each line of a call, once, and add the files that it names."""
    lines = {_key(effect): _parsed(effect) for effect in effects if isinstance(effect, Run)}
    session.state(_LATEST).set(lines)
    refined: list[Effect] = []
    for effect in effects:
        if isinstance(effect, Run):
            refined += _effects_of(effect, lines[_key(effect)])
        else:
            refined.append(effect)
    return refined


def line_of(session: Session, run: Run) -> Line:
    return session.state(_LATEST).get().get(_key(run)) or _parsed(run)


def _key(run: Run) -> object:
    return run.command, run.cwd, run.variables, run.typed


def _parsed(run: Run) -> Line:
    line = analyse(run.command, run.cwd, dict(run.variables))
    if run.typed != "program":
        return line
    # That another language makes no sense as a shell line is no cause for doubt.
    commands = list(line.commands)
    for escaped, ticked, listed, double, single in re.findall(_ESCAPES, run.command):
        inner = escaped or ticked or listed.replace(",", " ") or double or single
        commands += analyse(inner, run.cwd).commands
    return Line(tuple(command for command in commands if command.program))


def accesses(line: Line) -> list[Access]:
    return [*(a for command in line.commands for a in command.accesses), *line.redirects]


def _effects_of(run: Run, line: Line) -> list[Effect]:
    files = dict.fromkeys((Write if a.kind == "write" else Read)(a.path) for a in accesses(line))
    return [replace(run, read_only=line.read_only and not (run.steered or run.typed)), *files]


def file_effect(access: Access) -> Read | Write:
    """As the gate would hand it to a guard."""
    real, written = os.path.realpath(access.path), os.path.normpath(access.path)
    return (Write if access.kind == "write" else Read)(real, written if written != real else None)


def allows_part(rule: Rule, command: Command) -> bool:
    """Only the command as it is written: not another program of that name, nor another PATH."""
    if rule.pattern is None:
        return True
    if command.program is None or " " in command.words[0]:
        return False
    if command.variables and not _names_variables(rule.pattern, command):
        return False
    spellings = [command]
    if not rule.claude and (pytest := _as_pytest(command)) and _starts_the_usual_pytest(command):
        spellings.append(pytest)
    return any(
        matches(rule.pattern, (*each.assignments, *each.words))
        or (not each.variables and matches(rule.pattern, each.words))
        for each in spellings
    )


def _as_pytest(command: Command) -> Command | None:
    """`python -m` runs code from the current folder. Of the usual tools, only pytest does too."""
    if command.words[1:3] != ("-m", "pytest") or not re.fullmatch(_PYTHON, command.program or ""):
        return None
    words, unknown = command.words[2:], frozenset(at - 2 for at in command.unknown if at > 2)
    return replace(command, words=words, unknown=unknown, program="pytest", operands=words[1:])


def _starts_the_usual_pytest(command: Command) -> bool:
    """Not by a Python that a path names, and not a module of that name in the current folder."""
    if command.cwd is None or command.words[0] != command.program:
        return False
    names = "pytest", "pytest.py", "pytest.pyc"
    return not any(os.path.lexists(os.path.join(command.cwd, name)) for name in names)


def wraps(outer: Command, inner: Command) -> bool:
    return outer.launches and outer.words[1:][-len(inner.words) :] == inner.words


def allows_line(rule: Rule, text: str) -> bool:
    """A wildcard never reaches from one command into the next."""
    return rule.pattern is None or rule.pattern == exact_pattern(text)


def restricted_part(rule: Rule, text: str, line: Line) -> str | None:
    """The part of a line that a deny or an ask rule is about."""
    if rule.pattern is None:
        return text
    for command in (*line.commands, *filter(None, map(_as_pytest, line.commands))):
        as_written = any(matches(rule.pattern, words) for words, _ in _spellings(command))
        if as_written or resembles(_globs(rule.pattern), command):
            return shown(command)
    if re.search(r"[|;&<>]", rule.pattern) and matches(rule.pattern, text.split()):
        return text
    return None


def might_restrict(rule: Rule, command: Command) -> bool:
    """Whether words that are not known yet could make the rule match."""
    if (pytest := _as_pytest(command)) and might_restrict(rule, pytest):
        return True
    start = _normal(rule.pattern or "*").partition("*")[0]
    for words, unknown in _spellings(command):
        if unknown:
            known = "".join(f"{word} " for word in words[: min(unknown)])
            if start.startswith(known) or (known.startswith(start) and "*" in (rule.pattern or "")):
                return True
    return bool(command.unknown) and resembles(_globs(rule.pattern or "*"), command) is None


def exact_pattern(text: str) -> str:
    return text.strip().replace("*", r"\*")


def shown(command: Command) -> str:
    words = (w if at in command.unknown else quoted(w) for at, w in enumerate(command.words))
    return " ".join((*command.assignments, *words))


def quoted(word: str) -> str:
    return word if re.fullmatch(r"[\w@%+=:,./*~^-]+", word) else shlex.quote(word)


def _names_variables(pattern: str, command: Command) -> bool:
    """Each is spelt out, so that no wildcard can hide another."""
    words = _normal(pattern).split(" ")
    return len(command.assignments) == len(command.variables) and all(
        assignment in words for assignment in command.assignments
    )


def _spellings(command: Command) -> Iterator[tuple[tuple[str, ...], list[int]]]:
    """The ways to write a command, each with the positions of its unknown words."""
    words, unknown = command.words, sorted(command.unknown)
    yield words, unknown
    if command.program:
        yield (command.program, *words[1:]), unknown
        skipped = len(words) - 1 - len(command.operands)
        later = [at - skipped for at in unknown if at > skipped]
        yield (command.program, *command.operands), later


def matches(pattern: str, words: Sequence[str]) -> bool:
    return bool(_compiled(pattern).match(" ".join(words)))


@lru_cache(maxsize=4096)
def _words(pattern: str) -> list[str]:
    """Without their quotes, like the words that they are compared with."""
    text = re.sub(r":\*$", " *", pattern).replace(r"\*", _STAR)
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _normal(pattern: str) -> str:
    return " ".join(_words(pattern))


def _glob(text: str) -> str:
    return "*".join(glob.escape(piece.replace(_STAR, "*")) for piece in text.split("*"))


@lru_cache(maxsize=4096)
def _globs(pattern: str) -> list[str]:
    return [_glob(word) for word in _words(pattern)]


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    normal = _normal(pattern)
    forms = {normal, normal.removesuffix(" *")}  # `ls *` covers a bare `ls` too.
    return re.compile("|".join(fnmatch.translate(_glob(form)) for form in forms))
