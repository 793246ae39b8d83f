"""Suggested commands, made to act on the identity under which they were suggested."""

import inspect
import re
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from harmless_hookspecs import HarmlessError, Harness

from .settings import NONE, current_identity, settings_of

# The commands left out are the same for every identity.
_COMMAND = re.compile(r"(?<![\w./-])harmless (?!--identity|daemon|help|identity|plugin|trust)")


def with_identity(harness: Harness, hint: str) -> str:
    """Put `--identity` in each `harmless ...` of a sentence of ours. Not for a user's text."""
    # With no identity and no flag, the plain command leads here too.
    name = current_identity(harness) or (settings_of(harness).use and NONE)
    return _COMMAND.sub(f"harmless --identity {name} ", hint) if name else hint


class IdentityGroup(click.Group):
    """Applies `with_identity` to its commands' errors, which code with no harness may raise."""

    def invoke(self, ctx: click.Context) -> Any:
        with self._rewording(ctx):
            outcome = super().invoke(ctx)
        return self._finish(ctx, outcome) if inspect.isawaitable(outcome) else outcome

    def reword(self, ctx: click.Context, message: str) -> str:
        return with_identity(ctx.obj.harness, message)

    async def _finish(self, ctx: click.Context, outcome: Awaitable[Any]) -> Any:
        with self._rewording(ctx):
            return await outcome

    @contextmanager
    def _rewording(self, ctx: click.Context) -> Iterator[None]:
        try:
            yield
        except HarmlessError as error:
            error.args = (self.reword(ctx, str(error)),)
            raise
