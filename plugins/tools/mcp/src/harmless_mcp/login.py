"""Logging in to a remote server through a browser."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp.client.auth import OAuthClientProvider, OAuthRegistrationError
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientInformationFull

from harmless_hookspecs import HarmlessError, Harness, Notice, Question, Session, printable
from harmless_process import open_browser

from .client import cause_of, explain, list_tools, new_client
from .definitions import McpSettings
from .entries import Entry, OAuth
from .oauth import LoginNeeded, StoredLogin, Tokens, has_own_token, provider
from .transports import http_client, remote

_PATIENCE = 300
_PAGE = b"HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\nYou can go back to Harmless.\n"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _NoLoginOffered(Exception):
    pass


class Login:
    def __init__(
        self,
        harness: Harness,
        name: str,
        entry: Entry,
        say: Callable[[str], None],
        *,
        browser: bool = True,
        more_scopes: Sequence[str] = (),
        registration: str = "auto",
    ) -> None:
        self._harness, self._name, self._entry, self._say = harness, name, entry, say
        self._browser, self._more_scopes = browser, more_scopes
        self._registration = registration
        self._state: str | None = None
        self._redirects: asyncio.Queue[dict[str, str]] = asyncio.Queue()

    async def run(self, refusal: LoginNeeded | None = None) -> bool:
        """Returns False if the server has no login."""
        try:
            async with asyncio.timeout(_PATIENCE):
                refusal = refusal or await self._knock()
                async with self._listening(self._entry.oauth) as address:
                    await self._authorise(await self._provider(address, refusal), refusal)
        except _NoLoginOffered:
            return False
        except TimeoutError:
            raise HarmlessError(f"Nobody logged in within {_PATIENCE} s. Try again.") from None
        except Exception as error:
            problem = explain(self._harness, error, self._name, self._entry)
            if isinstance(error, OAuthRegistrationError):
                problem += " If you were issued a client, add the server with its --client-id."
            elif self._entry.oauth.client_id and "invalid_client" in problem:
                problem += " Check the client's id, and give its secret with --client-secret."
            said = self._harness.scrub(f"The login to {self._name} {problem}")
            raise HarmlessError(printable(said)) from None
        return True

    async def _knock(self) -> LoginNeeded | None:
        """How the server refuses a stranger, which says where to log in."""
        auth = StoredLogin(self._harness, self._entry, anonymous=True)
        try:
            async with new_client(remote(self._harness, self._name, self._entry, auth)) as client:
                if client.server_capabilities.tools:
                    await list_tools(client)
        except Exception as error:
            if isinstance(cause := cause_of(error), LoginNeeded) and not has_own_token(self._entry):
                return cause
            raise
        if has_own_token(self._entry):
            raise _NoLoginOffered
        return None

    async def _provider(self, address: str, refusal: LoginNeeded | None) -> OAuthClientProvider:
        harness, entry = self._harness, self._entry
        stored, tokens = Tokens(harness, entry.url), Tokens(harness, entry.url, fresh=True)
        if client := _own_client(entry.oauth, await stored.get_client_info()):
            await tokens.set_client_info(client)
        earlier = await stored.get_tokens()
        granted = (earlier.scope or "").split() if earlier and self._more_scopes else []
        document = harness.settings(McpSettings).client_metadata_url
        document = "" if self._registration == "dcr" else document

        # It is the SDK's one call between finding the issuer and using the client.
        async def choose_scopes(offered: list[str]) -> list[str]:
            metadata = auth.context.oauth_metadata
            if not (refusal or metadata):
                raise _NoLoginOffered
            if client:
                if auth.context.client_info is None:
                    raise HarmlessError("its issuer has changed. Give --client-secret again")
                methods = metadata and metadata.token_endpoint_auth_methods_supported
                await tokens.set_client_info(_bound(auth, methods or ["client_secret_basic"]))
            elif self._registration == "cimd" and not (
                document and metadata and metadata.client_id_metadata_document_supported
            ):
                raise HarmlessError(
                    "cimd needs mcp.client_metadata_url, and a server that takes it"
                )
            chosen = entry.oauth.scopes
            return [*granted, *(offered if chosen is None else chosen), *self._more_scopes]

        auth = provider(
            entry, tokens, address, choose_scopes, self._show, self._receive, document or None
        )
        return auth

    async def _authorise(self, auth: OAuthClientProvider, refusal: LoginNeeded | None) -> None:
        """The SDK logs in only when it is refused, and some servers refuse only a call.

        So the refusal is played to it, and the request that it would then repeat is not sent.
        """
        request = httpx2.Request("POST", self._entry.url)
        headers = {"WWW-Authenticate": refusal.challenge} if refusal else {}
        response = httpx2.Response(401, headers=headers, request=request)
        async with http_client() as http, aclosing(auth.async_auth_flow(request)) as flow:
            await anext(flow)
            while (step := await flow.asend(response)) is not request:
                response = await http.send(step)

    @asynccontextmanager
    async def _listening(self, oauth: OAuth) -> AsyncIterator[str]:
        parts = urlsplit(oauth.callback)
        is_here = parts.hostname in _LOOPBACK
        port = (parts.port if is_here else 0) or oauth.port
        host = "::1" if parts.hostname == "::1" else "127.0.0.1"
        listener = await asyncio.start_server(self._serve, host, port)
        try:
            if is_here and not parts.port:
                port = listener.sockets[0].getsockname()[1]
                parts = parts._replace(netloc=f"{parts.netloc}:{port}")
            yield parts.geturl()
        finally:
            listener.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, IndexError, ValueError, asyncio.LimitOverrunError):
            target = (await reader.readuntil(b"\r\n\r\n")).decode().split()[1]
            query = dict(parse_qsl(urlsplit(target).query))
            ours = "state" in query and query["state"] == self._state
            writer.write(_PAGE if ours else b"HTTP/1.0 404 Not Found\r\n\r\n")
            if ours:
                self._redirects.put_nowait(query)
        writer.close()

    async def _show(self, url: str) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise HarmlessError("its login page is not a web address")
        self._state = dict(parse_qsl(url.rpartition("?")[2])).get("state")
        self._say(f"To log in to {self._name}, open:\n{printable(url)}")
        if self._browser:
            open_browser(self._harness, url)

    async def _receive(self) -> AuthorizationCodeResult:
        query = await self._redirects.get()
        if "code" not in query:
            raise HarmlessError(query.get("error_description") or query.get("error", "no code"))
        return AuthorizationCodeResult.model_validate(query)


async def offer_login(session: Session, name: str, entry: Entry, refusal: LoginNeeded) -> bool:
    """Ask whether to log in again for a call that was refused. True once that is done."""
    more = refusal.scopes if refusal.wants_more else []
    pinned = entry.oauth.scopes
    if has_own_token(entry) or (pinned is not None and not set(more) <= set(pinned)):
        return False
    wants = f"more access ({', '.join(more):.500})" if more else "a new login"
    text = printable(f"The MCP server {name} needs {wants} for this call. Log in with a browser?")
    if not (await session.ask(Question(text, person_only=True))).accepted:
        return False

    def say(text: str) -> None:
        session.emit(Notice(text, "info"))

    return await Login(session.harness, name, entry, say, more_scopes=more).run(refusal)


def _own_client(
    oauth: OAuth, stored: OAuthClientInformationFull | None
) -> OAuthClientInformationFull | None:
    """The one that the user was issued. A stored secret stays tied to the issuer that had it."""
    if not oauth.client_id:
        return None
    kept = stored.client_secret if stored and stored.client_id == oauth.client_id else None
    if kept and oauth.client_secret in ("", kept):
        return stored
    secret = oauth.client_secret or None
    return OAuthClientInformationFull(client_id=oauth.client_id, client_secret=secret)


def _bound(auth: OAuthClientProvider, methods: Sequence[str]) -> OAuthClientInformationFull:
    context, client = auth.context, auth.context.client_info
    assert client
    method = "client_secret_basic" if "client_secret_basic" in methods else "client_secret_post"
    client.token_endpoint_auth_method = method if client.client_secret else "none"
    origin = httpx2.URL(context.get_authorization_base_url(context.server_url))
    client.issuer = context.auth_server_url or str(origin)
    return client
