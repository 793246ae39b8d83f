"""Files that hold rules or hooks, ours and Claude Code's, and whether each is trusted."""

import json
import os
from pathlib import Path
from typing import Any

from harmless_hookspecs import ConfigError, Harness, Value

from .foreign import claude_home
from .places import repository

CLAUDE_PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
CLAUDE_MODES = {
    "ask": "default",
    "accept-edits": "acceptEdits",
    "always-approve": "bypassPermissions",
}
"""Our modes that Claude Code names otherwise."""

_MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)
_LARGEST = 1_000_000


class SettingsFile(Value, frozen=True):
    path: Path
    text: str
    trusted: bool
    """It is the user's own, or the project is trusted with just this text in it."""
    project: bool = False
    problem: str = ""
    """Why another program's file could not be read. It then has no text."""

    def json(self) -> Any:
        """An empty file reads as an empty object."""
        try:
            return json.loads(self.text) if self.text.strip() else {}
        except json.JSONDecodeError as error:
            raise ConfigError(
                f"{self.path}:{error.lineno}: this is not valid JSON ({error.msg}). Mend the file."
            ) from None
        except (RecursionError, ValueError):
            raise ConfigError(f"{self.path}: this JSON is too deep or too long to read.") from None

    def foreign_json(self) -> Any:
        """Another program's file, which may have comments and trailing commas."""
        if self.problem:
            raise ConfigError(self.problem)
        try:
            return self.json()
        except ConfigError as error:
            import pyjson5  # noqa: PLC0415

            try:
                return pyjson5.decode(self.text)
            except pyjson5.Json5Exception:
                raise error from None

    def place_of(self, value: str) -> str:
        """FILE:LINE of a quoted string in JSON or TOML, or FILE if it is spelt some other way."""
        for quoted in (json.dumps(value, ensure_ascii=False), json.dumps(value), f"'{value}'"):
            if (at := self.text.find(quoted)) >= 0:
                return f"{self.path}:{self.text.count(chr(10), 0, at) + 1}"
        return str(self.path)


def read_settings_file(harness: Harness, path: Path, *, project: bool) -> SettingsFile | None:
    """None if there is no such file. One that cannot be used raises `ConfigError`.

    In an untrusted project it is passed over with a warning, so that it cannot stop the start.
    """
    if not os.path.lexists(path):
        return None
    try:
        return _read(harness, path, project)
    except ConfigError as error:
        if not project or harness.trust.granted:
            raise
        harness.warn(f"An untrusted file is ignored. {error}")
        return None


def read_foreign_file(harness: Harness, path: Path, *, project: bool) -> SettingsFile | None:
    """The same for another program's file, which never raises, and may have a `problem`."""
    if not os.path.lexists(path):
        return None
    try:
        return _read(harness, path, project)
    except ConfigError as error:
        return SettingsFile(path, "", not project, project, str(error))


def _read(harness: Harness, path: Path, project: bool) -> SettingsFile:
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST:
            raise ConfigError(f"{path} must be a regular file of under 1 MB. Mend or remove it.")
        data = path.read_bytes()
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return SettingsFile(path, text, not project or harness.trust.covers(path, data), project)


def claude_settings(harness: Harness, given: str = "", *, files: bool = True) -> list[SettingsFile]:
    """Claude Code's settings files that exist, weakest first, with the text of `--settings`."""
    user = claude_home() / "settings.json"
    shared, local = CLAUDE_PROJECT_SETTINGS
    # It takes the local file from the top of the repository too.
    paths = [harness.project / shared, repository(harness.project) / local, harness.project / local]
    own = [path for path in dict.fromkeys(paths) if path != user]
    found = [
        read_foreign_file(harness, path, project=path in own) if files else None
        for path in (user, *own, *map(Path, _MANAGED))
    ]
    found.insert(-len(_MANAGED), SettingsFile(Path("--settings"), given, True) if given else None)
    return [file for file in found if file]
