"""Listening, and shutting down in good order."""

import asyncio
import logging
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import uvicorn

from harmless_core import write_private
from harmless_hookspecs import ConfigError, HarmlessError, Harness
from harmless_identities import workspace
from harmless_plumbing import secret_variable

from .access import Access, is_loopback
from .app import make_app
from .hub import Hub
from .settings import TOKEN_VARIABLE, ServerSettings

Say = Callable[[str], None]


async def serve(harness: Harness, stop: asyncio.Event, say: Say) -> None:
    """Serve by the `[server]` settings until `stop` is set."""
    # What a service says goes to a log, which is no place for a token.
    token_file = harness.data_dir / "server" / "token"
    await run(harness, harness.settings(ServerSettings), stop, say, token_file=token_file)


async def run(
    harness: Harness,
    settings: ServerSettings,
    stop: asyncio.Event,
    say: Say,
    *,
    tokenless: bool = False,
    token_file: Path | None = None,
) -> None:
    harness.require_valid_settings()
    if tokenless and (not is_loopback(settings.host) or settings.hosts):
        raise ConfigError(
            "--open lets in anyone who can reach the server, so it is only for a loopback address "
            "with no server.hosts. Leave it out, and use the token."
        )
    given = secret_variable(harness, TOKEN_VARIABLE)
    if not (given.isascii() and given.isprintable()):
        raise ConfigError(f"{TOKEN_VARIABLE} must be one line of ASCII, to fit in a header.")
    token = None if tokenless else given or secrets.token_urlsafe(24)
    hub = Hub(harness, settings)
    config = uvicorn.Config(
        Access(make_app(hub), settings, token),
        # An access log would hold every `?token=`.
        access_log=False,
        log_config=None,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    with _listen(settings) as listener, _logging_to(harness):
        server = _Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        tending, stopping = asyncio.create_task(hub.tend()), asyncio.create_task(stop.wait())
        try:
            folder = workspace((await hub.profile(None)).harness)
            if token and token_file and not given:
                write_private(token_file, f"{token}\n".encode())
            say(_greeting(listener, token, kept_in=TOKEN_VARIABLE if given else token_file))
            if token and not given:
                harness.add_secret(TOKEN_VARIABLE, token)
            if settings.publish:
                say(f"Anyone who can reach the server can read {folder / 'pub'}")
            await asyncio.wait([serving, stopping], return_when=asyncio.FIRST_COMPLETED)
        finally:
            tending.cancel()
            stopping.cancel()
            try:
                await hub.close()  # First, so that clients hear how their turns ended.
            finally:
                server.should_exit = True
                await serving


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They are for whoever sets `stop`."""
        yield


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise HarmlessError(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. "
            "Choose another with --host or --port, or under [server]."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greeting(listener: socket.socket, token: str | None, *, kept_in: str | Path | None) -> str:
    host, port = listener.getsockname()[:2]
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = f"http://{shown}:{port}"
    lines = [f"Serving on {address}"]
    if token is None:
        lines.append("No token is asked for: anyone on this machine can use it.")
    elif kept_in is None:
        lines.append(f"Token: {token}")
        lines.append(f"Open {address}/#token={quote(token)}")
    else:
        lines.append(f"The token is in {kept_in}.")
    if not is_loopback(host):
        lines.append(f"Listening on {host} with no TLS. Put it behind a reverse proxy.")
    return "\n".join(lines)


@contextmanager
def _logging_to(harness: Harness) -> Iterator[None]:
    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            harness.log(self.format(record))

    logger, handler = logging.getLogger("uvicorn.error"), Handler(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
