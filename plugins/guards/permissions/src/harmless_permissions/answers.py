"""The answers that last longer than one call."""

import shlex

from harmless_cmdline import Command
from harmless_hookspecs import (
    NO,
    Allow,
    Answer,
    Approval,
    Choice,
    Fetch,
    Notice,
    Run,
    Session,
    describe_effect,
    replace,
)
from harmless_plumbing import root_session

from . import shell
from .allowances import Part, allowance
from .case import Case
from .grants import GRANTS, Grant
from .modes import IMAGINED, preset_name, set_mode
from .rulebook import rulebook_of
from .rules import parse_rule
from .saved import change_saved, saved_file
from .suggestions import for_the_session, suggest

_BETTER_MODE = "accept-edits"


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
    return replace(question, text=_text(case, question, missing), choices=(*choices, NO))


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
