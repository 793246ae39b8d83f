"""YAML frontmatter, including the kind that YAML itself rejects."""

import json
import re
from collections.abc import Iterable
from typing import Any

from harmless_hookspecs import Value

from .text import AssetError

_OPENING = r"\s*---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*[ \t]*(?:[\"']?[\w-]+[\"']?[ \t]*:|---|\{))"
_CLOSING = r"(?m)^(?:---|\.\.\.)[ \t]*$"
_KEY = r"([\w-]+)[ \t]*:(.*)"
_SIMPLE_LINE = r"""(\w[\w-]{0,99}): +(?:"([^"\\]*)"|'([^']*)'|(\w(?:[^:#]|:(?=\S))*))"""
# Prose that YAML would cut at a comment sign, and a hint that it would take for a list.
_MEANT_AS_TEXT = (
    r"(?im)^(?:description|when_to_use): +(?=\w.* #)(.*)$(?!\n+[ \t])|^argument-hint: +(\[.*)$"
)
_DEEPEST = 32
_MOST_ALIASES = 8
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


class Document(Value, frozen=True):
    body: str
    fields: dict[str, Any] = {}
    """Keys are in lower case. Values are strings, lists and dicts: `no` and `1.10` stay text."""
    problem: str = ""
    """What to tell the user, if the fields may not be what they meant."""


def parse_document(text: str) -> Document:
    """Split text that `read_text` gave. A leading `---` with no key after it is just a rule."""
    if not (opening := re.match(_OPENING, text)):
        return Document(text)
    rest = text[opening.end() :]
    if not (closing := re.search(_CLOSING, rest)):
        raise AssetError("its frontmatter has no closing --- line")
    fields, problem = _fields(rest[: closing.start()], opening[0].count("\n") + 1)
    body = rest[closing.end() :].lstrip("\n")
    return Document(body, {key.lower(): value for key, value in fields.items()}, problem)


def string_list(value: object) -> list[str]:
    """A field written as a list, or as one string with commas outside any brackets."""
    if isinstance(value, str):
        value = _split(value)
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise AssetError("must be a list of strings; put each in quotes")
    return [item.strip() for item in value if item.strip()]


def tool_list(value: object) -> list[str]:
    """Like `string_list`, but spaces outside any brackets split too: `Read Bash(git tag *)`."""
    items = (re.sub(r"(?<=\w) (?=\()", "", item) for item in string_list(value))
    return [word for item in items for word in _split(item, " \t,") if word]


def boolean(value: object, default: bool) -> bool:
    """A field that is true, yes, on or 1, or their opposites. Absent or blank, the default."""
    if value is None or value == "":
        return default
    if not isinstance(value, str) or value.lower() not in _BOOLEANS:
        raise AssetError("must be true or false")
    return _BOOLEANS[value.lower()]


def _simple_fields(source: str) -> dict[str, Any] | None:
    """Most files have only `key: text` lines, and importing YAML costs as much as 500 of them."""
    fields = {}
    for line in filter(None, source.split("\n")):
        if not (line.isprintable() and (found := re.fullmatch(_SIMPLE_LINE, line.rstrip()))):
            return None
        fields[found[1]] = found[2] or found[3] or found[4] or ""
    return fields


def _quoted(found: re.Match[str]) -> str:
    value = json.dumps((found[1] or found[2]).strip(), ensure_ascii=False)
    return f"{found[0].partition(':')[0]}: {value}"


def _fields(source: str, first_line: int) -> tuple[dict[str, Any], str]:
    if (simple := _simple_fields(source)) is not None:
        return simple, ""
    import yaml  # noqa: PLC0415

    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    mended = re.sub(_MEANT_AS_TEXT, _quoted, source)
    place = ""
    try:
        _check_size(yaml.parse(mended, loader))
        # BaseLoader makes only strings, lists and dicts.
        fields = yaml.load(mended, loader) or {}
    except (yaml.YAMLError, UnicodeError) as error:
        if mark := getattr(error, "problem_mark", None):
            place = f" at line {first_line + mark.line}"
    else:
        if isinstance(fields, dict):
            return fields, ""
    problem = f"its frontmatter is not valid YAML{place} and was read line by line; quote the value"
    return _by_line(source), problem


def _check_size(events: Iterable[object]) -> None:
    """Loading recurses without limit, and aliases of aliases make gigabytes of a few lines."""
    import yaml  # noqa: PLC0415

    depth = aliases = 0
    for event in events:
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _DEEPEST:
            raise AssetError(f"its frontmatter is nested more than {_DEEPEST} levels deep")
        if aliases > _MOST_ALIASES:
            raise AssetError(f"its frontmatter has more than {_MOST_ALIASES} aliases (*name)")


def _by_line(source: str) -> dict[str, Any]:
    """Enough for the usual faults: a glob that starts with `*`, or `: ` in a description."""
    fields: dict[str, Any] = {}
    key = ""
    for line in source.split("\n"):
        text = line.strip()
        if (found := re.match(_KEY, line)) and not (key == "description" and _is_prose(found[1])):
            key, value = found[1], re.sub(r"^[>|][+-]?$", "", found[2].strip())
            is_list = value.startswith("[") and value.endswith("]") and key != "argument-hint"
            fields[key] = list(map(_unquoted, _split(value[1:-1]))) if is_list else _unquoted(value)
        elif not key or not text or text.startswith("#"):
            continue
        elif text.startswith("- ") and (isinstance(fields[key], list) or not fields[key]):
            fields[key] = [*fields[key], _unquoted(text[2:].partition(" #")[0])]
        elif isinstance(fields[key], str):
            fields[key] = f"{fields[key]} {text}".strip()
    return fields


def _is_prose(key: str) -> bool:
    """A description may run on into an example, whose lines look like keys."""
    return key in ("user", "assistant") or key[0].isupper()


def _unquoted(text: str) -> str:
    text = text.strip()
    quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", text)
    return quoted[2] if quoted else text


def _split(text: str, separators: str = ",\n") -> list[str]:
    items, start, depth = [], 0, 0
    for index, character in enumerate(text):
        depth = max(depth + (character in "([{") - (character in ")]}"), 0)
        if character in separators and not depth:
            items.append(text[start:index])
            start = index + 1
    return [_unquoted(item) for item in (*items, text[start:])]
