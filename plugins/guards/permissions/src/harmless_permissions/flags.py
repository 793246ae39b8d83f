"""What Claude Code's and Codex's flags mean for the mode, the rules and the tools."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harmless_assets import CLAUDE_MODES, SettingsFile, tool_list
from harmless_hookspecs import ConfigError, Harness
from harmless_plumbing import inline_or_named

_MODE = "permissions.mode"
_MODES = {theirs: ours for ours, theirs in CLAUDE_MODES.items()} | {
    "manual": "ask",
    "dontAsk": "ask",
}
_BY_SWITCH = {
    "--dangerously-skip-permissions": "always-approve",
    "--dangerously-bypass-approvals-and-sandbox": "always-approve",
    "--full-auto": "accept-edits",
}
# In Codex the sandbox also says what needs no approval.
_BY_SANDBOX = {
    "read-only": "ask",
    "workspace-write": "accept-edits",
    "danger-full-access": "always-approve",
}
_SETTINGS = {"model": "model", "effortLevel": "effort", "outputStyle": "styles.name"}
_MCP_LISTS = ("disabledMcpjsonServers", "deniedMcpServers", "allowedMcpServers")
_READ_ELSEWHERE = ("$schema", "permissions", "hooks", "disableAllHooks", *_MCP_LISTS)
# To go on without one of these would send or allow what the user meant to keep back.
_INSTEAD = {
    "env": "Export those variables",
    "apiKeyHelper": "Export the key, or run `harmless login`",
    "sandbox": "Use --sandbox",
}


def translate(harness: Harness, flag: str, values: Sequence[str]) -> dict[str, Any] | None:
    last = values[-1]
    match flag:
        case "--permission-mode" if last in _MODES:
            return {_MODE: _MODES[last]}
        case "--sandbox-mode" if last in _BY_SANDBOX:
            return {_MODE: _BY_SANDBOX[last]}
        case "--allowedTools":
            return {"permissions.allowed_tools": _items(values)}
        case "--disallowedTools":
            return {"permissions.disallowed_tools": _items(values)}
        case "--tools":
            return {"permissions.tools": ",".join(_items(values))}
        case "--search":
            return {"permissions.allow": ["WebSearch"]}
        case "--ask-for-approval":
            return {}  # Under -p nobody is asked, whichever policy is named.
        case "--mcp-config":
            return _protecting(values)
        case "--settings" if values[1:]:
            raise ConfigError("it was given twice. Put all the settings in one file.")
        case "--settings":
            return _from_settings(harness, last) | _protecting([last])
    return {_MODE: _BY_SWITCH[flag]} if flag in _BY_SWITCH else None


def _items(values: Sequence[str]) -> list[str]:
    return [item for value in values for item in tool_list(value)]


def _protecting(values: Sequence[str]) -> dict[str, Any]:
    """The next run would start whatever a model had written in such a file."""
    return {"permissions.protected": [os.path.abspath(v) for v in values if os.path.isfile(v)]}


def _from_settings(harness: Harness, value: str) -> dict[str, Any]:
    text = inline_or_named(value)
    data = SettingsFile(Path("the settings"), text, True).foreign_json()
    if not isinstance(data, dict):
        raise ConfigError("the settings must be a JSON object, as in Claude Code's settings.json.")
    for key in (key for key in _INSTEAD if data.get(key)):
        raise ConfigError(f"Harmless does not apply {key!r}. {_INSTEAD[key]}, and take it out.")
    if unused := [key for key in data if key not in (*_SETTINGS, *_READ_ELSEWHERE, *_INSTEAD)]:
        harness.warn(f"--settings: Harmless does not apply {', '.join(unused)}.")
    settings = {ours: data[theirs] for theirs, ours in _SETTINGS.items() if theirs in data}
    permissions = data.get("permissions")
    mode = permissions.get("defaultMode") if isinstance(permissions, dict) else None
    if mode == "bypassPermissions":
        harness.warn(
            "--settings: a file cannot turn on bypassPermissions. "
            "Pass --dangerously-skip-permissions."
        )
    elif mode is not None and harness.source_of(_MODE) != "flag":
        settings |= {"plan.start": True} if mode == "plan" else {_MODE: _MODES.get(str(mode), mode)}
    if data.keys() & {"hooks", "disableAllHooks"}:
        settings["hooks.settings_json"] = text
    if data.keys() & _MCP_LISTS:
        settings["mcp.settings_json"] = text
    return settings | {"permissions.settings_json": text}
