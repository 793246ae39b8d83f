"""A settings file as a flat mapping from keys to values."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from harmless_hookspecs import ConfigError

Key = tuple[str, ...]

_LARGEST_FILE = 1_000_000
_DEEPEST = 32
# tomllib's time and memory grow with the square of a dotted key's length.
_LONG_KEY = (
    r"""(?m)(?:^|[\[{,])(?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.)"""
    f"{{{_DEEPEST}}}"
)


def parse_toml(text: str) -> dict[str, Any]:
    """Raises `ValueError` for bad syntax, or for nesting of more than 32 levels."""
    with suppress(RecursionError):
        if text.count(".") < _DEEPEST or not re.search(_LONG_KEY, text):
            table = tomllib.loads(text)
            if _depth(table) <= _DEEPEST:
                return table
    raise ValueError(f"it is nested more than {_DEEPEST} levels deep")


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def flatten(table: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from flatten(value, (*above, name))
        else:
            yield (*above, name), value


def nest(values: Mapping[Key, Any]) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for key, value in values.items():
        table = root
        for name in key[:-1]:
            table = table.setdefault(name, {})
        if value == {}:
            table.setdefault(key[-1], {})
        else:
            table[key[-1]] = value
    return root


def dotted(key: Key) -> str:
    return ".".join(n if re.fullmatch(r"[\w-]+", n, re.ASCII) else json.dumps(n) for n in key)


def parse_key(text: str) -> Key:
    if re.fullmatch(r"[\w-]+(?:\.[\w-]+){0,9}", text, re.ASCII):  # Quicker, and the usual case.
        return tuple(text.split("."))
    try:
        [(key, _)] = flatten(parse_toml(f"{text} = 0"))
    except ValueError:
        raise ConfigError(
            f"{text!r} is not a key. Write it as in TOML: permissions.mode, or "
            'models."my-model-1.5".context_window.'
        ) from None
    return key


def read_text(path: Path) -> str:
    """A settings file's text. A missing file is an empty one."""
    try:
        if not path.exists():
            return ""
        if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
            raise ConfigError(f"{path} must be a regular file of at most 1 MB.")
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None


def read_values(path: Path) -> dict[Key, Any]:
    try:
        return dict(flatten(parse_toml(read_text(path))))
    except ValueError as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}. Mend the file; Harmless has not changed it."
        ) from None
