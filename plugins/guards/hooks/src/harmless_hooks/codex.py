"""Codex's hook files, and its record of which the user has reviewed or switched off."""

import hashlib
import json
import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from harmless_assets import Hook, HookKind, SettingsFile, codex_home
from harmless_core import parse_toml
from harmless_hookspecs import ConfigError, Harness, replace

from .activity import UNREVIEWED, only_guarding, placed, turned_off
from .parsing import Parser, unreadable
from .values import CODEX_MANAGED, HookFile, HookSettings

_NOT_AGREED = "you have not agreed to it; see `harmless switching`"
_NO_MATCHER = ("UserPromptSubmit", "Stop")


def codex_hooks(
    harness: Harness, files: list[SettingsFile], kinds: dict[str, HookKind]
) -> Iterator[Hook]:
    config = _user_config(files)
    states, features = _table(_table(config, "hooks"), "state"), _table(config, "features")
    is_off = features.get("hooks", features.get("codex_hooks")) is False
    for file in files:
        for hook in placed(
            harness, _read(file, kinds), HookFile(file.path, file.project), file.trusted
        ):
            state = _table(states, ":".join(map(str, (file.path, _label(hook), *hook.index))))
            if file.path.parent == CODEX_MANAGED:
                yield hook
            elif is_off or state.get("enabled") is False:
                yield turned_off(hook, f"it is switched off in {codex_home() / 'config.toml'}")
            elif not (file.project or harness.settings(HookSettings).codex_personal):
                yield only_guarding(hook, _NOT_AGREED)
            elif file.project or hook.inactive or str(state.get("trusted_hash")) in _hashes(hook):
                yield hook
            else:
                yield replace(only_guarding(hook, UNREVIEWED), chosen=False, remark=UNREVIEWED)


def _read(file: SettingsFile, kinds: dict[str, HookKind]) -> list[Hook]:
    try:
        if file.path.suffix == ".json":
            if not isinstance(data := file.foreign_json(), dict) or (data and "hooks" not in data):
                raise ConfigError(f'{file.path}: write an object with "hooks".')
        else:
            table = _table(_toml(file), "hooks")
            data = {"hooks": {key: value for key, value in table.items() if key[:1].isupper()}}
        hooks = Parser(file, data, kinds).settings_file()
    except ConfigError as error:
        hooks = [unreadable(str(file.path), str(error), None if file.problem else file.text)]
    return [replace(hook, codex=True) for hook in hooks]


def _user_config(files: list[SettingsFile]) -> dict[str, Any]:
    """Only the user's own has a say in which hooks run."""
    for file in (file for file in files if file.path == codex_home() / "config.toml"):
        try:
            return _toml(file)
        except ConfigError:
            break
    return {}


def _toml(file: SettingsFile) -> dict[str, Any]:
    if file.problem:
        raise ConfigError(file.problem)
    try:
        return parse_toml(file.text)
    except ValueError as error:
        raise ConfigError(f"{file.path}: this is not valid TOML: {error}.") from None


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := parent.get(key), dict) else {}


def _label(hook: Hook) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()


def _hashes(hook: Hook) -> Iterator[str]:
    """What Codex may have stored when the user accepted it: some events drop some fields."""
    fields, is_end = hook.fields, hook.event == "SessionEnd"
    seconds = max(int(fields.get("timeout", 1 if is_end else 600)), 1)
    handler = {"async": False, "timeout": min(seconds, 3) if is_end else seconds}
    handler |= {k: fields[k] for k in ("type", "command", "async", "statusMessage") if k in fields}
    limits = [{}, {"additionalContextLimit": fields.get("additionalContextLimit")}]
    matchers = [{"matcher": hook.matcher}, *[{}] * (hook.event in _NO_MATCHER or not hook.matcher)]
    for limit, matcher in product(limits, matchers):
        identity = {"event_name": _label(hook), "hooks": [handler | limit], **matcher}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        yield f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
