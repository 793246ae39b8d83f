"""The rules that hold whatever the store: scopes, limits and secrets."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import (
    ConfigError,
    Harness,
    Memory,
    MemoryNote,
    MemoryScope,
    Record,
    ToolError,
    one_line,
    printable,
    replace,
)
from harmless_plumbing import timestamp

from .words import is_profile, tag_list

LONGEST_NOTE = 8_000
LONGEST_TOPIC = 60_000
_LONGEST_NAME = 300
_MOST_TAGS = 12
_KEY_SHAPES = (
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|\b(?:sk-|xai-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-)(?=[\w-]{0,99}\d)[\w-]{24,}"
    r"|\bAKIA[A-Z0-9]{16}\b"
)


class MemorySettings(Record, frozen=True):
    store: str = "markdown"
    index_tokens: Annotated[int, Meta(ge=0)] = 600
    resurface_days: Annotated[int, Meta(ge=0, le=36_500)] = 14


class Notebook:
    """The chosen store, as the tools and commands use it. Other plugins may too."""

    def __init__(self, harness: Harness, store: Memory) -> None:
        self._harness = harness
        self.store = store

    @classmethod
    async def of(cls, harness: Harness) -> "Notebook":
        name = harness.settings(MemorySettings).store
        stores = await harness.hooks.merge("register_memory", Memory, harness=harness)  # type: ignore[type-abstract]
        if name not in stores:
            raise ConfigError(
                f"There is no memory store {name!r}. Set memory.store to one of: "
                f"{', '.join(stores)}."
            )
        await harness.connections()  # Until then, `scrub` does not know their keys.
        return cls(harness, stores[name])

    def scopes(self, only: MemoryScope | None = None) -> tuple[MemoryScope, ...]:
        if not self._harness.has_project:
            return ("global",)
        return (only,) if only else ("workspace", "global")

    async def notes(self, only: MemoryScope | None = None) -> list[MemoryNote]:
        return [note for scope in self.scopes(only) for note in await self.store.notes(scope)]

    async def find(self, key: str, only: MemoryScope | None = None) -> tuple[MemoryScope, str]:
        """The first scope that has the key, and the text there."""
        key = self._clean("key", key, _LONGEST_NAME)
        for scope in self.scopes(only):
            if (text := await self.store.read(scope, key)) is not None:
                return scope, self._harness.scrub(text)
        where = " or ".join(self.scopes(only))
        raise ConfigError(f"There is no {key!r} in {where} memory. Search memory to find its key.")

    async def remember(self, note: MemoryNote) -> MemoryNote:
        """Returns the note as it was saved, with its key."""
        body = self._clean("note", note.body, LONGEST_NOTE)
        title = self._clean("title", note.title, _LONGEST_NAME) or one_line(body, 70)
        if not title:
            raise ToolError("The note is empty. Give the text to remember.")
        topic = one_line(self._clean("topic", note.topic, _LONGEST_NAME), _LONGEST_NAME)
        note = MemoryNote(
            one_line(title, _LONGEST_NAME),
            body,
            self._tags(note.tags),
            topic,
            self._home_of(topic, note.scope),
            created=timestamp(),
        )
        return replace(note, key=await self.store.remember(note))

    async def write_topic(
        self, topic: str, contents: str, scope: MemoryScope
    ) -> tuple[MemoryScope, str]:
        topic = self._clean("topic's name", topic, _LONGEST_NAME)
        contents = self._clean("topic", contents, LONGEST_TOPIC)
        if not (topic and contents):
            raise ToolError("Give both the topic's name and its whole contents.")
        scope = self._home_of(topic, scope)
        return scope, await self.store.write_topic(scope, topic, contents)

    async def search(
        self, query: str, tags: Sequence[str] = (), only: MemoryScope | None = None, limit: int = 10
    ) -> Sequence[MemoryNote]:
        query, tags = self._clean("query", query, 1_000), self._tags(tags)
        if not (query or tags):
            raise ToolError("Give words to search for, or a tag.")
        return await self.store.search(self.scopes(only), query, tags, limit)

    async def resurface(self, only: MemoryScope | None = None) -> MemoryNote | None:
        age = timedelta(self._harness.settings(MemorySettings).resurface_days)
        before = timestamp(datetime.now(UTC) - age)
        return await self.store.resurface(self.scopes(only), before)

    def _tags(self, tags: Sequence[str]) -> tuple[str, ...]:
        if len(tags) > _MOST_TAGS:
            raise ToolError(f"A note has at most {_MOST_TAGS} tags. Give fewer.")
        return tag_list(self._clean("tag", tag, _LONGEST_NAME) for tag in tags)

    def _home_of(self, topic: str, scope: MemoryScope) -> MemoryScope:
        return "global" if is_profile(topic) else self.scopes(scope)[0]

    def _clean(self, what: str, text: str, limit: int) -> str:
        if len(text) > limit:
            raise ToolError(
                f"The {what} has {len(text):,} characters, and the limit is {limit:,}. Shorten it."
            )
        return masked(self._harness, text)


def masked(harness: Harness, text: str) -> str:
    """Text as it would be saved, with no key that can be recognised."""
    return printable(re.sub(_KEY_SHAPES, "[masked:key]", harness.scrub(text))).strip()


def describe(note: MemoryNote) -> str:
    """One line, for the model or a person."""
    title, body = one_line(note.title, 100), one_line(note.body, 160)
    if body.startswith(title.removesuffix("…")):
        title = ""
    remarks = [note.scope, note.created[:10], *(f"#{tag}" for tag in note.tags)]
    said = ": ".join(filter(None, (title, body)))
    return f"[{note.key}] {said} ({' '.join(filter(None, remarks))})"
