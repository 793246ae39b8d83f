"""What the daemon runs. Implement with `@hookimpl(optionalhook=True)`."""

# mypy: disable-error-code="empty-body"

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping

from harmless_hookspecs import Harness, hookspec

Say = Callable[[str], None]

Service = Callable[[Harness, asyncio.Event, Say], Awaitable[None]]
"""`async def serve(harness, stop, say)`, which works until `stop` is set and then winds down."""


@hookspec
def register_services(harness: Harness) -> Mapping[str, Service] | None:
    """Name services that run once in the daemon. Of two with one name, the first stands."""


@hookspec
def register_identity_services(harness: Harness) -> Mapping[str, Service] | None:
    """Name services that run once for each identity, and once for none."""


@hookspec
def identities_in_use(harness: Harness) -> Iterable[str] | None:
    """Name the identities for which to run `register_identity_services`. It is asked often."""
