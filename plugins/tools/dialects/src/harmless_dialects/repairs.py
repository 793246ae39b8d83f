"""Fitting arguments to a schema, where only one thing can be meant."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

Arguments = dict[str, Any]

_ENVELOPES = ("arguments", "args", "parameters", "params", "input")
_ASIDES = ("description", "explanation", "justification", "thought")
# Another plugin's tool may be meant to pass these on, as to the author of an issue.
_REMARKS = (*_ASIDES, "reason", "comment")
_NO_PROSE = (
    r"(?:\A|_)(?:path|file|dir|id|url|command|shell|pattern|glob|query|encoding|name|ref|branch"
    r"|base|commit|at)\Z"
)
_SCALARS = {"integer": (int,), "number": (int, float), "boolean": (bool,)}
_NOTHING: tuple[Any, ...] = (None, "", [], {})
_PATHS = ("filepath", "absolutepath", "targetfile", "filename", "file")


def folded(name: str) -> str:
    """The same for `filePath`, `file_path` and `file-path`, but not for `-i` and `-I`."""
    return name if name.startswith("-") else re.sub(r"(?<=\w)[-_ ]", "", name).lower()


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


def fitted(value: Any, schema: Any, synonyms: Mapping[str, str] | None) -> Any:
    """What is in doubt stays, and is refused.

    `synonyms` has our name for each folded one. It is None for a tool that we do not know.
    """
    kind = schema.get("type") if isinstance(schema, dict) else None
    if isinstance(value, str) and kind in ("array", "object"):
        value = decoded(value)
    if kind == "array" and _is_one_item(value):
        value = [value]
    if kind == "array" and isinstance(value, list):
        return [fitted(item, schema.get("items"), synonyms) for item in value]
    if kind == "object" and isinstance(value, dict) and _is_closed(schema):
        return _fitted_fields(value, schema.get("properties") or {}, synonyms)
    if isinstance(value, str) and isinstance(kind, str) and kind in _SCALARS:
        with suppress(ValueError, RecursionError):
            if type(scalar := json.loads(value.lower(), parse_constant=str)) in _SCALARS[kind]:
                return scalar
    if kind == "string" and type(value) is int:
        return str(value)
    if kind == "string" and isinstance(value, str) and value not in schema.get("enum", [value]):
        return (
            _only(value, [choice for choice in schema["enum"] if isinstance(choice, str)]) or value
        )
    return value


def _is_closed(schema: Mapping[str, Any]) -> bool:
    others = schema.get("additionalProperties", False)
    return others is False and not schema.keys() & {"patternProperties", "allOf", "anyOf", "oneOf"}


def _is_one_item(value: Any) -> bool:
    """Text with a comma, a bracket or a second line may be several."""
    return isinstance(value, dict) or (
        isinstance(value, str) and bool(re.fullmatch(r"[^][,\n]+", value))
    )


def _fitted_fields(
    given: Arguments, known: Mapping[str, Any], synonyms: Mapping[str, str] | None
) -> Arguments:
    if not known:
        return given
    fields = {key: value for key, value in given.items() if key in known}
    others = {key: value for key, value in given.items() if key not in known}
    for key, value in list(others.items()):
        meant = (synonyms or {}).get(folded(key)) or ("path" if folded(key) in _PATHS else key)
        name = _only(key, known) or _only(meant, known)
        if name and fields.get(name) in (None, value):
            fields[name] = others.pop(key)
    if synonyms is not None:
        others = {k: v for k, v in others.items() if k not in _REMARKS and v not in _NOTHING}
    return {key: fitted(value, known[key], synonyms) for key, value in fields.items()} | others


def without_asides(arguments: Arguments, schema: Mapping[str, Any]) -> Arguments:
    """For a tool that we do not know. If it could take more text, a `description` may be that."""
    known = schema.get("properties")
    if not known or not _is_closed(schema):
        return arguments
    full = all(key in arguments or not _may_be_prose(key, part) for key, part in known.items())
    return {
        key: value
        for key, value in arguments.items()
        if key in known or not (value is None or (full and key in _ASIDES))
    }


def _may_be_prose(name: str, schema: Any) -> bool:
    if re.search(_NO_PROSE, name.lower()):
        return False
    kinds = ("integer", "number", "boolean", "array")
    return not isinstance(schema, dict) or not ("enum" in schema or schema.get("type") in kinds)


def _only(name: str, among: Mapping[str, Any] | list[str]) -> str | None:
    matches = [other for other in among if folded(other) == folded(name)]
    return matches[0] if len(matches) == 1 else None
