"""One definition, in Markdown or in Codex's TOML."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from harmless_assets import (
    AssetError,
    Document,
    boolean,
    check_keys,
    parse_definition,
    parse_document,
    plain_key,
    read_whole_text,
    string_list,
    tool_list,
)
from harmless_core import parse_toml
from harmless_hookspecs import Effort, one_line, replace
from harmless_plumbing import file_stamp

from .values import GUARDS, Agent, Definition, Equipment, Sandbox

_LONGEST = 100_000
_SCALAR = r"true|false|0|[1-9][0-9]{0,9}"
_NESTED = r"(?im)^(hooks|mcp[_-]?servers) *:.*\n(?:(?:[ \t#].*|- .*)?\n)*"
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
_USED = {plain_key(key) for key in (*_LIMITS, *_OTHERS, "developer_instructions")}
_CONSEQUENCES = {
    "memory": "it keeps no memory of its own",
    "background": "its parent waits for it",
    "initialprompt": "no prompt is sent for you",
    "permissionmode": "it has the session's mode",
    "skills": "it is offered the session's skills",
}


def read_agent(path: str) -> Definition:
    """One whose limits or hooks are unclear is refused."""
    return _read(path, file_stamp(path))


def server_rule(name: str) -> str:
    return f"mcp__{re.sub(r'[^A-Za-z0-9-]+', '_', name).strip('_')}"


def with_folders(text: str, environment: Mapping[str, str]) -> str:
    return re.sub(r"\$\{(CLAUDE_\w+)\}", lambda found: environment.get(found[1], found[0]), text)


@lru_cache(maxsize=2048)
def _read(path: str, _version: object) -> Definition:
    text = read_whole_text(path, _LONGEST)
    given, body, problem = _parse(path, text)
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
    plans = field("permissionmode", _mode) == "plan"
    idle = ["permissionmode"] * (not plans)
    idle += ["skills"] * isinstance(given.get("skills"), dict)  # Codex's, which switches them.
    ignored = {
        one_line(written, 60): _CONSEQUENCES.get(key, "")
        for key, (written, value) in fields.items()
        if key in idle or key not in _USED | set(_SYNONYMS.values())
        if value not in ("default", "false")
    }
    named = field("mcpservers", _servers) or {}
    barred = tuple(rule for name, server in named.items() for rule in _barred(name, server))
    servers = {name: server for name, server in named.items() if server_rule(name) not in barred}
    equipment = Equipment(
        () if "skills" in idle else tuple(field("skills", string_list) or ()),
        field("hooks", _hooks) or {},
        tuple(servers),
    )
    if equipment != Equipment():
        equipment = replace(equipment, digest=hashlib.sha256(text.encode()).hexdigest())
    # As in Claude Code, it has its servers' tools whether or not its list names them.
    if (tools := field("tools", _tools)) is not None:
        tools += tuple(map(server_rule, servers))
    reads = plans or field("readonly", _flag)
    agent = Agent(
        _name(field("name", _text) or Path(path).stem),
        (field("description", _text) or _text(body.partition("\n\n")[0]))[:1024],
        body,
        tools,
        field("model", _text),
        "read-only" if reads else _SANDBOXES.get(field("sandbox", _one_of(_SANDBOXES))),
        (field("disallowedtools", _tools) or ()) + barred,
        field("effort", _effort),
        field("maxsteps", _count),
        bool(field("isolation", _one_of(["worktree"]))),
        path,
        equipment,
    )
    inline = {name: _typed(server) for name, server in servers.items() if server is not None}
    return Definition(agent, text, inline, ignored, problem)


def _parse(path: str, text: str) -> tuple[dict[str, Any], str, str]:
    if not path.lower().endswith(".toml"):
        document = parse_definition(text, (*_LIMITS, "hooks"))
        fields = document.fields | (_nested_fields(text, document) if document.problem else {})
        for key, value in fields.items():
            holds_guards = isinstance(value, dict) and any(event in value for event in GUARDS)
            if key in map(str.lower, GUARDS) or (holds_guards and key != "hooks"):
                raise AssetError("its hooks must be a map of events, indented under `hooks:`")
        return fields, document.body.strip(), document.problem
    try:
        fields = parse_toml(text)
    except ValueError as error:
        raise AssetError(f"it is not valid TOML: {error}") from None
    if not isinstance(body := fields.get("developer_instructions"), str):
        raise AssetError('it needs developer_instructions = "..."')
    return fields, body.strip(), ""


def _nested_fields(text: str, document: Document) -> dict[str, Any]:
    """Reading line by line would lose them, so each is read as YAML by itself."""
    fields: dict[str, Any] = {}
    for block in re.finditer(_NESTED, text[: len(text) - len(document.body)]):
        if (alone := parse_document(f"---\n{block[0]}---\n")).problem:
            raise AssetError(f"its {block[1]} are not valid YAML; mend them")
        fields |= alone.fields
    return fields


def _hooks(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise AssetError("must be a map of events")
    return value


def _servers(value: object) -> dict[str, Any]:
    """By name: a definition, or None for one of the session's."""
    items = string_list(value) if isinstance(value, str) else value
    servers: dict[str, Any] = {}
    for item in items if isinstance(items, list) else [items]:
        if not isinstance(item, str | dict):
            raise AssetError("must list the names of servers, or their definitions")
        servers |= {item: None} if isinstance(item, str) else item
    return servers


def _barred(name: str, server: Any) -> list[str]:
    """Codex's limits on a server as items of `disallowedTools`, since it may be the session's."""
    said, rule = server if isinstance(server, dict) else {}, server_rule(name)
    if "enabled_tools" in said and not said.keys() & {"command", "url"}:
        raise AssetError("a server's enabled_tools would limit nothing; list them in tools")
    if str(said.get("enabled")).lower() == "false":
        return [rule]
    return [f"{rule}__{tool}" for tool in string_list(said.get("disabled_tools", []))]


def _typed(server: Any) -> Any:
    """Frontmatter has only text."""
    if not isinstance(server, dict):
        return server
    scalars = {
        key: json.loads(value)
        for key, value in server.items()
        if key != "command" and isinstance(value, str) and re.fullmatch(_SCALAR, value)
    }
    return server | scalars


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
