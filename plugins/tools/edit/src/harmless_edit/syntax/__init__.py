"""Whether a change newly breaks a file's syntax. Where that is in doubt, nothing is said."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harmless_hookspecs import one_line
from harmless_read import as_utf8

from . import code, data

Check = Callable[[str], str | None]
"""Gives the first problem in a text, with its line."""

LARGEST_CHECKED = 500_000

_TEMPLATE = r"\{%|<%|(?<![$=])\{\{"
_SUBSTITUTION = rf"{_TEMPLATE}|\$[({{A-Za-z]|@\w+@|%\(\w+\)s"
_DATA_TEMPLATES = {
    "JSON": _SUBSTITUTION.replace("A-Za-z", "A-Z"),
    "TOML": _SUBSTITUTION,
    "YAML": rf"{_TEMPLATE}|(?m:^ *\$\{{(?!\{{))|@\w+@",
}
_LANGUAGES: dict[str, tuple[str, Check]] = {
    ".py .pyi": ("Python", code.python),
    ".sh .bash": ("shell", code.shell),
    ".js .jsx .mjs .cjs": ("JavaScript", partial(code.brackets, "javascript")),
    ".ts .mts .cts": ("TypeScript", partial(code.brackets, "typescript")),
    ".tsx": ("TypeScript", partial(code.brackets, "tsx")),
    ".go": ("Go", partial(code.brackets, "go")),
    ".rs": ("Rust", partial(code.brackets, "rust")),
    ".java": ("Java", partial(code.brackets, "java")),
    ".toml": ("TOML", data.toml),
    ".yaml .yml": ("YAML", data.yaml),
}
_BY_SUFFIX = {
    suffix: found for suffixes, found in _LANGUAGES.items() for suffix in suffixes.split()
}
_INTERPRETERS = {"python": ".py", "sh": ".sh", "bash": ".sh", "node": ".js"}
_SHEBANG = r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)"


def newly_broken(path: Path, before: bytes | None, after: bytes) -> str | None:
    """A remark for the model, if the file was sound, or is new, and is now certainly not."""
    if max(len(before or b""), len(after)) > LARGEST_CHECKED:
        return None
    old, new = _text(before or b""), _text(after)
    if not (language := _language(path, new)) or "\ufffd" in new or "\0" in new:
        return None
    name, check = language
    # A template need not parse until it is filled in. Sound code has such marks too, in strings.
    if marks := _DATA_TEMPLATES.get(name):
        if re.search(marks, new):
            return None
    elif len(re.findall(_TEMPLATE, new)) > len(re.findall(_TEMPLATE, old)):
        return None
    try:
        if not (problem := check(new)) or (old.strip() and check(old)):
            return None
    except (RecursionError, MemoryError, ValueError):  # A parser's own limits.
        return None
    return f"Warning: this leaves a {name} syntax error, {one_line(problem, 200).rstrip('.')}."


def _text(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", as_utf8(content).decode("utf-8-sig", "replace"))


def _language(path: Path, text: str) -> tuple[str, Check] | None:
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonc"):
        return "JSON", partial(data.json_with_extras, path)
    if suffix in ("", ".sh") and (shebang := re.match(_SHEBANG, text)):
        suffix = _INTERPRETERS.get(shebang[1], "")
    return _BY_SUFFIX.get(suffix)
