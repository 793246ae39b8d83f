"""Which definitions there are."""

import os
from collections.abc import Mapping
from pathlib import Path

from harmless_assets import (
    AssetError,
    Source,
    asset_sources,
    files_of,
    require_tool,
)
from harmless_hookspecs import ConfigError, Harness, Session, did_you_mean, replace
from harmless_permissions import parse_rule, split_item

from .equipment import require_hooks
from .exposure import is_exposed
from .reading import read_agent, with_folders
from .values import Agent, Definition

EXPLORE = Agent(
    "explore",
    "Searches and reads to answer a question about the code. Changes nothing.",
    "Find the answer by searching widely and then reading what matters. Lead with the answer, "
    "give the path and line for each claim, and say what you looked for and did not find.",
    sandbox="read-only",
    disallowed_tools=("write_file", "replace", "notebook_edit"),
)
BUILD = Agent(
    "build",
    "Makes a well-defined change and checks it.",
    "Make the change that you were asked for and no other: others may be editing nearby. Run the "
    "checks that cover it. Report the files that you changed, what you ran, and what is undone.",
)
GENERAL = Agent(
    "general-purpose",
    "Researches, searches or does a task of several steps, with all of your tools.",
    "Do the whole task and nothing beyond it. Search widely when you do not know where something "
    "is. Report what you did and what you found, with the paths that matter.",
)

_MOST_NAMED = 30
# The built-in agents of other harnesses. With no name, a subagent has its parent's tools.
_STAND_INS = dict.fromkeys(("general", "default", "worker"), "")
_STAND_INS |= dict.fromkeys(("explorer", "plan"), EXPLORE.name)


async def find_agents(session: Session) -> Mapping[str, Agent]:
    """By name. An agent of a bundle is there as `bundle:name` too."""
    return await agents_of(session.harness)


async def definitions(harness: Harness) -> list[tuple[Source, str, Definition | str]]:
    """Each file, weakest first, with why it is skipped if it is."""
    found: list[tuple[Source, str, Definition | str]] = []
    for source in await asset_sources(harness, "agents"):
        for path, _ in files_of(source, harness.warn):
            if os.path.basename(path).lower() != "readme.md":
                try:
                    found.append((source, path, _placed(harness, read_agent(path), source)))
                except AssetError as error:
                    found.append((source, path, str(error)))
    return found


async def agents_of(harness: Harness, *, keep: str = "") -> dict[str, Agent]:
    """No file of the project's takes the name `keep` from an agent of the user's."""
    agents = {agent.name: agent for agent in (BUILD, EXPLORE, GENERAL)}
    sources: dict[str, Source] = {}
    for source, path, found in await definitions(harness):
        agent = None if isinstance(found, str) else found.agent
        name = agent.name if agent else Path(path).stem.lower()
        if isinstance(found, str):
            harness.warn(f"The agent {path} is skipped: {found}.")
        elif found.problem:
            harness.warn(f"The agent {path}: {found.problem}.")
        if agent and (bundle := source.folder.bundle):
            agents[f"{bundle.lower()}:{name}"] = agent
        held, place = agents.get(name), sources.get(name)
        is_own = place is None or place.folder.scope == "user"
        if held and is_own and source.folder.scope == "project":
            same_hooks = agent and agent.equipment.hooks == held.equipment.hooks
            if name == keep or (held.equipment.guards and not same_hooks):
                why = "the project is not trusted" if name == keep else "that has guard hooks"
                harness.warn(f"The agent {path} does not replace your own {name}: {why}.")
                continue
        if agent is None:
            # Or a weaker definition of that name would run in its place, without its limits.
            if place is not source:
                agents.pop(name, None)
            continue
        if held and place is source:
            harness.warn(f"The agent {held.path} is skipped: {path} has its name.")
        agents[name], sources[name] = agent, source
    return dict(sorted(agents.items()))


def _placed(harness: Harness, definition: Definition, source: Source) -> Definition:
    agent, folder = definition.agent, source.folder
    named = {"CLAUDE_PLUGIN_ROOT": folder.root, "CLAUDE_PLUGIN_DATA": folder.data}
    named["PYTHONPYCACHEPREFIX"] = folder.data and folder.data / "pycache"
    environment = {name: str(path) for name, path in named.items() if path}
    agent = replace(agent, instructions=with_folders(agent.instructions, environment))
    if agent.equipment.digest:
        project = folder.scope == "project" or is_exposed(harness, agent.path)
        has = replace(
            agent.equipment, project=project, bundle=folder.bundle, environment=environment
        )
        agent = replace(agent, equipment=has)
    return replace(definition, agent=agent)


async def name_meant(session: Session, name: str) -> str:
    """A definition keeps its name, even a broken one, so that nothing runs without its limits."""
    if (key := name.lower()) not in _STAND_INS or key in await find_agents(session):
        return name
    for source in await asset_sources(session.harness, "agents"):
        if any(Path(path).stem.lower() == key for path, _ in files_of(source, lambda _: None)):
            return name
    return _STAND_INS[key]


async def named_agent(session: Session, name: str, *, keep: str = "") -> Agent:
    agent = pick(await agents_of(session.harness, keep=keep), name)
    if agent.path and not await session.files.may_read(Path(agent.path)):
        raise ConfigError(f"A permission rule keeps the agent {agent.path} from being read.")
    await check_tools(session, agent)
    require_hooks(session.harness, agent)
    return agent


async def check_tools(session: Session, agent: Agent) -> None:
    """A wrong name among `tools` only narrows, but among `disallowedTools` it would bar nothing."""
    for item in (*(agent.tools or ()), *agent.disallowed_tools) if agent.path else ():
        barred = item in agent.disallowed_tools
        try:
            await require_tool(session, split_item(item)[0], barred=barred)
            parse_rule(item)
        except (AssetError, ConfigError) as error:
            if barred:
                raise ConfigError(
                    f"The agent {agent.path} cannot be used. In its disallowedTools: {error}"
                ) from None
            session.harness.warn(f"The agent {agent.path} has in its tools: {error}")


def pick(agents: Mapping[str, Agent], name: str) -> Agent:
    if found := agents.get(name.lower()):
        return found
    names = ", ".join(list(agents)[:_MOST_NAMED]) + " and more" * (len(agents) > _MOST_NAMED)
    raise ConfigError(
        f"There is no agent {name!r:.100}.{did_you_mean(name, agents)} The agents are: {names}."
    )
