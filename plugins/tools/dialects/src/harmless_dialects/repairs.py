"""Fitting arguments to a schema, where only one thing can be meant."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

Arguments = dict[str, Any]

_ENVELOPES = ("arguments", "args", "parameters", "params", "input")
_REMARKS = ("description", "explanation", "justification", "reason", "thought", "comment")
_PATHS = ("filepath", "absolutepath", "targetfile", "filename", "file")


def folded(name: str) -> str:
    """The same for `filePath`, `file_path` and `file-path`."""
    return re.sub(r"(?<=\w)[-_ ]", "", name).lower()


def decoded(value: Any) -> Any:
    """An array or an object that was sent as a JSON string, or else the value."""
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(inner := json.loads(value, strict=False), list | dict):
            return inner
    return value


def unwrapped(arguments: Arguments, schema: Mapping[str, Any]) -> Arguments:
    if len(arguments) == 1 and (known := schema.get("properties")):
        [(key, value)] = arguments.items()
        if key in _ENVELOPES and key not in known and isinstance(inner := decoded(value), dict):
            return inner
    return arguments


def fitted(value: Any, schema: Any, synonyms: Mapping[str, str]) -> Any:
    """`synonyms` has our name for each folded one. What is in doubt stays, and is refused."""
    kind = schema.get("type") if isinstance(schema, dict) else None
    if isinstance(value, str) and kind in ("array", "object"):
        value = decoded(value)
    if kind == "array" and _is_one_item(value):
        value = [value]
    if kind == "array" and isinstance(value, list):
        return [fitted(item, schema.get("items"), synonyms) for item in value]
    if kind == "object" and isinstance(value, dict) and not schema.get("additionalProperties"):
        return _fitted_fields(value, schema.get("properties") or {}, synonyms)
    if kind == "string" and type(value) is int:
        return str(value)
    if kind == "string" and isinstance(value, str) and value not in schema.get("enum", [value]):
        return (
            _only(value, [choice for choice in schema["enum"] if isinstance(choice, str)]) or value
        )
    return value


def _is_one_item(value: Any) -> bool:
    """Text with a comma, a bracket or a second line may be several."""
    return isinstance(value, dict) or (
        isinstance(value, str) and bool(re.fullmatch(r"[^][,\n]+", value))
    )


def _fitted_fields(
    given: Arguments, known: Mapping[str, Any], synonyms: Mapping[str, str]
) -> Arguments:
    if not known:
        return given
    fields = {key: value for key, value in given.items() if key in known}
    others = {key: value for key, value in given.items() if key not in known and value is not None}
    for key, value in list(others.items()):
        meant = synonyms.get(folded(key)) or ("path" if folded(key) in _PATHS else key)
        name = _only(key, known) or _only(meant, known)
        if name and fields.get(name) in (None, value):
            fields[name] = others.pop(key)
    # For a tool that could take more text, a `description` may be that text.
    if all(key in fields or not _is_free_text(part) for key, part in known.items()):
        others = {key: value for key, value in others.items() if key not in _REMARKS}
    return {key: fitted(value, known[key], synonyms) for key, value in fields.items()} | others


def without_remarks(arguments: Arguments, schema: Mapping[str, Any]) -> Arguments:
    """For a tool of which we know that a remark changes nothing."""
    known = schema.get("properties", ())
    return {key: value for key, value in arguments.items() if key in known or key not in _REMARKS}


def _is_free_text(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return True
    return "enum" not in schema and schema.get("type") not in (
        "integer",
        "number",
        "boolean",
        "array",
    )


def _only(name: str, among: Mapping[str, Any] | list[str]) -> str | None:
    matches = [other for other in among if folded(other) == folded(name)]
    return matches[0] if len(matches) == 1 else None
