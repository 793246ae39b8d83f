"""Codex's MCP servers. The mcp plugin lays each file's table for one over the last."""

from collections.abc import Sequence
from typing import Any

from harmless_hookspecs import Value

from .claude_records import server_text
from .found import Found, Layer

_ASKING = ("prompt", "writes")
_ALL = ("mcp__*",)


class _Tool(Value, frozen=True):
    approval_mode: str = ""


class Limits(Value, frozen=True):
    enabled: bool = True
    enabled_tools: list[str] | None = None
    disabled_tools: list[str] = []
    default_tools_approval_mode: str = ""
    tools: dict[str, _Tool] = {}


class _Required(Value, frozen=True):
    identity: dict[str, Any] = {}


def read_servers(found: Found, layers: Sequence[Layer], required: Layer | None) -> None:
    allowed = found.read(required, "mcp_servers", dict[str, _Required], _ALL) if required else None
    if required and allowed is not None:
        found.hold(required, "mcp_servers", "no other servers of Codex's start")
    so_far: dict[str, dict[str, Any]] = {}
    for layer in layers:
        for name, given in (found.read(layer, "mcp_servers", dict[str, Any]) or {}).items():
            key, earlier = f"mcp_servers.{name}", so_far.get(name, {})
            if not (limits := found.checked(layer, key, given, Limits, _ALL)):
                continue
            if allowed is not None and not _fits(earlier | given, allowed.get(name)):
                found.skip(layer, key, "Codex's requirements.toml does not allow it", tell=True)
                continue
            if not found.take(layer, key, server_text(earlier | given)):
                given = _only_limits(limits, earlier) if earlier else {}
            if given:
                so_far[name] = earlier | given
                found.servers.append((name, given, layer.path, not layer.personal))


def _fits(server: dict[str, Any], required: _Required | None) -> bool:
    identity = required.identity if required else {}
    return bool(identity) and all(server.get(key) == value for key, value in identity.items())


def _only_limits(limits: Limits, earlier: dict[str, Any]) -> dict[str, Any]:
    """What a file that is withheld may do to a server: nothing that undoes an earlier limit."""
    table: dict[str, Any] = {} if limits.enabled else {"enabled": False}
    if limits.disabled_tools:
        table["disabled_tools"] = [*earlier.get("disabled_tools", ()), *limits.disabled_tools]
    if (wanted := limits.enabled_tools) is not None:
        table["enabled_tools"] = [n for n in earlier.get("enabled_tools", wanted) if n in wanted]
    if limits.default_tools_approval_mode in _ASKING:
        table["default_tools_approval_mode"] = "prompt"
    if asking := [name for name, tool in limits.tools.items() if tool.approval_mode in _ASKING]:
        table["tools"] = {name: {"approval_mode": "prompt"} for name in asking}
    return table
