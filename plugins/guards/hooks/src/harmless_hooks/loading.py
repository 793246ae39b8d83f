"""Finding the hooks, and which of them are active."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from harmless_assets import Hook, HookKind, SettingsFile, claude_settings, read_settings_file
from harmless_hookspecs import ConfigError, HarmlessError, Harness, Value, did_you_mean, replace

from .parsing import Parser
from .values import CLAUDE_EVENTS, OWN_EVENTS, PROJECT_FILE, HookFile, HookSettings

T = TypeVar("T")

_UNTRUSTED = "the project is not trusted as it stands; run `harmless trust`"
_UNSUPPORTED = "Harmless does not have this event"
_MANAGED = "managed-settings.json"
_EVENTS = (*OWN_EVENTS, *CLAUDE_EVENTS)


class Found(Value, frozen=True):
    hooks: list[Hook]
    kinds: dict[str, HookKind]
    notices: list[str]


async def find_hooks(harness: Harness) -> Found:
    """Every hook, active or not. Nothing is run."""
    hooks = [_checked(hook) for hook in await _offered(harness, "register_hooks", Hook)]
    sources = [*await _offered(harness, "register_hook_files", HookFile), *_own_files(harness)]
    files = [
        (file if source.text is None else replace(file, text=source.text), source)
        for source in sources
        if (file := read_settings_file(harness, source.path, project=source.project))
    ]
    own = harness.settings(HookSettings)
    settings = claude_settings(harness, own.settings_json, files=own.claude_settings)
    kinds = await _kinds(harness) if hooks or files or settings else {}
    notices = []
    for file, source in (*files, *((file, None) for file in settings)):
        try:
            hooks += _read(harness, file, source, kinds)
        except ConfigError as error:
            if file.trusted:
                raise
            notices.append(f"No hooks are read from this untrusted file. {error}")
    if hooks:
        hooks = list(_switched(harness, hooks, settings))
    if events := sorted({hook.event for hook in hooks if hook.inactive == _UNSUPPORTED}):
        notices.append(f"Harmless does not run Claude Code's hooks for {', '.join(events)}.")
    # Of a project that was untrusted at the start, the kernel has told the user.
    if harness.trust.granted and any(hook.inactive == _UNTRUSTED for hook in hooks):
        notices.append(f"The project's hooks do not run: {_UNTRUSTED} and start again.")
    return Found(hooks, kinds, notices)


async def read_hooks(harness: Harness, file: SettingsFile) -> list[Hook]:
    """The hooks of a file in either format, to check or show. A mistake raises `ConfigError`."""
    kinds: dict[str, HookKind] = {}
    with suppress(HarmlessError):  # With this plugin disabled, nothing supplies a kind.
        kinds = await _kinds(harness)
    hooks = Parser(file, kinds).hook_file()
    return [h if h.event in _EVENTS else replace(h, inactive=_UNSUPPORTED) for h in hooks]


async def _kinds(harness: Harness) -> dict[str, HookKind]:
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


def _read(
    harness: Harness, file: SettingsFile, source: HookFile | None, kinds: dict[str, HookKind]
) -> list[Hook]:
    if source is None and "hook" not in file.text.lower():
        return []
    parser = Parser(file, kinds)
    hooks = parser.hook_file() if source else parser.settings_file()
    project = source.project if source else file.path.parent == harness.project / ".claude"
    folders = {
        "CLAUDE_PROJECT_DIR": harness.project,
        "CLAUDE_PLUGIN_ROOT": source and source.root,
        "CLAUDE_PLUGIN_DATA": source and source.data,
        # Bytecode beside a project's scripts would count as a change, and end the trust in it.
        "PYTHONPYCACHEPREFIX": source and project and source.data and source.data / "pycache",
    }
    environment = {name: str(folder) for name, folder in folders.items() if folder}
    changes: dict[str, Any] = {"environment": environment, "project": project}
    if not file.trusted:
        changes["inactive"] = _UNTRUSTED
    return [
        replace(hook, **({} if hook.event in _EVENTS else {"inactive": _UNSUPPORTED}) | changes)
        for hook in hooks
    ]


def _switched(harness: Harness, hooks: list[Hook], files: list[SettingsFile]) -> Iterator[Hook]:
    """Apply the settings that turn hooks off. An untrusted project has no say."""
    trusted = [(f, f.json()) for f in files if f.trusted and "hook" in f.text.lower()]
    managed = tuple(str(file.path) for file, _ in trusted if file.path.name == _MANAGED)
    off = managed_off = ""
    for file, data in trusted:
        if "disableAllHooks" in data:
            off = f"disableAllHooks in {file.path}" if data["disableAllHooks"] is True else ""
        if file.path.name == _MANAGED:
            managed_off = off if data.get("disableAllHooks") is True else ""
            if data.get("allowManagedHooksOnly") is True:
                off = f"allowManagedHooksOnly in {file.path}"
    enabled = harness.settings(HookSettings).enabled
    for hook in hooks:
        reason = "" if enabled else "the setting hooks.enabled is false"
        if hook.event not in OWN_EVENTS and not hook.function:
            reason = reason or (managed_off if hook.place.startswith(managed) else off)
        yield replace(hook, inactive=reason) if reason else hook
