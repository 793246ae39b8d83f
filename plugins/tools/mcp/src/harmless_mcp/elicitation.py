"""A server's questions for the user: a form to fill in, or a page to open."""

import math
from typing import Any
from urllib.parse import urlsplit

import mcp_types as types
from jsonschema import Draft7Validator, SchemaError  # type: ignore[import-untyped]

from harmless_hookspecs import NO, YES, Answer, Choice, Question, Session, one_line, printable
from harmless_process import open_browser

_MOST_FIELDS = 50
_TRIES = 3
_LONGEST_MESSAGE = 2000
_FILL, _DEFAULTS = Choice("fill", "Answer"), Choice("defaults", "Send the defaults")
_SEND, _AGAIN = Choice("send", "Send"), Choice("again", "Change the answers")
_DECLINE = Choice("no", "Decline", accepts=False)
_SKIP = Choice("skip", "Leave it out")
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


class _Dismissed(Exception):
    """The form was left unfinished."""


async def elicit(session: Session, server: str, params: types.ElicitRequestParams) -> Any:
    try:
        if isinstance(params, types.ElicitRequestURLParams):
            agreed = await _visit(session, server, params)
            return types.ElicitResult(action="accept" if agreed else "decline")
        content = await _Form(session, server, params.requested_schema).put(params.message)
    except _Dismissed:
        return types.ElicitResult(action="cancel")
    except (SchemaError, ValueError) as error:
        message = f"This cannot be shown: {getattr(error, 'message', error)!s:.200}"
        return types.ErrorData(code=types.INVALID_PARAMS, message=message)
    return types.ElicitResult(action="decline" if content is None else "accept", content=content)


