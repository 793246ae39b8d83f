"""An HTTP API and a web client for Harmless."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import Harness, Session, Settings, hookimpl
from harmless_plumbing import secret_variable

from .settings import TOKEN_VARIABLE, ServerSettings

if TYPE_CHECKING:
    from .running import serve
else:
    __getattr__ = lazy_exports(__name__, {"serve": ".running"})

__all__ = ["serve"]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("server", ServerSettings)]


@hookimpl(optionalhook=True)
def register_services(harness: Harness) -> dict[str, object]:
    from .running import serve

    return {"server": serve}


@hookimpl
def session_opened(session: Session) -> None:
    """With the token, a model's command could approve its own calls."""
    secret_variable(session.harness, TOKEN_VARIABLE)


@hookimpl(optionalhook=True)
def learn_secrets(harness: Harness) -> None:
    secret_variable(harness, TOKEN_VARIABLE)
