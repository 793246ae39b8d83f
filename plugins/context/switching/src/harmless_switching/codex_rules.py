"""Codex's `.rules` files. Their Starlark is read as Python's syntax, and none of it is run."""

import ast
import math
import re
import shlex
import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any, Literal

import msgspec

from harmless_assets import SettingsFile
from harmless_hookspecs import Value, counted, one_line

from .found import RULES_ROOM, Found, Layer
from .walls import host_rules

Action = Literal["deny", "ask", "allow"]

_ACTIONS: dict[str, Action] = {
    "forbidden": "deny",
    "deny": "deny",
    "prompt": "ask",
    "allow": "allow",
}
_PARAMETERS = {
    "prefix_rule": ("pattern", "decision", "match", "not_match", "justification"),
    "network_rule": ("host", "protocol", "decision", "justification"),
}
_LEAST_COST = 300
_TOO_MANY = "with it there are too many rules"
_MOST_STEPS = 200_000


class _Rule(Value, frozen=True):
    pattern: list[str | list[str]] = []
    host: str = ""
    decision: Literal["forbidden", "deny", "prompt", "allow"] = "allow"
    justification: str = ""


def read_rules(found: Found, layer: Layer, file: SettingsFile) -> None:
    found.rules_room -= len(file.text) + _LEAST_COST
    if found.rules_room < 0:
        found.lose(layer, "", _TOO_MANY, ["Bash"])
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(file.text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        found.lose(layer, "", f"it cannot be read: {error!s:.200}", _might_cover(file.text))
        return
    if file.problem:
        found.lose(layer, "", file.problem, ["Bash"])
        return
    rules: list[tuple[Action, str, str]] = []
    reader = _Reader()
    for statement in statements:
        try:
            for call, rule in reader.rules_in(statement):
                why = f", which says: {one_line(rule.justification, 200)}" * bool(
                    rule.justification
                )
                origin = f"{layer.path}:{call.lineno}{why}"
                texts = _texts(rule)
                rules += [(_ACTIONS[rule.decision], text, origin) for text in texts]
                found.rules_room -= sum(_LEAST_COST + len(text) for text in texts)
                if found.rules_room < 0:
                    found.lose(layer, "", _TOO_MANY, ["Bash"])
                    return
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            why = f"Harmless cannot work it out: {error!s:.200}"
            found.lose(layer, f"line {statement.lineno}", why, _might_cover(file.text))
            break
    found.rules_room = max(found.rules_room - reader.steps, 0)
    allowed = sum(action == "allow" for action, _, _ in rules)
    may_allow = allowed and found.take(layer, "allow", counted(allowed, "allow rule"))
    if len(rules) > allowed:
        found.hold(layer, "forbidden, prompt", counted(len(rules) - allowed, "deny or ask rule"))
    for action, text, origin in rules:
        if action != "allow" or may_allow:
            found.rule(action, text, origin)


def command_rules(pattern: list[str | list[str]]) -> list[str]:
    choices = [[word] if isinstance(word, str) else word for word in pattern]
    longest = sum(max(map(len, words), default=0) + 1 for words in choices)
    if not 0 < math.prod(map(len, choices)) * (longest + _LEAST_COST) <= RULES_ROOM or not choices:
        raise ValueError("a pattern stands for no command, or for too many")
    spelt = (shlex.join(words).replace("*", r"\*") for words in product(*choices))
    # Claude Code escapes a command that has a parenthesis.
    escaped = (re.sub(r"[()\\]", r"\\\g<0>", words) if "(" in words else words for words in spelt)
    return [f"Bash({words} *)" for words in escaped]


def _texts(rule: _Rule) -> list[str]:
    return host_rules([rule.host]) if rule.host else command_rules(rule.pattern)


def _might_cover(text: str) -> list[str]:
    restricts = any(word in text for word in ("forbid", "prompt", "deny"))
    return ["Bash", *["WebFetch"] * ("network_rule" in text)] if restricts else []


class _Reader:
    """It knows literals, names, `+` and `for`, which is what such files are written in."""

    def __init__(self) -> None:
        self._names: dict[str, Any] = {}
        self.steps = 0

    def rules_in(self, statement: ast.stmt) -> Iterator[tuple[ast.Call, _Rule]]:
        self._spend(1)
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self._names[name] = self._value(value)
            case ast.For(ast.Name(name), items, body):
                for item in self._value(items):
                    self._names[name] = item
                    for inner in body:
                        yield from self.rules_in(inner)
            case ast.Expr(ast.Call(ast.Name(name), args, keywords) as call) if name in _PARAMETERS:
                given = dict(zip(_PARAMETERS[name], args, strict=False))
                given |= {str(keyword.arg): keyword.value for keyword in keywords}
                if unknown := given.keys() - set(_PARAMETERS[name]):
                    raise ValueError(f"{name} takes no {min(unknown)}")
                fields = {k: self._value(given[k]) for k in _Rule.__struct_fields__ if k in given}
                try:
                    yield call, msgspec.convert(fields, _Rule)
                except msgspec.ValidationError as error:
                    raise ValueError(str(error)) from None
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("host_executable"))):
                pass  # It narrows which paths a rule is for. Ours allow a bare name alone.
            case _:
                raise ValueError("write each rule out, or use a plain `for`")

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str(value)):
                pass
            case ast.List(items) | ast.Tuple(items):
                return self._sized([self._value(item) for item in items])
            case ast.Name(name) if name in self._names:
                value = self._names[name]
            case ast.BinOp(left, ast.Add(), right):
                value = self._value(left) + self._value(right)
            case _:
                raise ValueError("write each value out, or name it")
        return self._sized(value)

    def _sized(self, value: Any) -> Any:
        self._spend(1 + len(value) // (1 if isinstance(value, list) else 20))
        return value

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > _MOST_STEPS:
            raise ValueError("it is too long")
