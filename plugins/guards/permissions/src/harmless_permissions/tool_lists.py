"""The lists of tools in skills and agents, which hold names, globs and rules."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from harmless_assets import CLAUDE_TOOLS
from harmless_cmdline import analyse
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
)

from .case import rule_applies
from .rules import parse_rule, plain

_OURS = {theirs.lower(): ours for theirs, ours in CLAUDE_TOOLS.items()}
_COMPANIONS = {
    "run_shell": ("shell_output", "shell_input", "shell_kill"),
    "replace": ("apply_patch",),
}
_SUBJECTS = {"read": Read, "edit": Write, "fetch": Fetch}


class ToolList(Value, frozen=True):
    """A limit. It approves nothing, and an item that cannot be understood loosens nothing."""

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
        return rule_applies(session, parse_rule(item), call, effects)
    except ConfigError:
        return unclear


def _line_fits(run: Run, patterns: Sequence[str]) -> bool:
    """Every command in the line must fit one, and nothing may be hidden or redirected."""
    line = analyse(run.command, run.cwd)
    if line.doubts or any(a.kind == "write" and a.path != "/dev/null" for a in line.redirects):
        return False
    globs = [re.sub(r":\*$", " *", pattern) for pattern in patterns]
    globs += [glob.removesuffix(" *") for glob in globs]
    return all(any(fnmatchcase(" ".join(c.words), glob) for glob in globs) for c in line.commands)
