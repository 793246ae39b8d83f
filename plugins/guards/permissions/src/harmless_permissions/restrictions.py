"""What holds a call back, whatever allows it."""

import os
from collections.abc import Iterator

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

from . import paths, shell
from .case import Case
from .dangerous import emptied, why_dangerous, why_risky
from .modes import PRESETS
from .protected import why_protected
from .rules import Rule
from .settings import PermissionSettings

_HIDDEN_BY = {None: ("command", "read", "edit"), "read": ("read",), "write": ("edit",)}
"""The kinds of rule that a doubt could defeat. A redirect hides only its file."""


def restriction(case: Case) -> Deny | Ask | None:
    more = case.session.harness.settings(PermissionSettings).dangerous
    for _, line in case.runs:
        if reason := why_dangerous(line, more):
            return Deny(reason)
    if reason := _breach(case, case.book.rules["deny"], "denies") or _against_preset(case):
        return Deny(reason)
    for effect in case.effects:
        if isinstance(effect, Write) and (reason := why_protected(case.session, effect)):
            return Ask(f"{effect.link or effect.path} is protected. {reason}")
    if _removes_workspace(case):
        return Ask("It would remove the whole workspace.")
    for _, line in case.runs:
        if reason := why_risky(line):
            return Ask(reason)
    if reason := _breach(case, case.book.rules["ask"], "asks about") or _doubt(case):
        return Ask(reason[0].upper() + reason[1:])
    return None


def cite(rule: Rule) -> str:
    return f"the rule {rule.text} ({rule.origin})"


def _breach(case: Case, rules: list[Rule], verb: str) -> str | None:
    for rule in rules:
        if subject := case.restricted(rule):
            return f"{cite(rule)} {verb} {subject}."
    reading = [rule for rule in rules if rule.kind == "read"]
    for path in _mentioned_files(case) if reading else ():
        for rule in reading:
            if paths.restricts(rule, (path, os.path.realpath(path)), case.roots):
                return f"{cite(rule)} {verb} {path}, which the command names."
    return _inside_folders(case, rules, verb)


def _mentioned_files(case: Case) -> Iterator[str]:
    """A program that we do not understand may well read a file that it is given."""
    for _, line in case.runs:
        for command in line.commands:
            if command.cwd and not command.read_only and not command.transparent:
                for word in command.words:
                    for name in {word, word.partition("=")[2], word.partition("@")[2]}:
                        path = os.path.normpath(os.path.join(command.cwd, name))
                        if name and os.path.lexists(path):
                            yield path


def _inside_folders(case: Case, rules: list[Rule], verb: str) -> str | None:
    """`grep -r` and `rm -r` reach files that they do not name."""
    if not any(rule.kind in ("read", "edit") for rule in rules):
        return None
    sweeps = [
        (access, "read" if access.kind == "search" else "edit")
        for _, line in case.runs
        for command in line.commands
        for access in command.accesses
        if access.kind in ("search", "write") and os.path.isdir(access.path)
    ]
    for access, kind in sweeps:
        advice = "Name narrower paths." + (" The search tools skip it." if kind == "read" else "")
        folder = os.path.realpath(access.path)
        relevant = [
            rule
            for rule in rules
            if rule.kind == kind and not (access.skips_hidden and paths.is_about_hidden(rule))
        ]
        starts = [start for rule in relevant for start in paths.starts(rule, case.roots)]
        files = paths.files_under(folder, starts, skip_hidden=access.skips_hidden)
        for rule in relevant:
            if found := paths.first_restricted(rule, files, case.roots):
                return f"{cite(rule)} {verb} {found}, which the command would reach. {advice}"
        if len(files) > paths.MOST_FILES:
            return f"{folder} has too many files to check against {cite(relevant[0])}. {advice}"
    return None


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
        for rule in rules:
            # The sandbox keeps a path from a command, however the command spells it.
            for doubt in () if run.confined and rule.kind != "command" else line.doubts:
                if rule.kind in _HIDDEN_BY[line.unknown_redirects.get(doubt)]:
                    return f"{cite(rule)} cannot be checked: {doubt}."
            for command in line.commands if rule.kind == "command" else ():
                if shell.might_restrict(rule, command):
                    return f"{cite(rule)} may apply once `{shell.shown(command)}` is expanded."
    return None
