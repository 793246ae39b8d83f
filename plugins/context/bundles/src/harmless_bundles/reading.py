"""Reading a bundle, in our layout or another agent's. Nothing is run."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from harmless_assets import Foreign, SettingsFile
from harmless_hooks import read_hooks
from harmless_hookspecs import ConfigError, HarmlessError, Harness, each_text, replace, to_json

from .files import inside, json_object, read_file
from .values import Bundle, HookSource, Servers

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
_UNUSED_KEYS = {
    "dependencies": "the plugins that it depends on are not installed with it",
    "channels": "Harmless has no channels",
    "monitors": "a bundle starts no monitors",
    "settings": "a bundle changes no settings",
    "apps": "these are ChatGPT's connectors",
    "experimental": "Harmless has none of these parts",
}
_UNUSED_FILES = {"monitors": "monitors", "settings.json": "settings", ".app.json": "apps"}
_MAY_GUARD = r"""(?i)pretooluse|hooks["']?\s*:[\s\[]*["']"""
_OPTION = r"\$\{user_config\.(\w+)\}"


def entry_file(root: Path, entry: Mapping[str, Any], *, picks_skills: bool) -> SettingsFile:
    said = {key: value for key, value in entry.items() if key != "source"}
    record = {"version": 1, "entry": said, "picks_skills": picks_skills}
    return SettingsFile(root / ENTRY_FILE, to_json(record, indent=2), True)


async def read_bundle(
    harness: Harness,
    root: Path,
    name: str,
    entry: SettingsFile | None = None,
    options: Mapping[str, Any] | None = None,
) -> Bundle:
    """`name` stands if no manifest gives one. `entry` is an `ENTRY_FILE` that is not on disk.

    A part that cannot be read is among its `problems`, and spoils no other.
    """
    reader = _Reader(harness, root)
    reader.read_fields(entry)
    reader.read_options(options or {})
    values, manifest = reader.values, reader.manifest
    ours = manifest == root / "plugin.json" if manifest else (root / "hooks.json").exists()
    return Bundle(
        name=values.get("name", name),
        root=root,
        version=str(values["version"]) if values.get("version") else None,
        description=str(values.get("description") or ""),
        claude=not ours,
        assets={kind: reader.assets(kind, key) for kind, key in _KINDS.items()},
        hooks=await reader.hooks(),
        servers=reader.servers("mcpServers", "mcp.json", ".mcp.json"),
        language_servers=reader.servers("lspServers", ".lsp.json"),
        programs=reader.programs(),
        options=reader.options,
        secret_options=reader.secret_options,
        unused=reader.unused(),
        problems=reader.problems,
        settings_files=reader.settings_files,
    )


def with_options(data: Any, options: Mapping[str, str]) -> Any:
    return each_text(data, lambda text: re.sub(_OPTION, lambda m: options.get(m[1], m[0]), text))


class _Reader:
    def __init__(self, harness: Harness, root: Path) -> None:
        self._harness, self._root = harness, root
        self._owners: dict[str, SettingsFile] = {}
        self._picks_skills = False
        self.manifest = next((root / m for m in MANIFESTS if os.path.lexists(root / m)), None)
        self.values: dict[str, Any] = {}
        self.options: dict[str, str] = {}
        self.secret_options: list[str] = []
        self.problems: list[Foreign] = []
        self.settings_files = [root / name for name in MANIFESTS]
        self._unread: list[HookSource] = []

    @contextmanager
    def _part(self, key: str) -> Iterator[None]:
        try:
            yield
        except (HarmlessError, OSError) as error:
            self.problems.append(Foreign(self._root, key, False, str(error)))

    @contextmanager
    def _holding_hooks(self, path: Path) -> Iterator[None]:
        """A file that fails here may have held a guard, or named a file with one."""
        try:
            yield
        except (HarmlessError, OSError) as error:
            text = None
            with suppress(HarmlessError, OSError):
                if file := read_file(self._harness, self._root, str(path)):
                    text = file.text
            if text is None or re.search(_MAY_GUARD, text):
                self._unread.append(HookSource(path, "", (), str(error)))
            raise

    def read_fields(self, entry: SettingsFile | None) -> None:
        fields: dict[str, tuple[SettingsFile, Any]] = {}
        with self._part("manifest"), self._holding_hooks(self.manifest or self._root):
            if self.manifest and (file := read_file(self._harness, self._root, str(self.manifest))):
                fields = {key: (file, value) for key, value in json_object(file).items()}
        with self._part("marketplace entry"), self._holding_hooks(self._root / ENTRY_FILE):
            if entry := entry or read_file(self._harness, self._root, ENTRY_FILE):
                record = json_object(entry)
                if record.get("version") != 1 or not isinstance(said := record.get("entry"), dict):
                    raise ConfigError(
                        f"{entry.path} is in a format that this Harmless does not know."
                    )
                offered = {key: (entry, value) for key, value in said.items()}
                fields = offered if said.get("strict") is False else offered | fields
                if record.get("picks_skills") and "skills" in said:
                    self._picks_skills, fields["skills"] = True, offered["skills"]
        self._owners = {key: file for key, (file, _) in fields.items()}
        self.values = {key: value for key, (_, value) in fields.items()}

    def read_options(self, given: Mapping[str, Any]) -> None:
        declared = self.values.get("userConfig")
        for key, option in declared.items() if isinstance(declared, dict) else ():
            said = option if isinstance(option, dict) else {}
            value = given.get(key, said.get("default", None if said.get("required") else ""))
            if value is not None and re.fullmatch(r"\w+", key):
                words = (v if isinstance(v, str) else json.dumps(v) for v in _listed(value))
                self.options[key] = ",".join(words)
                self.secret_options += [key] if said.get("sensitive") else []

    def assets(self, kind: str, key: str) -> list[Path]:
        declared, paths = self.values.get(key), []
        usual = declared is None or (kind == "skills" and not self._picks_skills)
        for path in [kind] * usual + _listed(declared):
            with self._part(key):
                paths.append(inside(self._root, path, f"The bundle's {kind}"))
        paths = [path for path in dict.fromkeys(paths) if os.path.exists(path)]
        if kind == "skills" and not paths and os.path.isfile(self._root / "SKILL.md"):
            return [self._root]
        return paths

    async def hooks(self) -> list[HookSource]:
        sources = []
        for written in self._files("hooks", "hooks.json", "hooks/hooks.json"):
            file, events = written, []
            with self._part("hooks"):
                if re.search(_OPTION, file.text):
                    filled = with_options(json_object(file), self.options)
                    file = replace(file, text=json.dumps(filled))
                hooks = await read_hooks(self._harness, file)
                events = [(h.event, h.matcher, h.action * bool(h.kind), h.inactive) for h in hooks]
            # The hooks plugin decides what becomes of a guard that cannot be read.
            sources.append(HookSource(file.path, file.text, tuple(events)))
        return [*sources, *self._unread]

    def servers(self, key: str, *usual: str) -> Servers:
        found: Servers = {}
        for file in self._files(key, *usual):
            with self._part(key):
                data = json_object(file)
                bare = {k: v for k, v in data.items() if k != "$schema"}
                servers = data.get(key, data.get("mcp_servers", bare))
                if not isinstance(servers, dict):
                    raise ConfigError(f'{file.place_of(key)}: "{key}" must be an object.')
                for name, server in servers.items():
                    with self._part(f"{key}.{name}"):
                        found[name] = file.path, _checked_server(file, name, server)
        return found

    def programs(self) -> Path | None:
        if os.path.isdir(self._root / "bin"):
            with self._part("bin"):
                if os.pathsep in str(self._root):
                    raise ConfigError(f"{self._root} has a colon, so it cannot be on the PATH.")
                return inside(self._root, "bin", self._root)
        return None

    def unused(self) -> list[Foreign]:
        keys = {key: key for key in _UNUSED_KEYS if self.values.get(key)}
        keys |= {name: key for name, key in _UNUSED_FILES.items() if (self._root / name).exists()}
        found = [Foreign(self._root, name, False, _UNUSED_KEYS[key]) for name, key in keys.items()]
        declared = self.values.get("userConfig")
        lacking = (
            [k for k in declared if k not in self.options] if isinstance(declared, dict) else []
        )
        why = "it has no value, so no server that needs it starts"
        return found + [Foreign(self._root, f"userConfig.{key}", False, why) for key in lacking]

    def _files(self, key: str, *usual: str) -> list[SettingsFile]:
        """The usual files and those that the manifest names, once each, then what it has inline."""
        declared = _listed(self.values.get(key))
        paths = [item for item in declared if not isinstance(item, dict)]
        files = {}
        for path in (*usual, *paths):
            owner = self._root / path if path in usual else self._owners[key].path
            guarded = self._holding_hooks(owner) if key == "hooks" else nullcontext()
            with self._part(key), guarded:
                self.settings_files.append(inside(self._root, path, self._root))
                file = read_file(self._harness, self._root, path)
                if file:
                    files[file.path] = file
                elif path in paths:
                    raise ConfigError(
                        f'The manifest of {self._root} names {path!r} in "{key}", which is absent.'
                    )
        inline = []
        for item in (item for item in declared if isinstance(item, dict)):
            # The blank lines make a message point at the right line of the manifest.
            above = self._owners[key].text.partition(f'"{key}"')[0].count("\n")
            text = json.dumps(item if key in item else {key: item})
            inline.append(replace(self._owners[key], text="\n" * above + text))
        return [*files.values(), *inline]


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _checked_server(file: SettingsFile, name: str, server: Any) -> dict[str, Any]:
    fields = server if isinstance(server, dict) else {}
    if not isinstance(fields.get("command", fields.get("url")), str):
        raise ConfigError(f'{file.place_of(name)}: {name!r} needs a "command" or a "url".')
    if not isinstance(fields.get("args", []), list):
        raise ConfigError(f'{file.place_of(name)}: the "args" of {name!r} must be an array.')
    return fields
