"""A call in any spelling, as one of the session's tools."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from harmless_core import spec_of
from harmless_hookspecs import Session, Tool, ToolCall, ToolError

from . import commands, files, helpers
from .repairs import Arguments, decoded, fitted, folded, unwrapped, without_asides
from .vocabulary import ANY, ARGUMENTS, NARRATION, NEEDLESS, TOOLS

# Some servers leave a namespace or a channel's mark in the name.
_DECORATION = re.compile(r"\A(?:functions|tools|default_api)[.:]|<\|.*", re.DOTALL)
_CONVERSIONS = commands.CONVERSIONS | files.CONVERSIONS | helpers.CONVERSIONS
_PLUGINS = (
    *("harmless", "shell", "read", "edit", "patch", "search", "media"),
    *("todo", "ask", "subagents", "skills", "web", "plan", "monitor"),
)


def translate(session: Session, tools: Mapping[str, Tool], call: ToolCall) -> ToolCall:
    if (arguments := _arguments_of(call)) is None:
        return call
    spelt = _DECORATION.sub("", call.name.strip())
    name = _tool_named(spelt, tools)
    if name in tools:
        arguments = unwrapped(arguments, spec_of(tools[name]).parameters)
    if (convert := _CONVERSIONS.get(name)) and _is_bundled(tools.get(name)):
        # Arguments of a shape that no agent uses are left for the gate to explain.
        with suppress(TypeError, ValueError, LookupError, AttributeError, ToolError):
            made = convert(session, ToolCall(call.id, spelt, dict(arguments)))
            name, arguments = made.name, made.arguments
    if name not in tools:
        return ToolCall(call.id, name, arguments) if name in ARGUMENTS else call
    schema = spec_of(tools[name]).parameters
    if not (name in ARGUMENTS and _is_bundled(tools[name])):
        return ToolCall(call.id, name, without_asides(fitted(arguments, schema, None), schema))
    needless = dict.fromkeys(NARRATION, ANY) | NEEDLESS.get(name, {})
    arguments = {k: v for k, v in arguments.items() if k not in needless or _asks(v, needless[k])}
    return ToolCall(call.id, name, fitted(arguments, schema, ARGUMENTS[name]))


def _asks(value: object, usual: object) -> bool:
    """Some agents write their flags as text."""
    return usual is not ANY and str(value).lower() != str(usual).lower()


def _arguments_of(call: ToolCall) -> Arguments | None:
    """Nothing that may have been cut off is completed."""
    if call.malformed is None:
        return call.arguments
    text = call.malformed.strip()
    with suppress(ValueError, RecursionError):
        text = inner if isinstance(inner := json.loads(text), str) else text
    if text.startswith("*** Begin Patch") and text.rstrip().endswith("*** End Patch"):
        return {"input": text}
    return found if isinstance(found := decoded(text), dict) else None


def _tool_named(spelt: str, tools: Mapping[str, Tool]) -> str:
    if spelt in tools:
        return spelt
    alike = [name for name in tools if folded(name) == folded(spelt)]
    return alike[0] if len(alike) == 1 else TOOLS.get(folded(spelt), spelt)


def _is_bundled(tool: Tool | None) -> bool:
    """A stranger's tool of the same name may mean other things by its arguments."""
    return tool is None or tool.plugin in _PLUGINS
