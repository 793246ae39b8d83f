"""A full-screen view of Harmless's sessions."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import hookimpl

from . import hooks
from .hooks import View

if TYPE_CHECKING:
    from .terminal import browse
else:
    __getattr__ = lazy_exports(__name__, {"browse": ".terminal"})

__all__ = ["View", "browse"]


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]


@hookimpl(optionalhook=True)
def find_session_browser() -> object:
    from .terminal import browse

    return browse
