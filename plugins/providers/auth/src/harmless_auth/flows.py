"""A vendor's way to sign in, as data, and the `[auth]` table that is laid over it."""

from collections.abc import Callable
from typing import Any, Literal
from urllib.parse import urlsplit

from harmless_hookspecs import Record, Value

Method = Literal["browser", "device", "paste", "borrow", "key"]

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Device(Value, frozen=True):
    """Signing in by typing a code on any device. Addresses may be paths under the issuer."""

    url: str
    dialect: Literal["rfc8628", "codex"] = "rfc8628"
    parameters: dict[str, str] = {}


class OtherProgram(Value, frozen=True):
    """Another program whose token can be read."""

    title: str
    program: str
    path: str
    read: Callable[[Any], dict[str, Any]]
    """From the file's JSON to `access_token`, and any of `refresh_token` (only to mask it),
    `id_token`, `account_id` and `expires_at`."""


class Flow(Value, frozen=True):
    name: str
    title: str
    provider: str
    api: str
    """Where the token may be sent. The flow serves the provider's connections to this address."""
    issuer: str = ""
    authorize_url: str = ""
    """An address, or a path under the issuer, like `token_url`."""
    token_url: str = ""
    redirect_uri: str = ""
    """Listened on if it is http:// on this machine, where port 0 means any. Else, paste."""
    client_id: str = ""
    scope: str = ""
    required_scope: str = ""
    authorize_parameters: dict[str, str] = {}
    token_parameters: dict[str, str] = {}
    json_bodies: bool = False
    """Token requests are JSON instead of forms, and the exchange repeats `state`."""
    issues_client: bool = False
    """The callback brings a `client_id` for this account."""
    host_id_parameter: str = ""
    """The parameter that carries a random id of this installation."""
    checks_identity: bool = False
    """Send a nonce, and require an ID token that matches it."""
    account_claim: tuple[str, ...] = ()
    """The path, in a token's claims, to the id that requests must name."""
    device: Device | None = None
    other_program: OtherProgram | None = None
    notice: str = ""
    """What the user must accept first."""

    def address(self, url: str) -> str:
        return self.issuer.rstrip("/") + url if url.startswith("/") else url

    @property
    def listens(self) -> bool:
        return self.redirect_uri.startswith("http://") and is_loopback(self.redirect_uri)

    @property
    def methods(self) -> tuple[Method, ...]:
        """The usual one first. None until the flow has a client id."""
        offered: dict[Method, object] = {
            "browser": self.listens,
            "device": self.device,
            "paste": True,
            "borrow": self.other_program,
        }
        return tuple(method for method in offered if offered[method] and self.client_id)


def origin(url: str | None) -> str:
    """The scheme, host and port, or "" for a bad address."""
    try:
        parts = urlsplit((url or "").strip())
        usual = parts.port in (None, {"http": 80, "https": 443}.get(parts.scheme))
    except ValueError:
        return ""
    if not (parts.hostname and parts.scheme in ("http", "https")):
        return ""
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}{'' if usual else f':{parts.port}'}"


def is_loopback(url: str) -> bool:
    return urlsplit(origin(url)).hostname in _THIS_MACHINE


def is_private(url: str) -> bool:
    """Whether what is sent there is safe from other machines."""
    return origin(url).startswith("https://") or is_loopback(url)


class FlowSettings(Record, frozen=True, omit_defaults=True):
    """`[auth.flows.NAME]`, laid over the `Flow` of that name."""

    client_id: str | None = None
    scope: str | None = None
    issuer: str | None = None
    authorize_url: str | None = None
    token_url: str | None = None
    redirect_uri: str | None = None
    api: str | None = None


class AuthSettings(Record, frozen=True):
    """Every key can redirect a secret or run a program, so all need trust."""

    commands: dict[str, str] = {}
    """For a connection's name, a shell line that prints its key."""
    dotenv: bool = False
    """Look for keys in the `.env` of a trusted project."""
    flows: dict[str, FlowSettings] = {}
