"""Reading one rule."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Literal

from harmless_assets import CLAUDE_TOOLS, ONLY_IN_CLAUDE
from harmless_hookspecs import ConfigError, Value, did_you_mean

Kind = Literal["command", "read", "edit", "fetch", "tool"]

LONGEST = 20_000
_MOST_WILDCARDS = 50
_SPACES = "[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u2800\u3000]"
_INVISIBLE = (
    "[\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e007f]"
)
_TYPOGRAPHY = r"(?<!\S)[\u2010-\u2015\u2212](?=\S)|(?<=\w)[\u2010\u2011]|[\u201c\u201d]"
_FORM = r"(?s)([\w*.-]+)\s*(?:\((.*)\))?"
_HOST = r"(?i)domain:\s*([\w*.-]+|\[[\da-f:.]+\])(?::(\d+))?"
_EFFECTS: dict[str, Kind] = {
    "bash": "command",
    "read": "read",
    "edit": "edit",
    "write": "edit",
    "webfetch": "fetch",
}
# Alone, these name one tool. With a pattern, they are about what any tool does.
_EFFECTS_WITH_PATTERN: dict[str, Kind] = {
    "run_shell": "command",
    "read_file": "read",
    "glob": "read",
    "grep": "read",
    "ls": "read",
    "write_file": "edit",
    "multiedit": "edit",
    "notebookedit": "edit",
    "web_fetch": "fetch",
}
_OURS_BY_CLAUDES = {theirs.lower(): ours for theirs, ours in CLAUDE_TOOLS.items()}
# Found in people's files: its former names for tools, and those that its screen shows.
_STALE_IN_CLAUDE = ("Fetch", "Replace", "Search", "Update", "View")
KNOWN = (*CLAUDE_TOOLS, *CLAUDE_TOOLS.values(), *ONLY_IN_CLAUDE)
_TAKE_PATTERNS = ("Bash", "Read", "Edit", "WebFetch", "Agent", "Skill")
SUBJECTS = {"spawn_agent": "agent", "skill": "name"}
"""The argument that the pattern of `Agent(...)` or `Skill(...)` is about."""


class Rule(Value, frozen=True):
    text: str
    kind: Kind
    pattern: str | None = None
    """None covers every use."""
    tool: str = ""
    claude: bool = False
    """It has the meaning that Claude Code gives it, where that differs from ours."""
    origin: str = ""
    foreign: bool = False
    """It is from a file that is not the user's own for Harmless, so a mistake in it is no error."""

    @property
    def port(self) -> str | None:
        found = re.search(_HOST, plain(self.text)) if self.kind == "fetch" else None
        return found[2] if found else None


def cite(rule: Rule) -> str:
    return f"the rule {rule.text} ({rule.origin})"


def plain(text: str) -> str:
    """As it looks: text copied from a page brings no-break spaces and marks with no width."""
    return text if text.isascii() else re.sub(_INVISIBLE, "", re.sub(_SPACES, " ", text))


def refuse_typography(rule: Rule) -> None:
    """A word processor's dash could stand for one hyphen or for two."""
    if rule.kind == "command" and (found := re.search(_TYPOGRAPHY, rule.pattern or "")):
        raise ConfigError(
            f"{rule.origin}: {rule.text!r:.200} is not a valid rule: {found[0]} is "
            f"{found[0]!a}, which a shell takes for no hyphen or quote. Type it again."
        )


def parse_rule(text: str, claude: bool = False, origin: str = "") -> Rule:
    """Raises `ConfigError` for a rule that could never match as its writer meant."""
    text = text.strip()
    try:
        return Rule(text, *_parts(text, claude), claude, origin)
    except ValueError as error:
        place = f"{origin}: " if origin else ""
        raise ConfigError(f"{place}{text!r:.200} is not a valid rule: {error}") from None


def check_tool_name(rule: Rule, tools: Collection[str]) -> str | None:
    """A warning if the rule is for a tool that is not here. A near miss raises `ConfigError`."""
    if any(fnmatchcase(name, rule.tool) for name in tools):
        return None
    stale = rule.claude and rule.tool in _STALE_IN_CLAUDE
    if not stale and (guess := did_you_mean(rule.tool, (*KNOWN, *tools), cutoff=0.75)):
        raise ConfigError(f"{rule.origin}: {rule.text!r} is not a valid rule: no such tool.{guess}")
    return f"{rule.origin}: the rule {rule.text!r} does nothing, because no plugin has that tool."


