"""Text, diffs and tool calls in the protocol's forms. A call's kind comes from its effects."""

import os
import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from acp import schema

from harmless_hookspecs import Effect, Fetch, Image, Read, Run, Session, ToolCall, ToolResult, Write
from harmless_plumbing import fenced

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@.*")
_ABSENT = "/dev/null"
_GAP = "⋮\n"
_LONGEST_TITLE = 120
_KINDS = {Run: "execute", Write: "edit", Fetch: "fetch", Read: "read"}


def words(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=text)


def picture(image: Image) -> schema.ImageContentBlock:
    return schema.ImageContentBlock(data=image.data, mime_type=image.media_type)


def verbatim(text: str, language: str = "") -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(content=words(fenced(text, language)))


def diffs(text: str, locate: Callable[[str], str]) -> list[Any]:
    """One for each file, or none unless that says all that the unified diff does."""
    lines, found = deque(text.removesuffix("\n").split("\n")), []
    try:
        while lines:
            found.append(_file(lines, locate))
    except (ValueError, IndexError):
        return []
    return found


def _file(lines: deque[str], locate: Callable[[str], str]) -> schema.FileEditToolCallContent:
    old, new = _name(lines.popleft(), "--- "), _name(lines.popleft(), "+++ ")
    if old and new and old != new:
        raise ValueError("The protocol's diff cannot show a move.")
    hunks = []
    while lines and (header := _HUNK.fullmatch(lines[0])):
        lines.popleft()
        hunks.append(_hunk(lines, int(header[1] or 1), int(header[2] or 1)))
    before, after = (_GAP.join(hunk[side] for hunk in hunks) for side in (0, 1))
    return schema.FileEditToolCallContent(
        path=locate(new or old), old_text=before if old else None, new_text=after
    )


def _name(line: str, mark: str) -> str:
    if not line.startswith(mark):
        raise ValueError("No file is named.")
    name = line.removeprefix(mark)
    return "" if name == _ABSENT else re.sub("^[ab]/", "", name)


def _hunk(lines: deque[str], old_count: int, new_count: int) -> tuple[str, str]:
    old: list[str] = []
    new: list[str] = []
    sides = {" ": (old, new), "-": (old,), "+": (new,)}
    while len(old) < old_count or len(new) < new_count:
        line = lines.popleft()
        if line[:1] not in sides:
            raise ValueError("The hunk is cut short.")
        unended = bool(lines) and lines[0].startswith("\\")
        if unended:
            lines.popleft()
        for side in sides[line[0]]:
            side.append(line[1:] + ("" if unended else "\n"))
    return "".join(old), "".join(new)


def call_id(session: Session, call: ToolCall) -> str:
    """A call's own id is unique only in its session."""
    return f"{session.id}:{call.id}"


def attributed(session: Session, text: str) -> str:
    return f"[{session.title or 'subagent'}] {text}" if session.parent else text


def heading(session: Session, call: ToolCall, effects: Sequence[Effect]) -> dict[str, Any]:
    paths = [effect.path for effect in effects if isinstance(effect, Read | Write)]
    kind = next((k for c, k in _KINDS.items() if any(isinstance(e, c) for e in effects)), "other")
    if kind == "read" and "pattern" in call.arguments:
        kind = "search"
    subjects = [effect.command for effect in effects if isinstance(effect, Run)]
    if kind == "edit":
        subjects = [os.path.relpath(path, session.cwd) for path in dict.fromkeys(paths)]
    subjects = subjects or [v for v in call.arguments.values() if isinstance(v, str)][:1]
    title = " ".join(attributed(session, f"{call.name} {', '.join(subjects)}").split())
    return {
        "title": title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…",
        "kind": kind,
        "locations": [
            schema.ToolCallLocation(path=path)
            for path in dict.fromkeys(paths)
            if not os.path.isdir(path)
        ],
        "raw_input": call.arguments,
    }


def changes(session: Session, diff: str) -> list[Any]:
    def locate(name: str) -> str:
        # A diff drops the first slash of a path outside the workspace.
        inside, outside = session.cwd / name, session.cwd / "/" / name
        is_outside = "/" in name and not inside.parent.exists() and outside.parent.exists()
        return str(outside if is_outside else inside)

    return diffs(diff, locate)


def outcome(session: Session, result: ToolResult) -> dict[str, Any]:
    diff = str(result.details.get("diff") or "")
    if diff and not result.is_error:
        content = changes(session, diff) or [verbatim(diff, "diff")]
    else:
        content = [verbatim(str(result.details.get("show") or result.text))]
    content += [schema.ContentToolCallContent(content=picture(each)) for each in result.images]
    failed = result.is_error or result.details.get("exit_code")
    return {"status": "failed" if failed else "completed", "content": content}
