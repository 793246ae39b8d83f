"""What lets a call run without a question: every part of it needs a reason."""

import re

from msgspec import Struct

from harmless_cmdline import Command, Line
from harmless_hookspecs import Act, Effect, Fetch, Read, Run, Write, is_inside, needs_approval

from . import paths, shell
from .case import Case, covers_host, port_of
from .modes import PRESETS
from .rules import Rule, cite, parse_rule

Part = Effect | Command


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
    if preset.mode == "always-approve":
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
        reads = command.read_only and not run.unguarded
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
