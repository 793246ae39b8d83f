"""The session that a command works in, whether it was typed in one or in a shell."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from harmless_hookspecs import (
    CommandContext,
    Event,
    HarmlessError,
    Notice,
    Session,
    printable,
    require_plugin,
)

from .settings import RUN_BUDGET


@asynccontextmanager
async def working_session(context: CommandContext, *, quiet: bool) -> AsyncIterator[Session]:
    context.require_project()
    session = await context.ensure_session()
    require_plugin(session.harness, "subagents")
    if session.busy or session.state(RUN_BUDGET).get():
        raise HarmlessError("The session is at work. Wait for that or interrupt it first.")
    if not context.in_shell:  # A frontend shows its events.
        yield session
        return

    def hear(_: Session, event: Event) -> None:
        if isinstance(event, Notice) and event.level != "info":
            context.harness.warn(event.text)
        elif isinstance(event, Notice) and not quiet:
            context.print(printable(event.text))

    stop = session.subscribe(hear)
    try:
        yield session
    finally:
        stop()
