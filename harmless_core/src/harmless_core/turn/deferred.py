"""The two tools through which the model reaches those whose schemas it was not sent."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from harmless_hookspecs import (
    Tool,
    ToolError,
    ToolSpec,
    did_you_mean,
    to_json,
    tool,
)

from .signature import signature_of

if TYPE_CHECKING:
    from ..sessions.session import Session

_MOST_FOUND = 8
_LONGEST_CATALOGUE = 3000
_MOST_IN_FAMILIES = 24


def spec_of(found: Tool) -> ToolSpec:
    """A tool as the model sees it, with the schema that its annotations give."""
    parameters = signature_of(found.run).schema() if found.parameters is None else found.parameters
    return ToolSpec(found.name, found.description, parameters)


def catalogue(tools: Mapping[str, Tool], upfront: Iterable[ToolSpec]) -> str:
    sent = {spec.stands_for or spec.name for spec in upfront}
    names = sorted(tools.keys() - sent - DISPATCH_TOOLS.keys())
    if not names:
        return ""
    listed = ", ".join(_abbreviated(names))
    if len(listed) > _LONGEST_CATALOGUE:
        listed = listed[:_LONGEST_CATALOGUE].rpartition(", ")[0] + ", and more: search by query"
    return f"More tools, to run with call_tool: {listed}."


@tool(effects=[], upfront=True)
async def describe_tools(session: "Session", names: tuple[str, ...] = (), query: str = "") -> str:
    """Get the arguments of more tools, by names or keywords."""
    tools, offered = await session.tools(), await session.context.toolbox.offered()
    if not names and not query.strip():
        return _summaries(offered, "")
    lines = [
        to_json(spec_of(tools[name]))
        if name in tools
        else (name.endswith("*") and _summaries(offered, name[:-1]))
        or f"There is no tool {name!r}.{did_you_mean(name, tools)}"
        for name in dict.fromkeys([*names, *_search(offered, query)])
    ]
    return (
        "\n".join(lines) or f"No tool matches {query!r}. Call this with no arguments to list all."
    )


@tool(effects=[], upfront=True)
def call_tool(name: str, arguments: dict[str, Any] | None = None) -> str:
    """Run any other tool."""
    raise ToolError("call_tool cannot call itself. Name the tool that you want.")


DISPATCH_TOOLS = {found.name: found for found in (describe_tools, call_tool)}


def _abbreviated(names: list[str]) -> list[str]:
    """Names like A__B__C are a family, and the largest families stand as A__B__*."""
    families = {name: found[0] for name in names if (found := re.match(r".+?__.+?__", name))}
    sizes = Counter(families.values())
    spelt, short = len(families), {}
    for family, size in sizes.most_common():
        if spelt > _MOST_IN_FAMILIES and size > 1:
            short[family] = f"{family}* ({size} tools)"
            spelt -= size
    return list(dict.fromkeys(short.get(families.get(name, ""), name) for name in names))


def _summaries(tools: Mapping[str, Tool], start: str) -> str:
    found = (tool for name, tool in tools.items() if name.startswith(start))
    return "\n".join(f"{t.name}: {t.description.strip().partition(chr(10))[0]}" for t in found)


def _search(tools: Mapping[str, Tool], query: str) -> list[str]:
    words = re.findall(r"[^\W_]+", query.lower())
    scores = {
        name: sum(
            2 * (word in name.lower()) + (word in found.description.lower()) for word in words
        )
        for name, found in tools.items()
        if name not in DISPATCH_TOOLS
    }
    return sorted(filter(scores.get, scores), key=lambda name: -scores[name])[:_MOST_FOUND]
