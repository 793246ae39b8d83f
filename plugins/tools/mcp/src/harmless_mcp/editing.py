"""Adding and removing entries, with the rest of the file kept."""

import json
from pathlib import Path
from typing import Any

from harmless_assets import read_settings_file
from harmless_core import write_private
from harmless_hookspecs import ConfigError, Harness

from .definitions import PROJECT_FILES, USER_FILE, entries_of, parse_entry
from .names import server_name


def add_entry(harness: Harness, name: str, entry: dict[str, Any], *, project: bool) -> Path:
    if server_name(name) != name:
        raise ConfigError(
            f"A server's name is up to 40 letters, digits, - and single _. Try {server_name(name)}."
        )
    try:
        parse_entry(entry)
    except ValueError as error:
        raise ConfigError(f"{name} cannot be added: {error}") from None
    path = _files(harness, project)[0]
    data = _load(harness, path) or {"mcpServers": {}}
    entries = entries_of(data, path)
    if name in map(server_name, entries):
        raise ConfigError(f"{path} already has {name}. Remove it first, or choose another name.")
    entries[name] = entry
    _save(path, data)
    return path


def remove_entry(harness: Harness, name: str, *, project: bool) -> Path:
    paths = _files(harness, project)
    for path in paths:
        data = _load(harness, path)
        entries = entries_of(data, path)
        for written in entries:
            if name in (written, server_name(written)):
                del entries[written]
                _save(path, data)
                return path
    hint = "" if project else " For one of the project's, add --project."
    raise ConfigError(f"There is no server {name!r} in {' or '.join(map(str, paths))}.{hint}")


def _files(harness: Harness, project: bool) -> list[Path]:
    if not project:
        return [harness.config_dir / USER_FILE]
    if not harness.has_project:
        raise ConfigError("This is a chat with no project. Leave out --project.")
    paths = [harness.project / name for name in reversed(PROJECT_FILES)]
    for path in paths:
        if not path.resolve().is_relative_to(harness.project.resolve()):
            raise ConfigError(f"{path} is a link that leads out of the project. Edit it yourself.")
    return paths


def _load(harness: Harness, path: Path) -> Any:
    # Read as the user's own, so that a file which cannot be read is never taken for a missing one.
    file = read_settings_file(harness, path, project=False)
    return file.json() if file else {}


def _save(path: Path, data: Any) -> None:
    write_private(path, (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode())
