"""Sessions that other programs stored, which go on here in a copy that has the same id."""

import asyncio
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Message,
    Note,
    Notice,
    OutsideSession,
    Reply,
    SessionSummary,
    Summarised,
    ToolCall,
    ToolResult,
    UserMessage,
    each_text,
    replace,
)

from ..turn.requests import new_call_id
from .entries import Compaction, Entry, StateChange, TurnStart
from .history import unknown_outcome
from .session import Session
from .state import ORIGIN, TITLE
from .store import NoSession
from .summaries import Scrub, shortened

if TYPE_CHECKING:
    from ..harness import Harness

_MOVED = (
    "The conversation so far took place in {}, and goes on in Harmless. Call only the tools that "
    "you have now. Its jobs and subagents are gone, and files may have changed since."
)


async def listed(harness: "Harness", all_projects: bool) -> list[SessionSummary]:
    found = await _found(harness, all_projects=all_projects)
    copied = harness.store.ids() if found else set()
    if found := [each for each in found if each.summary.id not in copied]:
        await _learn_secrets(harness)
    return [shortened(each.summary, harness.scrub) for each in found]


async def resume(
    harness: "Harness", reference: str | None, as_id: str | None, missing: NoSession
) -> Session:
    """For a `reference` that names none of ours. The latest is never another program's."""
    if not reference or reference.lower() == "latest":
        if not (found := await _found(harness, all_projects=False)):
            raise missing
        newest = found[0].summary
        raise ConfigError(
            f"{missing}\nOr go on with its latest in {newest.program}: "
            f"`harmless --resume {newest.id}`. `harmless session list` shows them all."
        )
    if not (theirs := await _named(harness, reference)):
        raise missing
    summary = theirs.summary
    if summary.id in harness.store.ids():  # The copy has been renamed.
        return await harness.resume_session(summary.id, as_id=as_id)
    if summary.cwd != str(harness.project) and (os.path.isdir(summary.cwd) or not as_id):
        advice = "Resume it there" if os.path.isdir(summary.cwd) else "Add --fork-session"
        raise ConfigError(f"{summary.program}'s session belongs to {summary.cwd}. {advice}.")
    await _learn_secrets(harness)
    items = await _read(theirs)
    entries = [
        StateChange(TITLE.name, shortened(summary, harness.scrub).title, TITLE.scope),
        StateChange(ORIGIN.name, [summary.id, theirs.size, len(items)], ORIGIN.scope),
        *await asyncio.to_thread(lambda: list(_entries(items, harness.scrub))),
        Note(_MOVED.format(summary.program)),
    ]
    log = harness.store.take_in(
        as_id or summary.id, summary.created_at or summary.updated_at, entries
    )
    session = await Session(harness, log).open("resume")
    text = f"This is a copy of a session of {summary.program}, which keeps its own as it is."
    session.emit(Notice(text, "info"))
    return session


async def tell_if_grown(session: Session, origin: tuple[str, int, int]) -> None:
    name, size, length = origin
    for theirs in await _found(session.harness, all_projects=True, start=name):
        try:
            if theirs.size == size or len(await _read(theirs)) == length:
                continue
        except HarmlessError:
            continue
        advice = (
            f" To start again from that, keep this one with `harmless session fork {name}`, "
            "then delete it and resume the same id."
        )
        text = f"This session has gone on in {theirs.summary.program} since it was copied here."
        session.emit(Notice(f"{text} This copy lacks that.{advice * (name == session.id)}"))


async def _found(
    harness: "Harness", *, all_projects: bool, start: str = ""
) -> list[OutsideSession]:
    """Newest first."""
    arguments = {"harness": harness, "all_projects": all_projects, "start": start}
    answers = await harness.hooks.answers("list_outside_sessions", arguments, [OutsideSession])
    found = (each for _, answer in answers for each in answer)
    # An id becomes a folder's name.
    valid = [each for each in found if re.fullmatch("[0-9a-f-]{36}", each.summary.id)]
    return sorted(valid, key=lambda each: each.summary.updated_at, reverse=True)


async def _named(harness: "Harness", reference: str) -> OutsideSession | None:
    wanted = reference.strip().casefold()
    found = await _found(harness, all_projects=False, start=wanted) if wanted else []
    if not found:
        own = await _found(harness, all_projects=False)
        found = [each for each in own if each.summary.title.casefold() == wanted]
    if not found and len(wanted) >= 8:
        found = await _found(harness, all_projects=True, start=wanted)
    if len(found) > 1:
        names = ", ".join(each.summary.id for each in found[:5])
        raise ConfigError(f"{reference!r} could be any of these: {names}. Give a whole id.")
    return found[0] if found else None


async def _learn_secrets(harness: "Harness") -> None:
    await harness.connections()
    await harness.hooks.strict.collect("learn_secrets", harness=harness, opening=False)


async def _read(theirs: OutsideSession) -> Sequence[Message | Summarised]:
    try:
        return await asyncio.to_thread(theirs.read)
    except OSError as error:
        raise HarmlessError(f"{error.filename} cannot be read: {error.strerror}.") from None


def _entries(items: Sequence[Message | Summarised], scrub: Scrub) -> Iterator[Entry]:
    """As any vendor takes them: each call has a fresh id, and its result straight after it."""
    has_begun = False
    for item, results in _with_results(items):
        if isinstance(item, Summarised):
            yield Compaction(scrub(item.summary), item.keep)
        elif not isinstance(item, Reply):
            if isinstance(item, UserMessage) and item.source == "user":
                yield TurnStart(os.urandom(6).hex())
            yield replace(item, text=scrub(item.text))
        elif item.text.strip() or item.calls:
            yield from [Note("The start of this conversation is lost.")] * (not has_begun)
            calls = [_plain(call, scrub) for call in item.calls]
            yield Reply(scrub(item.text), tuple(calls), scrub(item.reasoning))
            for index, call in enumerate(calls):
                result = results.get(index) or unknown_outcome(call)
                yield replace(result, text=scrub(result.text), call_id=call.id, name=call.name)
        else:
            continue
        has_begun = True


def _with_results(
    items: Iterable[Message | Summarised],
) -> list[tuple[UserMessage | Note | Reply | Summarised, dict[int, ToolResult]]]:
    """A result belongs to the latest call with its id, however late it came."""
    paired: list[tuple[UserMessage | Note | Reply | Summarised, dict[int, ToolResult]]] = []
    places: dict[str, tuple[dict[int, ToolResult], int]] = {}
    for item in items:
        if not isinstance(item, ToolResult):
            paired.append((item, results := dict[int, ToolResult]()))
            calls = item.calls if isinstance(item, Reply) else ()
            places |= {call.id: (results, index) for index, call in enumerate(calls)}
        elif item.call_id in places:
            results, index = places.pop(item.call_id)
            results[index] = item
    return paired


def _plain(call: ToolCall, scrub: Scrub) -> ToolCall:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "tool"
    return ToolCall(new_call_id(), name, each_text(call.arguments, scrub, keys=True))
