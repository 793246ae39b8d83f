"""What the user has sent and the model has not seen: a prompt, steering and the queue."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from harmless_hookspecs import Event, MessageAdded, TurnEnded, UserMessage

from .sending import attach

if TYPE_CHECKING:
    from .tab import Tab


class _Steering:
    def __init__(self, typed: str) -> None:
        self.typed = typed
        self.sent: str | None = None
        """The text that the session was given, once it waits there."""
        self.receipts: list[str] = []
        self.withdraw: Callable[[], None] = lambda: None


class Outbox:
    """It holds text as it was typed, with pastes collapsed, so that it can be given back."""

    def __init__(self, tab: "Tab") -> None:
        self.queue: list[str] = []
        self._tab, self._session = tab, tab.session
        self._prompt: str | None = None
        """The prompt of the turn that is starting, until it is in the log."""
        self._receipts: list[str] = []
        self._turn: asyncio.Task[None] | None = None
        self._steering: list[_Steering] = []
        self._one_steer = asyncio.Lock()

    @property
    def steering(self) -> list[str]:
        return [each.typed for each in self._steering]

    @property
    def sending(self) -> bool:
        return self._turn is not None

    def send(self, typed: str, *, ahead: bool = False) -> None:
        """Steer, queue or start a turn. `ahead` does not wait for commands to end."""
        tab = self._tab
        if self._session.busy:
            self._steering.append(steering := _Steering(typed))
            tab.manager.spawn(self._steer(steering), tab)
        elif self.sending or (tab.busy and not ahead):
            self.queue.append(typed)
        else:
            self._prompt = typed
            self._turn = tab.manager.spawn(self._take_turn(typed), tab)
            self._turn.add_done_callback(self._turn_ended)

    def advance(self) -> None:
        tab, manager = self._tab, self._tab.manager
        while self.queue and not tab.busy and tab in manager.tabs and not manager.ended.done():
            manager.perform(tab, self.queue.pop(0))

    def take_back(self) -> list[str]:
        for each in self._steering:
            each.withdraw()
        texts = [*self.steering, *self.queue]
        self._steering, self.queue = [], []
        return texts

    def abort(self) -> None:
        if self._turn and not self._session.busy:
            self._turn.cancel()
        self._session.abort()

    def hear(self, event: Event) -> None:
        if isinstance(event, MessageAdded):
            if isinstance(event.message, UserMessage) and event.message.source == "user":
                self._delivered(event.message.text)
        elif isinstance(event, TurnEnded):
            if event.result.outcome != "done":
                self._return_all()
            self.queue = self.take_back()
            asyncio.get_running_loop().call_soon(self.advance)

    def _delivered(self, text: str) -> None:
        waiting = [each for each in self._steering if each.sent is not None]
        same = [each for each in waiting if each.sent == text]
        receipts = []
        if not same and self._prompt is not None:
            self._prompt, receipts = None, self._receipts
        elif same or waiting:  # A plugin may have reworded it.
            self._steering.remove(delivered := (same or waiting)[0])
            receipts = delivered.receipts
        self._tab.view.receipts(receipts)

    def _return_all(self) -> None:
        prompt, self._prompt = self._prompt, None
        self._tab.give_back(prompt or "", *self.take_back())

    async def _take_turn(self, typed: str) -> None:
        pastes = self._tab.manager.pastes
        attached = await attach(self._session, pastes, typed)
        self._receipts = attached.receipts
        await attached.post(self._session)
        await self._session.prompt(pastes.prompt(typed), attached.images)

    def _turn_ended(self, _: object) -> None:
        self._turn = None
        if self._prompt is not None:
            self._return_all()
        self.advance()
        self._tab.manager.display.changed()

    async def _steer(self, steering: _Steering) -> None:
        session, typed, pastes = self._session, steering.typed, self._tab.manager.pastes
        text = pastes.prompt(typed)
        async with self._one_steer:
            try:
                attached = await attach(session, pastes, typed)
                if steering not in self._steering:
                    return  # It was taken back, or the turn ended, while its files were read.
                if attached.images:
                    self._steering.remove(steering)
                    self.queue.append(typed)
                    return
                steering.receipts = attached.receipts
                await attached.post(session)
                steering.withdraw, steering.sent = await session.steer(text), text
                if steering not in self._steering:  # The same, while hooks looked at it.
                    steering.withdraw()
            except Exception:
                if steering in self._steering:
                    self._steering.remove(steering)
                    self._tab.give_back(typed)
                raise
