"""HTTP and server-sent events. Importing this is slow, so it waits for the first request."""

import asyncio
import json
import ssl
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar

from harmless_hookspecs import ConfigError, ProviderError

from .endpoint import Endpoint
from .failures import Refusal
from .idling import Idling

# httpx imports its own command line, and with it rich and pygments, unless that import fails.
# None in sys.modules makes it fail. docs/performance.md says what that saves.
_modules: dict[str, Any] = sys.modules
_modules.setdefault("httpx._main", None)
try:
    import httpx
    from httpx_sse import EventSource

    from harmless_network import Routes, proxy_for
finally:
    if _modules["httpx._main"] is None:
        del _modules["httpx._main"]

_CONNECT_SECONDS = 10
_KEEP_ALIVE_SECONDS = 90
_AT_ONCE_SECONDS, _GATHER_SECONDS, _LONG_SECONDS = 0.001, 0.04, 1
_DRAIN_SECONDS = 0.1
_LONGEST_ERROR = 100_000
# Trying again could lock the account.
_PROXY_WANTS_LOGIN = ("407", "Invalid username/password")
_EVENT_STREAM = {"content-type": "text/event-stream; charset=utf-8-sig"}


T = TypeVar("T")


class _Stalled(Exception):
    pass


class Answer:
    """A successful response."""

    def __init__(self, response: httpx.Response, patience: float) -> None:
        self._response, self._patience = response, patience
        self._clock = asyncio.get_running_loop().time
        self.chunks = self._in_time()
        self.progressed()
        self.headers: Mapping[str, str] = response.headers
        self.content_type = response.headers.get("content-type", "").lower()

    def progressed(self) -> None:
        """Start the idle limit again. Bytes alone do not, since they may be pings."""
        self._deadline = self._clock() + self._patience

    @property
    def just_progressed(self) -> bool:
        """So lately that the next events need not be examined."""
        return self._deadline - self._clock() > self._patience * 0.999

    async def whole(self, largest: int | None = None) -> Any:
        data = bytearray()
        async for chunk in self.chunks:
            data += chunk
            if not chunk.isspace():
                self.progressed()
            if largest and len(data) > largest:
                raise ProviderError(f"The answer is over the limit of {largest // 10**6} MB.")
        return json.loads(data)

    async def events(self) -> AsyncGenerator[str]:
        """The data of each event."""
        source = EventSource(httpx.Response(200, headers=_EVENT_STREAM, content=self._ended()))
        async with aclosing(source.aiter_sse()) as events:
            async for event in events:
                if data := event.data.strip():
                    yield data

    async def lines(self) -> AsyncGenerator[str]:
        """Not httpx's own, which also splits at U+2028 inside a string."""
        rest = b""
        async for chunk in self._ended():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                if line.strip():
                    yield line.decode(errors="replace")

    async def drain(self, events: AsyncIterator[str]) -> None:
        """Read what follows the last event: only a finished response frees its connection."""
        with suppress(TimeoutError, _Stalled, httpx.HTTPError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                async for _ in events:
                    pass

    async def _in_time(self) -> AsyncGenerator[bytes]:
        chunks, clock = self._response.aiter_bytes(), asyncio.get_running_loop().time
        began = asked = clock()
        while chunk := await _before(self._deadline, anext(chunks, b"")):
            waited = clock() - asked
            yield chunk
            # Waking for each token costs more than reading it, so let a few gather.
            if _AT_ONCE_SECONDS < waited < _GATHER_SECONDS and asked - began > _LONG_SECONDS:
                await asyncio.sleep(_GATHER_SECONDS)
            asked = clock()

    async def _ended(self) -> AsyncGenerator[bytes]:
        async for chunk in self.chunks:
            yield chunk
        yield b"\n\n"  # Some servers leave their last event open.


class Transport:
    """Kept-alive connections to one server. It has no cookies and follows no redirects."""

    def __init__(self, name: str, endpoint: Endpoint) -> None:
        self._name, self._endpoint = name, endpoint
        self._was_reached = False
        self._idling = Idling(name, endpoint)
        limits = httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS)
        self._pool = Routes(limits=limits)

    @asynccontextmanager
    async def send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> AsyncIterator[Answer]:
        """Raises `Refusal` for an error status, and `ProviderError` if the exchange breaks."""
        silent, stalled = self._idling.silent, self._idling.stalled
        timeouts = httpx.Timeout(silent, connect=min(silent, _CONNECT_SECONDS)).as_dict()
        try:
            request = httpx.Request(
                method,
                _parsed(url),
                headers=headers,
                content=body,
                extensions={"timeout": timeouts},
            )
        except (httpx.InvalidURL, UnicodeError):
            raise ConfigError(f"{self._endpoint.setting} is not a valid address.") from None
        try:
            clock = asyncio.get_running_loop().time
            began = clock()
            response = await _before(began + stalled, self._pool.handle_async_request(request))
            self._was_reached = True
            answer = Answer(response, stalled)
            try:
                if not response.is_success:
                    raise Refusal(response.status_code, await _start_of(answer), response.headers)
                yield answer
                self._idling.finished(clock() - began)
            finally:
                await response.aclose()
        except _Stalled:
            raise self._idling.cut(stalled) from None
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            raise self._idling.cut(silent) from None
        except (httpx.HTTPError, ssl.SSLError) as error:
            raise self._explained(error) from None

    async def aclose(self) -> None:
        await self._pool.aclose()

    def _explained(self, error: Exception) -> ProviderError:
        name, endpoint = self._name, self._endpoint
        cause = str(error).rstrip(".") or type(error).__name__
        if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            return ProviderError(f"The connection to {name} broke.", "transient")
        way = " through the proxy" if proxy_for(endpoint.base) else ""
        failed = f"Could not connect to {endpoint.base}{way}"
        # Waiting helps with a network that was lost, not with an address that never worked.
        lost = self._was_reached
        if "CERTIFICATE" in cause.upper() or ("[SSL" in cause and not lost):
            return ProviderError(
                f"{failed} ({cause}). Check that {endpoint.setting} should be https://. Add a "
                "private certificate to the system's store, or set SSL_CERT_FILE."
            )
        if isinstance(error, httpx.ProxyError) and cause.startswith(_PROXY_WANTS_LOGIN):
            return ProviderError(
                f"{failed} ({cause}). Put the right USER:PASSWORD@ in the proxy's address, with "
                "any / ? # or @ in them percent-encoded."
            )
        if endpoint.is_loopback:
            # Waiting helps with a server that is restarting, not with one that was never started.
            return ProviderError(
                f"{failed}: nothing answers there. Start the server, or correct "
                f"{endpoint.setting}.",
                "transient" if self._was_reached else "invalid",
            )
        suspect = "the proxy" if way else "the network"
        return ProviderError(
            f"{failed} ({cause}). Check {suspect} and {endpoint.setting}.",
            "transient",
            outage=lost,
        )


@lru_cache(maxsize=32)
def _parsed(url: str) -> httpx.URL:
    return httpx.URL(url)


async def _before(deadline: float, step: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout_at(deadline):
            return await step
    except TimeoutError:
        raise _Stalled from None


async def _start_of(answer: Answer) -> str:
    body = b""
    with suppress(httpx.HTTPError, _Stalled):  # The status alone still says something.
        async for chunk in answer.chunks:
            body += chunk
            if len(body) > _LONGEST_ERROR:
                break
    return body.decode("utf-8-sig", "replace")
