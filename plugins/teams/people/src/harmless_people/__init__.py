"""People whom a Harmless team can ask."""

from harmless_hookspecs import hookimpl

from . import hooks
from .asking import Asked, answer_row, ask_person, questions_about
from .directory import Person, add_person, find_person, is_a_persons, list_people, remove_person
from .hooks import Poster

__all__ = [
    "Asked",
    "Person",
    "Poster",
    "add_person",
    "answer_row",
    "ask_person",
    "find_person",
    "is_a_persons",
    "list_people",
    "questions_about",
    "remove_person",
]


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]
