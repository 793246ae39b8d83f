"""What every request passes first: its Host, its Origin, the token and its size."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harmless_hookspecs import ConfigError

from .models import Json, Refused
from .settings import ServerSettings

_DEFAULT_HEADERS = {
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}
_PREFLIGHT_HEADERS = {
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": "authorization, content-type, last-event-id, prefer",
    "access-control-max-age": "600",
}
_FROM_A_PROXY = ("forwarded", "x-forwarded-for", "x-real-ip")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_name(address: str) -> str:
    """Of `name`, `name:port` or `[::1]:port`. It is "" for anything else."""
    try:
        parts = urlsplit(f"//{address}")
    except ValueError:
        return ""
    return parts.hostname or "" if parts.netloc == address and "@" not in address else ""


class Access:
    """With None for `token`, anyone on this machine is let in."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, token: str | None) -> None:
        self._app, self._token, self._max_body = app, token, settings.max_body_bytes
        self._hosts = {host_name(host) for host in settings.hosts} | {settings.host.lower()}
        self._origins = {origin.lower().removesuffix("/") for origin in settings.origins}
        for host in settings.hosts:
            if not host_name(host) or "*" in host:
                raise ConfigError(f"server.hosts has {host!r}. Give a name such as ai.example.com.")
        for origin in self._origins:
            scheme, _, address = origin.partition("://")
            if not (scheme and host_name(address)) or "*" in origin:
                raise ConfigError(
                    f"server.origins has {origin!r}. Give each in full: https://app.example.com"
                )
        # A proxy may put its upstream's address in Host, and the page's own Origin must still pass.
        self._origins |= {f"https://{host.lower()}" for host in settings.hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, added, size = HTTPConnection(scope), dict(_DEFAULT_HEADERS), 0

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in added.items():
                    headers.setdefault(name, value)
            await send(message)

        async def receive_counted() -> Message:
            """A chunked body declares no length, so it is counted as it comes."""
            nonlocal size
            message = await receive()
            self._check_size(size := size + len(message.get("body", b"")))
            return message

        app = self._app
        try:
            self._check_host(request)
            if scope["path"].split("/")[1:2] in (["v1"], ["openapi.json"]):
                if origin := self._checked_origin(request):
                    added |= {"access-control-allow-origin": origin, "vary": "origin"}
                asks_leave = "access-control-request-method" in request.headers
                if origin and asks_leave and scope["method"] == "OPTIONS":
                    app = Response(status_code=204, headers=_PREFLIGHT_HEADERS)
                else:
                    self._check_token(request)
            self._check_size(int(request.headers.get("content-length", 0)))
        except Refused as refusal:
            app = Json({"error": str(refusal)}, refusal.status)
            if refusal.status == 401:
                added["www-authenticate"] = "Bearer"
        # Every body is JSON, though `curl -d` calls it a form.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        await app(scope, receive_counted, send_with_headers)

    def _check_size(self, size: int) -> None:
        if size > self._max_body:
            advice = "Send less, or raise server.max_body_bytes."
            raise Refused(413, f"The body is over {self._max_body:,} bytes. {advice}")

    def _check_host(self, request: HTTPConnection) -> None:
        """A stranger's name that resolves to this machine would make their page our own origin."""
        name = host_name(request.headers.get("host", ""))
        if not (is_loopback(name) or name in self._hosts or name == request.scope["server"][0]):
            raise Refused(403, "This server does not go by that Host. Add it to server.hosts.")

    def _checked_origin(self, request: HTTPConnection) -> str | None:
        origin, host = request.headers.get("origin"), request.headers["host"].lower()
        own = f"http://{host}", f"https://{host}"
        if origin is not None and origin.lower() not in (*own, *self._origins):
            raise Refused(403, "That Origin may not use this server. Add it to server.origins.")
        return origin

    def _check_token(self, request: HTTPConnection) -> None:
        headers = request.headers
        if self._token is None:
            # A browser sends no Origin for an image or a link.
            foreign = "origin" not in headers and headers.get("sec-fetch-site", "").endswith(
                "-site"
            )
            if foreign or any(name in headers for name in _FROM_A_PROXY):
                raise Refused(403, "With --open, no proxy or other site may use this server.")
            return
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        given = bearer.strip() if scheme.lower() == "bearer" else request.query_params.get("token")
        if not hmac.compare_digest((given or "").encode(), self._token.encode()):
            raise Refused(
                401, "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."
            )