async def _visit(session: Session, server: str, params: types.ElicitRequestURLParams) -> bool:
    parts = urlsplit(params.url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "\\" in parts.netloc:
        raise ValueError("it is not a web address")
    host = parts.hostname.encode("idna").decode()  # Letters that only look alike show as xn--.
    choices = (Choice("open", "Open it"), Choice("self", "I will open it myself"), _DECLINE)
    question = Question(
        f"The MCP server {server} asks you to open a page of {printable(host)}.",
        choices,
        printable(f"{params.message[:_LONGEST_MESSAGE]}\n{params.url}"),
        person_only=True,
    )
    answer = await session.ask(question)
    if answer.choice == choices[0]:
        open_browser(session.harness, params.url)
    return answer.accepted


class _Form:
    def __init__(self, session: Session, server: str, schema: dict[str, Any]) -> None:
        Draft7Validator.check_schema(schema, format_checker=None)
        self._session, self._server = session, server
        self._fields: dict[str, Any] = schema.get("properties", {})
        self._required = set(schema.get("required", [])) & self._fields.keys()
        if len(self._fields) > _MOST_FIELDS or not all(map(_is_plain, self._fields.values())):
            raise ValueError(f"a form has up to {_MOST_FIELDS} fields, with no nesting")

    async def put(self, message: str) -> dict[str, Any] | None:
        """The answers, or None if the user declines or there is none."""
        values = {name: one["default"] for name, one in self._fields.items() if "default" in one}
        ready = [_DEFAULTS] if values and self._required <= values.keys() else []
        choices = (_FILL, *ready, _DECLINE) if self._fields else (YES, NO)
        text = f"The MCP server {self._server} asks: {message[:_LONGEST_MESSAGE]}"
        answer = await self._ask(text, choices, self._shown(values), _FILL.key * bool(self._fields))
        while answer.choice in (_FILL, _AGAIN):
            given = {name: await self._field(name, values.get(name)) for name in self._fields}
            values = {name: value for name, value in given.items() if value is not None}
            text = f"Send this to the MCP server {self._server}?"
            answer = await self._ask(text, (_SEND, _AGAIN, _DECLINE), self._shown(values))
        return values if answer.accepted else None

    async def _field(self, name: str, default: Any) -> Any:
        field, required = self._fields[name], name in self._required
        text = f"{self._title(name)}{'' if required else ' (optional)'}"
        about = str(field.get("description", ""))[:_LONGEST_MESSAGE]
        if field.get("type") != "array" and (options := _options(field)):
            offered = {Choice(str(n), label): value for n, (value, label) in enumerate(options, 1)}
            usual = next((choice.key for choice, value in offered.items() if value == default), "")
            answer = await self._ask(text, (*offered, *[_SKIP] * (not required)), about, usual)
            if answer.choice is None:
                raise _Dismissed
            return offered.get(answer.choice)
        about = "\n".join(filter(None, [about, _hint(field, default)]))
        problem = ""
        for _ in range(_TRIES):
            answer = await self._ask(f"{problem}{text}:", (), about)
            if answer.by == "nobody":
                break
            try:
                if typed := answer.text.strip():
                    return _value(field, typed)
                if default is not None or not required:
                    return default
                problem = "It is required. "
            except ValueError as error:
                problem = f"{error}. "
        raise _Dismissed

    async def _ask(
        self, text: str, choices: tuple[Choice, ...], detail: str, default: str = ""
    ) -> Answer:
        question = Question(printable(text), choices, printable(detail), True, default=default)
        return await self._session.ask(question)

    def _title(self, name: str) -> str:
        return one_line(str(self._fields[name].get("title") or name), 100)

    def _shown(self, values: dict[str, Any]) -> str:
        lines = (
            f"{self._title(name)}: {_words(field, values[name]) if name in values else '-'}"
            for name, field in self._fields.items()
        )
        return "\n".join(lines)


def _is_plain(field: Any) -> bool:
    if not isinstance(field, dict):
        return False
    return bool(_options(field)) or field.get("type") in ("string", "number", "integer")


def _options(field: Any) -> list[tuple[Any, str]]:
    """Each value that the field allows, with its label."""
    if not isinstance(field, dict):
        return []
    if field.get("type") == "array":
        return _options(field.get("items"))
    if field.get("type") == "boolean":
        return [(True, "Yes"), (False, "No")]
    values, names = field.get("enum", []), field.get("enumNames")
    labels = names if isinstance(names, list) and len(names) == len(values) else values
    options = list(zip(values, labels, strict=True))
    for one in field.get("oneOf") or field.get("anyOf") or ():
        if isinstance(one, dict) and "const" in one:
            options.append((one["const"], one.get("title") or one["const"]))
    return [(value, one_line(str(label), 100)) for value, label in options]


def _words(field: dict[str, Any], value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_words(field, one) for one in value)
    return next((label for option, label in _options(field) if option == value), str(value))


def _hint(field: dict[str, Any], default: Any) -> str:
    hints = [f"{n}. {label}" for n, (_, label) in enumerate(_options(field), 1)]
    hints += ["Give their numbers, with commas."] if hints else []
    hints += [f"Format: {field['format']}"] if "format" in field else []
    hints += [f"With no answer: {_words(field, default)}"] if default is not None else []
    return "\n".join(hints)


def _value(field: dict[str, Any], typed: str) -> Any:
    """Raises `ValueError`, with words for the user."""
    value: Any = typed
    if (kind := field.get("type")) == "array":
        options = {str(n): option for n, (option, _) in enumerate(_options(field), 1)}
        picked = dict.fromkeys(typed.replace(",", " ").split())
        if not picked.keys() <= options.keys():
            raise ValueError(f"Give numbers from 1 to {len(options)}")
        value = [options[number] for number in picked]
    elif kind != "string":
        try:
            value = int(typed) if typed.lstrip("+-").isdigit() else float(typed)
        except ValueError:
            value = math.nan
        if isinstance(value, float) and (kind == "integer" or not math.isfinite(value)):
            raise ValueError("Give a whole number" if kind == "integer" else "Give a number")
    # The rest, such as a pattern or a reference, is the server's to check.
    bounds = {key: field[key] for key in _BOUNDS if key in field}
    for error in Draft7Validator(bounds).iter_errors(value):
        raise ValueError(error.message)
    return value
