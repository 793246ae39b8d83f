"""The protocol's methods."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import acp
from acp import RequestError, schema

from harmless_core import __version__
from harmless_hookspecs import ConfigError, HarmlessError, Harness

from .prompts import attached_files, message_of
from .thread import Thread

P = ParamSpec("P")
T = TypeVar("T")
Method = Callable[Concatenate["Agent", P], Coroutine[Any, Any, T]]

_PAGE = 100
_INVALID, _FAILED = -32602, -32603
_CAPABILITIES = schema.AgentCapabilities(
    load_session=True,
    prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
    mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
    session_capabilities=schema.SessionCapabilities(
        list=schema.SessionListCapabilities(),
        resume=schema.SessionResumeCapabilities(),
        close=schema.SessionCloseCapabilities(),
    ),
)


async def serve(
    harness: Harness, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Until the editor hangs up."""
    agent = Agent(harness)
    try:
        await acp.run_agent(cast(acp.Agent, agent), writer, reader)
    finally:
        await asyncio.gather(*(thread.close() for thread in agent.threads.values()))


def _explained(method: Method[P, T]) -> Method[P, T]:
    """An editor shows an error's message, so the cause goes there."""

    @wraps(method)
    async def call(agent: "Agent", /, *arguments: P.args, **named: P.kwargs) -> T:
        try:
            return await method(agent, *arguments, **named)
        except (HarmlessError, OSError) as error:
            code = _INVALID if isinstance(error, ConfigError) else _FAILED
            raise RequestError(code, agent.harness.scrub(str(error))) from None

    return call


class Agent:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.threads: dict[str, Thread] = {}
        self._offers = schema.FileSystemCapabilities()

    def on_connect(self, client: acp.Client) -> None:
        self._client = client

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        if client_capabilities and client_capabilities.fs:
            self._offers = client_capabilities.fs
        return schema.InitializeResponse(
            protocol_version=1,
            agent_capabilities=_CAPABILITIES,
            auth_methods=[],
            agent_info=schema.Implementation(
                name="harmless", title="Harmless", version=__version__
            ),
        )

    @_explained
    async def new_session(
        self, /, cwd: str, mcp_servers: Sequence[Any] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        async with self._opened(cwd, None, mcp_servers) as thread:
            return schema.NewSessionResponse(session_id=thread.id, **await thread.options.state())

    @_explained
    async def load_session(
        self, /, cwd: str, session_id: str, mcp_servers: Sequence[Any] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        async with self._opened(cwd, session_id, mcp_servers) as thread:
            thread.view.replay()
            await thread.outbox.flush()
            return schema.LoadSessionResponse(**await thread.options.state())

    @_explained
    async def resume_session(
        self, /, cwd: str, session_id: str, mcp_servers: Sequence[Any] | None = None, **_: Any
    ) -> schema.ResumeSessionResponse:
        async with self._opened(cwd, session_id, mcp_servers) as thread:
            return schema.ResumeSessionResponse(**await thread.options.state())

    @_explained
    async def list_sessions(
        self, /, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        if cursor and not cursor.isdecimal():
            raise ConfigError(f"{cursor!r} is no cursor that session/list gave. Leave it out.")
        project, start = cwd and str(_folder(cwd)), int(cursor or 0)
        theirs = await self.harness.outside_sessions(all_projects=True)
        own = self.harness.stored_sessions(all_projects=True)
        found = [
            summary
            for summary in heapq.merge(own, theirs, key=lambda s: s.updated_at, reverse=True)
            if summary.has_project and not summary.parent and project in (None, summary.cwd)
        ]
        page = [
            schema.SessionInfo(
                session_id=summary.id,
                cwd=cwd or summary.cwd,
                title=f"{summary.program}: " * bool(summary.program)
                + (summary.title or summary.last_prompt),
                updated_at=summary.updated_at,
            )
            for summary in found[start : start + _PAGE]
        ]
        following = str(start + _PAGE) if len(found) > start + _PAGE else None
        return schema.ListSessionsResponse(sessions=page, next_cursor=following)

    @_explained
    async def close_session(self, /, session_id: str, **_: Any) -> None:
        thread = self._thread(session_id)
        del self.threads[session_id]
        await thread.close()

    @_explained
    async def prompt(
        self, /, session_id: str, prompt: Sequence[Any], **_: Any
    ) -> schema.PromptResponse:
        reason = await self._thread(session_id).prompt(message_of(prompt), attached_files(prompt))
        return schema.PromptResponse(stop_reason=reason)

    async def cancel(self, session_id: str, **_: Any) -> None:
        if thread := self.threads.get(session_id):
            thread.cancel()

    @_explained
    async def set_session_mode(self, /, session_id: str, mode_id: str, **_: Any) -> None:
        await self._thread(session_id).options.choose("mode", mode_id)

    @_explained
    async def set_config_option(
        self, /, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        options = self._thread(session_id).options
        await options.choose(config_id, str(value))
        return schema.SetSessionConfigOptionResponse(config_options=await options.selectors())

    def _thread(self, session_id: str) -> Thread:
        if session_id not in self.threads:
            raise ConfigError(f"Session {session_id!r} is not open. Load it, or start a new one.")
        return self.threads[session_id]

    @asynccontextmanager
    async def _opened(
        self, cwd: str, session_id: str | None, servers: Sequence[Any] | None
    ) -> AsyncIterator[Thread]:
        project = _folder(cwd)
        if session_id and (earlier := self.threads.pop(session_id, None)):
            await earlier.close()
        harness = await self.harness.reopen(project)
        try:
            opening = harness.resume_session(session_id) if session_id else harness.new_session()
            session = await opening
            thread = Thread(session_id or session.id, self._client, self._offers, servers or ())
            await thread.adopt(session)
            yield thread
        except BaseException:
            await harness.close()
            raise
        self.threads[thread.id] = thread
        thread.attend()


def _folder(cwd: str) -> Path:
    if not (Path(cwd).is_absolute() and Path(cwd).is_dir()):
        raise ConfigError(f"cwd must be the absolute path of a folder, and {cwd!r} is not.")
    return Path(cwd).resolve()
