"""Reading a bundle, in our layout or another agent's. Nothing is run."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harmless_assets import SettingsFile
from harmless_hooks import read_hooks
from harmless_hookspecs import ConfigError, Harness, replace

from .files import inside, json_object, read_file
from .values import Bundle, HookSource

MANIFESTS = (
    ".claude-plugin/plugin.json",
    "plugin.json",
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
)
ENTRY_FILE = ".marketplace-entry.json"
"""Written at installation: what a marketplace said of the bundle."""

_KINDS = {
    "skills": "skills",
    "commands": "commands",
    "agents": "agents",
    "output-styles": "outputStyles",
    "workflows": "workflows",
}


async def read_bundle(
    harness: Harness, root: Path, name: str, entry: SettingsFile | None = None
) -> Bundle:
    """`name` stands if no manifest gives one. `entry` is an `ENTRY_FILE` not yet written."""
    manifest = next(filter(None, (read_file(harness, root, path) for path in MANIFESTS)), None)
    fields: dict[str, tuple[SettingsFile, Any]] = {}
    if manifest:
        fields = {key: (manifest, value) for key, value in json_object(manifest).items()}
    picked = False
    if entry := entry or read_file(harness, root, ENTRY_FILE):
        record = json_object(entry)
        if record.get("version") != 1 or not isinstance(said := record.get("entry"), dict):
            raise ConfigError(f"{entry.path} is in a format that this Harmless does not know.")
        offered = {key: (entry, value) for key, value in said.items()}
        fields = offered if said.get("strict") is False else offered | fields
        if picked := bool(record.get("picks_skills") and "skills" in said):
            fields["skills"] = offered["skills"]
    values = {key: value for key, (_, value) in fields.items()}
    ours = manifest.path == root / "plugin.json" if manifest else (root / "hooks.json").exists()
    return Bundle(
        name=values.get("name", name),
        root=root,
        version=str(values["version"]) if values.get("version") else None,
        description=str(values.get("description") or ""),
        claude=not ours,
        assets={kind: _assets(root, kind, values.get(key), picked) for kind, key in _KINDS.items()},
        hooks=[
            await _hooks(harness, file)
            for file in _parts(harness, root, fields, "hooks", "hooks.json", "hooks/hooks.json")
        ],
        servers={
            name: (file.path, definition)
            for file in _parts(harness, root, fields, "mcpServers", "mcp.json", ".mcp.json")
            for name, definition in _servers(file).items()
        },
        unused=[part for part in (".lsp.json", "bin") if (root / part).exists()]
        + [key for key in ("lspServers", "userConfig", "dependencies") if values.get(key)],
    )


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _assets(root: Path, kind: str, declared: Any, picked: bool) -> list[Path]:
    paths = [inside(root, path, f"The manifest's {kind}") for path in _listed(declared)]
    if declared is None or (kind == "skills" and not picked):
        paths.insert(0, inside(root, kind, root))
    paths = [path for path in dict.fromkeys(paths) if path.exists()]
    if kind == "skills" and not paths and (root / "SKILL.md").is_file():
        return [root]
    return paths


def _parts(
    harness: Harness, root: Path, fields: dict[str, tuple[SettingsFile, Any]], key: str, *usual: str
) -> Iterator[SettingsFile]:
    """The usual files and those that the manifest names, once each, then what it has inline."""
    owner, declared = fields.get(key, (None, None))
    paths = [item for item in _listed(declared) if not isinstance(item, dict)]
    files = {}
    for path in (*usual, *paths):
        if file := read_file(harness, root, path):
            files[file.path] = file
        elif path in paths:
            raise ConfigError(f'The manifest of {root} names {path!r} in "{key}", which is absent.')
    yield from files.values()
    for item in _listed(declared):
        if owner and isinstance(item, dict):
            # The blank lines make a message point at the right line of the manifest.
            above = owner.text.partition(f'"{key}"')[0].count("\n")
            text = json.dumps(item if key in item else {key: item})
            yield replace(owner, text="\n" * above + text)


async def _hooks(harness: Harness, file: SettingsFile) -> HookSource:
    hooks = await read_hooks(harness, file)
    events = [(h.event, h.matcher, h.action if h.kind else "", h.inactive) for h in hooks]
    return HookSource(file.path, file.text, tuple(events))


def _servers(file: SettingsFile) -> dict[str, dict[str, Any]]:
    data = json_object(file)
    servers = data.get("mcpServers", {k: v for k, v in data.items() if k != "$schema"})
    if not isinstance(servers, dict):
        raise ConfigError(f'{file.place_of("mcpServers")}: "mcpServers" must be an object.')
    for name, server in servers.items():
        fields = server if isinstance(server, dict) else {}
        if not isinstance(fields.get("command", fields.get("url")), str):
            raise ConfigError(f'{file.place_of(name)}: {name!r} needs a "command" or a "url".')
        if not isinstance(fields.get("args", []), list):
            raise ConfigError(f'{file.place_of(name)}: the "args" of {name!r} must be an array.')
    return servers
