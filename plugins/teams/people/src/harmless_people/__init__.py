"""People whom a Harmless team can ask."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import hookimpl

from . import hooks
from .hooks import Poster

if TYPE_CHECKING:
    from .asking import Asked, ask_person
    from .directory import Person, add_person, find_person, list_people, remove_person
    from .questions import answer_row, questions_about
else:
    _DIRECTORY = ("Person", "add_person", "find_person", "list_people", "remove_person")
    __getattr__ = lazy_exports(
        __name__,
        dict.fromkeys(("Asked", "ask_person"), ".asking")
        | dict.fromkeys(_DIRECTORY, ".directory")
        | dict.fromkeys(("answer_row", "questions_about"), ".questions"),
    )

__all__ = [
    "Asked",
    "Person",
    "Poster",
    "add_person",
    "answer_row",
    "ask_person",
    "find_person",
    "list_people",
    "questions_about",
    "remove_person",
]


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]
