"""Attending a crew: its log as it grows, and its questions."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from harmless_hookspecs import Answer, CommandContext, Question

from .folder import PAUSE, Folder
from .questions import answer_all


@asynccontextmanager
async def attending(
    context: CommandContext, folder: Folder, *, earlier: int = 0
) -> AsyncIterator[None]:
    """Show the log, from `earlier` lines back, and answer if a person is here to do so."""
    async with AsyncExitStack() as stack:
        tail = _Tail(context, folder, earlier)
        stack.callback(tail.show)
        jobs = [asyncio.create_task(tail.follow())]
        if context.terminal or context.session:
            if await stack.enter_async_context(folder.holding("attended")):
                jobs.append(asyncio.create_task(answer_all(folder, tail.ask)))
            else:
                context.print("Someone else is attached, and gets the crew's questions.")
        try:
            yield
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)


class _Tail:
    def __init__(self, context: CommandContext, folder: Folder, earlier: int) -> None:
        self._context, self._log = context, folder.log
        self._asking = False
        lines = self._log.read_bytes().splitlines(keepends=True) if self._log.exists() else []
        self._position = sum(map(len, lines[: max(len(lines) - earlier, 0)]))

    async def follow(self) -> None:
        while True:
            if not self._asking:  # Or the question would scroll away.
                self.show()
            await asyncio.sleep(PAUSE)

    async def ask(self, question: Question) -> Answer:
        self.show()
        self._asking = True
        try:
            return await self._context.ask(question)
        finally:
            self._asking = False

    def show(self) -> None:
        if not self._log.exists():
            return
        with self._log.open("rb") as log:
            log.seek(self._position)
            whole, end, _ = log.read().rpartition(b"\n")
        self._position += len(whole + end)
        if whole:
            self._context.print(whole.decode(errors="replace"))
