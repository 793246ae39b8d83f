"""Which definitions there are."""

import os
from collections.abc import Mapping
from pathlib import Path

from harmless_assets import AssetError, asset_sources, files_of, require_tool
from harmless_hookspecs import ConfigError, Harness, Session, did_you_mean
from harmless_permissions import parse_rule, split_item

from .reading import read_agent
from .values import Agent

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

_MOST_NAMED = 30
# The built-in agents of other harnesses. With no name, a subagent has its parent's tools.
_STAND_INS = dict.fromkeys(("general-purpose", "general", "default", "worker"), "")
_STAND_INS |= dict.fromkeys(("explorer", "plan"), EXPLORE.name)


async def find_agents(session: Session) -> Mapping[str, Agent]:
    """By name. An agent of a bundle is there as `bundle:name` too."""
    return await agents_of(session.harness)


async def agents_of(harness: Harness) -> dict[str, Agent]:
    agents = {agent.name: agent for agent in (BUILD, EXPLORE)}
    for source in await asset_sources(harness, "agents"):
        here: dict[str, Agent] = {}
        for path, _ in files_of(source, harness.warn):
            if (agent := _read(harness, path)) is None:
                # Or a weaker definition of that name would run in its place, without its limits.
                agents.pop(Path(path).stem.lower(), None)
                continue
            if rival := here.get(agent.name):
                harness.warn(f"The agent {rival.path} is skipped: {path} has its name.")
            here[agent.name] = agent
        agents |= here
        if bundle := source.folder.bundle:
            agents |= {f"{bundle.lower()}:{name}": agent for name, agent in here.items()}
    return dict(sorted(agents.items()))


async def name_meant(session: Session, name: str) -> str:
    """A definition keeps its name, even a broken one, so that nothing runs without its limits."""
    if (key := name.lower()) not in _STAND_INS or key in await find_agents(session):
        return name
    for source in await asset_sources(session.harness, "agents"):
        if any(Path(path).stem.lower() == key for path, _ in files_of(source, lambda _: None)):
            return name
    return _STAND_INS[key]


async def named_agent(session: Session, name: str) -> Agent:
    agent = pick(await find_agents(session), name)
    if agent.path and not await session.files.may_read(Path(agent.path)):
        raise ConfigError(f"A permission rule keeps the agent {agent.path} from being read.")
    await check_tools(session, agent)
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


def _read(harness: Harness, path: str) -> Agent | None:
    if os.path.basename(path).lower() == "readme.md":
        return None
    try:
        agent, problems = read_agent(path)
    except AssetError as error:
        harness.warn(f"The agent {path} is skipped: {error}.")
        return None
    for problem in problems:
        harness.warn(f"The agent {path}: {problem}.")
    return agent
