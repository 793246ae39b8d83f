"""`todo_write`: the model's list of work, kept on the session's branch."""

from functools import partial

from harmless_hookspecs import (
    TODOS,
    Place,
    Section,
    Session,
    Todo,
    Tool,
    ToolResult,
    hookimpl,
    tool,
    when,
)

from .items import Change, all_todos, changed, checklist, listing, open_todos, progress

__all__ = ["Todo", "all_todos", "checklist", "open_todos"]


# Async, so that the calls of one reply apply in order instead of racing in threads.
@tool(effects=[], upfront=True)
async def todo_write(session: Session, todos: tuple[Change, ...], merge: bool = True) -> ToolResult:
    """Track work of several steps. Updates by id; merge=false replaces the list."""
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
