"""One definition, in Markdown or in Codex's TOML."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from harmless_assets import (
    AssetError,
    boolean,
    check_keys,
    parse_definition,
    plain_key,
    read_whole_text,
    tool_list,
)
from harmless_core import parse_toml
from harmless_hookspecs import Effort, one_line
from harmless_plumbing import file_stamp

from .values import Agent, Sandbox

_LONGEST = 100_000
_SANDBOXES: dict[str, Sandbox] = {
    "read-only": "read-only",
    "readonly": "read-only",
    "workspace": "workspace",
    "workspace-write": "workspace",
    "danger-full-access": "workspace",
}
_SYNONYMS = {
    "allowedtools": "tools",
    "sandboxmode": "sandbox",
    "tier": "model",
    "modelreasoningeffort": "effort",
    "maxturns": "maxsteps",
}
_LIMITS = (
    *("tools", "allowed-tools", "disallowedTools", "sandbox", "sandbox_mode", "readonly"),
    *("permissionMode", "isolation", "maxTurns", "max_steps"),
)
_OTHERS = ("name", "description", "model", "tier", "effort", "hooks", "mcpServers", "skills")
_MODES = (
    *("plan", "default", "manual", "acceptedits", "auto", "dontask", "bypasspermissions"),
    *("delegate", "ignore", "ask", "alwaysapprove"),
)
_IGNORED = {"hooks": "hooks", "mcpservers": "MCP servers"}


def read_agent(path: str) -> tuple[Agent, tuple[str, ...]]:
    """The definition, and what its author should know. One whose limits are unclear is refused."""
    return _read(path, file_stamp(path))


@lru_cache(maxsize=2048)
def _read(path: str, _version: object) -> tuple[Agent, tuple[str, ...]]:
    text = read_whole_text(path, _LONGEST)
    given, body, problems = _parse(path, text)
    fields = _by_plain_key(given)
    if not (body or fields):
        raise AssetError("it is empty")

    def field(key: str, convert: Callable[[Any], Any]) -> Any:
        if key not in fields:
            return None
        written, value = fields[key]
        try:
            return None if value in ("", None) else convert(value)
        except AssetError as error:
            raise AssetError(f"{written} {error}") from None

    check_keys(given, _LIMITS, _OTHERS)
    if "tools" in fields and fields["tools"][1] == "":
        raise AssetError("its tools is blank; write [] for no tools, or remove it for all")
    if ignored := [words for key, words in _IGNORED.items() if key in fields]:
        problems.append(f"its own {' and '.join(ignored)} are ignored; it has the session's")
    reads = field("permissionmode", _mode) == "plan" or field("readonly", _flag)
    agent = Agent(
        _name(field("name", _text) or Path(path).stem),
        (field("description", _text) or _text(body.partition("\n\n")[0]))[:1024],
        body,
        field("tools", _tools),
        field("model", _text),
        "read-only" if reads else _SANDBOXES.get(field("sandbox", _one_of(_SANDBOXES))),
        field("disallowedtools", _tools) or (),
        field("effort", _effort),
        field("maxsteps", _count),
        bool(field("isolation", _one_of(["worktree"]))),
        path,
    )
    return agent, tuple(problems)


def _parse(path: str, text: str) -> tuple[dict[str, Any], str, list[str]]:
    if not path.lower().endswith(".toml"):
        document = parse_definition(text, _LIMITS)
        return document.fields, document.body.strip(), [*filter(None, [document.problem])]
    try:
        fields = parse_toml(text)
    except ValueError as error:
        raise AssetError(f"it is not valid TOML: {error}") from None
    if not isinstance(body := fields.get("developer_instructions"), str):
        raise AssetError('it needs developer_instructions = "..."')
    return fields, body.strip(), []


def _by_plain_key(given: dict[str, Any]) -> dict[str, tuple[str, Any]]:
    fields: dict[str, tuple[str, Any]] = {}
    for written, value in given.items():
        key = plain_key(written)
        key = _SYNONYMS.get(key, key)
        if key in fields and fields[key][1] != value:
            raise AssetError(f"it has both {fields[key][0]} and {written}; keep one")
        fields[key] = written, value
    return fields


def _name(text: str) -> str:
    if not (name := re.sub(r"[^\w-]+", "-", text.lower()).strip("-")) or len(name) > 64:
        raise AssetError("its name must be 1 to 64 letters, digits, hyphens or underscores")
    return name


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise AssetError("must be text; put it in quotes")
    return one_line(value)


def _tools(value: object) -> tuple[str, ...]:
    return tuple(tool_list(value))


def _one_of(words: Collection[str]) -> Callable[[object], str]:
    def convert(value: object) -> str:
        if (word := re.sub("[_ ]", "-", _text(value).lower())) not in words:
            raise AssetError(f"is {word!r:.60}, and must be one of: {', '.join(words)}")
        return word

    return convert


def _mode(value: object) -> str:
    return _one_of(_MODES)(plain_key(_text(value)))


def _flag(value: object) -> bool:
    return boolean(str(value), default=False)


def _effort(value: object) -> str:
    return "low" if value == "minimal" else _one_of(get_args(Effort))(value)


def _count(value: object) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", str(value)):
        raise AssetError("must be a whole number above 0")
    return int(str(value))
