"""OAuth for remote servers, and its stored tokens. The part that involves a person is `login`."""

import hashlib
import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any, NoReturn

import httpx2
from mcp.client.auth import OAuthClientProvider
from mcp.client.auth.utils import extract_field_from_www_auth, extract_scope_from_www_auth
from mcp.client.oauth import OAuthError
from mcp.shared.auth import (
    AuthorizationCodeResult,
    OAuthClientInformationFull,
    OAuthClientMetadata,
    OAuthToken,
)

from harmless_hookspecs import Harness
from harmless_plumbing import JsonFile

from .entries import Entry

_VERSION = 1


class LoginNeeded(OAuthError):
    """The server refused the credentials, or their absence. The connection stays open."""

    def __init__(self, refusal: httpx2.Response) -> None:
        super().__init__("a login is needed")
        self.challenge = refusal.headers.get("WWW-Authenticate", "")
        self.scopes = (extract_scope_from_www_auth(refusal) or "").split()
        self.wants_more = refusal.status_code == 403
        self.had_no_effect = refusal.request.method == "POST"
        """Otherwise it was the answer to an accepted call that could not be fetched."""


class _PersonNeeded(Exception):
    pass


def token_file(harness: Harness, url: str) -> Path:
    return harness.data_dir / "mcp" / f"{hashlib.sha256(url.encode()).hexdigest()}.json"


class Tokens:
    """By URL and not by name, so that a project cannot have a token sent somewhere else."""

    def __init__(self, harness: Harness, url: str, *, fresh: bool = False) -> None:
        """A `fresh` one replaces the stored login only once it has tokens."""
        self._harness = harness
        self.path = token_file(harness, url)
        self._file = JsonFile(self.path, dict[str, Any], version=_VERSION)
        # A damaged file is no login, and the server then asks for a new one.
        stored = self._file.read(harness.log) or {}
        self.record: dict[str, Any] = {"version": _VERSION} | ({} if fresh else stored)
        self._mask()

    @property
    def logged_in(self) -> bool:
        return "tokens" in self.record

    def keep_secret(self, client_id: str, secret: str) -> None:
        """A pre-registered client's, for the next login."""
        self.record["client"] = {"client_id": client_id, "client_secret": secret}
        self._mask()
        self._file.write(self.record)

    def forget(self, client_id: str) -> None:
        """All but that client's secret, which its issuer may never show again."""
        client = self.record.get("client", {})
        if client.get("client_id") == client_id and client.get("client_secret"):
            self._file.write({"version": _VERSION, "client": client})
        else:
            self.path.unlink(missing_ok=True)

    async def get_tokens(self) -> OAuthToken | None:
        return OAuthToken.model_validate(self.record["tokens"]) if self.logged_in else None

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.record["tokens"] = tokens.model_dump(mode="json", exclude_none=True)
        self._mask()
        self._file.write(self.record)

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        client = self.record.get("client")
        return OAuthClientInformationFull.model_validate(client) if client else None

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self.record["client"] = client_info.model_dump(mode="json", exclude_none=True)
        self._mask()

    def _mask(self) -> None:
        values = self.record.get("tokens", {}) | self.record.get("client", {})
        for key in ("access_token", "refresh_token", "client_secret"):
            self._harness.add_secret(f"mcp_{key}", values.get(key, ""))


class _Provider(OAuthClientProvider):
    async def _read_oauth_metadata(self, response: httpx2.Response, expected_issuer: str) -> bool:
        """A server of the revision 2025-03-26 may name an issuer with a path. The SDK refuses that.

        Only one on the server's own origin is taken, so that it cannot pose as another's issuer.
        """
        if self.context.auth_server_url is None:
            with suppress(ValueError, LookupError, TypeError):
                named = json.loads(await response.aread())["issuer"]
                if isinstance(named, str) and named.startswith(f"{expected_issuer.rstrip('/')}/"):
                    expected_issuer = named
        return await super()._read_oauth_metadata(response, expected_issuer)


def provider(
    entry: Entry,
    tokens: Tokens,
    redirect_uri: str,
    choose_scopes: Callable[[list[str]], Awaitable[list[str]]],
    show: Callable[[str], Awaitable[None]],
    receive: Callable[[], Awaitable[AuthorizationCodeResult]],
    metadata_url: str | None = None,
) -> OAuthClientProvider:
    metadata = OAuthClientMetadata.model_validate(
        {
            "client_name": "Harmless",
            "redirect_uris": [redirect_uri],
            "token_endpoint_auth_method": "none",
        }
    )
    made = _Provider(
        entry.url, metadata, tokens, show, receive, metadata_url, select_scopes=choose_scopes
    )
    if resource := entry.oauth.resource:
        made.context.get_resource_url = lambda: resource  # type: ignore[method-assign]
        made.context.should_include_resource_param = lambda *_: True  # type: ignore[method-assign]
    return made


def has_own_token(entry: Entry) -> bool:
    return "authorization" in map(str.lower, entry.headers)


class StoredLogin(httpx2.Auth):
    """Sends and refreshes the stored token. Where a person is needed it raises `LoginNeeded`."""

    def __init__(self, harness: Harness, entry: Entry, *, anonymous: bool = False) -> None:
        self._harness, self._entry = harness, entry
        self._anonymous = anonymous or has_own_token(entry)
        self._tokens: Tokens | None = None
        self._auth = httpx2.Auth()

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        refusal: LoginNeeded | None = None
        async with aclosing(self._current().async_auth_flow(request)) as flow:
            try:
                sending = await anext(flow)
                while True:
                    response = yield sending
                    if sending is request:
                        refusal = LoginNeeded(response) if _is_refusal(response) else None
                        if refusal and refusal.wants_more:
                            break
                    sending = await flow.asend(response)
            except (StopAsyncIteration, _PersonNeeded):
                pass
        if refusal:
            raise refusal

    def _current(self) -> httpx2.Auth:
        """A login, a logout or a refresh counts at once, even one by another process."""

        async def refuse(*_: object) -> NoReturn:
            raise _PersonNeeded

        if self._anonymous:
            return self._auth
        tokens = Tokens(self._harness, self._entry.url)
        if not self._tokens or tokens.record != self._tokens.record:
            self._tokens, self._auth = tokens, httpx2.Auth()
            if tokens.logged_in:
                address = "http://127.0.0.1/callback"
                self._auth = provider(self._entry, tokens, address, refuse, refuse, refuse)
        return self._auth


def _is_refusal(response: httpx2.Response) -> bool:
    if response.status_code == 403:
        return extract_field_from_www_auth(response, "error") == "insufficient_scope"
    return response.status_code == 401
