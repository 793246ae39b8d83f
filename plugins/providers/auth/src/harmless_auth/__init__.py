"""Sign-in, and keys from places other than the environment."""

from collections.abc import Iterable
from contextlib import suppress

from harmless_hookspecs import (
    ConfigError,
    Connection,
    Credential,
    Harness,
    Settings,
    hookimpl,
    when,
)

from . import vendors
from .flows import AuthSettings, Device, Flow, OtherProgram
from .report import Status, sign_in_choices, status, statuses
from .services import Account
from .signin import log_in
from .sources import credential, find_source
from .store import Login, Store, stored_names
from .vendors import BUILT_IN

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
    return [vendors]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("auth", AuthSettings)]


@hookimpl(trylast=True)
def register_logins() -> Iterable[Flow]:
    return BUILT_IN


@hookimpl
@when(user_file="auth")
@when(file=["~/.authinfo", "~/.netrc"])
@when(setting="auth")
async def find_credential(
    harness: Harness, name: str, connection: Connection, renew: bool
) -> Credential | None:
    return await credential(harness, name, connection, renew=renew)


@hookimpl
async def find_default_model(harness: Harness) -> str | None:
    """The first that has a credential, with those that name a model ahead of the others."""
    connections = (await harness.connections()).items()
    for name, connection in sorted(connections, key=lambda item: not item[1].default_model):
        with suppress(ConfigError):
            source = find_source(harness, name, connection, Store(harness, name).read())
            if not source or source.kind == "environment":
                continue
        return name  # Also if its file is damaged, so that the user hears of that.
    return None


@hookimpl(optionalhook=True)
@when(user_file="auth")
def learn_secrets(harness: Harness) -> None:
    """Mask what is stored for every connection, used or not."""
    for name in stored_names(harness):
        Store(harness, name).mask_all()
