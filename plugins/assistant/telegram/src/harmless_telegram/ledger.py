"""What the bot has taken from Telegram and still owes to it. A restart goes on from here."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import msgspec

from harmless_hookspecs import HarmlessError, Harness
from harmless_plumbing import JsonFile

from .api import Api, insist, messages_of, require_token


class Incoming(msgspec.Struct, eq=False):
    sender: int
    text: str
    prompts_before: int = 0
    """How many prompts the session had when this was first given to it."""
    attempts: int = 0


class ChatRecord(msgspec.Struct):
    """One chat's part of the ledger."""

    session: str | None = None
    inbox: list[Incoming] = []
    outbox: list[str] = []


class Entries(msgspec.Struct):
    version: int = 1
    seen: list[int] = []
    """The latest updates' ids. Not an offset, since after a quiet week they start anywhere."""
    chats: dict[int, ChatRecord] = {}


class Ledger:
    def __init__(self, harness: Harness) -> None:
        self._file = _file(harness)
        self.entries = self._file.read() or Entries()

    def save(self) -> None:
        self._file.write(self.entries)


@contextmanager
def sole_ledger(harness: Harness) -> Iterator[Ledger]:
    """The ledger, for the one process that may change it."""
    busy = HarmlessError("This bot is already running, perhaps in `harmless daemon`.")
    with _file(harness).locked(0, busy):
        yield Ledger(harness)


def _file(harness: Harness) -> JsonFile[Entries]:
    path = harness.data_dir / "telegram" / f"{require_token(harness).partition(':')[0]}.json"
    return JsonFile(path, Entries, advice="Move it away, and each chat starts a new session.")


class Outbox:
    """What is to be said in one chat: stored first, and sent in order."""

    def __init__(self, api: Api, ledger: Ledger, chat: int, report: Callable[[str], None]) -> None:
        self._api, self._ledger, self._chat, self._report = api, ledger, chat, report
        self._waiting = ledger.entries.chats[chat].outbox
        self._filled, self.empty = asyncio.Event(), asyncio.Event()

    def put(self, text: str) -> None:
        """This saves the whole ledger, so a change made just before is stored with the text."""
        self._waiting += messages_of(text)
        self._ledger.save()
        self.empty.clear()
        self._filled.set()

    async def run(self) -> None:
        while True:
            while self._waiting:
                try:
                    send = partial(self._api.send, self._chat, self._waiting[0])
                    await insist(send, self._report)
                except HarmlessError as error:
                    self._report(f"A message to chat {self._chat} was not sent. {error}")
                del self._waiting[0]
                self._ledger.save()
            self.empty.set()
            self._filled.clear()
            await self._filled.wait()
