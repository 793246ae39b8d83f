"""One call, with all that its judgement depends on."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from harmless_cmdline import Line
from harmless_hookspecs import (
    Effect,
    Fetch,
    Read,
    Run,
    Session,
    ToolCall,
    Write,
    replace,
    to_json,
    workspace_folders,
)

from . import paths, shell
from .grants import GRANTS, Grant, is_from_command
from .modes import preset_name
from .rulebook import Rulebook, rulebook_of
from .rules import SUBJECTS, Rule
from .run_by_git import aliased


class Case(Struct, dict=True):
    session: Session
    book: Rulebook
    preset: str
    workspace: list[Path]
    call: ToolCall
    effects: Sequence[Effect]

    @classmethod
    def of(cls, session: Session, call: ToolCall, effects: Sequence[Effect]) -> "Case":
        book, folders = rulebook_of(session), workspace_folders(session)
        return cls(session, book, preset_name(session), folders, call, effects)

    @property
    def root(self) -> Path:
        return self.workspace[0]

    @property
    def roots(self) -> list[Path]:
        """A session that moves, to a worktree say, leaves the project under its restrictions."""
        return list(dict.fromkeys([self.root, self.session.harness.project]))

    @property
    def grants(self) -> list[Grant]:
        return self.session.state(GRANTS).get()

    @property
    def from_command(self) -> bool:
        return is_from_command(self.session, self.call, self.effects)

    @property
    def identity(self) -> str:
        """What makes another call this very one."""
        return to_json([self.call.name, sorted(self.call.arguments.items()), self.effects])

    @cached_property
    def runs(self) -> list[tuple[Run, Line]]:
        runs = dict.fromkeys(effect for effect in self.effects if isinstance(effect, Run))
        return [(run, shell.line_of(self.session, run)) for run in runs]

    @cached_property
    def runs_and_aliases(self) -> list[tuple[Run, Line]]:
        """Only a rule on commands is worth asking git about."""
        rules = (*self.book.rules["deny"], *self.book.rules["ask"])
        if not self.runs or all(rule.kind != "command" for rule in rules):
            return self.runs
        meant = [(run, each) for run, line in self.runs for each in aliased(self.session, line)]
        return self.runs + meant

    def names_tool(self, rule: Rule) -> bool:
        name = self.call.name
        if rule.kind != "tool" or not name:
            return False
        whole_server = rule.tool.startswith("mcp__") and name.startswith(f"{rule.tool}__")
        several_edits = name == "replace" and self.call.arguments.get("edits")
        written = "MultiEdit" if several_edits else name
        if not (whole_server or fnmatchcase(name, rule.tool) or rule.text in (name, written)):
            return False
        subject = self.call.arguments.get(SUBJECTS.get(name, ""))
        return rule.pattern is None or (
            isinstance(subject, str) and shell.matches(rule.pattern.lower(), [subject.lower()])
        )

    def restricted(self, rule: Rule) -> str | None:
        """What a deny or an ask rule is about in this call, if anything."""
        if rule.kind == "tool":
            # A pattern that only Claude Code can test could be about any call.
            tested = rule if rule.tool in SUBJECTS else replace(rule, pattern=None)
            return f"the tool {self.call.name}" if self.names_tool(tested) else None
        if rule.kind == "command":
            lines = self.runs_and_aliases
            parts = (shell.restricted_part(rule, run.command, line) for run, line in lines)
            return next((f"`{part}`" for part in parts if part is not None), None)
        for effect in self.effects:
            if isinstance(effect, Fetch):
                if rule.kind == "fetch" and covers_host(rule, effect.host):
                    return f"the host {effect.host}"
            elif (
                isinstance(effect, Read | Write)
                and rule.kind == ("read" if isinstance(effect, Read) else "edit")
                and paths.restricts(rule, (effect.path, effect.link), self.roots)
                and not self._only_sees_name(rule, effect)
            ):
                return effect.link or effect.path
        return None

    def _only_sees_name(self, rule: Rule, effect: Read | Write) -> bool:
        """`test -f .env` shows no more than a listing of its folder would."""
        folders = [os.path.dirname(path) for path in (effect.path, effect.link) if path]
        return (
            effect in self._looked_at
            and not os.path.isdir(effect.path)
            and not paths.restricts(rule, folders, self.roots)
        )

    @cached_property
    def _looked_at(self) -> set[Read | Write]:
        accesses = [access for _, line in self.runs for access in shell.accesses(line)]
        opened = {shell.file_effect(access) for access in accesses if access.kind != "look"}
        return set(map(shell.file_effect, accesses)) - opened


def covers_host(rule: Rule, host: str) -> bool:
    if rule.pattern in (None, "*"):
        return True
    name, domain = bare_host(host), bare_host(rule.pattern or "")
    if "*" in domain:
        # Only a star at the start crosses dots, or example.* would cover example.evil.test.
        labels = domain.removeprefix("*.").split(".")
        given = name.split(".")
        fits = len(given) > len(labels) if domain.startswith("*.") else len(given) == len(labels)
        return fits and all(map(fnmatchcase, given[-len(labels) :], labels))
    return name == domain or (not rule.claude and name.endswith(f".{domain}"))


def bare_host(host: str) -> str:
    """In lower case, with no port, brackets or final dot."""
    name = host.lower()
    if name.startswith("["):
        return name[1:].partition("]")[0]
    return (name.partition(":")[0] if name.count(":") == 1 else name).rstrip(".")


def port_of(host: str) -> str | None:
    found = re.fullmatch(r"(?:\[.*\]|[^:]*):(\d+)", host)
    return found[1] if found else None


def rule_applies(session: Session, rule: Rule, call: ToolCall, effects: Sequence[Effect]) -> bool:
    """Whether the rule is about any part of the call, as a deny rule would be."""
    return Case.of(session, call, effects).restricted(rule) is not None
