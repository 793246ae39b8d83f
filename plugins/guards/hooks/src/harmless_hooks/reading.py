"""The hooks of one file, in our format or Claude Code's."""

from typing import Any

from harmless_assets import Hook, HookKind, SettingsFile, read_foreign_file, read_settings_file
from harmless_hookspecs import ConfigError, Harness, replace

from .activity import placed
from .parsing import Parser, unreadable
from .values import HookFile


def from_file(
    harness: Harness, source: HookFile, kinds: dict[str, HookKind], *, ours: bool
) -> list[Hook]:
    """Only a file that was written for Harmless, and is trusted, can stop the start."""
    read = read_settings_file if ours else read_foreign_file
    if not (file := read(harness, source.path, project=source.project)):
        return []
    if source.text is not None:
        file = replace(file, text=source.text)
    file = replace(
        file, trusted=file.trusted and not source.untrusted, problem=source.problem or file.problem
    )
    try:
        hooks = Parser(file, file.json() if ours else file.foreign_json(), kinds).hook_file()
    except ConfigError as error:
        if ours and file.trusted:
            raise
        hooks = [unreadable(str(file.path), str(error), None if file.problem else file.text)]
    return placed(harness, hooks, source, file.trusted)


def from_settings(
    harness: Harness, file: SettingsFile, data: dict[str, Any], kinds: dict[str, HookKind]
) -> list[Hook]:
    hooks = Parser(file, data, kinds).settings_file()
    return placed(harness, hooks, HookFile(file.path, file.project), file.trusted)
