"""The lists of tools in skills and agents, which hold names, globs and rules."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from harmless_assets import CLAUDE_TOOLS
from harmless_cmdline import Command, analyse
from harmless_hookspecs import (
    ConfigError,
    Effect,
    Fetch,
    Read,
    Run,
    Session,
    ToolCall,
    Value,
    Write,
    replace,
)

from .case import Case, rule_applies
from .judging import Part, allowance
from .rules import Rule, parse_rule, plain
from .shell import matches

_OURS = {theirs.lower(): ours for theirs, ours in CLAUDE_TOOLS.items()}
_COMPANIONS = {
    "run_shell": ("shell_output", "shell_input", "shell_kill"),
    "replace": ("apply_patch",),
}
_SUBJECTS = {"read": Read, "edit": Write, "fetch": Fetch}


class ToolList(Value, frozen=True):
    """A limit, unless it is asked what it `approves`. An unclear item loosens nothing."""

    allowed: Sequence[str] | None = None
    disallowed: Sequence[str] = ()

    def offers(self, tool: str) -> bool:
        """Whether some call of the tool could be within the limit."""
        if any(_names_tool(item, tool) and not split_item(item)[1] for item in self.disallowed):
            return False
        return self.allowed is None or any(_names_tool(item, tool) for item in self.allowed)

    def permits(self, session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
        for item in self.disallowed:
            if _names_tool(item, call.name) and _touches(
                session, item, call, effects, unclear=True
            ):
                return False
        if self.allowed is None:
            return True
        items = [item for item in self.allowed if _names_tool(item, call.name)]
        patterns = [split_item(item)[1] for item in items]
        if not items or "" in patterns:
            return bool(items)
        if call.name in ("run_shell", *_COMPANIONS["run_shell"]):
            return all(_line_fits(e, patterns) for e in effects if isinstance(e, Run))
        kind = _SUBJECTS.get(parse_rule(items[0]).kind)
        parts = [[e] for e in effects if kind and isinstance(e, kind)] or [[*effects]]
        return all(
            any(_touches(session, item, call, part, unclear=False) for item in items)
            for part in parts
        )

    def approves(self, session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
        """Whether `allowed`, as more of Claude Code's allow rules, lets a call do without a yes."""
        more = []
        for item in self.allowed or ():
            with suppress(ConfigError):
                more += _one_by_one(parse_rule(item, True, "allowed-tools"))
        case = Case.of(session, call, effects)
        if not (more and allowance(case).missing):
            return False
        rules = case.book.rules | {"allow": [*case.book.rules["allow"], *more]}
        missing = allowance(replace(case, book=replace(case.book, rules=rules))).missing
        return all(any(_names_program(rule, part) for rule in more) for part in missing)


def split_item(item: str) -> tuple[str, str]:
    """Our name for the tool, and the pattern if there is one."""
    name, _, rest = plain(item).strip().partition("(")
    name = name.strip()
    pattern = rest.removesuffix(")").strip()
    return _OURS.get(name.lower(), name), "" if pattern == "*" else pattern


def _names_tool(item: str, tool: str) -> bool:
    name = split_item(item)[0]
    whole_server = name.startswith("mcp__") and tool.startswith(f"{name}__")
    return whole_server or fnmatchcase(tool, name) or tool in _COMPANIONS.get(name, ())


def _touches(
    session: Session, item: str, call: ToolCall, effects: Sequence[Effect], *, unclear: bool
) -> bool:
    if not split_item(item)[1]:
        return True
    try:
        rules = _one_by_one(parse_rule(item))
        return any(rule_applies(session, rule, call, effects) for rule in rules)
    except ConfigError:
        return unclear


def _one_by_one(rule: Rule) -> list[Rule]:
    """In a list, `Agent(a, b)` names two."""
    if not (rule.kind == "tool" and rule.pattern):
        return [rule]
    return [replace(rule, pattern=name.strip()) for name in rule.pattern.split(",")]


def _names_program(rule: Rule, part: Part) -> bool:
    """A bundle's folder may have a space in it, and other rules match no such program."""
    if not (isinstance(part, Command) and part.program and rule.kind == "command" and rule.pattern):
        return False
    with suppress(ValueError):
        named = shlex.split(rule.pattern.removesuffix(":*"))[:1] == [part.words[0]]
        return named and not part.variables and matches(rule.pattern, part.words)
    return False


def _line_fits(run: Run, patterns: Sequence[str]) -> bool:
    """Every command in the line must fit one, and nothing may be hidden or redirected."""
    line = analyse(run.command, run.cwd)
    if line.doubts or any(a.kind == "write" and a.path != "/dev/null" for a in line.redirects):
        return False
    globs = [re.sub(r":\*$", " *", pattern) for pattern in patterns]
    globs += [glob.removesuffix(" *") for glob in globs]
    return all(any(fnmatchcase(" ".join(c.words), glob) for glob in globs) for c in line.commands)
