"""Definitions, results, settings, and what a session remembers of being an agent."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from harmless_hookspecs import Effort, Outcome, Record, Reply, Session, StateKey, Value, hookspec

Sandbox = Literal["workspace", "read-only"]
Count = Annotated[int, Meta(ge=1)]


class Agent(Value, frozen=True):
    """A definition. It can only narrow what its session may do."""

    name: str
    description: str = ""
    instructions: str = ""
    tools: tuple[str, ...] | None = None
    """Names, globs, or rules such as `Bash(git diff *)`. None is every tool."""
    model: str | None = None
    """CONNECTION/MODEL, a tier, or a model of the session's connection."""
    sandbox: Sandbox | None = None
    disallowed_tools: tuple[str, ...] = ()
    effort: Effort | None = None
    max_steps: int | None = None
    isolated: bool = False
    """Each run gets a worktree of its own."""
    path: str = ""
    """The file that it is from, if any."""


class AgentResult(Value, frozen=True):
    text: str
    """The subagent's last words."""
    session_id: str
    """Empty if it was interrupted while it waited for its turn."""
    outcome: Outcome
    error: str | None = None
    checkout: str | None = None
    """The folder of its worktree, if it had one."""


class SubagentSettings(Record, frozen=True):
    main: str | None = None
    max_parallel: Count = 8
    max_per_turn: Count = 32
    max_steps: Count | None = None


class Role(Value, frozen=True):
    """A definition as it stood when a session took it on, with the caller's further limit."""

    agent: Agent
    tools: tuple[str, ...] | None = None


class Specifications:
    @staticmethod
    @hookspec
    def subagent_starting(session: Session, agent: str) -> str | None:
        """Give a note for a subagent to read with its prompt. `agent` names its definition."""

    @staticmethod
    @hookspec
    def subagent_stopping(session: Session, agent: str, reply: Reply) -> str | None:
        """Return a note to send a subagent back to work."""

    @staticmethod
    @hookspec
    def hold_to_reading(session: Session) -> None:
        """The session is a read-only agent, so a sandbox should let its commands write nothing.

        Raising keeps the agent from starting.
        """

    @staticmethod
    @hookspec
    def open_checkout(session: Session, name: str) -> Path | None:
        """Make or find the checkout of this name, for a child of `session` to work in.

        The first answer stands. Raising keeps the child from starting.
        """


ROLE = StateKey[Role | None]("subagents.role", Role | None, lambda: None, "session", True)
OPENED_ON = StateKey[str | None]("subagents.opened_on", object, lambda: None, "process")
"""The session's model when it became the main agent, until its first prompt."""


def is_subagent(session: Session) -> bool:
    return session.parent is not None
