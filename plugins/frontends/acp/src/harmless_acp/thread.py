"""One conversation in the editor, and the session behind it."""

import asyncio
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any

import acp
from acp import schema

from harmless_hookspecs import (
    Attended,
    ConfigError,
    Event,
    HarmlessError,
    MessageAdded,
    ModelChanged,
    Notice,
    OpenSession,
    Reply,
    Session,
    ToolEnded,
    TurnEnded,
    TurnResult,
    UserMessage,
)
from harmless_mcp import add_servers
from harmless_plumbing import fenced

from . import HAS_EDITOR
from .asking import Asker
from .buffers import EditorFiles
from .options import Options
from .outbox import Outbox
from .view import View

_GREETING_DELAY = 0.05


class Thread:
    def __init__(
        self,
        thread_id: str,
        client: acp.Client,
        offers: schema.FileSystemCapabilities,
        servers: Sequence[Any],
    ) -> None:
        self.id = thread_id
        self.outbox = Outbox(client, thread_id)
        self._offers, self._servers = offers, servers
        self._work: set[asyncio.Task[None]] = set()
        """What a prompt waits for, and a cancel ends."""
        self._chores: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        self._prompts = self._cancels = 0
        self._closed = False
        self._ended: TurnResult | None = None
        self._next: OpenSession | None = None

    async def adopt(self, session: Session) -> None:
        self._session = session
        self.view, self.options = View(session, self.outbox), Options(session, self.outbox)
        self._asker = Asker(self.outbox, self.view, self.cancel, self._changed)
        session.answerer = self._asker.ask
        if self._offers.read_text_file:
            writes = bool(self._offers.write_text_file)
            session.files = EditorFiles(session, self.outbox, writes=writes)
            session.state(HAS_EDITOR).set(True)
        session.subscribe(self._hear)
        await _add_editors_servers(session, self._servers)

    def attend(self) -> None:
        """Go on once the request that is opening the session has been answered."""
        self._session.emit(Attended())
        self._start(self._chores, self._greet(asyncio.current_task()))

    async def prompt(self, message: UserMessage, attached: list[Path]) -> schema.StopReason:
        """Return when the work has ended, or needs an answer that only a prompt can bring."""
        if attached:
            hooks = self._session.harness.hooks
            await hooks.collect("files_attached", session=self._session, paths=attached)
        if self._asker.waiting and self.options.names_command(message.text):
            self.cancel()
        cancels, self._ended = self._cancels, None
        self.view.new_prompt()
        if self._asker.waiting:
            self._asker.hear(message.text)
        else:
            self._start(self._work, self._perform(message))
        self._prompts += 1
        try:
            while (self._work or self._session.busy) and not self._asker.waiting:
                self._changed.clear()
                await self._changed.wait()
        except asyncio.CancelledError:
            self.cancel()
            raise
        finally:
            self._prompts -= 1
        try:
            return "cancelled" if cancels != self._cancels else self._stop_reason()
        finally:
            self.view.catch_up()
            await self.options.catch_up()
            await self.outbox.flush()
            self._start(self._chores, self.options.list_commands())

    def cancel(self) -> None:
        self._cancels += 1
        self._asker.withdraw()
        self._session.abort()
        for task in self._work:
            if not task.cancelling():
                task.cancel()

    async def close(self) -> None:
        self._closed = True
        self.cancel()
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._work, *self._chores, return_exceptions=True)
        await self._session.harness.close()

    async def _greet(self, request: asyncio.Task[Any] | None) -> None:
        if request:
            await asyncio.wait([request])
        await asyncio.sleep(_GREETING_DELAY)
        self.outbox.open()
        await asyncio.gather(self.options.list_commands(), self.options.list_models())

    async def _perform(self, message: UserMessage) -> None:
        if ending := [task for task in self._work if task.cancelling()]:
            await asyncio.wait(ending)
        is_slashed = message.text.startswith("/")
        if not is_slashed or await self._session.run_command(message.text) is None:
            await self._session.prompt(message.text, message.images)
        await asyncio.sleep(0)  # A turn that a command has woken is under way after this.
        if wanted := self._next:
            self._next = None
            await self._switch(wanted)

    async def _switch(self, wanted: OpenSession) -> None:
        """An agent cannot open a thread in the editor, so this one changes its session."""
        old, harness = self._session, self._session.harness
        if wanted.project not in (None, str(harness.project)):
            raise HarmlessError(f"That session is in {wanted.project}. Open that folder first.")
        new = await (
            harness.resume_session(wanted.session_id)
            if wanted.session_id
            else harness.new_session()
        )
        if new is not old:
            await old.close()
            await self.adopt(new)
            self.view.say(f"This thread now continues session {new.id}.", quoted=True)
            self.view.replay()
            self.attend()
        if wanted.draft:
            self.view.say(f"To send again, or to change:\n\n{fenced(wanted.draft)}")

    def _hear(self, source: Session, event: Event) -> None:
        self.view.show(source, event)
        if source is not self._session:
            return
        if isinstance(event, OpenSession):
            self._next = event
        elif isinstance(event, ToolEnded | ModelChanged):
            self._start(self._chores, self.options.catch_up())
        elif isinstance(event, MessageAdded) and isinstance(event.message, Reply):
            if usage := event.message.usage:
                self._start(self._chores, self.options.report_usage(usage))
        elif isinstance(event, TurnEnded):
            result = self._ended = event.result
            if result.outcome == "limit" or (result.outcome == "failed" and not self._prompts):
                self.view.say(result.error or "", quoted=True)
            self._changed.set()

    def _stop_reason(self) -> schema.StopReason:
        if not self._ended or self._ended.outcome in ("done", "aborted"):
            return "end_turn"
        replies = (m for m in reversed(self._session.transcript) if isinstance(m, Reply))
        stop = next(replies, Reply()).stop if self._ended.steps else "end"
        if self._ended.outcome == "limit":
            return "max_tokens" if stop == "length" else "max_turn_requests"
        if stop == "refusal":
            return "refusal"
        raise HarmlessError(self._ended.error)

    def _start(self, group: set[asyncio.Task[None]], job: Coroutine[Any, Any, None]) -> None:
        def done(task: asyncio.Task[None]) -> None:
            group.discard(task)
            self._changed.set()
            if not task.cancelled() and (error := task.exception()):
                self.view.say(self._session.harness.hooks.explain(error), quoted=True)

        task = asyncio.create_task(job)
        if self._closed:
            task.cancel()
        group.add(task)
        task.add_done_callback(done)


async def _add_editors_servers(session: Session, servers: Sequence[Any]) -> None:
    """One that cannot be used is named, and the session opens without it."""
    for server in servers:
        try:
            await add_servers(
                session, {server.name: _entry(server)}, source="the editor", literal=True
            )
        except ConfigError as error:
            session.emit(Notice(str(error)))


def _entry(server: Any) -> dict[str, Any]:
    if isinstance(server, schema.McpServerStdio):
        variables = {each.name: each.value for each in server.env}
        return {"command": server.command, "args": server.args, "env": variables}
    if isinstance(server, schema.HttpMcpServer | schema.SseMcpServer):
        headers = {each.name: each.value for each in server.headers}
        return {"type": server.type, "url": server.url, "headers": headers}
    raise ConfigError(f"The MCP server {server.name!r} must use stdio, HTTP or SSE.")
