"""Rules in files that we do not own: Claude Code's, and a stranger's project's.

No mistake in one stops a start. It is named, and what a restriction might have covered asks.
"""

import re
import tomllib
from collections.abc import Collection, Iterator
from typing import Any, Literal

from msgspec import Struct

from harmless_assets import CLAUDE_TOOLS, SettingsFile
from harmless_hookspecs import ConfigError, did_you_mean, replace

from .rules import KNOWN, Rule, parse_rule, plain, refuse_typography

Action = Literal["deny", "ask", "allow"]
ACTIONS: tuple[Action, ...] = ("deny", "ask", "allow")

_CHANGES = ("Bash", "Edit", "WebFetch", "mcp__*")
_MIGHT_RESTRICT = r"(?i)\b(den[iy]|ask\b|dangerous|disable|PreToolUse|sandbox)"
_MOST_SALVAGED = 200


class Reading(Struct):
    """What a file's rules come to."""

    rules: list[tuple[Action, Rule]] = []
    problems: list[str] = []

    def add(self, action: Action, text: object, origin: str, *, claude: bool = True) -> None:
        try:
            if not isinstance(text, str):
                raise ConfigError(f"{origin}: {text!r:.200} is not a rule; put each in quotes.")
            rule = parse_rule(text, claude, origin)
            if action != "allow":
                refuse_typography(rule)
        except ConfigError as error:
            self.stand_in(str(error), [] if action == "allow" else _meant(str(text)), origin)
        else:
            self.rules.append((action, replace(rule, foreign=True)))

    def stand_in(self, problem: str, asked: Collection[str], origin: str) -> None:
        origin = f"in place of what cannot be read at {origin}"
        self.rules += [("ask", parse_rule(text, True, origin)) for text in asked]
        outcome = (
            f"Until it is mended you are asked about {', '.join(asked):.300}." if asked else ""
        )
        self.problems.append(f"{problem} {outcome or 'It is left out.'}")

    def lost(self, problem: str, file: SettingsFile) -> None:
        """Nothing in the file can be relied on."""
        asked: list[str] = []
        if file.problem:
            asked = [*_CHANGES, "Read"]
        elif start := re.search(_MIGHT_RESTRICT, file.text):
            reads = re.findall(r"Read\b[^\"'\n,]{0,300}", file.text[start.start() :])
            salvaged = [text for read in reads for text in _valid_or_meant(read)]
            asked = [*_CHANGES, *(salvaged if len(reads) <= _MOST_SALVAGED else ["Read"])]
        self.stand_in(problem, list(dict.fromkeys(asked)), str(file.path))


def read_claude_rules(file: SettingsFile) -> tuple[Reading, dict[str, Any]]:
    """The rules, and the table `permissions`. An untrusted file allows nothing."""
    reading = Reading()
    try:
        data = file.foreign_json()
        if not (
            isinstance(data, dict) and isinstance(table := data.get("permissions") or {}, dict)
        ):
            raise ConfigError(f"{file.path}: it and its permissions must be objects. Mend it.")
    except ConfigError as error:
        reading.lost(str(error), file)
        return reading, {}
    for key, value in table.items():
        action = _action(key)
        if action is None or value is None or (action == "allow" and not file.trusted):
            continue
        if key != action:
            outcome = "It is left out" if action == "allow" else "Until then its rules ask"
            reading.problems.append(
                f"{file.place_of(key)}: write {key!r} as {action!r}. {outcome}."
            )
            if action == "allow":
                continue
        for text in value if isinstance(value, list) else [value]:
            place = file.place_of(text if isinstance(text, str) else key)
            reading.add(action if key == action else "ask", text, place)
    return reading, {"disableAutoMode": data.get("disableAutoMode"), **table}


def read_passed_over(file: SettingsFile) -> Reading:
    """What stands in for the restrictions that the kernel could not take from a `config.toml`."""
    reading, problem = Reading(), f"{file.path} may have restrictions that cannot be read."
    try:
        table = tomllib.loads(file.text).get("permissions", {})
    except (ValueError, RecursionError):
        table = None
    if file.problem or not isinstance(table, dict):
        reading.lost(problem, file)
        return reading
    for key, value in table.items():
        is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        if key == "dangerous" and not is_list:
            reading.stand_in(problem, ["Bash"], file.place_of(key))
        elif _action(key) in ("deny", "ask") and not (is_list and key in ACTIONS):
            for text in value if isinstance(value, list) else [value]:
                reading.add("ask", text, str(file.path), claude=False)
    return reading


def near_tools(name: str, tools: Collection[str] = ()) -> list[str]:
    guess = did_you_mean(name, (*KNOWN, *tools), cutoff=0.7)
    return re.findall(r"'([\w*.-]+)'", guess)


def _action(key: str) -> Action | None:
    guess = key.lower() if key.lower() in ACTIONS else did_you_mean(key.lower(), ACTIONS, 0.7)
    return next((action for action in ACTIONS if action in guess), None)


def _valid_or_meant(text: str) -> list[str]:
    try:
        return [parse_rule(text, True).text]
    except ConfigError:
        return _meant(text)


def _meant(text: str) -> list[str]:
    """Rules that cover whatever a broken one was about."""
    name = next(iter(re.findall(r"[A-Za-z][\w*.-]*", plain(text[:200]))), "")
    if name.lower().startswith("mcp_"):
        return [name if re.fullmatch(r"mcp__\w.*", name) else "mcp__*"]
    known = {each.lower(): each for each in KNOWN}.get(name.lower())
    names = [CLAUDE_TOOLS.get(n, n) for n in ([known] if known else near_tools(name))]
    if names == ["web_fetch"] and (url := re.match(r"[^(]*\(\s*\w+://([\w*.-]+)[/:)]", text)):
        return [f"WebFetch(domain:{url[1]})"]
    return list(_by_effect(names)) or [*_CHANGES, "Read"]


def _by_effect(tools: Collection[str]) -> Iterator[str]:
    for tool in tools:
        kind = parse_rule(f"{tool}(domain:any)", True).kind
        yield {"command": "Bash", "read": "Read", "edit": "Edit", "fetch": "WebFetch"}.get(
            "edit" if tool in ("replace", "apply_patch", "notebook_edit") else kind,
            "Read" if tool == "list_dir" else tool,
        )
