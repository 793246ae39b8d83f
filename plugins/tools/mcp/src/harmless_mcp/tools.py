"""A server's tools, as ours."""

from collections.abc import Callable
from typing import Any

from jsonschema import Draft7Validator, SchemaError  # type: ignore[import-untyped]

from harmless_hookspecs import Act, Session, Tool, ToolResult, printable, to_json

from .content import call
from .names import public_names
from .server import Server

_LONGEST_DESCRIPTION = 4000
_LARGEST_SCHEMA = 50_000


def make_tools(
    server: Server, listed: list[Any], warn: Callable[[str], object]
) -> tuple[list[Tool], set[str]]:
    """The tools, and the names of those that a person must approve each time."""
    usable: dict[str, dict[str, Any]] = {}
    for item in listed:
        name = item.get("name") if isinstance(item, dict) else None
        if not (name and isinstance(name, str)):
            problem = "it has no name"
        elif not (server.allows(name) and _is_for_the_model(item)):
            continue
        elif name in usable:
            problem = "it is listed twice, and the first is used"
        elif not (problem := _schema_problem(item.get("inputSchema"))):
            usable[name] = item
            continue
        left_out = f"The tool {name!r:.100} of the MCP server {server.name} is left out"
        warn(printable(f"{left_out}: {problem}."))
    names = public_names(server.name, usable)
    asking = {names[name] for name, item in usable.items() if _asks(server, item)}
    return [_tool(server, names[name], item) for name, item in usable.items()], asking


def _part(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_for_the_model(item: dict[str, Any]) -> bool:
    """Some are only for the buttons of a server's own page."""
    audience = _part(item, "_meta", "ui", "visibility")
    return not isinstance(audience, list) or "model" in audience


def _asks(server: Server, item: dict[str, Any]) -> bool:
    if _part(item, "_meta", "anthropic/requiresUserInteraction") is True:
        return True
    only_reads = _part(item, "annotations", "readOnlyHint") is True
    return any(limits.asks(item["name"], only_reads=only_reads) for limits in server.limits)


def _schema_problem(schema: Any) -> str:
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        return "its inputSchema does not describe an object"
    if len(to_json(schema)) > _LARGEST_SCHEMA:
        return f"its inputSchema is over {_LARGEST_SCHEMA:,} characters"
    try:
        # The draft that most servers write, which passes over the keywords of later ones.
        Draft7Validator.check_schema(schema, format_checker=None)
    except SchemaError as error:
        return f"its inputSchema is not valid ({error.message:.200})"
    return ""


def _tool(server: Server, name: str, item: dict[str, Any]) -> Tool:
    async def run(_caller: Session, **arguments: Any) -> ToolResult:
        result = await call(_caller, server, item["name"], arguments)
        return result if result.text or result.images else ToolResult("The tool returned nothing.")

    def preview(**arguments: Any) -> str:
        return to_json(arguments, indent=2) if arguments else ""

    return Tool(
        name,
        str(item.get("description") or "")[:_LONGEST_DESCRIPTION],
        run,
        # A server's hint that a tool only reads is its own word, so it earns nothing.
        effects=[Act(f"use the MCP server {server.name}", like="network")],
        preview=preview,
        parameters={"type": "object", **item["inputSchema"]},
    )
