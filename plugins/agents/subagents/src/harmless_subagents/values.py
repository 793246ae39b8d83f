"""Definitions, results, settings, and what a session remembers of being an agent."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from harmless_hookspecs import Effort, Outcome, Record, Reply, Session, StateKey, Value, hookspec

Sandbox = Literal["workspace", "read-only"]
Count = Annotated[int, Meta(ge=1)]
GUARDS = ("PreToolUse", "PermissionRequest")


class Equipment(Value, frozen=True):
    """A definition's `skills`, `hooks` and `mcpServers`, and where it comes from."""

    skills: tuple[str, ...] = ()
    hooks: dict[str, Any] = {}
    servers: tuple[str, ...] = ()
    """Only their names."""
    digest: str = ""
    """Of the file as it was read."""
    project: bool = False
    """Its hooks and its own servers need trust."""
    bundle: str = ""
    environment: dict[str, str] = {}

    @property
    def guards(self) -> bool:
        return any(event in self.hooks for event in GUARDS)


class Agent(Value, frozen=True):
    """A definition. Its session's mode and rules bind it too."""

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
    equipment: Equipment = Equipment()


class Definition(Value, frozen=True):
    """An agent's file."""

    agent: Agent
    text: str
    servers: dict[str, Any]
    """Those that it defines itself."""
    ignored: dict[str, str]
    """The fields that do nothing here, each with what follows from that, if anything."""
    problem: str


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
    def give_skill(session: Session, names: Sequence[str], trusted: bool) -> bool | None:
        """Load for an agent the first of these skills that exists, and say whether one did.

        Unless the definition is `trusted`, a model may have written it. Raising keeps the agent
        from starting.
        """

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
EQUIPPED = StateKey[bool]("subagents.equipped", bool, bool, "process")


def is_subagent(session: Session) -> bool:
    return session.parent is not None
