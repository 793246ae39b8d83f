"""An HTTP API and a web client for Harmless."""

import asyncio
from collections.abc import Callable

from harmless_hookspecs import Harness, Settings, hookimpl, when
from harmless_plumbing import secret_variable

from .settings import TOKEN_VARIABLE, ServerSettings

__all__ = ["serve"]


async def serve(harness: Harness, stop: asyncio.Event, say: Callable[[str], None]) -> None:
    from . import running  # noqa: PLC0415

    await running.serve(harness, stop, say)


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("server", ServerSettings)]


@hookimpl(optionalhook=True)
def register_services(harness: Harness) -> dict[str, object]:
    return {"server": serve}


@hookimpl(optionalhook=True)
@when(variable=TOKEN_VARIABLE)
def learn_secrets(harness: Harness) -> None:
    secret_variable(harness, TOKEN_VARIABLE)
