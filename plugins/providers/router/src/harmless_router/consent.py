"""From a tier or a role to a model. Another connection sees the project only with consent."""

import asyncio
from typing import Any

from msgspec import Struct, field

from harmless_hookspecs import (
    NO,
    TIERS,
    Choice,
    ConfigError,
    HarmlessError,
    Harness,
    Model,
    Notice,
    Question,
    Session,
    StateKey,
    Value,
    did_you_mean,
)
from harmless_plumbing import JsonFile

from .settings import MOVE, settings_of

_THIS_RUN = Choice("yes", "Yes, until this session closes")
_ALWAYS = Choice("always", "Yes, always in this project")


class _Saved(Value, frozen=True):
    connections: list[str]
    version: int = 1


class _Answers(Struct):
    given: dict[str, bool] = {}
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)


_ANSWERS = StateKey[_Answers]("router.answers", Any, _Answers, "process", inherited=True)


async def may_send(session: Session, connection: str, purpose: str) -> bool:
    """Whether the project's text may go to a connection. The user is asked once, if need be."""
    if await needs_no_question(session, connection):
        return True
    answers = session.state(_ANSWERS).get()
    async with answers.asking:
        if connection not in answers.given:
            answers.given[connection] = await _ask(session, connection, purpose)
    return answers.given[connection]


async def needs_no_question(session: Session, connection: str) -> bool:
    move = session.state(MOVE).get()
    return (
        connection == (await session.model()).connection
        or (move is not None and connection == move.origin.model.partition("/")[0])
        or session.state(_ANSWERS).get().given.get(connection, False)
        or connection in allowed(session.harness)
    )


def allowed(harness: Harness) -> list[str]:
    try:
        saved = _saved(harness)
    except ConfigError as error:
        harness.warn(str(error))
        saved = []
    return sorted({*settings_of(harness).allow_connections, *saved})


def save_consent(harness: Harness, connection: str, *, given: bool) -> None:
    with (file := _file(harness)).locked():
        others = [name for name in _saved(harness) if name != connection]
        file.write(_Saved([*others, connection] if given else others))
    for session in harness.live_sessions.values():
        session.state(_ANSWERS).get().given.pop(connection, None)


async def _ask(session: Session, connection: str, purpose: str) -> bool:
    own = (await session.model()).connection
    text = f"This session uses {own}. Send this project's text to {connection} too, for {purpose}?"
    answer = await session.ask(Question(text, (_THIS_RUN, _ALWAYS, NO), person_only=True))
    if answer.choice == _ALWAYS:
        save_consent(session.harness, connection, given=True)
    elif not answer.accepted:
        session.emit(
            Notice(
                f"{connection} is not used for {purpose}, because it may not see this project's "
                f"text. To allow it, run `harmless route allow {connection}`."
            )
        )
    return answer.accepted


def _file(harness: Harness) -> JsonFile[_Saved]:
    path = harness.data_dir / "router" / f"{harness.project_key}.json"
    return JsonFile(path, _Saved, advice="So it allows no connection. Remove it.")


def _saved(harness: Harness) -> list[str]:
    return (_file(harness).read(harness.warn) or _Saved([])).connections


async def resolve(session: Session, name: str) -> str | None:
    """The CONNECTION/MODEL for a tier, a role or a CONNECTION/MODEL. None means the session's own.

    That is also the answer, with a notice, if the model cannot be found or may not see the project.
    """
    reference = name.strip() if "/" in name else settings_of(session.harness).reference(name)
    if reference is None:
        return None
    try:
        model = await find(session.harness, reference)
        return str(model) if await may_send(session, model.connection, repr(name)) else None
    except HarmlessError as error:
        session.harness.warn(f"The session's own model stands in for {name!r}. {error}")
        return None


async def find(harness: Harness, reference: str) -> Model:
    guess = "" if "/" in reference else did_you_mean(reference, TIERS)
    if guess and reference not in await harness.connections():
        raise ConfigError(f"{reference!r} is neither a tier nor a connection.{guess}")
    return await harness.find_model(reference)