def check_server_tool(rule: Rule, tools: Collection[str]) -> str | None:
    """A warning if the rule names no MCP server or tool, and is close to one that is here."""
    names = {name for name in tools if name.startswith("mcp__")}
    names |= {"__".join(name.split("__")[:2]) for name in names}
    if any(fnmatchcase(name, rule.tool) for name in names):
        return None
    guess = did_you_mean(rule.tool, sorted(names), cutoff=0.85)
    return f"{rule.origin}: the rule {rule.text!r} matches no tool.{guess}" if guess else None


def names_a_stranger(rule: Rule) -> bool:
    """MCP tools are left out: their servers may connect late."""
    return rule.kind == "tool" and rule.tool not in KNOWN and not rule.tool.startswith("mcp__")


def _parts(text: str, claude: bool) -> tuple[Kind, str | None, str]:
    if len(text) > LONGEST:
        raise ValueError(f"it is over {LONGEST:,} characters.")
    if re.search("[\0\ud800-\udc7f\udd00-\udfff]", text):
        raise ValueError("it has a character that no command or path can have.")
    if not (form := re.fullmatch(_FORM, plain(text).strip())):
        raise ValueError("write a tool's name, or a name and a pattern such as Bash(pytest *).")
    name, pattern = form[1], None if form[2] is None else form[2].strip()
    if pattern == "" and not claude:
        raise ValueError(f"its pattern is empty. For every use, write {name} alone.")
    kind = _EFFECTS.get(name.lower()) or (pattern and _EFFECTS_WITH_PATTERN.get(name.lower()))
    if not kind:
        return "tool", None if pattern in ("", "*") else pattern, _tool(name, pattern, claude)
    if not pattern or (pattern == "*" and kind in ("command", "fetch")):
        return kind, None, ""
    if kind == "fetch":
        if not (host := re.fullmatch(_HOST, pattern)):
            raise ValueError("name a host, as in WebFetch(domain:example.org).")
        return kind, host[1].lower().strip("[].") or None, ""
    if claude and kind == "command":
        pattern = _unescaped(pattern)
    if kind != "command":
        _check_path(pattern, claude)
        # A file's name may really have such a character in it, so both readings are kept.
        written = text.partition("(")[2].rpartition(")")[0].strip()
        same_ends = written[:2] == pattern[:2] and written[-2:] == pattern[-2:]
        pattern = written if same_ends and plain(written) == pattern else pattern
    return kind, pattern, ""


def _unescaped(pattern: str) -> str:
    """Claude Code saves a command with a backslash before each parenthesis and backslash."""
    escaped = "(" in pattern and not re.search(r"(?<!\\)[()]", pattern)
    return re.sub(r"\\([()\\])", r"\1", pattern) if escaped else pattern


def _tool(name: str, pattern: str | None, claude: bool) -> str:
    tool = _OURS_BY_CLAUDES.get(name.lower(), name)
    if pattern and pattern != "*" and tool not in SUBJECTS:
        guess = did_you_mean(name, _TAKE_PATTERNS, cutoff=0.75)
        # Claude Code has more of these than we do.
        if not claude or (guess and tool not in (*KNOWN, *_STALE_IN_CLAUDE)):
            raise ValueError(f"only {', '.join(_TAKE_PATTERNS)} take a pattern.{guess}")
    if name.lower().startswith("mcp_") and tool not in KNOWN and not re.match(r"mcp__.", name):
        raise ValueError("write mcp__SERVER or mcp__SERVER__TOOL.")
    return tool


def _check_path(pattern: str, claude: bool) -> None:
    if len(re.findall(r"(?<!\\)[*?\[]", pattern)) > _MOST_WILDCARDS:
        raise ValueError(f"it has over {_MOST_WILDCARDS} wildcards. Use ** for many folders.")
    if "{" in pattern:
        import bracex  # noqa: PLC0415

        try:
            expanded = bracex.expand(pattern, limit=100)
        except (bracex.ExpansionLimitException, RecursionError):
            raise ValueError("its braces stand for over 100 patterns. Use a wildcard.") from None
        if sum(map(len, expanded)) > LONGEST:
            raise ValueError(f"with its braces spelt out, it is over {LONGEST:,} characters.")
    if claude:
        return
    segments = pattern.split("/")
    if not pattern.strip("/"):
        raise ValueError("for the whole project write **, and for an absolute path //tmp/**.")
    if re.match(r"[a-z]:([/\\]|$)", pattern, re.IGNORECASE):
        raise ValueError("it has a drive. Write a path from the project, or //absolute/path.")
    if ".." in segments or "~" in segments[1:]:
        raise ValueError("it cannot have .. or ~ inside it. Write //absolute/path or ~/path.")
    if pattern.startswith("!"):
        raise ValueError("a pattern cannot be negated. Write an ask or a deny rule.")
