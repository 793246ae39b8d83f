"""What a compaction keeps as it is, and the note that carries the rest."""

from collections.abc import Sequence

from msgspec import Struct

from harmless_hookspecs import Message, Note, Reply, Session, ToolResult, UserMessage

from .meter import CHANGED, weigh, weight
from .rendering import body, clipped, speaker

# Shares of the room, each with its limit in bytes.
_RECENT = 0.25, 120_000
_LATEST_STEP = 0.4, 400_000
_FIRST_AND_LATEST = 0.7, 4_000_000
_OTHER_MESSAGES = 0.15, 80_000
_SUMMARY = 0.15, 12_000
_FILES = 0.04, 6_000
_REFERENCES = 0.03, 3_000

_OPENING = (
    "The earlier part of this conversation is summarised below. The user's messages still apply. "
    "To see an original, use the tool recall {ref} or recall {query}."
)

_Numbered = Sequence[tuple[int, Message]]


class Plan(Struct, frozen=True):
    cut: int
    """How many messages the note stands for."""
    freed: int
    """Their bytes."""
    summary_size: int
    before: str
    after: str
    shortened: bool
    """The user's first or latest message is too long to be carried whole."""

    def note(self, summary: str) -> str:
        parts = _OPENING, self.before, summary and f"# Summary\n{summary}", self.after
        return "\n\n".join(filter(None, parts))


def make_plan(session: Session, room: int, keep_turns: int, *, mid_turn: bool) -> Plan:
    """`room` is the bytes that messages may take before the next compaction."""

    def share(of: tuple[float, int]) -> int:
        return min(int(room * of[0]), of[1])

    messages, transcript = session.messages, session.transcript
    prompts = [(n, m) for n, m in enumerate(transcript, 1) if _is_prompt(m)]
    pinned: dict[int, Message] = dict(prompts[:1] + prompts[-1:])
    spare = max(share(_FIRST_AND_LATEST) - sum(map(weigh, pinned.values())), 0)
    recent = min(share(_RECENT), spare, sum(map(weigh, messages)) // 2)
    cut = _start_of_recent(messages, recent, keep_turns)
    unread = _start_of_unread(messages) if mid_turn else len(messages)
    if unread < cut and sum(map(weigh, messages[unread:])) <= min(share(_LATEST_STEP), spare):
        cut = unread
    last = len(transcript) - sum(not isinstance(message, Note) for message in messages[cut:])
    kept = sum(map(weigh, messages[cut:]))

    whole = _fitted([(n, m) for n, m in pinned.items() if n <= last], share(_FIRST_AND_LATEST))
    others = [(n, m) for n, m in prompts if n <= last and n not in pinned]
    words = _user_words(whole, others, min(share(_OTHER_MESSAGES), spare), share(_REFERENCES))
    after = [_changed_files(session, share(_FILES))]
    if unread < cut:
        after.append(_excerpts(messages[unread:cut], last, max(recent - kept, share(_FILES))))
    return Plan(
        cut,
        sum(map(weigh, messages[:cut])),
        share(_SUMMARY),
        words,
        "\n\n".join(filter(None, after)),
        any(text != pinned[number].text for number, text in whole.items()),
    )


def _is_prompt(message: Message) -> bool:
    return isinstance(message, UserMessage) and message.source == "user"


def _start_of_recent(messages: Sequence[Message], most: int, turns: int) -> int:
    start = len(messages)
    for index in reversed(range(1, len(messages))):
        most -= weigh(messages[index])
        if most < 0 or turns == 0:
            break
        if not isinstance(messages[index], ToolResult):
            start = index
        turns -= _is_prompt(messages[index])
    return start


def _start_of_unread(messages: Sequence[Message]) -> int:
    """What the model has yet to answer, with the calls that asked for it."""
    for index in reversed(range(len(messages))):
        if isinstance(reply := messages[index], Reply):
            return index if reply.calls else index + 1
    return min(1, len(messages))


def _fitted(messages: _Numbered, most: int) -> dict[int, str]:
    """Short texts stay whole, and the long ones share what is left."""
    texts = {}
    for done, (number, message) in enumerate(sorted(messages, key=lambda m: weigh(m[1]))):
        texts[number] = clipped(body(message), max(most // (len(messages) - done), 80), number)
        most -= weight(texts[number])
    return texts


def _user_words(whole: dict[int, str], others: _Numbered, most: int, most_listed: int) -> str:
    quoted, listed = dict(whole), []
    latest = {message.text: number for number, message in others}
    # Short ones first: a standing order is a sentence, and a pasted log can be fetched.
    for text, number in sorted(latest.items(), key=lambda item: (len(item[0]), -item[1])):
        if (most := most - weight(text) - 20) >= 0:
            quoted[number] = text
        else:
            listed.append((number, f"ref {number}: {' '.join(text[:50].split())}..."))
    parts = [f"[ref {number}]\n{quoted[number]}" for number in sorted(quoted)]
    if listed:
        lines = [line for _, line in sorted(listed, reverse=True)]
        parts.append(f"Others of theirs, to recall:\n{_first_lines(lines, most_listed)}")
    return "# The user's messages, word for word\n" + "\n\n".join(parts) if parts else ""


def _changed_files(session: Session, most: int) -> str:
    paths = session.state(CHANGED).get()[::-1]
    return f"# Files changed\n{_first_lines(paths, most)}" if paths else ""


def _excerpts(messages: Sequence[Message], last: int, most: int) -> str:
    """The step that was too large to keep. `last` is the reference of its last message."""
    spoken = [message for message in messages if not isinstance(message, Note)]
    step = [(n, m) for n, m in enumerate(spoken, last - len(spoken) + 1) if not _is_prompt(m)]
    texts = _fitted(step, most)
    parts = [f"[ref {number}, {speaker(message)}]\n{texts[number]}" for number, message in step]
    parts += [clipped(m.text, most // 4) for m in messages if isinstance(m, Note) and not m.section]
    text = clipped("\n\n".join(parts), most * 3 // 2 + 400)
    return f"# The latest step, shortened to fit\n{text}" if parts else ""


def _first_lines(lines: Sequence[str], most: int) -> str:
    for count, line in enumerate(lines):
        if (most := most - weight(line) - 1) < 0:
            return "\n".join([*lines[:count], f"and {len(lines) - count} more"])
    return "\n".join(lines)
