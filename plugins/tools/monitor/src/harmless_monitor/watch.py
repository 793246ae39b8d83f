"""One monitor: it gathers matching lines, and tells the session at a bounded rate."""

import asyncio
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Record, Session, StateKey
from harmless_shell import Matcher

from .sources import Source

WATCHES = StateKey[list["Watch"]]("monitor.watches", list, list, "process")

_Count = Annotated[int, Meta(ge=1)]
# Lines that belong together, such as a failure and its cause, come in one message.
_GATHER = 0.2


class MonitorSettings(Record, frozen=True):
    interval: Annotated[float, Meta(ge=0, le=86_400)] = 15
    max_messages: _Count = 20
    max_lines: _Count = 20
    max_monitors: _Count = 8


class Watch:
    def __init__(self, session: Session, watch_id: str, source: Source, matcher: Matcher) -> None:
        self.id, self.source = watch_id, source
        self._session, self._matcher = session, matcher
        self._settings = session.harness.settings(MonitorSettings)
        self._lines: list[str] = []
        self._left_out = 0
        self._news = asyncio.Event()
        self._reading = asyncio.create_task(self._read())
        self._reading.add_done_callback(lambda _: self._news.set())
        self._telling = asyncio.create_task(self._tell())
        watches = session.state(WATCHES)
        watches.set([*watches.get(), self])

    async def stop(self) -> None:
        self._telling.cancel()
        await self._release()

    def take(self) -> list[str]:
        """What has matched since the last time, marked so that no line can pass for ours."""
        lines = [f"> {line}" for line in self._lines]
        if self._left_out:
            lines.append(f"[{self._left_out:,} more matching lines left out (monitor.max_lines)]")
        if self.source.skipped:
            lines.append(f"[{self.source.skipped:,} characters came too fast to be searched]")
        self._lines, self._left_out, self.source.skipped = [], 0, 0
        return lines

    async def _read(self) -> str:
        """Returns why it ended."""
        try:
            while (text := await self.source.read()) is not None:
                self._add(await asyncio.to_thread(self._matcher.feed, text))
            self._add(await asyncio.to_thread(self._matcher.finish))
        except TimeoutError:
            return "The pattern took too long to match. Use one without nested repeats."
        return self.source.ending

    def _add(self, lines: list[str]) -> None:
        room = self._settings.max_lines - len(self._lines)
        self._lines += lines[:room]
        self._left_out += len(lines[room:])
        if lines:
            self._news.set()

    async def _tell(self) -> None:
        limit = self._settings.max_messages
        for number in range(1, limit + 1):
            await self._news.wait()
            await self._pause(_GATHER)
            self._news.clear()
            if self._reading.done() or number == limit:
                break
            self._post()
            await self._pause(self._settings.interval)
        if self._reading.done():
            why = self._reading.result()
        else:
            why = f"It has sent {limit} messages (monitor.max_messages). Try a narrower pattern."
        await self._release()
        self._post(why, f"{self.id} has stopped.")

    async def _pause(self, seconds: float) -> None:
        """The end comes only once, so it need not wait its turn."""
        await asyncio.wait([self._reading], timeout=seconds)

    def _post(self, *ending: str) -> None:
        text = "\n".join([f"{self.id}, watching {self.source.name}:", *self.take(), *ending])
        self._session.post(text, source="monitor", wake=True)

    async def _release(self) -> None:
        self._reading.cancel()
        try:
            await self.source.close()
        finally:
            watches = self._session.state(WATCHES)
            watches.set([watch for watch in watches.get() if watch is not self])
