"""What holds a call back, whatever allows it."""

import os
from typing import Literal

from harmless_cmdline import DOUBTS_OF_DATA
from harmless_hookspecs import (
    Ask,
    Deny,
    Effect,
    Fetch,
    Write,
    describe_effect,
    is_inside,
    only_reads,
)

from . import shell, withholding
from .case import Case
from .dangerous import emptied, why_dangerous, why_risky
from .modes import PRESETS
from .protected import why_protected
from .rulebook import PermissionSettings
from .rules import cite

_HIDDEN_BY = {None: ("command", "read", "edit"), "read": ("read",), "write": ("edit",)}
"""The kinds of rule that a doubt could defeat. A redirect hides only its file."""


def restriction(case: Case) -> Deny | Ask | None:
    more = case.session.harness.settings(PermissionSettings).dangerous
    for _, line in case.runs:
        if reason := why_dangerous(line, more):
            return Deny(reason)
    if reason := _breach(case, "deny") or _against_preset(case):
        return Deny(reason)
    for effect in case.effects:
        if isinstance(effect, Write) and (reason := why_protected(case.session, effect)):
            return Ask(f"{effect.link or effect.path} is protected. {reason}")
    if _removes_workspace(case):
        return Ask("It would remove the whole workspace.")
    for _, line in case.runs:
        if reason := why_risky(line):
            return Ask(reason)
    if reason := _breach(case, "ask") or _doubt(case):
        return Ask(reason[0].upper() + reason[1:])
    return None


def refusal_unconfined(case: Case) -> Deny | None:
    """What only the sandbox made harmless. A person's yes would take the sandbox away."""
    if not any(run.confined for run, _ in case.runs):
        return None
    reason = _breach(case, "deny", walled=False)
    return Deny(f"{reason} Only a call that needs no approval is kept from it.") if reason else None


def _breach(case: Case, action: Literal["deny", "ask"], *, walled: bool = True) -> str | None:
    rules, verb = case.book.rules[action], "denies" if action == "deny" else "asks about"
    for rule in rules:
        if subject := case.restricted(rule):
            return f"{cite(rule)} {verb} {subject}."
    # A command that names a file under an ask rule wants it, and a yes can give it that.
    found = withholding.named(case, rules, verb, walled=walled and action == "deny")
    return found or withholding.swept(case, rules, verb, walled=walled)


def _removes_workspace(case: Case) -> bool:
    for _, line in case.runs:
        for command in line.commands:
            places = [os.path.join(command.cwd, w) for w in emptied(command) if command.cwd]
            if command.program == "rm":  # These have their globs expanded.
                places += [access.path for access in command.accesses]
            if any(is_inside(root, map(os.path.realpath, places)) for root in case.roots):
                return True
    return False


def _against_preset(case: Case) -> str | None:
    refuses = PRESETS[case.preset].refuses

    def refused(effect: Effect) -> bool:
        if refuses == "changes":
            return not (only_reads(effect) or isinstance(effect, Fetch))
        return isinstance(effect, Write) or getattr(effect, "like", None) == "edit"

    if refuses and (effect := next(filter(refused, case.effects), None)):
        return f"the mode {case.preset} refuses {refuses}, and it would {describe_effect(effect)}."
    return None


def _doubt(case: Case) -> str | None:
    """A line that cannot be resolved could be hiding just what a rule forbids."""
    rules = (*case.book.rules["deny"], *case.book.rules["ask"])
    for run, line in case.runs_and_aliases:
        # A yes to `[ $n -gt 0 ]` would free it from the sandbox, which is the greater risk.
        doubts = [d for d in line.doubts if not (run.confined and d in DOUBTS_OF_DATA)]
        for rule in rules:
            # The sandbox keeps a path from a command, however the command spells it.
            for doubt in () if run.confined and rule.kind != "command" else doubts:
                if rule.kind in _HIDDEN_BY[line.unknown_redirects.get(doubt)]:
                    return f"{cite(rule)} cannot be checked: {doubt}."
            for command in line.commands if rule.kind == "command" else ():
                if shell.might_restrict(rule, command):
                    return f"{cite(rule)} may apply once `{shell.shown(command)}` is expanded."
    return None
