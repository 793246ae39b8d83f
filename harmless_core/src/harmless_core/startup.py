"""Loading a project's plugins and settings, which depend on each other.

The user's settings say which plugins load, those plugins say what needs trust, and trust says
whether the project's own plugins and settings count.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from harmless_hookspecs import ConfigError, Option, Settings

from .config.core import CORE_OPTIONS, CoreSettings
from .config.keys import Key, parse_key, read_values
from .config.layers import Config
from .config.schema import Schema, Table
from .config.trust import Trust
from .folders import PROJECT_FOLDER, Folders
from .journal import Journal
from .plugins.discovery import (
    Plugin,
    Status,
    given_plugin,
    installed_plugins,
    is_bundled,
    loose_plugins,
)
from .plugins.manifest import Entry, Manifest
from .plugins.registry import Registry, failure_notice

DISABLED = ("plugins", "disabled")
# So that a stranger's repository cannot keep Harmless from starting.
_PASSED_OVER = "This is passed over, as the project is not trusted."
_OWN_FLAGS = ("--print", "--continue", "--resume", "--safe", "--version", "--help")


class Startup:
    def __init__(
        self,
        project: Path,
        folders: Folders,
        journal: Journal,
        *,
        safe: bool,
        only: Collection[str] | None,
        given: Iterable[object],
        flags: Mapping[Key, Any],
    ) -> None:
        self.manifest = Manifest(folders.data)
        self.registry = Registry(journal, self.manifest)
        self.config = Config(Schema())
        self.flags = list(CORE_OPTIONS)
        self.options = {option.flag: option for option in CORE_OPTIONS}
        """Those of `flags` that name a setting."""
        self.user_file = folders.config_dirs[-1] / "config.toml"
        self.project_file = project / PROJECT_FOLDER / "config.toml"
        self._safe, self._only, self._taken = safe, only, {*_OWN_FLAGS, *self.options}

        # Started in the folder that holds HARMLESS_HOME, the user's files are not a project's.
        has_own = Path(os.path.realpath(self.project_file.parent)) != folders.config
        # A working folder that an overlay keeps is a model's to fill, so it has no say in anything.
        is_kept = project.parent == folders.overlay
        has_own = has_own and not is_kept
        files = (folder / "config.toml" for folder in folders.config_dirs)
        user = {str(path): read_values(path) for path in files}
        try:
            own, mistake = read_values(self.project_file) if has_own else {}, None
        except ConfigError as error:
            own, mistake = {}, error
        disabled = [name for values in (*user.values(), flags) for name in _disabled_in(values)]
        self._load(installed_plugins(self.manifest), disabled)
        self.manifest.save()
        loose = (loose_plugins(folder / "plugins", "user") for folder in folders.config_dirs)
        self._load({plugin.name: plugin for found in loose for plugin in found}.values(), disabled)
        self._load(map(given_plugin, given), disabled)
        self.trust = Trust(project, folders.data, own, self.config.schema, possible=not is_kept)
        if mistake and self.trust.was_trusted:
            raise mistake
        if mistake:
            self.config.warnings.append(f"{_PASSED_OVER} {mistake}")
        if has_own:
            self._load(
                loose_plugins(self.project_file.with_name("plugins"), "project"),
                disabled + _disabled_in(own) if self.trust.granted else disabled,
                None if self.trust.granted else "untrusted",
            )
        self._lay_settings(user, own)
        disabled = list(self.config.get(CoreSettings).plugins.disabled)
        for plugin in self.registry.loaded():
            if plugin.name in disabled:
                self.registry.unload(plugin, "disabled")
        self.registry.connect_hooks()

    @cached_property
    def commands(self) -> list[Entry]:
        """The installed commands. A plugin that is not loaded has none."""
        packages: dict[str, dict[str, bool]] = {}
        for plugin in self.registry.plugins.values():
            if plugin.entry:
                modules = packages.setdefault(_package(plugin.entry), {})
                modules[plugin.entry.module] = plugin.status == "loaded"
        return [
            entry
            for entry in self.manifest.entries("harmless.commands")
            if _is_offered(entry, packages.get(_package(entry), {}))
            and (not self._safe or is_bundled(entry.distribution))
        ]

    def notices(self) -> Iterator[str]:
        yield from self.config.warnings
        for plugin in self.registry.plugins.values():
            if plugin.status == "failed":
                yield failure_notice(plugin)
        if items := self.trust.ignored:
            state = (
                "has changed since you trusted it" if self.trust.was_trusted else "is not trusted"
            )
            more = f" and {len(items) - 5} more" if len(items) > 5 else ""
            yield (
                f"This project {state}, so these are ignored: {', '.join(items[:5])}{more}.\n"
                "Run `harmless trust` to review them."
            )

    def _load(
        self, plugins: Iterable[Plugin], disabled: list[str], held: Status | None = None
    ) -> None:
        for plugin in plugins:
            left_out = self._only is not None and plugin.name not in self._only
            if (self._safe and not plugin.bundled) or (left_out and plugin.source == "installed"):
                self.registry.add(plugin, disabled, "skipped")
                continue
            self.registry.add(plugin, disabled, held)
            if plugin.status == "loaded":
                with self.registry.attempt(plugin):
                    self._take_declarations(plugin)

    def _take_declarations(self, plugin: Plugin) -> None:
        for settings in self.registry.declared(plugin, "register_settings", Settings):
            self.config.schema.add(settings if isinstance(settings, Table) else Table.of(settings))
        for option in self.registry.declared(plugin, "register_options", Option):
            is_own = not (option.borrowed or option.refused)
            if option.flag[:2] != "--" or (is_own and option.flag in self._taken):
                raise ConfigError(f"The flag {option.flag} is taken, or does not start with --.")
            if option.setting:
                self.config.schema.shape_of(parse_key(option.setting))
                self.options[option.flag] = option
            self._taken.update([option.flag] * is_own)
            self.flags.append(option)

    def _lay_settings(self, user: Mapping[str, Mapping[Key, Any]], own: Mapping[Key, Any]) -> None:
        config = self.config
        absent = [name for name, p in self.registry.plugins.items() if p.status != "loaded"]
        for origin, values in user.items():
            config.lay(config.checked(values, origin, absent), "user", origin)
        known = len(config.problems)
        valid = config.checked(own, str(self.project_file), absent)
        if not self.trust.was_trusted:
            config.warnings += [f"{_PASSED_OVER} {problem}" for problem in config.problems[known:]]
            del config.problems[known:]
        if not self.trust.granted:
            valid = {key: value for key, value in valid.items() if config.schema.is_safe(key)}
        config.lay(valid, "project", str(self.project_file))
        config.lay_environment()


def _package(entry: Entry) -> str:
    return entry.module.partition(".")[0]


def _is_offered(command: Entry, loaded: Mapping[str, bool]) -> bool:
    """Of a package's plugins, it goes with the innermost that holds it, or else with them all."""
    holders = [module for module in loaded if f"{command.module}.".startswith(f"{module}.")]
    return loaded[max(holders, key=len)] if holders else all(loaded.values())


def _disabled_in(values: Mapping[Key, Any]) -> list[str]:
    names = values.get(DISABLED)
    return list(names) if isinstance(names, list | tuple) else []
