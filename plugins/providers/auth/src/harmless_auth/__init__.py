"""Sign-in, and keys from places other than the environment."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import (
    Connection,
    Credential,
    Harness,
    Session,
    Settings,
    hookimpl,
)

from . import hooks
from .settings import AuthSettings

if TYPE_CHECKING:
    from .flows import Device, Flow, OtherProgram
    from .report import Status, sign_in_choices, status, statuses
    from .services import Account
    from .signin import log_in
    from .store import Login
else:
    __getattr__ = lazy_exports(
        __name__,
        dict.fromkeys(("Device", "Flow", "OtherProgram"), ".flows")
        | dict.fromkeys(("Status", "sign_in_choices", "status", "statuses"), ".report")
        | {"Account": ".services", "Login": ".store", "log_in": ".signin"},
    )

__all__ = [
    "Account",
    "Device",
    "Flow",
    "Login",
    "OtherProgram",
    "Status",
    "log_in",
    "sign_in_choices",
    "status",
    "statuses",
]


@hookimpl
def register_hookspecs() -> Iterable[object]:
    return [hooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("auth", AuthSettings)]


@hookimpl(trylast=True)
def register_logins() -> "Iterable[Flow]":
    from .vendors import BUILT_IN

    return BUILT_IN


@hookimpl
async def find_credential(
    harness: Harness, name: str, connection: Connection, renew: bool
) -> Credential | None:
    from .sources import credential

    return await credential(harness, name, connection, renew=renew)


@hookimpl
async def find_default_model(harness: Harness) -> str | None:
    from .sources import default_connection

    return await default_connection(harness)


@hookimpl
def session_opened(session: Session) -> None:
    """Mask what is stored for every connection, used or not, before any tool can read it."""
    learn_secrets(session.harness)


@hookimpl(optionalhook=True)
def learn_secrets(harness: Harness) -> None:
    if any((folder / "auth").is_dir() for folder in harness.data_dirs):
        from .store import Store, stored_names

        for name in stored_names(harness):
            Store(harness, name).mask_all()
