"""The tools that `--tools` and `--disallowedTools` take away."""

from collections.abc import Iterable

from harmless_assets import tool_list
from harmless_hookspecs import Harness

from .rulebook import settings_of
from .tool_lists import ToolList

_DISPATCH = ("describe_tools", "call_tool")


def chosen_tools(harness: Harness) -> list[str] | None:
    """None is all of them."""
    written = settings_of(harness).tools
    return None if written is None or "default" in tool_list(written) else tool_list(written)


def tool_limit(harness: Harness) -> ToolList:
    """As in Claude Code, a choice of tools leaves those of MCP servers alone."""
    chosen = chosen_tools(harness)
    allowed = None if chosen is None else [*chosen, "mcp_*", *_DISPATCH]
    return ToolList(allowed, settings_of(harness).disallowed_tools)


def taken_away(harness: Harness, names: Iterable[str]) -> list[str]:
    limit, names = tool_limit(harness), list(names)
    left = [name for name in names if limit.offers(name)]
    return [name for name in names if name not in left] if set(left) - set(_DISPATCH) else names
