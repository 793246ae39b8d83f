"""An account at a service that is not a model's connection, such as a mailbox."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, Harness, ProviderError

from .flows import Flow, origin
from .person import Cancelled
from .store import Login, Store, Stored
from .tokens import has_passed, refresh


class _AccountStore(Store):
    """Unlike a connection's, it never falls back on the file of the user under an overlay."""

    @property
    def path(self) -> Path:
        return self._harness.data_dir / "accounts" / super().path.name


class Account:
    """`command` is what the user runs to sign in. The token is for `flow.api` and `other_apis`."""

    def __init__(
        self, harness: Harness, flow: Flow, command: str, *, other_apis: Iterable[str] = ()
    ) -> None:
        self._harness, self._flow, self._advice = harness, flow, f"Run `{command}`."
        self._origins = " ".join(sorted({origin(url) for url in (flow.api, *other_apis)}))
        self._store = _AccountStore(harness, flow.name, advice=self._advice)

    def read(self) -> Login | None:
        """Sends nothing. The tokens are masked from then on."""
        return self._store.read().login

    def require(self) -> Login:
        if not (login := self.read()):
            raise ConfigError(f"{self._flow.title} is not connected. {self._advice}")
        if login.origin != self._origins:
            raise ConfigError(
                f"The {self._flow.title} token is for {login.origin}, so it is not sent to "
                f"{self._origins}. {self._advice}"
            )
        return login

    async def token(self, *, renew: bool = False) -> str:
        """Ask to `renew` it after a 401."""
        login = self.require()
        if renew or has_passed(login.renew_at):
            try:
                login = await asyncio.to_thread(
                    refresh, self._harness, self._store, self._flow, login
                )
            except ProviderError as error:
                if error.kind == "auth":
                    expired = f"The {self._flow.title} sign-in has expired or was revoked."
                    raise HarmlessError(f"{expired} {self._advice}") from None
                if renew or has_passed(login.expires_at):
                    raise
        return login.access_token

    async def sign_in(self, context: CommandContext) -> Login:
        """In the browser, or by pasting the address at which it ends."""
        from .browser import by_browser  # noqa: PLC0415

        flow = self._flow
        token_url = flow.address(flow.token_url)
        blank = Login(flow.name, self._origins, token_url=token_url, client_id=flow.client_id)
        try:
            login = await by_browser(context, flow, blank, listen=flow.listens)
        except Cancelled:
            raise
        except HarmlessError as error:
            raise HarmlessError(f"{error} Nothing was stored.") from None
        await asyncio.to_thread(self._replace, login)
        return login

    async def forget(self) -> bool:
        """False if there was nothing to forget."""
        if existed := self._store.path.exists():
            await asyncio.to_thread(self._replace, None)
        return existed

    def _replace(self, login: Login | None) -> None:
        with self._store.locked():
            self._store.read_or_empty()  # Raises if the file is from a newer Harmless.
            self._store.write(Stored(login))
