"""Claude Code's set-up. Its rules and hooks are read by the plugins that enforce them."""

import os
from pathlib import Path
from typing import Any

from harmless_assets import Hook, SettingsFile, claude_home, claude_settings
from harmless_hookspecs import ConfigError, one_line, replace

from .claude_env import read_env
from .claude_plugins import read_plugins
from .claude_records import read_memory, read_servers
from .claude_sandbox import read_sandbox
from .found import UNTRUSTED, Found, Layer, place
from .walls import Wall

_MANAGED_INSTRUCTIONS = (
    "/etc/claude-code/CLAUDE.md",
    "/Library/Application Support/ClaudeCode/CLAUDE.md",
)
_RESTRICTIONS = {
    "permissions.deny": "deny rules",
    "permissions.ask": "ask rules",
    "permissions.disableBypassPermissionsMode": "the mode always-approve is barred",
    "permissions.disableAutoMode": "the mode auto is barred",
    "disableAutoMode": "the mode auto is barred",
    "disabledMcpjsonServers": "those servers do not start",
    "deniedMcpServers": "those servers do not start",
    "allowedMcpServers": "no other servers start",
}
_ONCE_TRUSTED = {
    "permissions.allow": "allow rules",
    "permissions.additionalDirectories": "more folders of the workspace",
    "permissions.defaultMode": "the mode, unless Harmless's settings name one",
    "hooks": "see `harmless hooks`",
    "disableAllHooks": "it switches hooks off or on",
    "allowManagedHooksOnly": "it switches other hooks off",
}
_NOT_HELD = (
    "availableModels",
    "allowManagedPermissionRulesOnly",
    "allowManagedMcpServersOnly",
    "sandbox.network.allowManagedDomainsOnly",
    "strictKnownMarketplaces",
    "blockedMarketplaces",
)
_UNUSED = {
    "model": "choose one with /model",
    "effortLevel": "choose one with /effort",
    "alwaysThinkingEnabled": "choose an effort with /effort",
    "apiKeyHelper": "it is not run; export the key, or run `harmless login`",
    "extraKnownMarketplaces": "to install from one, run `harmless plugin marketplace add`",
    "enableAllProjectMcpServers": "a project's servers start after `harmless trust`",
    "enabledMcpjsonServers": "a project's servers start after `harmless trust`",
    "sandbox.excludedCommands": "a command asks you when it needs to leave the sandbox",
    "sandbox": "it counts only with sandbox.enabled, or our sandbox has no such choice",
}


def read_claude(found: Found) -> Wall:
    files = claude_settings(found.harness)
    found.to_trust += [file.path for file in files if file.project]
    layers = [_layer(found, file) for file in files]
    _read_instructions(found)
    read_memory(found, layers)
    read_servers(found)
    read_plugins(found, layers)
    read_env(found, layers)
    wall = read_sandbox(found, layers)
    for layer in layers:
        _read_looks(found, layer)
        _read_limits(found, layer)
        _account_for_guards(found, layer)
        found.account_for_the_rest(layer, _UNUSED)
    return wall


def _layer(found: Found, file: SettingsFile) -> Layer:
    if file.project:
        withheld = "" if file.trusted else UNTRUSTED
        layer = Layer("claude", file.path, {}, False, file.trusted, withheld)
    else:
        layer = found.personal("claude", file.path)
    try:
        data = file.foreign_json()
    except ConfigError as error:  # The permissions plugin says so, and stands in for it.
        found.skip(layer, "", str(error).removeprefix(str(file.path)).lstrip(": "))
        return layer
    return replace(layer, data=data) if isinstance(data, dict) else layer


def _read_instructions(found: Found) -> None:
    for path in (*map(Path, _MANAGED_INSTRUCTIONS), claude_home() / "CLAUDE.md"):
        if os.path.lexists(path) and found.take(found.personal("claude", path), "", "instructions"):
            found.instructions.append(path)
    rules = claude_home() / "rules"
    has_rules = any(files for _, _, files in os.walk(rules)) or any(rules.glob("*/"))
    if has_rules and found.take(found.personal("claude", rules), "", "instructions"):
        found.instructions.append(rules)


def _read_looks(found: Found, layer: Layer) -> None:
    if style := found.read(layer, "outputStyle", str):
        # A project may choose a style with no trust, as it may in our own settings.
        asked = layer if layer.personal else replace(layer, withheld="")
        if found.take(asked, "outputStyle", f"the output style {style:.80}"):
            found.set(layer, "styles.name", style)
    command = found.read(layer, "statusLine.command", str)
    if command:
        found.take(layer, "statusLine", f"runs {one_line(command, 55)}")
        # Even one that is withheld is listed, so that `harmless trust` shows its scripts.
        found.status_lines.append(
            Hook(
                "StatusLine",
                kind="command",
                fields={"command": command},
                timeout=10,
                place=str(layer.path),
                environment={"CLAUDE_PROJECT_DIR": str(found.harness.project)},
                project=not layer.personal,
                inactive=layer.withheld,
                chosen=bool(layer.withheld),
            )
        )
    if globs := found.read(layer, "claudeMdExcludes", list[str]):
        if layer.trusted:
            found.set(layer, "instructions.exclude", globs)
            found.hold(layer, "claudeMdExcludes", "those files are not sent")
        else:
            found.skip(layer, "claudeMdExcludes", UNTRUSTED)


def _read_limits(found: Found, layer: Layer) -> None:
    mode = found.read(layer, "permissions.defaultMode", str)
    if mode == "plan" or (mode and layer.trusted):
        found.starts_in_plan = mode == "plan"
    if found.read(layer, key := "disableSkillShellExecution", bool, ["Bash"]):
        found.set(layer, "skills.inline_commands", False)
        found.hold(layer, key, "the `!` lines of skills do not run")
    overrides = found.read(layer, key := "skillOverrides", dict[str, str], ["Skill"]) or {}
    for name, state in overrides.items():
        if state == "off":
            found.disable_skill(layer, f"{key}.{name}", name)
        elif state == "user-invocable-only":
            found.rule("deny", f"Skill({name})", place(layer, key))
            found.hold(layer, f"{key}.{name}", "the model may not load that skill")
    for key in _NOT_HELD:
        if found.read(layer, key, bool | list[Any]):
            found.skip(layer, key, "Harmless has no such limit", tell=layer.trusted)


def _account_for_guards(found: Found, layer: Layer) -> None:
    table: Any = layer.data.get("permissions")
    inner = table.items() if isinstance(table, dict) else ()
    for key, value in (*layer.data.items(), *((f"permissions.{k}", v) for k, v in inner)):
        if key == "permissions.defaultMode" and value == "bypassPermissions":
            found.skip(layer, key, "to approve everything is a choice to make for Harmless itself")
        elif key == "permissions.defaultMode" and value == "plan":
            found.hold(layer, key, "sessions start in plan mode, unless you name a mode")
        elif key in _RESTRICTIONS or (key in _ONCE_TRUSTED and layer.trusted):
            found.hold(layer, key, (_RESTRICTIONS | _ONCE_TRUSTED)[key])
        elif key in _ONCE_TRUSTED:
            found.skip(layer, key, UNTRUSTED)
