"""A stored login's present token: refreshed ahead of time, and once across all processes."""

import asyncio
import time

from harmless_hookspecs import Harness, ProviderError, replace

from .flows import Flow
from .store import Login, Store
from .tokens import borrow, has_passed, with_tokens
from .vendors import all_flows

_REST_SECONDS = 30


class LoginRefresher:
    """Looks after one connection's login in this process."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._given = ""
        """The token that was handed out last, which is the one that a 401 is about."""
        self._resting_until = 0.0
        self._one_refresh = asyncio.Lock()

    async def current(self, harness: Harness, login: Login, *, renew: bool) -> Login:
        if login.borrowed:
            return borrow(harness, self._name, await flow_of(harness, self._name, login), login)
        refused = renew and self._given in ("", login.access_token)
        dead = refused or has_passed(login.expires_at)
        if dead or (has_passed(login.renew_at) and time.monotonic() > self._resting_until):
            flow = await flow_of(harness, self._name, login)
            try:
                async with self._one_refresh:
                    store = Store(harness, self._name)
                    login = await asyncio.to_thread(refresh, harness, store, flow, login)
            except ProviderError as error:
                if dead:
                    raise
                self._resting_until = time.monotonic() + _REST_SECONDS
                harness.log(f"The login of {self._name} was not refreshed, but is valid. {error}")
        self._given = login.access_token
        return login


async def flow_of(harness: Harness, name: str, login: Login) -> Flow:
    if flow := (await all_flows(harness)).get(login.flow):
        return flow
    raise ProviderError(
        f"No plugin offers {login.flow!r}, with which {name} signed in. Install it again, or run "
        f"`harmless logout {name}`.",
        "auth",
    )


def expired(name: str, why: str = "") -> ProviderError:
    return ProviderError(
        f"The login of {name} has expired. {why}Run `harmless login {name}`.", "auth"
    )


def refresh(harness: Harness, store: Store, flow: Flow, stale: Login) -> Login:
    name = store.name
    with store.locked():
        stored = store.read()
        login = stored.login
        if not login or login.borrowed or (login.origin, login.flow) != (stale.origin, stale.flow):
            raise expired(name)
        if _token(login) != _token(stale) and not has_passed(login.expires_at):
            return login  # Someone else refreshed it while we waited.
        if not login.refresh_token:
            raise expired(name)
        from .issuer import Issuer, Refused  # noqa: PLC0415

        try:
            tokens = Issuer(harness, flow).grant(
                login, "refresh_token", refresh_token=login.refresh_token
            )
        except Refused as error:
            store.write(replace(stored, login=replace(login, refused=True)))
            raise expired(name, f"{error} ") from None
        login = with_tokens(login, flow, tokens)
        store.write(replace(stored, login=login))
        return login


def _token(login: Login) -> tuple[str, float | None]:
    """With its expiry, since an issuer may extend a token instead of replacing it."""
    return login.access_token, login.expires_at
