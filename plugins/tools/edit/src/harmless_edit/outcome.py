"""What comes of a draft: its diff, its preview and its result."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence

from harmless_hookspecs import Session, ToolError, ToolResult, is_inside
from harmless_read import as_utf8, digest, is_binary, line_break

from .alignment import Alignment
from .document import split_lines
from .draft import PREVIEWED, Draft
from .syntax import newly_broken
from .transaction import Change, commit, locked

Steps = Callable[[Draft], Awaitable[None]]

LONGEST_PREVIEW = 200_000
LONGEST_DIFF = 20_000
_REDRAFTS = 3
_WIDEST_LINE = 5000


def unified_diff(
    old_name: str, new_name: str, old: bytes | None, new: bytes | None
) -> Iterator[str]:
    """Its lines. None is a file that does not exist."""
    if (old_name, old) == (new_name, new):
        return
    for mark, side, name, data in (("---", "a", old_name, old), ("+++", "b", new_name, new)):
        label = f"{side}/{name.removeprefix('/')}".replace("\n", "\\n")
        yield f"{mark} {'/dev/null' if data is None else label}\n"
    if old == new:
        return
    if any(data and is_binary(data) for data in (old, new)):
        yield "Binary content is not shown.\n"
        return
    before, after = _lines(as_utf8(old or b"")), _lines(as_utf8(new or b""))
    for group in Alignment(before, after).get_grouped_opcodes():
        first, last = group[0], group[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n"
        for tag, i1, i2, j1, j2 in group:
            yield from _marked(" " if tag == "equal" else "-", before[i1:i2])
            if tag != "equal":
                yield from _marked("+", after[j1:j2])


def bounded(lines: Iterable[str], room: int, scrub: Callable[[str], str]) -> str:
    kept = []
    for line in lines:
        if len(line) > _WIDEST_LINE:
            # Masked before it is clipped, or the start of a secret could show.
            line = f"{scrub(line)[:_WIDEST_LINE].rstrip()} [cut: {len(line)} characters in all]\n"
        if (room := room - len(line)) < 0:
            kept.append("[The rest of the diff is left out.]\n")
            break
        kept.append(line)
    return "".join(kept)


def _lines(data: bytes) -> list[str]:
    return split_lines(data.decode("utf-8", "backslashreplace"), line_break(data))


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _marked(sign: str, lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        yield sign + line + "\n" * (not line.endswith("\n"))
        if not line.endswith(("\n", "\r")):
            yield "\\ No newline at end of file\n"


async def preview(session: Session, names: Sequence[str], steps: Steps) -> str:
    """The diff. A call that cannot work fails here, so that nobody is asked in vain."""
    draft = Draft(session)
    try:
        await steps(draft)
    except (ToolError, OSError) as error:
        # An error tells the model about the files, so it must wait if reading them needs approval.
        for path in map(session.resolve, names):
            if not (is_inside(path, [session.cwd]) and await session.files.may_read(path)):
                session.state(PREVIEWED).set(error)
                return f"This will change nothing, and the model will be told: {error}"
        raise
    draft.require_looked_at()
    session.state(PREVIEWED).set(
        {path: None if c.before is None else digest(c.before) for path, c in draft.changes.items()}
    )
    return _diff(draft, LONGEST_PREVIEW) or "No content changes."


async def perform(session: Session, steps: Steps) -> ToolResult:
    previewed = session.state(PREVIEWED).get()
    if isinstance(previewed, Exception):
        raise previewed
    draft = Draft(session, previewed)
    await steps(draft)
    async with locked(draft.changes):
        for _ in range(_REDRAFTS):
            if not (stale := await draft.stale()):
                break
            draft = Draft(session, previewed)
            await steps(draft)
        else:
            raise ToolError(f"another program keeps changing {stale}. Nothing was changed.")
        draft.require_looked_at()
        changes = draft.changes.values()
        await commit(session.files, changes)
    details = {"diff": _diff(draft, LONGEST_DIFF), "seen": draft.seen}
    for change in changes:
        # A file that was only moved is as sound as it was.
        before = draft.changes[change.origin].before if change.origin else change.before
        if change.after and (warning := newly_broken(change.path, before, change.after)):
            change.remarks.append(warning)
    lines = [_summary(change) for change in changes if change.is_needed]
    return ToolResult("\n".join(lines) or "Nothing to change: it is so already.", details=details)


def _summary(change: Change) -> str:
    verb = "Created" if change.before is None else "Deleted" if change.after is None else "Updated"
    return " ".join([f"{verb} {change.name}.", *dict.fromkeys(change.remarks)])


def _diff(draft: Draft, room: int) -> str:
    return bounded(_diff_lines(draft), room, draft.session.harness.scrub)


def _diff_lines(draft: Draft) -> Iterator[str]:
    """A file that moved to a new name is compared with what it was, not shown twice in full."""
    cwd, changes = draft.session.cwd, draft.changes
    moves = {
        change.origin: change
        for change in changes.values()
        if change.origin and change.before is None and changes[change.origin].after is None
        if change.after is not None and changes[change.origin].before is not None
    }
    targets = {change.path for change in moves.values()}
    for old in (change for path, change in changes.items() if path not in targets):
        new = moves.get(old.path, old)
        old_name, new_name = (
            str(path.relative_to(cwd) if path.is_relative_to(cwd) else path)
            for path in (old.path, new.path)
        )
        yield from unified_diff(old_name, new_name, old.before, new.after)
