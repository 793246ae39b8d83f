"""`harmless agent` and `/agent`."""

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, ConfigError, columns
from harmless_plumbing import Shown, Verb

from .finding import agents_of, check_tools, pick
from .tools import each_once
from .values import Agent


@click.group(cls=ListingGroup)
def agent() -> None:
    """List and show the definitions of agents."""


@agent.command("list", cls=Verb)
async def list_agents(context: CommandContext) -> Shown:
    """List the agents that spawn_agent and --agent can name."""
    agents = each_once(await agents_of(context.harness))
    for found in agents.values():
        if found.path and found.disallowed_tools:
            try:
                await check_tools(await context.ensure_session(), found)
            except ConfigError as error:
                context.harness.warn(str(error))
    rows = [(name, _summary(found)) for name, found in agents.items()]
    return Shown([*agents.values()], columns(rows))


@agent.command(cls=Verb)
async def show(context: CommandContext, name: str) -> Shown:
    """Show an agent's file, limits and instructions."""
    found = pick(await agents_of(context.harness), name)
    if found.path and (found.tools or found.disallowed_tools):
        await check_tools(await context.ensure_session(), found)
    facts = {
        "From": found.path or "built in",
        "Model": found.model,
        "Effort": found.effort,
        "Sandbox": found.sandbox,
        "Tools": "all" if found.tools is None else ", ".join(found.tools) or "none",
        "Not": ", ".join(found.disallowed_tools),
        "Steps": found.max_steps,
        "Skills": ", ".join(found.equipment.skills),
        "Hooks": ", ".join(found.equipment.hooks),
        "Servers": ", ".join(found.equipment.servers),
        "Works in": found.isolated and "a worktree of its own",
    }
    table = "\n".join(f"{label:<9} {value}" for label, value in facts.items() if value)
    text = f"{found.name}: {found.description}\n\n{table}\n\n{found.instructions}"
    return Shown(found, text.rstrip())


def _summary(found: Agent) -> str:
    marks = ", ".join(filter(None, [found.model, "read-only" * (found.sandbox == "read-only")]))
    description = found.description
    return f"{description:.90}{'...' * (len(description) > 90)}{marks and f' ({marks})'}"
