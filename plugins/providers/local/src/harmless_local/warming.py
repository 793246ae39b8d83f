"""Having the server load the model and read the prompt while the user types."""

import asyncio
from contextlib import aclosing

from harmless_hookspecs import Session, UserMessage, replace

from .settings import PRESETS, LocalSettings


class Preloader:
    """One for each attended session."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self.cancel()
        if self._session.harness.settings(LocalSettings).warm_up and not self._session.busy:
            self._task = asyncio.create_task(self._warm())

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def close(self) -> None:
        self.cancel()
        if self._task:
            await asyncio.wait([self._task])

    async def _warm(self) -> None:
        session, harness = self._session, self._session.harness
        try:
            name = (await session.model()).connection
            if (await harness.connections())[name].provider not in PRESETS or session.busy:
                return
            request = await session.next_request()
            # Templates want a user's message last. All before it is what the server keeps.
            opening = replace(request, messages=(*request.messages, UserMessage(".")), max_output=1)
            async with aclosing((await harness.client(name)).stream(opening)) as items:
                async for _ in items:
                    pass
        except Exception as error:
            # Whatever is wrong, the first turn will meet it too, and explain it.
            harness.log(f"The warm-up failed: {error!r}")
