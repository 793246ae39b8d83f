"""The `[shell]` table."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Record

Seconds = Annotated[float, Meta(ge=0, le=1e9)]


class ShellSettings(Record, frozen=True):
    """A limit of 0 seconds is no limit."""

    wait: Seconds = 120
    silence_limit: Seconds = 600
    total_limit: Seconds = 3600
    background_limit: Seconds = 0
    grace: Annotated[float, Meta(ge=0, le=5)] = 2
    """Well under the time that the kernel gives an aborted tool."""
    output_bytes: Annotated[int, Meta(ge=200, le=100_000)] = 20_000
    spill_bytes: Annotated[int, Meta(ge=0)] = 10_000_000
    login_wait: Annotated[float, Meta(ge=0, le=60)] = 3
    """With 0 the login shell is not asked."""
    keep_background: bool = False
    pass_env: tuple[str, ...] = ()
