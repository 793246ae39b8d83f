"""What the model is told: which agent it is, and which it may start."""

from collections.abc import Mapping

from harmless_hookspecs import Place, Section, Session

from .finding import find_agents
from .limits import is_read_only
from .values import ROLE, Agent, is_subagent

_SUBAGENT = (
    "You are a subagent. Another agent gave you this task and gets only your last reply, so make "
    "that a complete report. You cannot start other agents."
)
_READ_ONLY = "You are read-only: edits, and commands that are not plainly read-only, are refused."
_LONGEST_CATALOGUE = 3000
_LONGEST_DESCRIPTION = 300


async def sections_for(session: Session) -> list[Section]:
    sections = []
    if role := session.state(ROLE).get():
        parts = _SUBAGENT * is_subagent(session), _READ_ONLY * is_read_only(session)
        text = "\n\n".join(filter(None, (*parts, role.agent.instructions)))
        sections.append(Section("agent", text, Place.STYLE + 50))
    if "spawn_agent" in await session.tools():
        agents = await find_agents(session)
        if any(agent.path for agent in agents.values()):
            text = f"Agents for spawn_agent:\n{catalogue(agents, _LONGEST_CATALOGUE)}"
            brief = "describe_tools lists the agents for spawn_agent."
            sections.append(Section("agents", text, Place.SKILLS + 50, brief))
    return sections


def catalogue(agents: Mapping[str, Agent], longest: int) -> str:
    """With descriptions if they fit, and otherwise as many names as do."""
    listed = each_once(agents)
    lines = (f"- {name}: {a.description:.{_LONGEST_DESCRIPTION}}" for name, a in listed.items())
    if len(text := "\n".join(lines)) <= longest:
        return text
    names = ", ".join(listed)
    return names if len(names) <= longest else f"{names[:longest].rpartition(', ')[0]}, and more"


def each_once(agents: Mapping[str, Agent]) -> dict[str, Agent]:
    """Leave out `bundle:name` where `name` is the same agent."""
    return {n: a for n, a in agents.items() if n == a.name or agents.get(a.name) is not a}
