"""The narrow rules that "always" would save, and what "for the session" would grant."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from harmless_cmdline import Command, is_interpreter
from harmless_hookspecs import ConfigError, Fetch, Read, Run, Write, is_inside

from . import paths, shell
from .allowances import Part
from .case import Case, bare_host, port_of
from .grants import Grant
from .rules import Rule, parse_rule, plain

# Only these get a wildcard. For any other program, other arguments can mean anything.
_ANY_ARGUMENTS = {
    *("black", "eslint", "flake8", "gofmt", "isort", "jest", "mocha", "mypy", "nox", "prettier"),
    *("pylint", "pyright", "pytest", "rspec", "rubocop", "ruff", "tox", "tsc", "unittest"),
    "vitest",
}
_SUBCOMMANDS = {
    "git": {"add", "commit"},
    "cargo": {"bench", "build", "check", "clippy", "doc", "fmt", "test"},
    "go": {"build", "fmt", "test", "vet"},
    "dotnet": {"build", "format", "test"},
    "mvn": {"compile", "package", "test", "verify"},
    **{name: {"build", "lint", "test"} for name in ("bun", "npm", "pnpm", "yarn")},
}
_LAUNCHER = re.compile(r"(?:(?:uv|poetry|pdm|hatch) run|python[\d.]* -m|npx|(?:bundle|pnpm) exec) ")
_SCRIPT = re.compile(r"(?:bun|npm|pnpm|yarn) run [\w:-]+(?= |$)")
# After the first word of these, or after one of these subcommands, comes another command.
_TAKE_CODE = re.compile(
    r"[gm]?awk|g?sed|find|xargs|parallel|eval|trap|ssh|su|tmux|screen|script|sqlite3|psql|mysql|"
    r"n?vim?|emacs|gdb|expect|docker|podman|kubectl"
)
_RUN_ANOTHER = re.compile(
    r"run|run-script|exec|x|dlx|tool|eval|shell|config|compose|bisect|submodule"
)


def suggest(case: Case, missing: Sequence[Part]) -> list[str]:
    """Rules that would let this call run, or none if it would take a wide one."""
    rules = _parsed(_texts(case, missing, lambda command: _fixed_words(_named(command))))
    # A tool that happens to be called `bash` must not be saved as every command.
    return [] if any(r.pattern is None and not r.tool for r in rules) else [r.text for r in rules]


def for_the_session(case: Case, missing: Sequence[Part]) -> list[Grant]:
    """What would let this call and its like run. Nothing if that is no more than the call."""
    if case.runs and any(map(_needs_whole_line, missing)):
        return []
    commands = [part for part in missing if isinstance(part, Command)]
    texts = _texts(case, commands, lambda command: _prefix(command, commands))
    if len(rules := _parsed(texts)) != len(texts):
        return []
    grants = [Grant("rule", rule.text, f"`{rule.pattern}`", rule) for rule in rules]
    for part in missing:
        if not isinstance(part, Command):
            if not (grant := _grant(case, part, missing)):
                return []
            grants.append(grant)
    exact = all(g.rule and g.rule.kind == "command" and g.label[-3:] != " *`" for g in grants)
    return [] if exact else list(dict.fromkeys(grants))


def _grant(case: Case, part: Part, missing: Sequence[Part]) -> Grant | None:
    if isinstance(part, Fetch):
        return Grant("host", part.host, part.host)
    if not isinstance(part, Read | Write):
        return Grant("tool", case.call.name, f"any use of {case.call.name}")
    if isinstance(part, Write) and is_inside(part.path, case.workspace):
        return Grant("edits", "", "all edits in the workspace")
    folder = part.path if os.path.isdir(part.path) else os.path.dirname(part.path)
    narrow = (p for p in (folder, part.path) if not _holds_much(case, p))
    if part.link or not (place := next(narrow, None)):
        return None
    kind, verb = ("Edit", "writing") if Write(part.path) in missing else ("Read", "reading")
    rules = _parsed([f"{kind}({paths.pattern_for(place, case.root)})"])
    return next((Grant("rule", rule.text, f"{verb} {place}", rule) for rule in rules), None)


def _parsed(texts: list[str]) -> list[Rule]:
    try:
        rules = [parse_rule(text, origin="this session") for text in texts]
    except ConfigError:  # It is too long to be a rule, or has an odd name in it.
        return []
    return [] if any(r.kind == "command" and plain(r.text) != r.text for r in rules) else rules


def _holds_much(case: Case, path: str) -> bool:
    return any(is_inside(place, [path]) for place in (Path.home(), case.root))


def _needs_whole_line(part: Part) -> bool:
    if isinstance(part, Command):
        return bool(part.unknown) or not part.words or len(part.variables) != len(part.assignments)
    # A rule for a folder would cover all that is in it, and one for a link would not hold.
    if isinstance(part, Read | Write):
        return bool(part.link) or os.path.isdir(part.path)
    return isinstance(part, Run)


def _texts(case: Case, missing: Sequence[Part], fixed: Callable[[Command], int]) -> list[str]:
    commands = [part for part in missing if isinstance(part, Command)]
    whole = bool(case.runs) and any(map(_needs_whole_line, missing))
    rules = [f"Bash({shell.exact_pattern(run.command)})" for run, _ in case.runs if whole]
    edited = {part.path for part in missing if isinstance(part, Write)}
    for part in missing:
        if isinstance(part, Command):
            covered = whole or any(shell.wraps(outer, part) for outer in commands)
            rules += [] if covered else [f"Bash({_pattern(part, fixed(part))})"]
        elif isinstance(part, Read | Write):
            if (_holds_much(case, part.path) or part.link) and not whole:
                return []
            kind = "Edit" if part.path in edited else "Read"
            rules += [] if whole else [f"{kind}({paths.pattern_for(part.path, case.root)})"]
        elif isinstance(part, Fetch) and " " not in part.host:  # Words stand for a service.
            host = bare_host(part.host)
            name = f"[{host}]" if ":" in host else host
            rules.append(f"WebFetch(domain:{':'.join(filter(None, (name, port_of(part.host))))})")
        elif not isinstance(part, Run):
            # The tool's name would allow every command along with it.
            return [] if case.runs else [case.call.name]
    return list(dict.fromkeys(rules))


def _pattern(command: Command, kept: int) -> str:
    words = (*command.assignments, *command.words)
    if kept:
        words = words[: len(command.assignments) + kept]
    text = shell.exact_pattern(" ".join(map(shell.quoted, words)))
    return f"{text} *" if kept else text


def _named(command: Command) -> list[str]:
    return [command.program or "", *command.words[1:]]


def _prefix(command: Command, others: Sequence[Command]) -> int:
    """Like `_fixed_words`, for any program. A prefix never leaves open what is to be run."""
    words = _named(command)
    if command.launches:
        inner = next((other for other in others if shell.wraps(command, other)), None)
        kept = inner and not _TAKE_CODE.fullmatch(words[0]) and _prefix(inner, others)
        return len(words) - len(inner.words) + kept if inner and kept else 0
    if known := _fixed_words(words):
        return known
    if _TAKE_CODE.fullmatch(words[0]) or any(a.kind == "write" for a in command.accesses):
        return 0
    if len(words) == 1:
        return 0 if is_interpreter(words[0]) or words[0] in _SUBCOMMANDS else 1
    for at, word in enumerate(words[1:], 1):
        if word.startswith("-") and not (at == 1 and word == "-m" and is_interpreter(words[0])):
            return 0
        if not (word == "-m" or _RUN_ANOTHER.fullmatch(word) or is_interpreter(word)):
            return 0 if _TAKE_CODE.fullmatch(word) else at + 1
    return 0


def _fixed_words(words: Sequence[str]) -> int:
    """How many words say what kind of command this is, or 0 if all of them matter."""
    text = " ".join(map(shell.quoted, words))
    if launcher := _LAUNCHER.match(text):
        skipped = launcher[0].count(" ")
        rest = _fixed_words(words[skipped:])
        return rest and skipped + rest
    if _SCRIPT.match(text):
        return 3
    if words[0] in _ANY_ARGUMENTS:
        return 1
    return 2 if words[1:] and words[1] in _SUBCOMMANDS.get(words[0], ()) else 0
