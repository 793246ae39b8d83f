"""OAuth for remote servers, and its stored tokens. Only `harmless mcp login` involves a person."""

import hashlib
from collections.abc import Awaitable, Callable, Generator
from pathlib import Path
from typing import Any, NoReturn

import httpx2
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import (
    AuthorizationCodeResult,
    OAuthClientInformationFull,
    OAuthClientMetadata,
    OAuthToken,
)

from harmless_hookspecs import Harness
from harmless_plumbing import JsonFile

from .definitions import Entry

_VERSION = 1


class LoginNeeded(Exception):
    """The server refused the credentials, or their absence."""


class _NoLogin(httpx2.Auth):
    def auth_flow(
        self, request: httpx2.Request
    ) -> Generator[httpx2.Request, httpx2.Response, None]:
        if (yield request).status_code == 401:
            raise LoginNeeded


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
        self._record: dict[str, Any] = {"version": _VERSION} | ({} if fresh else stored)
        self._mask()

    @property
    def logged_in(self) -> bool:
        return "tokens" in self._record

    async def get_tokens(self) -> OAuthToken | None:
        return OAuthToken.model_validate(self._record["tokens"]) if self.logged_in else None

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self._record["tokens"] = tokens.model_dump(mode="json", exclude_none=True)
        self._mask()
        self._file.write(self._record)

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        client = self._record.get("client")
        return OAuthClientInformationFull.model_validate(client) if client else None

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self._record["client"] = client_info.model_dump(mode="json", exclude_none=True)
        self._mask()

    def _mask(self) -> None:
        values = self._record.get("tokens", {}) | self._record.get("client", {})
        for key in ("access_token", "refresh_token", "client_secret"):
            self._harness.add_secret(f"mcp_{key}", values.get(key, ""))


def provider(
    url: str,
    tokens: Tokens,
    redirect_uri: str,
    show: Callable[[str], Awaitable[None]],
    receive: Callable[[], Awaitable[AuthorizationCodeResult]],
) -> OAuthClientProvider:
    async def offered(scopes: list[str]) -> list[str]:
        return scopes

    metadata = OAuthClientMetadata.model_validate(
        {
            "client_name": "Harmless",
            "redirect_uris": [redirect_uri],
            "token_endpoint_auth_method": "none",
        }
    )
    return OAuthClientProvider(url, metadata, tokens, show, receive, select_scopes=offered)


def stored_login(harness: Harness, entry: Entry) -> httpx2.Auth:
    """Sends and refreshes the stored token. Where a person is needed it raises `LoginNeeded`."""

    async def refuse(*_: str) -> NoReturn:
        raise LoginNeeded

    tokens = Tokens(harness, entry.url)
    if not tokens.logged_in or "authorization" in map(str.lower, entry.headers):
        return _NoLogin()
    return provider(entry.url, tokens, "http://127.0.0.1/callback", refuse, refuse)
