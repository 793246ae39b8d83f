"""`spawn_agent`, and what the model is told: which agent it is, and which it may start."""

from collections.abc import Mapping
from typing import Annotated

from harmless_hookspecs import (
    Act,
    Place,
    Section,
    Session,
    StateKey,
    ToolError,
    ToolResult,
    tool,
)

from .finding import find_agents, name_meant, named_agent
from .limits import is_read_only
from .running import run_agent
from .values import ROLE, Agent, SubagentSettings, is_subagent

_SUBAGENT = (
    "You are a subagent. Another agent gave you this task and gets only your last reply, so make "
    "that a complete report. You cannot start other agents."
)
_READ_ONLY = "You are read-only: edits, and commands that are not plainly read-only, are refused."
_LONGEST_IN_PROMPT = 3000
_LONGEST_IN_BRIEF = 200
_LONGEST_DESCRIPTION = 300
_STARTED = StateKey[tuple[str, int]]("subagents.started", object, lambda: ("", 0), "process")
"""A turn, and how many subagents the model has started in it."""


async def sections_for(session: Session) -> list[Section]:
    sections = []
    if role := session.state(ROLE).get():
        parts = _SUBAGENT * is_subagent(session), _READ_ONLY * is_read_only(session)
        text = "\n\n".join(filter(None, (*parts, role.agent.instructions)))
        sections.append(Section("agent", text, Place.STYLE + 50))
    if "spawn_agent" in await session.tools():
        agents = await find_agents(session)
        if any(agent.path for agent in agents.values()):
            text = f"Agents to delegate to:\n{catalogue(agents, _LONGEST_IN_PROMPT)}"
            brief = f"Agents to delegate to: {catalogue(agents, _LONGEST_IN_BRIEF)}"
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


async def _effects(session: Session, prompt: str, agent: str = "", worktree: str = "") -> list[Act]:
    if not prompt.strip():
        raise ToolError("the prompt is empty. Say what the subagent should do.")
    agent = await name_meant(session, agent)
    found = await named_agent(session, agent) if agent else None
    reads = bool(found and found.sandbox == "read-only" and not (worktree or found.isolated))
    return [Act("delegate", like="edit", read_only=reads)]


def _preview(prompt: str, agent: str = "", worktree: str = "") -> str:
    place = f", in the worktree {worktree}" if worktree else ""
    return f"For {agent or 'a subagent'}{place}:\n{prompt}"


@tool(effects=_effects, preview=_preview, upfront=True, concurrent=True)
async def spawn_agent(
    session: Session,
    prompt: str,
    description: str = "",
    agent: Annotated[str, "explore only reads"] = "",
    worktree: Annotated[str, "a new checkout's name"] = "",
) -> ToolResult:
    """Delegate a wide search or a separable task. The subagent sees only the prompt."""
    _count(session)
    agent = await name_meant(session, agent)
    title = ": ".join(filter(None, (agent, description.strip())))
    result = await run_agent(
        session, prompt, agent=agent or None, worktree=worktree or None, title=title
    )
    text = result.text or "The subagent ended without a reply."
    if result.outcome != "done":
        said = f"\nIts last words: {result.text}" if result.text else ""
        text = f"The subagent did not finish. {result.error}{said}"
    if result.checkout:
        text += f"\n\n[It worked in the worktree {result.checkout}]"
    details = {"session_id": result.session_id}
    return ToolResult(text, is_error=result.outcome != "done", details=details)


def _count(session: Session) -> None:
    if not (session.busy and session.turns):
        return
    most = session.harness.settings(SubagentSettings).max_per_turn
    turn, (counted, started) = session.turns[-1].id, session.state(_STARTED).get()
    started = started if counted == turn else 0
    if started >= most:
        raise ToolError(
            f"this turn has started {most} subagents, which is the user's limit "
            "(subagents.max_per_turn). Do the rest yourself."
        )
    session.state(_STARTED).set((turn, started + 1))
