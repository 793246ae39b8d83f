"""Reading tokens: those that an issuer sent, and those in another program's file."""

import base64
import json
import time
from pathlib import Path
from typing import Any

import msgspec

from harmless_hookspecs import Harness, ProviderError, Value, replace

from .flows import Flow
from .store import Login, mask

_EARLY_SECONDS = 300
_YEAR_9999 = 253_370_764_800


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
