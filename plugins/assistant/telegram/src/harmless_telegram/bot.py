"""Reading updates, and handing each to its chat."""

import asyncio
import re
from collections.abc import Callable, Collection, Coroutine
from contextlib import AsyncExitStack, aclosing, suppress
from functools import partial
from typing import Any

from harmless_hookspecs import ConfigError, Harness, printable
from harmless_identities import open_identity

from .api import (
    Api,
    ButtonPress,
    Message,
    TelegramSettings,
    Update,
    UserOrChat,
    insist,
    require_token,
)
from .chat import NEW, Chat
from .ledger import Incoming, Ledger, sole_ledger

_POLL_SECONDS = 30
_SECONDS_TO_FINISH = 5
_MOST_REMEMBERED = 200  # Telegram sends at most 100 updates at once.
_HELP = (
    "Write to me as you would in the terminal.\n\n"
    "/new starts a new conversation.\n/stop ends what I am doing."
)


async def run_bot(
    harness: Harness,
    stop: asyncio.Event,
    say: Callable[[str], None],
    *,
    allow: Collection[int] = (),
) -> None:
    """Answer the senders in `telegram.allow` and `allow` until `stop` is set."""
    require_token(harness)
    harness.require_valid_settings()
    settings = harness.settings(TelegramSettings)
    if not (allowed := {*settings.allow, *allow}):
        raise ConfigError(
            "Anyone can write to a bot, so name who may: pass --allow ID, or set telegram.allow. "
            "To learn your id, write to the bot and run `harmless channel telegram --senders`."
        )
    name = None if harness.source_of("identities.use") == "flag" else settings.identity
    async with AsyncExitStack() as stack:
        api = await stack.enter_async_context(aclosing(Api(harness)))
        remote = await stack.enter_async_context(await open_identity(harness, name, remote=True))
        ledger = stack.enter_context(sole_ledger(remote))
        bot = Bot(remote, api, ledger, allowed, lambda text: say(printable(remote.scrub(text))))
        await bot.run(stop)


class Bot:
    def __init__(
        self,
        harness: Harness,
        api: Api,
        ledger: Ledger,
        allowed: Collection[int],
        say: Callable[[str], None],
    ) -> None:
        self._harness, self._api, self._ledger = harness, api, ledger
        self._allowed, self._say = allowed, say
        self._name = ""
        self._chats: dict[int, Chat] = {}
        self._strangers: set[int] = set()
        self._working: set[asyncio.Task[Any]] = set()
        self._sending: set[asyncio.Task[Any]] = set()
        self._ended = asyncio.Future[None]()

    async def run(self, stop: asyncio.Event) -> None:
        self._spawn(self._working, self._poll())
        self._spawn(self._working, stop.wait()).add_done_callback(lambda _: self._end())
        try:
            await self._ended
        finally:
            await _cancel(self._working)
            for session in list(self._harness.live_sessions.values()):
                await session.close()
            # A message that was cut off in flight would be sent again by the next run.
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_FINISH):
                    for chat in self._chats.values():
                        await chat.outbox.empty.wait()
            await _cancel(self._sending)

    def _spawn(
        self, group: set[asyncio.Task[Any]], work: Coroutine[Any, Any, Any]
    ) -> asyncio.Task[Any]:
        def done(task: asyncio.Task[Any]) -> None:
            group.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self._end(error)

        group.add(task := asyncio.create_task(work))
        task.add_done_callback(done)
        return task

    def _end(self, error: BaseException | None = None) -> None:
        if self._ended.done():
            return
        if error:
            self._ended.set_exception(error)
        else:
            self._ended.set_result(None)

    async def _poll(self) -> None:
        me = await insist(partial(self._api.call, "getMe", UserOrChat), self._say)
        self._name, entries = me.username.lower(), self._ledger.entries
        senders = ", ".join(map(str, sorted(self._allowed)))
        self._say(f"Telegram: @{me.username} answers {senders}, in {self._harness.project}")
        for chat, account in entries.chats.items():
            account.inbox[:] = [one for one in account.inbox if one.sender in self._allowed]
            self._chat(chat)
        offset = 0
        while True:
            fetch = partial(self._api.updates, offset=offset, wait=_POLL_SECONDS)
            updates = await insist(fetch, self._say)
            for update in updates:
                if update.update_id not in entries.seen and self._admits(update.sender):
                    entries.seen = [*entries.seen, update.update_id][-_MOST_REMEMBERED:]
                    self._take(update)
                    self._ledger.save()
            # Only now that they are stored may Telegram forget them.
            offset = updates[-1].update_id + 1 if updates else 0

    def _admits(self, sender: UserOrChat | None) -> bool:
        if sender is None or sender.id in self._allowed:
            return sender is not None
        if sender.id not in self._strangers and len(self._strangers) < _MOST_REMEMBERED:
            self._strangers.add(sender.id)
            self._say(f"Telegram: ignored {sender}, who is not in telegram.allow.")
        return False

    def _take(self, update: Update) -> None:
        if update.message and update.sender:
            self._read(update.message, update.sender.id)
        elif update.callback_query:
            self._press(update.callback_query)

    def _chat(self, chat_id: int) -> Chat:
        if chat_id not in self._chats:
            spawn = partial(self._spawn, self._sending)
            chat = Chat(self._harness, self._api, self._ledger, chat_id, self._say, spawn)
            self._chats[chat_id] = chat
            self._spawn(self._working, chat.run())
            self._spawn(self._sending, chat.outbox.run())
        return self._chats[chat_id]

    def _read(self, message: Message, sender: int) -> None:
        chat, text = self._chat(message.chat.id), message.text.strip()
        command = re.match(r"(/\w+)(?:@(\w+))?(?:\s|$)", text.lower())
        if not text:
            chat.outbox.put("I can only read text here.")
        elif message.forward_origin:
            chat.receive(Incoming(sender, f"I am forwarding what someone else wrote:\n\n{text}"))
        elif not command:
            if not chat.asker.reply(text):
                chat.receive(Incoming(sender, text))
        elif command[2] not in (None, self._name):
            return
        elif command[1] == NEW:
            chat.receive(Incoming(sender, NEW))
        elif command[1] == "/stop":
            chat.interrupt()
        else:
            # Harmless's own commands pass no gate, and could lift this surface's limits.
            chat.outbox.put(_HELP)

    def _press(self, press: ButtonPress) -> None:
        chat = self._chats.get(press.message.chat.id) if press.message else None
        choice = chat.asker.press(press.data) if chat else None
        text = printable(choice.label)[:100] if choice else "That question is no longer open."
        shown = self._api.attempt("answerCallbackQuery", callback_query_id=press.id, text=text)
        self._spawn(self._sending, shown)


async def _cancel(tasks: set[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
