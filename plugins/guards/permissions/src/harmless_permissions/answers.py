"""The answers that last longer than one call, and the narrow rules and grants that they give."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from harmless_cmdline import Command, is_interpreter
from harmless_hookspecs import (
    NO,
    Allow,
    Answer,
    Approval,
    Choice,
    ConfigError,
    Fetch,
    Notice,
    Read,
    Run,
    Session,
    Write,
    describe_effect,
    is_inside,
    replace,
)
from harmless_plumbing import root_session

from . import paths, shell
from .case import Case, bare_host, port_of
from .grants import GRANTS, Grant, change_saved, saved_file
from .judging import Part, allowance
from .modes import IMAGINED, preset_name, set_mode
from .rulebook import rulebook_of
from .rules import Rule, parse_rule, plain

_BETTER_MODE = "accept-edits"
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
_LAUNCHER = r"(?:(?:uv|poetry|pdm|hatch) run|python[\d.]* -m|npx|(?:bundle|pnpm) exec) "
_SCRIPT = r"(?:bun|npm|pnpm|yarn) run [\w:-]+(?= |$)"
# After the first word of these, or after one of these subcommands, comes another command.
_TAKE_CODE = (
    r"[gm]?awk|g?sed|find|xargs|parallel|eval|trap|ssh|su|tmux|screen|script|sqlite3|psql|mysql|"
    r"n?vim?|emacs|gdb|expect|docker|podman|kubectl"
)
_RUN_ANOTHER = r"run|run-script|exec|x|dlx|tool|eval|shell|config|compose|bisect|submodule"


class LastingAnswers(Choice, frozen=True):
    grants: tuple[Grant, ...] = ()
    rules: tuple[str, ...] = ()


async def with_lasting_answers(session: Session, question: Approval) -> Approval | None:
    case = Case.of(session, question.call, question.effects)
    if not (missing := allowance(case).missing):
        return None
    choices = _for_hosts(missing) if case.from_command else _for_call(case, missing)
    if rules := suggest(case, missing):
        label = f"Yes, and always in this project: {', '.join(rules)}"
        choices.append(LastingAnswers("always", label, rules=tuple(rules)))
    if await _better_mode_would_allow(session, question):
        note = "edits and sandboxed commands stop asking"
        choices.append(LastingAnswers("mode", f"Yes, and switch to {_BETTER_MODE}", note=note))
    # In the same place whatever else is offered, where the hands of other agents' users go.
    choices.insert(2, NO)
    return replace(question, text=_text(case, question, missing), choices=tuple(choices))


def _for_call(case: Case, missing: list[Part]) -> list[Choice]:
    choices: list[Choice] = [Choice("yes", "Yes, once")]
    if grants := for_the_session(case, missing):
        label = f"Yes, and for the session: {', '.join(grant.label for grant in grants)}"
        choices.append(LastingAnswers("session", label, grants=tuple(grants)))
    action = ", ".join(map(describe_effect, [run for run, _ in case.runs] or case.effects))
    exact = Grant("call", case.identity, f"one call to {action}")
    return [
        *choices,
        LastingAnswers("call", "Yes, and this exact call for the session", grants=(exact,)),
    ]


def _for_hosts(missing: list[Part]) -> list[Choice]:
    """An install makes hundreds of connections, so a yes to one of them is no use."""
    hosts = [part.host for part in missing if isinstance(part, Fetch)]
    grants = tuple(Grant("host for commands", host, host) for host in hosts)
    label = f"Yes, and let commands reach {', '.join(hosts)} for the session"
    return [LastingAnswers("yes", label, grants=grants)]


async def _better_mode_would_allow(session: Session, question: Approval) -> bool:
    if {preset_name(session), preset_name(root_session(session))} != {"ask"}:
        return False
    if any(isinstance(e, Fetch) or (isinstance(e, Run) and e.unguarded) for e in question.effects):
        return False
    token = IMAGINED.set(_BETTER_MODE)
    try:
        verdict, _ = await session.judge(replace(question.call, id=""), question.effects)
    finally:
        IMAGINED.reset(token)
    return isinstance(verdict, Allow)


def remember(session: Session, question: Approval, answer: Answer) -> None:
    lasting = {
        choice.key: choice for choice in question.choices if isinstance(choice, LastingAnswers)
    }
    if answer.by == "nobody":
        _advise(session, lasting)
    if not (chosen := lasting.get(answer.choice.key if answer.choice else "")):
        return
    granted = session.state(GRANTS).get()
    granted += [grant for grant in chosen.grants if grant not in granted]
    if chosen.key == "mode":
        set_mode(root_session(session), _BETTER_MODE)
    if chosen.rules:
        origin = str(saved_file(session.harness))
        rules = [parse_rule(text, origin=origin) for text in chosen.rules]
        rulebook_of(session).rules["allow"] += rules
        change_saved(session.harness, add=chosen.rules)


def _advise(session: Session, lasting: dict[str, LastingAnswers]) -> None:
    ways = [f"--permission-mode {_BETTER_MODE}"] * ("mode" in lasting)
    if "always" in lasting:
        ways.append(" ".join(f"--allow {shlex.quote(rule)}" for rule in lasting["always"].rules))
    if ways:
        session.emit(Notice(f"To let such a call run unattended, pass {' or '.join(ways)}", "info"))


def not_yet_allowed(case: Case, missing: list[Part]) -> str:
    """A sentence to follow a command, unless the whole of it is what needs a yes."""
    if len(case.runs) != 1 or (len(missing) == 1 and missing == list(case.runs[0][1].commands)):
        return ""
    more = f" and {len(missing) - 8} more" if len(missing) > 8 else ""
    return f" Not yet allowed: {', '.join(_describe(case, p) for p in missing[:8])}{more}."


def _describe(case: Case, part: Part) -> str:
    if isinstance(part, Command):
        return f"`{shell.shown(part)}`"
    if isinstance(part, Run):
        return ", because ".join(["the whole line", *dict(case.runs)[part].doubts[:1]])
    return describe_effect(part)


def _text(case: Case, question: Approval, missing: list[Part]) -> str:
    if case.from_command:
        hosts = ", ".join(_describe(case, part) for part in missing)
        command = case.call.arguments.get("command")
        return f"Allow {f'`{command}`' if command else case.call.name} to {hosts}?"
    if len(case.runs) != 1:
        return question.text
    action = describe_effect(case.runs[0][0])
    return f"Allow {case.call.name} to {action}?{not_yet_allowed(case, missing)}"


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
        kept = inner and not re.fullmatch(_TAKE_CODE, words[0]) and _prefix(inner, others)
        return len(words) - len(inner.words) + kept if inner and kept else 0
    if known := _fixed_words(words):
        return known
    if re.fullmatch(_TAKE_CODE, words[0]) or any(a.kind == "write" for a in command.accesses):
        return 0
    if len(words) == 1:
        return 0 if is_interpreter(words[0]) or words[0] in _SUBCOMMANDS else 1
    for at, word in enumerate(words[1:], 1):
        if word.startswith("-") and not (at == 1 and word == "-m" and is_interpreter(words[0])):
            return 0
        if not (word == "-m" or re.fullmatch(_RUN_ANOTHER, word) or is_interpreter(word)):
            return 0 if re.fullmatch(_TAKE_CODE, word) else at + 1
    return 0


def _fixed_words(words: Sequence[str]) -> int:
    """How many words say what kind of command this is, or 0 if all of them matter."""
    text = " ".join(map(shell.quoted, words))
    if launcher := re.match(_LAUNCHER, text):
        skipped = launcher[0].count(" ")
        rest = _fixed_words(words[skipped:])
        return rest and skipped + rest
    if re.match(_SCRIPT, text):
        return 3
    if words[0] in _ANY_ARGUMENTS:
        return 1
    return 2 if words[1:] and words[1] in _SUBCOMMANDS.get(words[0], ()) else 0
