"""Taking up a session whose project has moved."""

from typing import TYPE_CHECKING

from harmless_hookspecs import StateKey, each_text, is_inside, printable, replace

from .history import History
from .state import stored

if TYPE_CHECKING:
    from .session import Session

PROJECT = StateKey[str]("core.project", str, str)
"""Where the project is, if the header no longer says. A rewind takes it back with the paths."""


def project_of(history: History) -> str:
    change = stored(history, PROJECT)
    return str(change.value) if change else history.header.cwd if history.header else ""


def follow_project(session: "Session") -> None:
    """Bring the paths in every plugin's state along, and tell the model."""
    history, new = session.history, str(session.harness.project)
    if (old := project_of(history)) in ("", new) or not session.harness.has_project:
        return

    def moved(text: str) -> str:
        done = is_inside(new, [old]) and is_inside(text, [new])
        return new + text[len(old) :] if is_inside(text, [old]) and not done else text

    for change in [*history.session_state.values(), *history.branch_state.values()]:
        value = each_text(change.value, moved, keys=True)
        if change.key != PROJECT.name and value != change.value:
            session.log.append(replace(change, value=value))
    session.post(
        printable(
            f"The project's folder is now {new}. Earlier in this conversation it was {old}: "
            "use the new path in place of that one."
        )
    )
    session.state(PROJECT).set(new)
