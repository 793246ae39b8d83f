"""Small jobs on sessions, their calls and their projects."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path

from harmless_hookspecs import Harness, Restrictions, Session, Spend, ToolCall


def root_session(session: Session) -> Session:
    """The session itself, or the one that its line of parents began with."""
    return root_session(session.parent) if session.parent else session


def first_place(harness: Harness, folder: Path) -> Path:
    """Where a folder was before its project ever moved, and so a name for it that lasts."""
    if not (harness.former_folders and folder.is_relative_to(harness.project)):
        return folder
    return harness.former_folders[0] / folder.relative_to(harness.project)


def known_cost(spending: Iterable[Spend]) -> float:
    """In dollars, without the requests that have no price."""
    return sum(spend.usage.cost or 0 for spend in spending)


def unwrapped(call: ToolCall) -> ToolCall:
    """The call that a `call_tool` stands for. A log of 0.1.0 holds only the wrapper."""
    name, arguments = call.arguments.get("name"), call.arguments.get("arguments") or {}
    if call.name == "call_tool" and isinstance(name, str) and isinstance(arguments, dict):
        return ToolCall(call.id, name, arguments)
    return call


@asynccontextmanager
async def reopened(
    harness: Harness, project: str | Path | None, restrictions: Restrictions | None = None
) -> AsyncIterator[Harness]:
    """`harness.reopen`, closed when the block ends."""
    other = await harness.reopen(Path(project) if project else None, restrictions)
    try:
        yield other
    finally:
        await other.close()


def harness_in(project: str | Path, *harnesses: Harness) -> AbstractAsyncContextManager[Harness]:
    """The one of these that is the project's, or else a `reopened` one.

    A session opens only with its own project's settings and plugins.
    """
    own = next((each for each in harnesses if each.project == Path(project)), None)
    return nullcontext(own) if own else reopened(harnesses[0], project)
