"""The hook by which a plugin carries questions to people."""

from typing import Protocol

from harmless_hookspecs import Harness, hookspec


class Poster(Protocol):
    ready: bool
    """Whether it has the credential that it needs."""

    async def post(self, channel: str, text: str) -> tuple[bool, str]:
        """Whether the service confirmed it, and a receipt. `HarmlessError` means nothing went."""


@hookspec
def find_poster(harness: Harness) -> Poster | None:
    """Give what posts to a person's channel, and mask its credential. It cannot wait."""
