"""The commands that pre-commit, lefthook and lint-staged are set to run in git's hooks."""

import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from typing import Any

from harmless_assets import AssetError, read_disk_text

from .watching import Watch

_LONGEST = 200_000
_PRE_COMMIT = (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml")
_LEFTHOOK = tuple(
    f"{dot}lefthook{local}.{form}"
    for dot in ("", ".")
    for local in ("", "-local")
    for form in ("yml", "yaml", "toml", "json", "jsonc")
)
_LINT_STAGED = tuple(f".lintstagedrc{end}" for end in ("", ".json", ".yaml", ".yml"))
_LINT_STAGED_CODE = tuple(
    f"{stem}.{form}"
    for stem in (".lintstagedrc", "lint-staged.config")
    for form in ("js", "cjs", "mjs", "ts", "cts", "mts")
)
MANAGER_FILES = (*_PRE_COMMIT, *_LEFTHOOK, *_LINT_STAGED, *_LINT_STAGED_CODE)


def managed(top: str, watch: Watch) -> tuple[list[str], list[str]]:
    """The shell lines, and the other files and folders that lefthook takes its hooks from."""
    lines: list[str] = []
    places: list[str] = []
    for name in _PRE_COMMIT:
        lines += map(_entry, _tables(f"{top}/{name}", watch))
    for name in _LINT_STAGED:
        for table in _tables(f"{top}/{name}", watch):
            lines += [line for value in table.values() for line in _texts(value)]
    files = [f"{top}/{folder}{name}" for folder in ("", ".config/") for name in _LEFTHOOK]
    for file in files:  # It grows.
        for table in _tables(file, watch):
            move = "".join(
                f"cd {shlex.quote(root)} || exit; " for root in _texts(table.get("root"))
            )
            lines += [move + line for key in ("run", "files") for line in _texts(table.get(key))]
            lines += [f". {path}" for path in _texts(table.get("rc"))]
            extended = _paths(top, table.get("extends"))
            files += [path for path in extended if path not in files]
            places += extended + _paths(
                top, [table.get("source_dir"), table.get("source_dir_local")]
            )
    return lines, places


def _entry(hook: dict[str, Any]) -> str:
    entry = "".join(_texts(hook.get("entry"))).strip()
    if not entry or hook.get("language") in ("pygrep", "fail"):
        return ""
    is_script = hook.get("language") in ("script", "unsupported_script") and entry[0] != "/"
    return f"{'./' * is_script}{entry} {shlex.join(_texts(hook.get('args')))}"


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item and "\0" not in item]


def _paths(top: str, value: object) -> list[str]:
    found = (os.path.normpath(os.path.join(top, name)) for name in _texts(value))
    return [path for path in found if not f"{top}/".startswith(os.path.join(path, ""))]


def _tables(file: str, watch: Watch) -> Iterator[dict[str, Any]]:
    """Every mapping in a file, at any depth. Aliases in YAML can repeat one many times."""
    watch.add(file)
    waiting, seen = [_loaded(file)] if os.path.isfile(file) else [], set()
    for value in waiting:
        if isinstance(value, dict | list) and id(value) not in seen:
            seen.add(id(value))
            waiting += value.values() if isinstance(value, dict) else value
            yield from [value] if isinstance(value, dict) else []


def _loaded(file: str) -> object:
    """A file that its own program cannot read runs nothing."""
    import yaml  # noqa: PLC0415

    try:
        text = read_disk_text(file, _LONGEST)[0]
        if file.endswith(".toml"):
            return tomllib.loads(text)
        if text.lstrip().startswith(("{", "/")):  # JSON is YAML, but for its tabs and comments.
            text = re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|\t', r"\1 ", text)
        return yaml.load(text, yaml.BaseLoader)
    except (AssetError, ValueError, yaml.YAMLError, RecursionError):
        return None
