"""The other things that plugins register."""

from collections.abc import Awaitable, Callable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, TextIO, runtime_checkable

from .errors import HarmlessError
from .tools import ToolSpec
from .values import Value

if TYPE_CHECKING:
    from .harness import Harness
    from .session import Session


class Place(IntEnum):
    """Where a section stands in the system prompt. Any number between these will do."""

    IDENTITY = 100
    HARNESS = 200
    ENVIRONMENT = 300
    STYLE = 400
    INSTRUCTIONS = 500
    RULES = 600
    SKILLS = 700
    MEMORY = 800


class Section(Value, frozen=True):
    """A part of the system prompt.

    The prompt is fixed when a conversation starts. When a section later appears, changes or
    goes, the kernel tells the model in a note, so that the cached prefix stays intact.
    """

    name: str
    text: str | Callable[[], str | Awaitable[str]]
    """A function is a snapshot: it is called only when the prompt is fixed."""
    place: int = Place.INSTRUCTIONS
    brief: str | None = None
    """A shorter text, for a plugin that fits the prompt to a small window. "" is none at all."""


class Prompt(Value, frozen=True):
    """What every request of a conversation begins with."""

    sections: tuple[Section, ...]
    tools: tuple[ToolSpec, ...]
    """Those that are sent in full."""


class PromptPart(Value, frozen=True):
    """A section or a tool's schema as the model is sent it, and the plugin that it is from."""

    kind: Literal["section", "tool"]
    name: str
    plugin: str
    text: str


class Settings(Value, frozen=True):
    """A plugin's table in `config.toml`."""

    table: str
    model: type[Any]
    """A `Record`, a pydantic model or an attrs class, with a default for every field.
    Lists add up across the layers; other values replace."""
    safe_keys: tuple[str, ...] = ()
    """Keys that apply even in an untrusted project. All others need trust."""
    trusted_files: tuple[str, ...] = ()
    """Globs of the project's files that the plugin uses only if `harness.trust.covers` them.
    One that starts with `!` takes files out of those before it."""


class Option(Value, frozen=True, omit_defaults=True):
    """A flag of the `harmless` command. It sets a setting, and takes that setting's type."""

    flag: str
    setting: str
    """TABLE.KEY. With "", `translate_flag` says what it sets, and with no `metavar` it is a
    switch."""
    help: str
    metavar: str | None = None
    aliases: tuple[str, ...] = ()
    """Other spellings, such as "-m". "exec -c" is one that holds only for `harmless exec`.
    Each gives way to another plugin's `flag`."""
    many: Literal["words", "paths"] | None = None
    """It also takes the words that follow its value: up to the next flag, or while they exist."""
    headless: bool = False
    """It needs -p."""
    once: bool = False
    """It is for the session that the command line opens, and is unset once that is open."""
    borrowed: bool = False
    """It is another program's flag, and gives way to a plugin's own of the same name."""
    refused: bool = False
    """It is only an error. `help` says what to use instead, and no help lists it."""


class Launch(Value, frozen=True):
    """What a frontend starts with. Use these streams: `sys.stdout` leads to the plugins' log."""

    harness: "Harness"
    open_session: Callable[[], Awaitable["Session"]]
    """Opens the session that the command line asked for: new, continued or resumed."""
    prompt: str | None
    stdout: TextIO
    stderr: TextIO
    prompt_was_piped: bool = False


class Frontend(Value, frozen=True):
    """A way to talk to sessions, such as a terminal or a protocol."""

    name: str
    run: Callable[[Launch], Awaitable[int]]
    """Returns the exit code."""
    kind: Literal["interactive", "headless", "service"] = "service"
    """`harmless` picks an interactive one and `-p` a headless one. `--frontend` picks any."""


class OutputStyle(Value, frozen=True):
    """A role, tone and format that the user can pick for a session."""

    name: str
    text: str
    description: str = ""
    path: str = ""
    """The file that it is from, if any."""


MemoryScope = Literal["workspace", "global"]
"""Whether a note is for this project or for all."""


class MemoryNote(Value, frozen=True):
    """One fact, or a topic that gathers several."""

    shown_as: ClassVar = {"created": "created_at"}
    title: str
    body: str = ""
    """In a listing or a search result, a line of it."""
    tags: tuple[str, ...] = ()
    topic: str = ""
    scope: MemoryScope = "workspace"
    kind: Literal["note", "topic", "profile"] = "note"
    """A profile describes the user. It is listed with its whole body."""
    key: str = ""
    """What the store knows it by."""
    created: str = ""
    """In UTC, as 2031-04-05T06:07:08Z. For a topic, its last change."""


@runtime_checkable
class Memory(Protocol):
    """A store of notes that outlive sessions. It raises `HarmlessError` for what it cannot do.

    Text arrives scrubbed and within the size limits. Keys and topics are the model's own words.
    A subclass may leave out `write_topic`, `resurface` and `dream`.
    """

    @property
    def name(self) -> str: ...

    async def notes(self, scope: MemoryScope) -> Sequence[MemoryNote]:
        """The topics, and the notes that are in none yet, the most useful first."""

    async def read(self, scope: MemoryScope, key: str) -> str | None:
        """None if there is no such key."""

    async def remember(self, note: MemoryNote) -> str:
        """Store a new note and return its key."""

    async def write_topic(self, scope: MemoryScope, topic: str, contents: str) -> str:
        """Create or replace a topic and return its key."""
        raise HarmlessError(f"The memory store {self.name!r} has no topics. Save a note instead.")

    async def search(
        self, scopes: Sequence[MemoryScope], query: str, tags: Sequence[str], limit: int
    ) -> Sequence[MemoryNote]:
        """What matches some of the query and has all the tags, best first."""

    async def resurface(self, scopes: Sequence[MemoryScope], before: str) -> MemoryNote | None:
        """Of the notes created before a time, the one that has waited longest for its turn."""
        return None

    async def forget(self, scope: MemoryScope, key: str | None) -> bool:
        """Delete one key, or with None the whole scope. False if there was no such thing."""

    async def dream(self, scope: MemoryScope) -> int:
        """Fold loose notes into topics, and return how many."""
        return 0
