"""Finding the hooks, and which of them are active."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from harmless_assets import (
    Hook,
    HookKind,
    SettingsFile,
    claude_settings,
    codex_home,
    read_foreign_file,
    repository,
)
from harmless_hookspecs import ConfigError, HarmlessError, Harness, Value, did_you_mean

from .activity import switched
from .values import (
    CLAUDE_EVENTS,
    CODEX_MANAGED,
    OWN_EVENTS,
    PROJECT_FILE,
    STATUS_LINE,
    HookFile,
    HookSettings,
)

T = TypeVar("T")

_MANAGED = "managed-settings.json"
_CODEX_NAMES = ("hooks.json", "config.toml")
_EVENTS = (*OWN_EVENTS, *CLAUDE_EVENTS, STATUS_LINE)


class Found(Value, frozen=True):
    hooks: list[Hook]
    off: str
    """Why Claude Code's settings turn its hooks off, if they do."""
    files: list[Path]
    """Those that plugins offer, and that need no trust."""


async def find_hooks(harness: Harness) -> Found:
    """Every hook, active or not, but for those of skills and agents. Nothing is run."""
    hooks = [_checked(hook) for hook in await _offered(harness, "register_hooks", Hook)]
    offered = await _offered(harness, "register_hook_files", HookFile)
    ours = [source for source in _own_files(harness) if os.path.lexists(source.path)]
    own = harness.settings(HookSettings)
    settings = _with_hooks(claude_settings(harness, own.settings_json, files=own.claude_settings))
    theirs = _codex_files(harness) if own.codex else []
    if offered or ours or settings or theirs:
        from .codex import codex_hooks  # noqa: PLC0415
        from .reading import from_file, from_settings  # noqa: PLC0415

        kinds = await hook_kinds(harness)
        for source in (*offered, *ours):
            hooks += from_file(harness, source, kinds, ours=source in ours)
        for file, data in settings:
            hooks += from_settings(harness, file, data, kinds)
        hooks += codex_hooks(harness, theirs, kinds)
    off, managed_off = _switches(settings)
    managed = tuple(str(file.path) for file, _ in settings if file.path.name == _MANAGED)
    hooks = [
        switched(harness, hook, managed_off if hook.place.startswith(managed) else off)
        for hook in hooks
    ]
    return Found(hooks, off, [source.path for source in offered if not source.project])


async def read_hooks(harness: Harness, file: SettingsFile) -> list[Hook]:
    """The hooks of a file in either format, to check or show.

    A mistake in ours, or in the file as a whole, raises `ConfigError`.
    """
    from .parsing import Parser  # noqa: PLC0415

    kinds: dict[str, HookKind] = {}
    with suppress(HarmlessError):  # With this plugin disabled, nothing supplies a kind.
        kinds = await hook_kinds(harness)
    return Parser(file, file.foreign_json(), kinds).hook_file()


async def hook_kinds(harness: Harness) -> dict[str, HookKind]:
    return await harness.hooks.strict.merge("register_hook_kinds", HookKind, harness=harness)


async def _offered(harness: Harness, name: str, kind: type[T]) -> list[T]:
    answers = await harness.hooks.strict.collect(name, harness=harness)
    if not all(isinstance(answer, list | tuple) for answer in answers) or not all(
        isinstance(item, kind) for answer in answers for item in answer
    ):
        raise ConfigError(f"A plugin's {name} must return a list of {kind.__name__}. Mend it.")
    return [item for answer in answers for item in answer]


def _checked(hook: Hook) -> Hook:
    if hook.event not in _EVENTS:
        raise ConfigError(
            f"The hook {hook.action} of a plugin has the unknown event {hook.event!r}."
            f"{did_you_mean(hook.event, _EVENTS)}"
        )
    return hook


def _own_files(harness: Harness) -> Iterator[HookFile]:
    user = [folder / "hooks.json" for folder in harness.config_dirs]
    yield from (HookFile(path, project=False) for path in user)
    if (project := harness.project / PROJECT_FILE) not in user:
        yield HookFile(project, project=True)


def _codex_files(harness: Harness) -> list[SettingsFile]:
    """Those that may have hooks."""
    own = dict.fromkeys(top / ".codex" for top in (repository(harness.project), harness.project))
    places = [(CODEX_MANAGED / name, False) for name in (*_CODEX_NAMES, "requirements.toml")]
    places += [(codex_home() / name, False) for name in _CODEX_NAMES]
    places += [(top / name, True) for top in own if top != codex_home() for name in _CODEX_NAMES]
    files = (read_foreign_file(harness, path, project=project) for path, project in places)
    return [f for f in files if f and (f.path.suffix == ".json" or f.problem or "hooks" in f.text)]


def _with_hooks(files: list[SettingsFile]) -> list[tuple[SettingsFile, dict[str, Any]]]:
    """The permissions plugin answers for settings that cannot be read at all."""
    found = []
    for file in (file for file in files if "hook" in file.text.lower()):
        with suppress(ConfigError):
            if isinstance(data := file.foreign_json(), dict):
                found.append((file, data))
    return found


def _switches(files: list[tuple[SettingsFile, dict[str, Any]]]) -> tuple[str, str]:
    """Why Claude Code's hooks are off, and its managed ones. An untrusted project has no say."""
    off = managed_off = ""
    for file, data in (pair for pair in files if pair[0].trusted):
        if "disableAllHooks" in data:
            off = f"disableAllHooks in {file.path}" if data["disableAllHooks"] is True else ""
        if file.path.name == _MANAGED:
            managed_off = off if data.get("disableAllHooks") is True else ""
            if data.get("allowManagedHooksOnly") is True:
                off = f"allowManagedHooksOnly in {file.path}"
    return off, managed_off
