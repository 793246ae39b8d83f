"""Reading and searching the transcript, which keeps all that was summarised away."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Reply, Session, ToolError, ToolResult, UserMessage, replace, tool

from .meter import METER, window_of
from .rendering import body, speaker

_LONGEST_PAGE = 20_000
_AROUND = 80
_MARK = {"recall": True}


@tool(effects=[], upfront=True)
async def recall(
    session: Session,
    ref: int | None = None,
    query: str = "",
    offset: Annotated[int, Meta(ge=0)] = 0,
) -> ToolResult:
    """Read an earlier message of this conversation by ref, or search them all for some words."""
    window = window_of(session, await session.model())
    tenth = window / 10 / session.state(METER).get().rate if window else _LONGEST_PAGE
    page = int(min(max(tenth, 500), _LONGEST_PAGE, session.result_room))
    if ref is not None:
        return _fetch(session, ref, offset, page)
    if not query.strip():
        raise ToolError("give a ref to read a message, or a query to search for one.")
    lines: list[str] = []
    for number, line in enumerate(_hits(session, query.split())):
        if number < offset:
            continue
        if (page := page - len(line)) < 0 and lines:
            lines.append(f"[More: repeat with offset {number}]")
            break
        lines.append(line)
    text = "\n".join(lines) or f"No {'more ' * bool(offset)}messages hold {query!r}."
    return ToolResult(text, details=_MARK)


def _fetch(session: Session, ref: int, offset: int, page: int) -> ToolResult:
    if not 1 <= ref <= len(session.transcript):
        raise ToolError(f"there is no ref {ref}. They run from 1 to {len(session.transcript)}.")
    message = session.transcript[ref - 1]
    text, end = body(message), offset + page
    if offset > len(text):
        raise ToolError(f"ref {ref} has only {len(text)} characters.")
    more = f"\n[{len(text) - end} more characters: repeat with offset {end}]" * (end < len(text))
    images = message.images if isinstance(message, UserMessage | ToolResult) and not offset else ()
    return ToolResult(
        f"[ref {ref}, {speaker(message)}]\n{text[offset:end]}{more}", images, details=_MARK
    )


def _hits(session: Session, words: list[str]) -> Iterator[str]:
    """Oldest first, so that the pages stay put as the transcript grows."""
    patterns = [re.compile(re.escape(word), re.IGNORECASE) for word in words]
    phrase = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    transcript = session.transcript
    work = {
        m.call_id for m in transcript if isinstance(m, ToolResult) and "recall" not in m.details
    }
    for ref, message in enumerate(transcript, 1):
        # Earlier recalls, and this one, would only find themselves.
        if isinstance(message, ToolResult) and message.call_id not in work:
            continue
        if isinstance(message, Reply):
            message = replace(message, calls=tuple(c for c in message.calls if c.id in work))
        text = body(message)
        if (found := patterns[0].search(text)) and all(p.search(text) for p in patterns[1:]):
            found = phrase.search(text) or found
            start = max(found.start() - _AROUND, 0)
            excerpt = " ".join(text[start : found.end() + _AROUND].split())
            yield f"ref {ref}, {speaker(message)}, offset {start}: {excerpt}"
