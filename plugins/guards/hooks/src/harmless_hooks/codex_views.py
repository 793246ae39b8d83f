"""A call as a Codex hook expects to see it. There, edits are patches and reads are commands."""

import os
import shlex
from collections.abc import Iterator, Sequence

from harmless_hookspecs import Effect, Read, Session, ToolCall, Write

from .views import View, changed_text

_PATCH = ("apply_patch", "Edit", "Write")
_NAMES = {"todo_write": ("update_plan",), "spawn_agent": ("spawn_agent", "Agent")}


def codex_views(session: Session, call: ToolCall, effects: Sequence[Effect]) -> list[View]:
    """Besides those that the two programs share."""
    if call.name in ("run_shell", "monitor", "shell_input") or call.name.startswith("mcp__"):
        return []
    if not (writes := [effect for effect in effects if isinstance(effect, Write)]):
        names = _NAMES.get(call.name, (call.name,))
        return [View(names, call.arguments, call, tuple(effects), codex=True)]
    given = call.arguments.get("patch") if call.name == "apply_patch" else None
    patches = [given or _patch(session, call, {w.link or w.path: w.path for w in writes})]
    if any(write.link for write in writes):
        patches.append(_patch(session, call, {write.path: write.path for write in writes}))
    return [View(_PATCH, {"command": text}, call, tuple(effects), codex=True) for text in patches]


def reading_views(session: Session, call: ToolCall, effects: Sequence[Effect]) -> list[View]:
    """So that a guard which keeps commands from a file keeps these tools from it too."""
    words = {"read_file": ["cat"], "grep": ["rg", str(call.arguments.get("pattern"))]}
    reads = [effect for effect in effects if isinstance(effect, Read) and call.name in words]
    paths = (_short(session, path) for read in reads for path in (read.link, read.path) if path)
    lines = (shlex.join([*words[call.name], path]) for path in paths)
    return [View(("Bash",), {"command": line}, call, tuple(effects), codex=True) for line in lines]


def _patch(session: Session, call: ToolCall, files: dict[str, str]) -> str:
    lines = [line for name, path in files.items() for line in _section(session, call, name, path)]
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def _section(session: Session, call: ToolCall, name: str, path: str) -> Iterator[str]:
    is_new = call.name == "write_file" or not os.path.exists(path)
    yield f"*** {'Add' if is_new else 'Update'} File: {_short(session, name)}"
    edits = [edit for edit in call.arguments.get("edits") or () if isinstance(edit, dict)]
    changes = [
        (
            edit.get("old_string"),
            edit.get("new_string") or edit.get("content") or edit.get("source"),
        )
        for edit in edits or [call.arguments]
    ]
    for old, new in [changed_text(session, call, path)] if call.name == "apply_patch" else changes:
        yield from ["@@"] * (not is_new)
        yield from (f"-{line}" for line in str(old or "").splitlines())
        yield from (f"+{line}" for line in str(new or "").splitlines())


def _short(session: Session, path: str) -> str:
    return "." if path == str(session.cwd) else path.removeprefix(f"{session.cwd}/")
