"""One server's entry, in our spelling, Claude Code's or Codex's."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from harmless_hookspecs import Value, did_you_mean

Approval = Literal["auto", "approve", "prompt", "writes"]
_Positive = Annotated[float, Meta(gt=0, le=1e9)]
_Port = Annotated[int, Meta(ge=1, le=65535)]
_TYPES = {"stdio": "stdio", "http": "http", "streamable-http": "http", "sse": "sse"}


class OAuth(Value, frozen=True):
    client_id: str = ""
    client_secret: str = ""
    callback: str = "http://127.0.0.1/callback"
    """With no port, a free one is put in."""
    port: int = 0
    scopes: list[str] | None = None
    resource: str = ""


class ToolLimits(Value, frozen=True):
    """By the server's own names for its tools."""

    enabled: list[str] | None = None
    disabled: list[str] = []
    approval: Approval = "auto"
    approvals: dict[str, Approval] = {}

    def allows(self, tool: str) -> bool:
        return tool not in self.disabled and (self.enabled is None or tool in self.enabled)

    def asks(self, tool: str, *, only_reads: bool) -> bool:
        mode = self.approvals.get(tool, self.approval)
        return mode == "prompt" or (mode == "writes" and not only_reads)


class Entry(Value, frozen=True):
    type: str = "stdio"
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    inherits: list[str] | None = None
    """The variables that a command gets beside the basic ones. None is all."""
    url: str = ""
    headers: dict[str, str] = {}
    header_variables: dict[str, str] = {}
    token_variable: str = ""
    headers_helper: str = ""
    oauth: OAuth = OAuth()
    disabled: bool = False
    roots: bool = True
    start_timeout: float | None = None
    call_timeout: float | None = None
    limits: ToolLimits = ToolLimits()
    unused: list[str] = []
    """The keys that nothing here reads."""


class _Variable(Value, frozen=True):
    name: str


class _Keys:
    """An object whose keys are taken one by one, so that what is left over can be named."""

    def __init__(self, written: Any, prefix: str = "") -> None:
        given = _convert(written, dict[str, Any], prefix.rstrip("."))
        self._left = {key: value for key, value in given.items() if value is not None}
        self._prefix = prefix
        self._inner: list[_Keys] = []

    def take(self, key: str, kind: Any, default: object) -> Any:
        if key not in self._left:
            return default
        return _convert(self._left.pop(key), kind, self._prefix + key)

    def take_if_fit(self, key: str, kind: Any, default: object) -> Any:
        """For a key that guards nothing, and that some programs use for something else."""
        try:
            found = msgspec.convert(self._left[key], kind)
        except (KeyError, msgspec.ValidationError):
            return default
        del self._left[key]
        return found

    def within(self, key: str) -> "_Keys":
        inner = _Keys(self.take_if_fit(key, dict[str, Any], {}), f"{self._prefix}{key}.")
        self._inner.append(inner)
        return inner

    def names(self) -> list[str]:
        return list(self._left)

    def left(self) -> list[str]:
        inner = (key for keys in self._inner for key in keys.left())
        return [*(self._prefix + key for key in self._left), *inner]


def _convert(value: Any, kind: Any, key: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        what, _, inside = str(error).partition(" - at `$")
        place = f" - at `$.{key}{inside or '`'}" if key else ""
        raise ValueError(f"{what}{place}.") from None


def parse_entry(written: Any, *, codex: bool = False) -> Entry:
    """Raises `ValueError`, with words for the user.

    Codex gives a command few variables and no roots, and its entries may count on that.
    """
    keys = _Keys(written)
    command, url = keys.take("command", str, ""), keys.take("url", str, "")
    usual = "stdio" if command or not url else "http" if codex else type_of_address(url)
    kind = keys.take("type", str, usual)
    if keys.take("environment_id", str, "local") != "local":
        raise ValueError('its "environment_id" names another machine.')
    named = keys.take("env_vars", list[str | _Variable], [])
    start_ms = keys.take_if_fit("startup_timeout_ms", _Positive, 0)
    # Claude Code passes over less, which other programs mean as seconds.
    call_ms = keys.take_if_fit("timeout", Annotated[float, Meta(ge=1000, le=1e12)], 0)
    entry = Entry(
        _TYPES.get(kind.lower(), kind),
        command,
        keys.take("args", list[str], []),
        keys.take("env", dict[str, str], {}),
        keys.take_if_fit("cwd", str, ""),
        [one if isinstance(one, str) else one.name for one in named] if codex or named else None,
        url,
        keys.take("headers", dict[str, str], {}) | keys.take("http_headers", dict[str, str], {}),
        keys.take("env_http_headers", dict[str, str], {}),
        keys.take("bearer_token_env_var", str, ""),
        keys.take("headersHelper", str, keys.take("http_headers_helper", str, "")),
        _oauth(keys),
        keys.take("disabled", bool, False) | (not keys.take("enabled", bool, True)),
        keys.take_if_fit("roots", bool, not codex),
        keys.take_if_fit("startup_timeout_sec", _Positive, start_ms / 1000 or None),
        keys.take_if_fit("tool_timeout_sec", _Positive, call_ms / 1000 or None),
        _limits(keys),
        keys.left(),
    )
    if not entry.disabled:
        _check_target(entry, written)
    return entry


def type_of_address(url: str) -> str:
    return "sse" if urlsplit(url).path.rstrip("/").lower().endswith("/sse") else "http"


def _check_target(entry: Entry, written: Mapping[str, Any]) -> None:
    if entry.type not in _TYPES:
        raise ValueError(f'"type" is stdio, http or sse, not {entry.type!r}.')
    needed = "command" if entry.type == "stdio" else "url"
    if not getattr(entry, needed).strip():
        near = [key for key in written if key != needed and did_you_mean(key.lower(), [needed])]
        raise ValueError(f'it needs a "{needed}"{f", not {near[0]!r}" if near else ""}.')
    if needed == "url" and not entry.url.lower().startswith(("http://", "https://", "${")):
        raise ValueError('its "url" must start with http:// or https://.')


def _oauth(entry: _Keys) -> OAuth:
    keys = entry.within("oauth")
    entry.take_if_fit("auth", Literal["oauth"], "")
    claudes_port = keys.take("callbackPort", _Port, 0)
    usual = "http://localhost/callback" if claudes_port else OAuth().callback
    scopes = keys.take("scopes", str | list[str], entry.take("scopes", str | list[str], None))
    return OAuth(
        keys.take("clientId", str, keys.take("client_id", str, "")),
        keys.take("clientSecret", str, keys.take("client_secret", str, "")),
        keys.take("callback_url", str, usual),
        keys.take("callback_port", _Port, claudes_port),
        scopes.split() if isinstance(scopes, str) else scopes,
        entry.take("oauth_resource", str, ""),
    )


def _limits(entry: _Keys) -> ToolLimits:
    tools = entry.within("tools")
    modes = {name: tools.within(name).take("approval_mode", Approval, "") for name in tools.names()}
    return ToolLimits(
        entry.take("enabled_tools", list[str], None),
        entry.take("disabled_tools", list[str], []),
        entry.take("default_tools_approval_mode", Approval, "auto"),
        {name: mode for name, mode in modes.items() if mode},
    )
