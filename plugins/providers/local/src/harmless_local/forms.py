"""The forms in which model families write tool calls as text."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from harmless_hookspecs import ToolCall
from harmless_wire import Json, call_from

Schemas = Mapping[str, Json]
"""The parameters of each tool, by its name."""
_Calls = list[tuple[Any, Any]]

_NAME = r"([\w-]{1,64})"
_JSON = json.JSONDecoder(strict=False)
_JSON_WORDS = {"true": True, "false": False, "null": None}


class _Cursor:
    """Each method passes over blank space first. A mismatch is a `ValueError`."""

    def __init__(self, text: str, schemas: Schemas) -> None:
        self.text, self.schemas, self.at = text, schemas, 0

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(rf"\s*+(?:{pattern})").match(self.text, self.at):
            self.at = found.end()
        return found

    def need(self, pattern: str) -> re.Match[str]:
        if not (found := self.take(pattern)):
            raise ValueError(pattern)
        return found

    def json(self) -> Any:
        self.take("")
        value, self.at = _JSON.raw_decode(self.text, self.at)
        return value

    def until(self, end: str) -> str:
        """The raw text, with its blank space."""
        start, stop = self.at, self.text.index(end, self.at)
        self.at = stop + len(end)
        return self.text[start:stop]

    def typed(self, tool: str, key: str, raw: str) -> Any:
        """With no schema, `"a"` or `{}` may be a file's text. It is fitted to its tool later."""
        schema = self.schemas.get(tool, {}).get("properties", {}).get(key)
        if schema is None:
            return raw
        if not any("string" in one.get("type", "") for one in (schema, *schema.get("anyOf", ()))):
            with suppress(ValueError):
                return json.loads(raw.lower() if raw in ("True", "False") else raw)
        return raw


def parse_calls(text: str, schemas: Schemas) -> list[ToolCall]:
    """The calls, if the text is calls and nothing else. Otherwise none."""
    cursor = _Cursor(text, schemas)
    found: _Calls = []
    try:
        while not cursor.take(r"\Z"):
            marked = (form for mark, form in _FORMS.items() if cursor.take(re.escape(mark)))
            found += next(marked, _unmarked)(cursor)
        calls = [call_from("", name, json.dumps(arguments)) for name, arguments in found]
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, OverflowError):
        return []
    return calls if all(call.malformed is None for call in calls) else []


def _from_json(value: Any) -> _Calls:
    return [_one_from_json(item) for item in (value if isinstance(value, list) else [value])]


def _one_from_json(item: Any) -> tuple[Any, Any]:
    # A tool's schema, as a model might show it, has a name and parameters too.
    if isinstance(item, dict) and isinstance(item.get("name"), str) and "description" not in item:
        for key in ("arguments", "parameters", "args"):
            if key in item:
                given = item[key]
                return item["name"], json.loads(given) if isinstance(given, str) else given
    raise ValueError("not a call")


def _unmarked(cursor: _Cursor) -> _Calls:
    if cursor.take(r"(?=\[\s*+[\w-]+\()"):
        source, cursor.at = cursor.text[cursor.at :], len(cursor.text)
        return _from_python(source)
    fenced = cursor.take("```(?:json)?")
    calls = _from_json(cursor.json())
    if fenced:
        cursor.need("```")
    return calls


def _tagged(cursor: _Cursor) -> _Calls:
    """Hermes and Qwen, Qwen3-Coder, or GLM."""
    if cursor.take("<function="):
        return _function(cursor)
    arguments = {}
    if name := cursor.take(_NAME):
        while key := cursor.take(rf"<arg_key>{_NAME}</arg_key>\s*<arg_value>"):
            arguments[key[1]] = cursor.typed(name[1], key[1], cursor.until("</arg_value>"))
        # Nothing else shows that the arguments are complete.
        cursor.need("(?=</tool_call>)")
        calls = [(name[1], arguments)]
    else:
        calls = _from_json(cursor.json())
    cursor.need(r"</tool_call>|\Z")
    return calls


def _function(cursor: _Cursor) -> _Calls:
    """Qwen3-Coder, which often leaves out the tag before it, or Llama."""
    name = cursor.need(f"{_NAME}>")[1]
    arguments = cursor.json() if cursor.take("(?={)") else {}
    while key := cursor.take(f"<parameter={_NAME}>"):
        raw = cursor.until("</parameter>").removeprefix("\n").removesuffix("\n")
        arguments[key[1]] = cursor.typed(name, key[1], raw)
    cursor.need(r"</function>(?:\s*</tool_call>)?")
    return [(name, arguments)]


def _mistral(cursor: _Cursor) -> _Calls:
    name = cursor.take(rf"{_NAME}(?:\[CALL_ID\]\w+)?\[ARGS\]")
    return [(name[1], cursor.json())] if name else _from_json(cursor.json())


def _kimi(cursor: _Cursor) -> _Calls:
    calls: _Calls = []
    head = rf"(?:<\|tool_call_begin\|>\s*)?functions\.{_NAME}:\d+\s*<\|tool_call_argument_begin\|>"
    while name := cursor.take(head):
        calls.append((name[1], cursor.json()))
        cursor.take(r"<\|tool_call_end\|>")
    cursor.need(r"<\|tool_calls_section_end\|>|\Z")
    return calls


def _gemma(cursor: _Cursor) -> _Calls:
    name = cursor.need(f"call:{_NAME}")
    parts = cursor.until("<tool_call|>").split('<|"|>')
    parts[1::2] = map(json.dumps, parts[1::2])
    parts[::2] = (re.sub(r"([{,])\s*+([\w-]++)\s*+:", r'\1"\2":', part) for part in parts[::2])
    return [(name[1], json.loads("".join(parts)))]


class _JsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node


def _from_python(source: str) -> _Calls:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source.strip(), mode="eval").body
    calls: _Calls = []
    for node in tree.elts if isinstance(tree, ast.List) else [tree]:
        match node:
            case ast.Call(ast.Name(name), [], keywords) if all(k.arg for k in keywords):
                values = {k.arg: ast.literal_eval(_JsonWords().visit(k.value)) for k in keywords}
                calls.append((name, values))
            case _:
                raise ValueError("not a call")
    return calls


_FORMS: dict[str, Callable[[_Cursor], _Calls]] = {
    "<tool_call>": _tagged,
    "<function=": _function,
    "<|python_tag|>": _unmarked,
    "[TOOL_CALLS]": _mistral,
    "<|tool_call_start|>": lambda cursor: _from_python(cursor.until("<|tool_call_end|>")),
    "<|tool_calls_section_begin|>": _kimi,
    "<|tool_call>": _gemma,
}
MARKS = tuple(_FORMS)
"""What opens a call that follows prose."""
