"""`todo_write`: the model's list of work, kept on the session's branch."""

from collections.abc import Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter

from harmless_hookspecs import (
    TODOS,
    Place,
    Record,
    Section,
    Session,
    Todo,
    TodoStatus,
    Tool,
    ToolError,
    ToolResult,
    hookimpl,
    tool,
    when,
)

__all__ = ["Todo", "all_todos", "checklist", "open_todos"]


_MOST_ITEMS = 100
_LONGEST_ID = 64
_LONGEST_CONTENT = 500
_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]", "cancelled": "[-]"}


# What it leaves out stays as it was. It has no docstring, which would be sent with each request.
class Change(Record, frozen=True):
    id: str
    content: str | None = None
    status: TodoStatus | None = None
    depends: tuple[str, ...] | None = None


def all_todos(session: Session) -> tuple[Todo, ...]:
    return session.state(TODOS).get()


def open_todos(session: Session) -> tuple[Todo, ...]:
    """Those that are pending or in progress, in the list's order."""
    return tuple(todo for todo in all_todos(session) if todo.is_open)


def changed(todos: Sequence[Todo], changes: Sequence[Change], *, merge: bool) -> tuple[Todo, ...]:
    """The new list. Raises `ToolError` if it would not be a sound one."""
    before = {todo.id: todo for todo in todos} if merge else {}
    if len(before.keys() | {change.id for change in changes}) > _MOST_ITEMS:
        raise ToolError(f"a list holds at most {_MOST_ITEMS} items. merge=false starts a new one.")
    given: dict[str, Todo] = {}
    for change in changes:
        if change.id in given:
            raise ToolError(f"the id {change.id!r} is given twice.")
        given[change.id] = _applied(change, before.get(change.id, Todo(change.id, "")))
    after = before | given
    _check_dependencies(after)
    return tuple(after.values())


def progress(todos: Sequence[Todo]) -> tuple[int, int]:
    """How many are completed, of those that are not cancelled."""
    statuses = [todo.status for todo in todos]
    return statuses.count("completed"), len(statuses) - statuses.count("cancelled")


def checklist(todos: Sequence[Todo]) -> str:
    """For people, who see numbers in place of the model's ids."""
    numbers = {todo.id: str(number) for number, todo in enumerate(todos, 1)}
    unfinished = {todo.id for todo in todos if todo.is_open}
    lines = []
    for todo in todos:
        waits = [numbers[other] for other in todo.depends if other in unfinished and todo.is_open]
        after = f" (after {', '.join(waits)})" if waits else ""
        lines.append(f"{_MARKS[todo.status]} {numbers[todo.id]}. {todo.content}{after}")
    return "\n".join(lines) or "The to-do list is empty."


def listing(todos: Sequence[Todo]) -> str:
    """For the model."""
    return "\n".join(
        f"{todo.id} ({todo.status}): {todo.content}"
        + (f" [depends: {', '.join(todo.depends)}]" if todo.depends else "")
        for todo in todos
    )


def _applied(change: Change, old: Todo) -> Todo:
    if len(change.id.strip().splitlines()) != 1 or len(change.id) > _LONGEST_ID:
        raise ToolError(f"an id must be one line of 1 to {_LONGEST_ID} characters.")
    content = " ".join((change.content or "").split()) or old.content
    if not content:
        raise ToolError(f"the item {change.id!r} is new, so it needs content.")
    if len(content) > _LONGEST_CONTENT:
        raise ToolError(f"the content of {change.id!r} is over {_LONGEST_CONTENT} characters.")
    depends = old.depends if change.depends is None else change.depends
    return Todo(change.id, content, change.status or old.status, depends)


def _check_dependencies(todos: dict[str, Todo]) -> None:
    for todo in todos.values():
        if unknown := [other for other in todo.depends if other not in todos]:
            raise ToolError(
                f"{todo.id!r} depends on {unknown[0]!r}, which is not in the list. "
                f"The ids are: {', '.join(todos)}."
            )
        if len(set(todo.depends)) < len(todo.depends):
            raise ToolError(f"{todo.id!r} names the same dependency twice.")
    try:
        TopologicalSorter({todo.id: todo.depends for todo in todos.values()}).prepare()
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise ToolError(f"the dependencies form a cycle: {cycle}. Take one out.") from None


# Async, so that the calls of one reply apply in order instead of racing in threads.
@tool(effects=[], upfront=True)
async def todo_write(session: Session, todos: tuple[Change, ...], merge: bool = True) -> ToolResult:
    """Track work of several steps. Updates by id, unless merge=false."""
    after = changed(all_todos(session), todos, merge=merge)
    session.state(TODOS).set(after)
    done, total = progress(after)
    left = listing(open_todos(session))
    text = f"{done} of {total} completed." + (f" Still open:\n{left}" if left else "")
    return ToolResult(text, details={"show": checklist(after)})


@hookimpl
def register_tools() -> list[Tool]:
    return [todo_write]


@hookimpl
@when(state=TODOS)
def register_context(session: Session) -> list[Section]:
    """A snapshot: a compaction takes the list into the prompt, and a change adds no note."""
    return [Section("to-do list", partial(_snapshot, session), Place.MEMORY + 50)]


@hookimpl(optionalhook=True)
@when(state=TODOS)
def status_items(session: Session) -> list[str] | None:
    done, total = progress(all_todos(session))
    return [f"todo {done}/{total}"] if done < total else None


def _snapshot(session: Session) -> str:
    if not open_todos(session):
        return ""
    heading = "Your to-do list when the conversation was summarised (later calls change it):"
    return f"{heading}\n{listing(all_todos(session))}"
