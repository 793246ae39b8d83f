"""Where a login to a remote server is kept."""

import hashlib
from pathlib import Path
from typing import Any

from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from harmless_hookspecs import Harness
from harmless_plumbing import JsonFile

_VERSION = 1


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
