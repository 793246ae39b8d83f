"""What a plugin is handed: one conversation, and its files."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeVar

from .contributions import PromptPart
from .effects import Effect, Verdict
from .events import Event, TurnResult
from .harness import Harness, Restrictions
from .history import Spend, Turn
from .messages import Image, Message, Reply, ToolCall, ToolResult, Usage
from .providers import Effort, Model, Request
from .questions import Answer, Question
from .state import State, StateKey
from .tools import Tool

T = TypeVar("T")

Listener = Callable[["Session", Event], None]
"""Is given each event, with the session that it comes from."""
Answerer = Callable[["Session", Question], Awaitable[Answer]]
"""Puts a session's question to a person."""


class Files(Protocol):
    """Reading and writing, by absolute path. Failures are `OSError`s or `ToolError`s."""

    async def open(self, path: Path) -> BinaryIO:
        """Open a regular file for reading. A pipe, a device or a folder is refused."""

    async def write(self, path: Path, data: bytes) -> None:
        """Replace the content wholly or not at all, keeping mode and links. Makes folders."""

    async def remove(self, path: Path) -> None: ...

    async def may_read(self, path: Path) -> bool:
        """Whether the guards let a search show this file, which it found in an approved tree."""


class Session(Protocol):
    """One conversation and its log. Plain methods may be called from a tool's thread."""

    id: str
    title: str
    files: Files
    """Replaceable, for example by one that sees an editor's unsaved buffers."""
    places: dict[str, Path]
    """Resolved folders by name, which a plugin adds as each session opens, children too.
    The path `NAME:a/b` then lies in that folder, and is a `ToolError` if it leads out of it."""
    answerer: Answerer | None
    """Set by a frontend that can ask a person. Children use their parent's."""

    @property
    def harness(self) -> Harness: ...
    @property
    def parent(self) -> "Session | None": ...
    @property
    def folder(self) -> Path:
        """Where the log is. A plugin may keep the session's own files here."""

    @property
    def stored(self) -> bool:
        """If not, `folder` goes when it closes, and no plugin may keep its words elsewhere."""

    @property
    def cwd(self) -> Path:
        """The root of the workspace."""

    @property
    def effort(self) -> Effort | None: ...
    @property
    def messages(self) -> Sequence[Message]:
        """What the model is sent: with notes and its own spelling, less what was summarised."""

    @property
    def transcript(self) -> Sequence[Message]:
        """What people read: this branch from its start, without notes."""

    @property
    def turns(self) -> Sequence[Turn]: ...
    @property
    def usage(self) -> Usage:
        """All that the session ever spent, with its children and side requests."""

    @property
    def spending(self) -> Sequence[Spend]:
        """The same, request by request."""

    @property
    def busy(self) -> bool: ...
    @property
    def result_room(self) -> int:
        """The bytes of UTF-8 that the result of the call under way may take: 600 to 60,000.

        That is an eighth of the model's window, or less, so that the calls of one reply share a
        quarter of it. A tool with more to show stops there, and says how to get the rest.
        """

    def resolve(self, path: str | Path, *, links: bool = True) -> Path:
        """Make a path absolute, from `cwd`, with `~` expanded and, with `links`, those resolved.

        One of more than 2,048 parts is a `ToolError`.
        """

    def move(self, cwd: Path) -> None:
        """Make another folder the workspace."""

    def state(self, key: StateKey[T]) -> State[T]: ...

    async def model(self) -> Model: ...

    async def use(self, model: str | None = None, effort: Effort | None = None) -> None:
        """Change the model or the effort, from the next request on."""

    async def tools(self) -> Mapping[str, Tool]: ...

    def refresh(self) -> None:
        """Have sections and tools registered again before the next request, as each turn does."""

    async def prompt(self, text: str, images: Sequence[Image] = ()) -> TurnResult:
        """Run a turn, after any that is running. An expected failure is in the result."""

    async def steer(self, text: str) -> Callable[[], None]:
        """Give the running turn more input from the user, or start a turn with it.

        Returns a function that takes it back, unless it has reached the model.
        """

    def abort(self) -> None:
        """End the running turn, and those of all children."""

    def post(self, text: str, *, source: str | None = None, wake: bool = False) -> None:
        """Deliver text at the next safe point: as a message from `source`, or else as a note.

        With `wake`, the model is sure to see it: a turn starts, or the running one goes on.
        """

    def check_inbox(self) -> None:
        """Take in what other processes have sent now, not at the next step or within a second."""

    async def ask(self, question: Question) -> Answer: ...

    def emit(self, event: Event) -> None: ...

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Hear this session's events and its children's. Returns a function that stops it."""

    def progress(self, text: str) -> None:
        """In a tool: show how its call is getting on, in place of what was shown before."""

    async def call(
        self, tool: str, arguments: Mapping[str, Any], *, by_user: bool = False
    ) -> ToolResult:
        """Call a tool through the gate. The result does not enter the history.

        With `by_user`, the user asked for this very call, so only a guard's `Ask` is a question.
        """

    async def authorise(
        self, effects: Sequence[Effect], *, call: ToolCall | None = None, detail: str = ""
    ) -> None:
        """Have the gate judge effects, and ask if need be, showing `detail`.

        A refusal is a `ToolError`, and `Unapproved` too if nobody could be asked. In a tool they
        are one more step of its call. Elsewhere give the `call` under way that they belong to,
        or one with no id, whose name rules can then allow or deny.
        """

    async def judge(
        self, call: ToolCall, effects: Sequence[Effect] | None = None
    ) -> tuple[Verdict, Sequence[Effect]]:
        """What the gate would make of a call, and its refined effects. Nothing runs or is asked.

        `effects` stand for those that the tool would declare, and it then need not exist.
        """

    async def run_command(self, line: str) -> int | None:
        """Run `/command ...` and return its exit code, or None if the line names no command."""

    async def next_request(self) -> Request:
        """The request that the history amounts to now. Between turns, nothing is logged for it."""

    async def prompt_parts(self) -> Sequence[PromptPart]:
        """The sections and tools of `next_request`."""

    async def complete(
        self, request: Request, *, role: str | None = None, quiet: bool = False
    ) -> Reply:
        """Make a side request, charged to the budget. `choose_model` maps the role to a model.

        Each wait before a retry is shown, unless it is `quiet`: for work that nobody waits for.
        """

    def check_budget(self) -> None:
        """Raise `LimitReached` if the budget is spent, or an unknown price has been charged."""

    async def charge(self, spend: Spend) -> None:
        """Count what was bought some other way, such as an image, in the usage and the budget.

        Tokens with no cost are priced as their model's.
        """

    async def child(
        self,
        *,
        title: str = "",
        model: str | None = None,
        cwd: Path | None = None,
        tools: Collection[str] | None = None,
    ) -> "Session":
        """Open an empty session that shares this one's budget, restrictions and user."""

    def hand_over(self) -> Restrictions:
        """What binds this session now, for work that outlives it. A child cannot hand over.

        Half of what is left of a budget goes with it, and is no longer the session's to spend.
        """

    async def fork(self, before: str | None = None) -> "Session":
        """Copy this branch into a new session: all of it, or what precedes a turn."""

    async def start_over(self) -> "Session":
        """Open an empty session with this one's budget and `inherited` state, such as its mode."""

    def rewind(self, before: str) -> None:
        """Go back to just before a turn. The log keeps what is dropped."""

    def compact(self, summary: str, keep: int) -> None:
        """Let a summary stand for all but the last `keep` of `messages`, and renew the prompt."""

    async def close(self) -> None: ...
