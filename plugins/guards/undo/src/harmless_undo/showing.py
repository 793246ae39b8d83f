"""Plans, checkpoints and differences, as data and as text."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from difflib import unified_diff
from pathlib import Path

from harmless_hookspecs import Value
from harmless_plumbing import escaped_line

from .comparing import by_path
from .contents import Contents
from .planning import Plan
from .records import Change, Checkpoint, Entry, is_a, is_under
from .repositories import split

MOST_LINES = 40
_LARGEST_DIFFED = 1_000_000
_ACTIONS = {"added": "restore", "removed": "remove", "changed": "revert"}
_REDO_ACTIONS = {"added": "create", "removed": "remove", "changed": "change"}
_HEADINGS = {
    "overlap": "Kept as you have them, because your changes overlap (--force overwrites them):",
    "uncertain": "Left, because they may not be the agent's work (--uncertain includes them):",
    "blocked": "Left in place:",
    "uncovered": "Not covered by the checkpoint:",
    "failed": "Failed:",
}


class Row(Value, frozen=True):
    path: str
    status: str
    why: str = ""


class Summary(Value, frozen=True):
    turn: str
    session_id: str
    at: str
    prompt: str
    state: str
    gaps: list[str]
    files: list[Row]


def name_of(path: bytes, root: Path, *entries: Entry | None) -> str:
    base = os.fsencode(root)
    name = os.fsdecode(os.path.relpath(path, base) if is_under(path, [base]) else path)
    is_folder = any(entries) and all(is_a("folder", entry) for entry in entries if entry)
    return name + "/" * is_folder


def summarise(checkpoint: Checkpoint, root: Path, *, running: bool = False) -> Summary:
    files = [_move_row(each, root, "moved") for each in checkpoint.changes if each.to]
    chains = by_path(each for each in checkpoint.changes if not each.to)
    for path, chain in sorted(chains.items(), key=lambda item: _history_last(item[0])):
        whole = Change(path, chain[0].before, chain[-1].after)
        remarks = [f"not covered: {it.why}" for it in (whole.before, whole.after) if it and it.why]
        remarks += [f"uncertain: {change.doubt}" for change in chain if change.doubt]
        name = name_of(path, root, whole.before, whole.after)
        files.append(Row(name, whole.verb, "".join(remarks[:1])))
    seconds = checkpoint.began // 10**9 or int(checkpoint.name[:11])
    began = datetime.fromtimestamp(seconds, UTC).isoformat()
    state = "undone" if checkpoint.undone_at else "incomplete" if checkpoint.gaps else "saved"
    state = "running" if running else state
    turn, session, prompt = checkpoint.turn, checkpoint.session, checkpoint.prompt
    return Summary(turn, session, began, prompt, state, checkpoint.gaps, files)


def headline(summary: Summary) -> str:
    when = datetime.fromisoformat(summary.at).astimezone().strftime("%b %d %H:%M")
    prompt = summary.prompt if len(summary.prompt) <= 60 else f"{summary.prompt[:57]}..."
    return f'{summary.turn[:6]} ({when}) "{prompt}"'


def action_rows(plan: Plan, root: Path, *, redo: bool) -> list[Row]:
    verbs = _REDO_ACTIONS if redo else _ACTIONS
    return [
        _move_row(it, root, "move")
        if it.to
        else Row(
            name_of(it.path, root, it.before, it.after),
            verbs[it.verb],
            plan.remarks.get(it.path, ""),
        )
        for it in sorted(plan.actions, key=lambda each: _history_last(each.path))
    ]


def _move_row(move: Change, root: Path, verb: str) -> Row:
    return Row(name_of(move.path, root), verb, f"to {escaped_line(name_of(move.to, root))}")


def _history_last(path: bytes) -> bool:
    return bool(split(path)[0])


def left_rows(plan: Plan, root: Path) -> list[Row]:
    return [Row(name_of(each.path, root), each.status, each.why) for each in plan.left]


def lines(rows: Sequence[Row], *, status: bool = True, most: int | None = MOST_LINES) -> list[str]:
    shown = [
        f"  {f'{row.status:<9}' * status}{escaped_line(row.path)}{f'  ({row.why})' * bool(row.why)}"
        for row in rows[:most]
    ]
    more = len(rows) - len(shown)
    return shown + [f"  ... and {more:,} more"] * bool(more)


def left_lines(rows: Sequence[Row], most: int | None = MOST_LINES) -> list[str]:
    text = []
    for status, heading in _HEADINGS.items():
        if group := [row for row in rows if row.status == status]:
            text += [heading, *lines(group, status=False, most=most)]
    return text


def patch(contents: Contents, change: Change, name: str) -> str:
    """A unified diff, for reading."""
    before, after, name = change.before, change.after, escaped_line(name)
    if split(change.path)[0] or any(is_a("skipped", side) for side in (before, after)):
        return ""
    digests = [it.digest for it in (before, after) if it and it.digest]
    if any(len(it) == 8 or contents.large_files.place(it).exists() for it in digests):
        return f"{name}: {change.verb}"
    text = []
    if before and after and (before.kind, before.mode) != (after.kind, after.mode):
        text.append(f"{name}: {before.kind} {before.mode:o} -> {after.kind} {after.mode:o}")
    old, new = (contents.get(it.digest) if it and it.digest else b"" for it in (before, after))
    if old != new and any(b"\0" in side or len(side) > _LARGEST_DIFFED for side in (old, new)):
        text.append(f"{name}: {len(old):,} bytes -> {len(new):,} bytes")
    else:
        sides = [[row.decode(errors="replace") for row in it.splitlines()] for it in (old, new)]
        names = f"a/{name}" if before else "/dev/null", f"b/{name}" if after else "/dev/null"
        body = list(unified_diff(sides[0], sides[1], *names, lineterm=""))
        text += body or [f"{name}: only line endings differ"] * (old != new)
    return "\n".join(text)
