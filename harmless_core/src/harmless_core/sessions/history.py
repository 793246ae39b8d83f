"""What a log's records add up to. Whatever is missing from them, each call has one result."""

from itertools import takewhile
from pathlib import Path

from harmless_hookspecs import (
    HarmlessError,
    Message,
    Note,
    Reply,
    Spend,
    ToolCall,
    ToolResult,
    Turn,
    Usage,
    UserMessage,
    replace,
)

from .entries import Compaction, Entry, Header, Prefix, Rewind, StateChange, TurnStart
from .logged_list import UNLOGGED, LoggedList


def unknown_outcome(call: ToolCall) -> ToolResult:
    text = (
        "Error: the outcome of this call is unknown, because its result was never recorded. "
        "It was not run again. Check what it did before you repeat it."
    )
    return ToolResult(text, is_error=True, call_id=call.id, name=call.name)


def _as_sent(message: Message, answered: ToolCall | None) -> Message:
    """A vendor must get back what its model wrote, whatever that was translated to."""
    if isinstance(message, Reply) and any(call.spelling for call in message.calls):
        return replace(message, calls=tuple(map(_as_spelt, message.calls)))
    if not (isinstance(message, ToolResult) and answered):
        return message
    if frame := message.frame:
        text = (frame.opening + message.text.removesuffix(frame.without)).rstrip("\n")
        message = replace(message, text=text, frame=None)
    return replace(message, name=answered.spelling.name) if answered.spelling else message


def _as_spelt(call: ToolCall) -> ToolCall:
    spelling = call.spelling
    return ToolCall(call.id, spelling.name, spelling.arguments) if spelling else call


class History:
    """With `unloads`, what a compaction summarised leaves memory, so a long session stays small."""

    def __init__(self, log: Path, *, unloads: bool) -> None:
        self._log, self._unloads = log, unloads
        self.header: Header | None = None
        self.usage = Usage(cost=0)
        self.spending: list[Spend] = []
        self.session_state: dict[str, StateChange] = {}
        self.received: set[str] = set()
        """The ids of inbox messages."""
        self.call_ids: set[str] = set()
        self.has_spoken = False
        """Whether any branch ever held a message for people to read."""
        self._clear_branch()

    def _clear_branch(self) -> None:
        self.branch = LoggedList[Entry](self._log)
        self.branch_state: dict[str, StateChange] = {}
        self.prefix: Prefix | None = None
        self.messages: list[Message] = []
        self.transcript = LoggedList[Message](self._log)
        self.turns: list[Turn] = []
        self.open_calls: list[ToolCall] = []
        self._unnamed_turn: TurnStart | None = None

    def apply(self, entry: Entry, offset: int) -> None:
        """`offset` is where the entry's line starts in the log."""
        match entry:
            case Header():
                self.header = entry
            case Spend():
                self.usage += entry.usage
                self.spending.append(entry)
            case StateChange(scope="session"):
                self.session_state[entry.key] = entry
            case Rewind():
                kept = zip(self.before(entry.before), self.branch.offsets, strict=False)
                self._clear_branch()
                for earlier in kept:
                    self.apply(*earlier)
            case _:
                self.branch.append(entry, offset)
                self._extend_branch(entry, offset)

    def before(self, turn: str | None) -> list[Entry]:
        """The branch up to a turn, or all of it."""
        return list(takewhile(lambda e: not isinstance(e, TurnStart) or e.id != turn, self.branch))

    def require_turn(self, turn_id: str) -> None:
        if all(turn.id != turn_id for turn in self.turns):
            raise HarmlessError(f"This branch of the session has no turn {turn_id!r}.")

    def _extend_branch(self, entry: Entry, offset: int) -> None:
        match entry:
            case StateChange():
                self.branch_state[entry.key] = entry
            case TurnStart():
                self._unnamed_turn = entry
            case Prefix():
                self.prefix = entry
            case Compaction():
                self._compact(entry)
            case ToolResult():
                self._add_result(entry, offset)
            case UserMessage() | Note() | Reply():
                self._give_up_on(len(self.open_calls))
                self._add(entry, offset)
                self._name_turn(entry)
                if isinstance(entry, Reply):
                    self.open_calls = list(entry.calls)
                    self.call_ids.update(call.id for call in entry.calls)
                elif isinstance(entry, UserMessage) and entry.id:
                    self.received.add(entry.id)

    def _add(self, message: Message, offset: int = UNLOGGED, call: ToolCall | None = None) -> None:
        self.messages.append(_as_sent(message, call))
        if not isinstance(message, Note):
            self.transcript.append(message, offset)
            self.has_spoken = True

    def _name_turn(self, message: Message) -> None:
        """A turn counts from its prompt, or from its first reply if something else woke it."""
        is_prompt = isinstance(message, UserMessage) and message.source == "user"
        if self._unnamed_turn and (is_prompt or isinstance(message, Reply)):
            prompt = message.text if is_prompt else ""
            begun = self._unnamed_turn
            self.turns.append(Turn(begun.id, prompt, len(self.transcript) - 1, begun.at))
            self._unnamed_turn = None

    def _add_result(self, result: ToolResult, offset: int) -> None:
        waiting = [call.id for call in self.open_calls]
        if result.call_id in waiting:
            self._give_up_on(waiting.index(result.call_id))
            self._add(result, offset, self.open_calls.pop(0))

    def _give_up_on(self, count: int) -> None:
        for call in self.open_calls[:count]:
            self._add(unknown_outcome(call), call=call)
        del self.open_calls[:count]

    def _compact(self, compaction: Compaction) -> None:
        start = max(len(self.messages) - max(compaction.keep, bool(self.open_calls)), 0)
        while 0 < start < len(self.messages) and isinstance(self.messages[start], ToolResult):
            start -= 1
        # Signed reasoning is bound to the prefix that it followed, and the new prefix takes
        # in what the section notes said.
        kept = [
            replace(message, payload=None) if isinstance(message, Reply) else message
            for message in self.messages[start:]
            if not (isinstance(message, Note) and message.section)
        ]
        self.messages = [Note(compaction.summary), *kept]
        self.prefix = None
        if self._unloads:
            self.branch.unload()
            self.transcript.unload(but_last=sum(not isinstance(each, Note) for each in kept))
