"""A login's tokens: read, borrowed, and refreshed ahead of time, once across all processes."""

import asyncio
import base64
import json
import time
from pathlib import Path
from typing import Any

import msgspec

from harmless_hookspecs import Harness, ProviderError, Value, replace

from .flows import Flow
from .store import Login, Store, mask
from .vendors import all_flows

_EARLY_SECONDS = 300
_YEAR_9999 = 253_370_764_800
_REST_SECONDS = 30


class Tokens(Value, frozen=True):
    access_token: str
    refresh_token: str | None = None
    id_token: str | None = None
    expires_in: float | None = None
    expires_at: float | None = None
    scope: str | None = None
    account_id: str | None = None

    def __repr__(self) -> str:
        return "Tokens()"


def parse_tokens(data: Any) -> Tokens:
    """Raises `ValueError`."""
    tokens = msgspec.convert(data, Tokens, strict=False)
    if not tokens.access_token:
        raise ValueError("The access token is empty.")
    return tokens


def claims(token: str | None) -> dict[str, Any]:
    """What a JWT says of itself. The signature is the API's to check."""
    try:
        found = json.loads(base64.urlsafe_b64decode((token or "").split(".")[1] + "=="))
    except (IndexError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def with_tokens(login: Login, flow: Flow, tokens: Tokens) -> Login:
    """What the reply leaves out stays as it was."""
    now, access = time.time(), claims(tokens.access_token)
    said = access | claims(tokens.id_token)
    ends = tokens.expires_at or access.get("exp")
    if tokens.expires_in is not None:
        ends = now + tokens.expires_in
    if not (isinstance(ends, int | float) and 0 <= ends < _YEAR_9999):
        ends = None
    account_id: Any = said
    for step in flow.account_claim:
        account_id = account_id.get(step) if isinstance(account_id, dict) else None
    account_id = tokens.account_id or (account_id if isinstance(account_id, str) else "")
    return replace(
        login,
        access_token=tokens.access_token,
        refresh_token=tokens.refresh_token or login.refresh_token,
        expires_at=ends,
        scope=tokens.scope or login.scope or flow.scope,
        refused=False,
        renew_at=None if ends is None else ends - min(_EARLY_SECONDS, max(ends - now, 0) / 2),
        account=str(said.get("email") or login.account or said.get("sub") or ""),
        account_id=account_id or login.account_id,
    )


def has_passed(moment: float | None) -> bool:
    return moment is not None and moment <= time.time()


def borrow(harness: Harness, name: str, flow: Flow, login: Login) -> Login:
    """The login with the other program's present token. Refreshing would sign that one out."""
    if not (other_program := flow.other_program):
        raise ProviderError(f"The token of {name} is gone. Run `harmless login {name}`.", "auth")
    advice = f"Run `{other_program.program}` to renew it, or `harmless login {name}`."
    try:
        tokens = parse_tokens(
            other_program.read(json.loads(Path(other_program.path).expanduser().read_bytes()))
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise ProviderError(
            f"{other_program.path} holds no token of the {other_program.title}. {advice}", "auth"
        ) from None
    login = with_tokens(login, flow, tokens)
    mask(harness, name, login)
    if has_passed(login.expires_at):
        raise ProviderError(f"The token of the {other_program.title} has expired. {advice}", "auth")
    return replace(login, refresh_token="")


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
