"""The first syntax error in JSON, TOML or YAML. A parser is imported when it is needed."""

import json
import re
from importlib import import_module
from pathlib import Path

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))"
_TRAILING_COMMA = rf"{_STRING}|(,)(?=\s*[]}}])"
_STRICT = ("package.json", "package-lock.json", "composer.json")
_LENIENT = r"\.jsonc$|(?:^|/)\.[^/]*(?:/[^/]*)?$|config|settings|deno|biome|turbo|launch|keybind"


def json_with_extras(path: Path, text: str) -> str | None:
    """Many programs take comments in their JSON, and trailing commas with them."""
    if path.name not in _STRICT:
        plain = _blanked(_COMMENT, text)
        lenient = plain != text or re.search(_LENIENT, "/".join(path.parts[-2:]))
        text = _blanked(_TRAILING_COMMA, plain) if lenient else plain
    if not text.strip() or not (problem := _json(text)):
        return None
    one_a_line = not any(_json(line) for line in text.split("\n") if line.strip())
    return None if one_a_line else problem


def _blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


def _json(text: str) -> str | None:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        return f"at line {error.lineno}: {error.msg}"
    return None


def toml(text: str) -> str | None:
    parser = import_module("tomli")  # Unlike tomllib, it knows TOML 1.1.
    try:
        parser.loads(text)
    except parser.TOMLDecodeError as error:
        return f"at line {error.lineno}: {error.msg}"
    return None


def yaml(text: str) -> str | None:
    """No values are built, so a program's own tags are no error."""
    parser = import_module("yaml")
    try:
        for _ in parser.parse(text, getattr(parser, "CSafeLoader", parser.SafeLoader)):
            pass
    except parser.MarkedYAMLError as error:
        return f"at line {error.problem_mark.line + 1}: {error.problem}"
    except parser.YAMLError:  # A character that YAML 1.2 allows in a string.
        pass
    return None
