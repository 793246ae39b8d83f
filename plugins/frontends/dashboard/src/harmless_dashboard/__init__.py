"""A full-screen view of Harmless's sessions."""

from harmless_hookspecs import hookimpl

from . import hooks
from .hooks import View
from .terminal import browse

__all__ = ["View", "browse"]


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]


@hookimpl(optionalhook=True)
def find_session_browser() -> object:
    return browse
