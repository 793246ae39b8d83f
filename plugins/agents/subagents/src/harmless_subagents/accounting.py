"""What became of each definition that was written for another agent."""

from collections.abc import Iterator
from pathlib import Path

from harmless_assets import Foreign
from harmless_hookspecs import Harness

from .equipment import UNTRUSTED, has_plugin, is_trusted
from .finding import agents_of, definitions
from .values import Definition


async def account(harness: Harness) -> list[Foreign]:
    agents, rows = await agents_of(harness), []
    in_use = {agent.path for agent in agents.values()}
    for source, path, found in await definitions(harness):
        if source.ours:
            continue
        if isinstance(found, str):
            rows.append(Foreign(Path(path), "", False, found))
        elif path in in_use:
            rows += _rows(harness, found)
        else:
            rows.append(Foreign(Path(path), "", False, "another file has its name"))
    return rows


def _rows(harness: Harness, definition: Definition) -> Iterator[Foreign]:
    agent = definition.agent
    path, has = Path(agent.path), agent.equipment
    yield Foreign(path, "", True, f"the agent {agent.name}")
    for key, value, plugin, runs_code, use in (
        ("skills", has.skills, "skills", False, "they are loaded as it starts"),
        ("hooks", has.hooks, "hooks", True, "they run while it works"),
        ("mcpServers", has.servers, "mcp", bool(definition.servers), "it has their tools"),
    ):
        if value:
            off = "" if has_plugin(harness, plugin) else f"the {plugin} plugin is off"
            off = off or UNTRUSTED * (runs_code and not is_trusted(harness, agent, definition.text))
            yield Foreign(path, key, not off, off or use)
    yield from (Foreign(path, key, False, why) for key, why in definition.ignored.items() if why)
    if others := [key for key, why in definition.ignored.items() if not why]:
        yield Foreign(path, ", ".join(others), False, "no such field changes anything here")
