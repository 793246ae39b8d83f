"""What a definition brings besides its limits: skills, hooks and MCP servers."""

from pathlib import Path
from typing import Any

from harmless_assets import AssetError, ScopedHooks, is_trusted_text
from harmless_hookspecs import ConfigError, Harness, Session, each_text, replace
from harmless_permissions import protect

from .exposure import scripts_of, untrusted_script
from .reading import read_agent, server_rule, with_folders
from .values import Agent, Definition

UNTRUSTED = "the project is not trusted with this file; run `harmless trust`"


def is_trusted(harness: Harness, agent: Agent, text: str) -> bool:
    """With just this text in its file."""
    return not agent.equipment.project or is_trusted_text(harness, Path(agent.path), text)


def has_plugin(harness: Harness, name: str) -> bool:
    return any(each.name == name and each.status == "loaded" for each in harness.plugins)


def for_the_log(harness: Harness, agent: Agent) -> Agent:
    hooks = each_text(agent.equipment.hooks, harness.scrub)
    equipment = replace(agent.equipment, hooks=hooks)
    return replace(agent, instructions=harness.scrub(agent.instructions), equipment=equipment)


def scoped_hooks(agent: Agent, *, subagent: bool) -> ScopedHooks:
    """From the file while that is unchanged, and after that as they were."""
    own, now = agent.equipment, unchanged(agent)
    text, hooks = (now.text, now.agent.equipment.hooks) if now else ("", own.hooks)
    return ScopedHooks(Path(agent.path), text, hooks, own.project, own.environment, subagent)


def unchanged(agent: Agent) -> Definition | None:
    try:
        now = read_agent(agent.path)
    except AssetError:
        return None
    return now if now.agent.equipment.digest == agent.equipment.digest else None


def require_hooks(harness: Harness, agent: Agent) -> None:
    if agent.equipment.hooks and not has_plugin(harness, "hooks"):
        if agent.equipment.guards:
            raise ConfigError(
                f"The agent {agent.path} guards with hooks, and the hooks plugin is off. "
                "Run `harmless plugin enable hooks`."
            )
        harness.warn(f"The agent {agent.path} goes on without its hooks: their plugin is off.")


async def equip(session: Session, agent: Agent) -> None:
    definition = unchanged(agent) if agent.path else None
    for key, why in definition.ignored.items() if definition else ():
        if why:
            session.harness.warn(f"The agent {agent.path}: its {key} is ignored, so {why}.")
    trusted = bool(definition and is_trusted(session.harness, agent, definition.text))
    await _give_servers(session, agent, definition, trusted)
    await _give_skills(session, agent, trusted)


async def _give_skills(session: Session, agent: Agent, trusted: bool) -> None:
    harness, bundle = session.harness, agent.equipment.bundle
    for name in agent.equipment.skills:
        names = [f"{bundle}:{name}"] * bool(bundle) + [name]
        if not await harness.hooks.strict.first(
            "give_skill", session=session, names=names, trusted=trusted
        ):
            harness.warn(
                f"The agent {agent.path} goes on without {name!r}: no such skill is on offer."
            )


async def _give_servers(
    session: Session, agent: Agent, definition: Definition | None, trusted: bool
) -> None:
    """Their definitions may hold keys, so they are read from the file and never logged."""
    if not (names := agent.equipment.servers):
        return
    harness, without = session.harness, f"The agent {agent.path} goes on without"
    if not has_plugin(harness, "mcp"):
        harness.warn(f"{without} its MCP servers: the mcp plugin is off.")
        return
    from harmless_mcp import add_servers, wait_for_servers  # noqa: PLC0415

    if definition is None or (definition.servers and not trusted):
        why = UNTRUSTED if definition else "its file has changed"
        harness.warn(f"{without} its own MCP servers: {why}.")
        return
    for name, server in servers_of(agent, definition).items():
        if script := untrusted_script(harness, server, session.cwd):
            harness.warn(
                f"{without} the MCP server {name!r}: it would run {script}, which you have not "
                "trusted as it stands. Run `harmless trust` and start again."
            )
            continue
        # It may be started again, after a crash.
        scripts = scripts_of(harness, server, session.cwd, recipes=False)
        protect(session, map(str, scripts), "An MCP server runs it, outside the sandbox.")
        try:
            await add_servers(session, {name: server}, source=agent.path)
        except ConfigError as error:
            harness.warn(f"{without} a server. {error}")
    await wait_for_servers(session)
    tools = await session.tools()
    for name in names:
        if not any(tool.startswith(f"{server_rule(name)}__") for tool in tools):
            harness.warn(f"The agent {agent.path} has no tools from the MCP server {name!r}.")


def servers_of(agent: Agent, definition: Definition) -> dict[str, Any]:
    folders = agent.equipment.environment
    return dict(each_text(definition.servers, lambda text: with_folders(text, folders)))


def files_to_trust(harness: Harness, agent: Agent) -> list[Path]:
    definition = unchanged(agent) if agent.equipment.servers else None
    servers = servers_of(agent, definition).values() if definition else ()
    scripts = [path for server in servers for path in scripts_of(harness, server, harness.project)]
    return [*[Path(agent.path)] * agent.equipment.project, *scripts]
