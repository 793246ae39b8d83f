"""What plugins ask of each other. With the plugin that knows absent, the answer is empty."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, Protocol

from .errors import ConfigError
from .harness import Harness
from .session import Session
from .values import Value

LiveStatus = Literal["idle", "working", "waiting"]
"""What an open session is doing. It is `waiting` for an answer."""


class Mode(Value, frozen=True):
    """A way of working that the user can pick, such as "accept-edits" or "plan"."""

    name: str
    summary: str
    on: bool = False
    grants: tuple[str, ...] = ()
    """For a status line: what the user's answers let run beyond the mode."""


class BackgroundJob(Protocol):
    """A command that has outlived its call."""

    id: str
    command: str
    exit_code: int | None

    @property
    def running(self) -> bool: ...

    @property
    def status(self) -> str:
        """Such as "ended with exit code 1"."""

    def tail(self) -> str:
        """The end of its output."""

    def when_ended(self, callback: Callable[[], None]) -> None: ...

    async def dismiss(self) -> None:
        """End it at the user's wish."""


def modes_of(session: Session) -> dict[str, Mode]:
    """The modes that the session offers, by name."""
    answers = session.harness.hooks.at_once("list_modes", {"session": session}, [Mode])
    return {mode.name: mode for answer in answers for mode in answer}


def in_mode(session: Session, name: str) -> bool:
    """Several can be on, as "plan" is over "ask"."""
    return bool((mode := modes_of(session).get(name)) and mode.on)


def shown_mode(session: Session) -> Mode | None:
    """The last of the modes that are on, with the grants of them all."""
    on = [mode for mode in modes_of(session).values() if mode.on]
    grants = tuple(grant for mode in on for grant in mode.grants)
    return Mode(on[-1].name, on[-1].summary, True, grants) if on else None


def pick_mode(session: Session, name: str) -> None:
    """Put the session in one of its modes."""
    session.harness.hooks.at_once("enter_mode", {"session": session, "name": name}, object)


def workspace_folders(session: Session) -> list[Path]:
    """The session's own folder, and then the added ones."""
    answers = session.harness.hooks.at_once("list_added_folders", {"session": session}, [Path])
    return list(dict.fromkeys([session.cwd, *(path for answer in answers for path in answer)]))


def background_jobs(session: Session) -> list[BackgroundJob]:
    """Running or ended, oldest first."""
    answers = session.harness.hooks.at_once("list_background_jobs", {"session": session}, [object])
    return [job for answer in answers for job in answer]


def is_attended(session: Session) -> bool:
    """Whether its questions reach a person."""
    return bool(session.answerer or (session.parent and is_attended(session.parent)))


def live_status(harness: Harness) -> dict[str, LiveStatus]:
    """By id, each session that is open in any process with this data folder."""
    answers = harness.hooks.at_once("list_live_sessions", {"harness": harness}, Mapping)
    return {key: status for answer in answers for key, status in answer.items()}


async def routed_model(session: Session, name: str) -> str | None:
    """The CONNECTION/MODEL for a tier, a role or a CONNECTION/MODEL. None means the session's own.

    Another connection sees the project only if a plugin, having the user's consent, says so.
    """
    harness = session.harness
    chosen: str | None = await harness.hooks.first("choose_model", session=session, role=name)
    if chosen or "/" not in name:
        return chosen
    if name.partition("/")[0] == (await session.model()).connection:
        return name
    harness.warn(f"The session's own model stands in for {name!r}: no loaded plugin routes to it.")
    return None


def require_plugin(harness: Harness, name: str) -> None:
    """For a plugin that builds on another: raise `ConfigError` unless that one is loaded."""
    if not any(each.name == name and each.status == "loaded" for each in harness.plugins):
        raise ConfigError(f"This needs the plugin {name}. Run `harmless plugin enable {name}`.")
