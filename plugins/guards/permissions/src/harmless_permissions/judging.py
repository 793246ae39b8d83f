"""What holds a call back, whatever allows it, and what lets it run: each part needs a reason."""

import os
import re
from typing import Literal

from msgspec import Struct

from harmless_cmdline import DOUBTS_OF_DATA, Command, Line
from harmless_hookspecs import (
    Act,
    Ask,
    Deny,
    Effect,
    Fetch,
    Read,
    Run,
    Session,
    ToolCall,
    Write,
    describe_effect,
    is_inside,
    needs_approval,
    only_reads,
)

from . import paths, shell, withholding
from .case import Case, covers_host, port_of
from .dangerous import emptied, why_dangerous, why_risky
from .modes import PRESETS
from .protected import why_protected
from .rulebook import PermissionSettings, settings_of
from .rules import Rule, cite, parse_rule

_HIDDEN_BY = {None: ("command", "read", "edit"), "read": ("read",), "write": ("edit",)}
"""The kinds of rule that a doubt could defeat. A redirect hides only its file."""
Part = Effect | Command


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


class Allowance(Struct):
    reasons: list[str] = []
    missing: list[Part] = []

    def note(self, part: Part, reason: str | None) -> None:
        if reason is None:
            self.missing.append(part)
        elif reason not in self.reasons:
            self.reasons.append(reason)


def allowance(case: Case) -> Allowance:
    preset = PRESETS[case.preset]
    is_closed = case.from_command and settings_of(case.session.harness).ask_for_hosts
    if preset.mode == "always-approve" and not is_closed:
        return Allowance(["the mode is always-approve"])
    own = [parse_rule(text, origin=f"the mode {case.preset}") for text in preset.allow]
    granted = [grant.rule for grant in case.grants if grant.rule]
    rules = [*case.book.rules["allow"], *own, *granted]
    # Allowing a command is not allowing the hosts that it turns out to reach.
    if not case.from_command and (rule := next(filter(case.names_tool, rules), None)):
        return Allowance([cite(rule)])
    if case.grants and (reason := _granted(case, "call", case.identity)):
        return Allowance([reason])
    found = Allowance()
    settled: set[Effect] = set()
    for run, line in case.runs:
        settled |= _judge_line(case, rules, run, line, found)
    for effect in case.effects:
        if not isinstance(effect, Run) and effect not in settled:
            found.note(effect, _reason(case, rules, effect))
    return found


def allows_any_command(session: Session) -> bool:
    case = Case.of(session, ToolCall("", "run_shell"), [])
    return PRESETS[case.preset].mode == "always-approve" or any(
        rule.pattern is None and (rule.kind == "command" or case.names_tool(rule))
        for rule in case.book.rules["allow"]
    )


def _judge_line(
    case: Case, rules: list[Rule], run: Run, line: Line, found: Allowance
) -> set[Effect]:
    """Returns the files that need no reason of their own, because their command has one."""
    rules = [rule for rule in rules if rule.kind == "command"]
    redirects = {shell.file_effect(access) for access in line.redirects}
    exact = next((r for r in rules if r.pattern and shell.allows_line(r, run.command)), None)
    if exact or (run.confined and (run.read_only or not PRESETS[case.preset].refuses)):
        found.note(run, cite(exact) if exact else "the sandbox confines it")
        return {*redirects, *(shell.file_effect(a) for c in line.commands for a in c.accesses)}
    any_command = next((cite(r) for r in rules if r.pattern is None), None)
    if run.typed:  # What it means is up to the program that reads it.
        found.note(run, any_command)
        return {e for e in map(shell.file_effect, shell.accesses(line)) if e not in redirects}
    if line.doubts or (run.unguarded and not line.commands):
        found.note(run, any_command)
    writes = any(access.kind == "write" for access in line.redirects)
    settled: set[Effect] = set()
    rule = None
    for before, command in zip((None, *line.commands), line.commands, strict=False):
        # A rule that allows `uv run pytest` has allowed the `pytest` in it.
        if not (rule and before and shell.wraps(before, command)):
            rule = next((rule for rule in rules if shell.allows_part(rule, command)), None)
        reason = cite(rule) if rule else any_command
        reads = command.read_only and not (run.unguarded or run.steered)
        if not reason and reads and not (writes and _could_be_misled(command)):
            found.note(command, "it only reads")
        elif reason or not command.transparent:
            found.note(command, reason)
            settled.update(map(shell.file_effect, command.accesses))
    return settled - redirects


def _could_be_misled(command: Command) -> bool:
    """A file that the same line makes could become an option by a glob, or git's settings."""
    return command.program == "git" or (
        bool(command.accesses) and any(re.search(r"[*?\[]", word) for word in command.words)
    )


def _reason(case: Case, rules: list[Rule], effect: Effect) -> str | None:
    if not needs_approval(effect, [*case.workspace, case.session.folder]):
        return "it only reads"
    for rule in rules:
        if isinstance(effect, Fetch):
            ports = {rule.port, port_of(effect.host)} - {None}
            if rule.kind == "fetch" and covers_host(rule, effect.host) and len(ports) < 2:
                return cite(rule)
        # Editing a file means reading it.
        elif (
            isinstance(effect, Read | Write)
            and (rule.kind == "edit" or (rule.kind == "read" and isinstance(effect, Read)))
            and paths.permits(rule, effect, case.root)
        ):
            return cite(rule)
    edits = isinstance(effect, Write) and is_inside(effect.path, case.workspace)
    like_edit = edits or (isinstance(effect, Act) and effect.like == "edit")
    if like_edit and PRESETS[case.preset].mode in ("accept-edits", "auto"):
        return f"the mode is {case.preset}"
    if isinstance(effect, Fetch):
        return _granted(case, "host for commands" if case.from_command else "host", effect.host)
    if isinstance(effect, Read | Write):
        return _granted(case, "edits", "") if edits else None
    return _granted(case, "tool", case.call.name)


def _granted(case: Case, kind: str, subject: str) -> str | None:
    labels = (g.label for g in case.grants if (g.kind, g.subject) == (kind, subject))
    return next((f"an answer allows {label} for the session" for label in labels), None)
