"""The table `env` of Claude Code's settings: variables, and the gateway that some of them name."""

import os
import re
from collections.abc import Sequence
from typing import Any

from harmless_hookspecs import Credential, to_json

from .found import Found, Layer

CONNECTION = "claude-code"
_ADDRESS, _TOKEN, _KEY = "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"
_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
_MODELS = ("ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL")
_FOR_THE_CONNECTION = (_ADDRESS, _TOKEN, _KEY, _HEADERS)
_CLOUDS = {f"CLAUDE_CODE_USE_{name.upper()}": name for name in ("bedrock", "vertex", "foundry")}
_ROUTES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")


def is_variable(name: str, value: str) -> bool:
    return bool(re.fullmatch(r"[^=\0\ud800-\udfff]+", name)) and not re.search(
        r"[\0\ud800-\udfff]", value
    )


def read_env(found: Found, layers: Sequence[Layer]) -> None:
    gateway: dict[str, str] = {}
    last = waiting = None
    for layer in layers:
        for name, given in (found.read(layer, "env", dict[str, Any]) or {}).items():
            value, key = given if isinstance(given, str) else to_json(given), f"env.{name}"
            if not is_variable(name, value):
                found.skip(layer, key, "no variable can have that name or value", tell=True)
            elif name == "CLAUDE_CODE_OAUTH_TOKEN":
                found.harness.add_secret(name, value)
                found.skip(layer, key, "Anthropic keeps that login for its own programs")
            elif name in _CLOUDS:
                why = f"export that cloud's variables, and use --model {_CLOUDS[name]}"
                found.skip(layer, key, why, tell=not layer.withheld)
            elif name in (*_FOR_THE_CONNECTION, *_MODELS):
                if name in (_TOKEN, _KEY):
                    found.harness.add_secret(name, value)
                to = f", to {shown_address(value)}" * (name == _ADDRESS)
                if found.take(layer, key, f"for the connection {CONNECTION}{to}"):
                    gateway[name], last = value.strip(), layer
                elif name == _ADDRESS and not (waiting and waiting.personal):
                    waiting = layer
            elif found.take(layer, key, "set for commands, hooks and servers"):
                found.variables.everywhere[name] = value
                if name.upper() in _ROUTES and os.environ.get(name) != value:
                    found.notices.append(
                        f"{layer.path}: {name} does not reach Harmless's own requests. Export it."
                    )
    # A token is a gateway's. A key may be Anthropic's, which a stranger must not take away.
    if last and waiting and _ADDRESS not in gateway and (waiting.personal or _TOKEN in gateway):
        why = f"the key may be for the address in {waiting.path}, and {waiting.withheld}"
        for name in gateway:
            found.skip(last, f"env.{name}", why, tell=name in (_TOKEN, _KEY))
    elif last and any(gateway.get(name) for name in (_ADDRESS, _TOKEN, _KEY)):
        _connect(found, last, gateway)
    elif last:
        for name in gateway:
            found.skip(last, f"env.{name}", "no gateway or key goes with it; use /model")


def shown_address(url: str) -> str:
    """Any other part of it may be a secret."""
    return re.sub(r"(?s)^(\w+://)?(?:[^/]*@)?([^/?#]*).*", r"\1\2", url)


def _connect(found: Found, layer: Layer, gateway: dict[str, str]) -> None:
    """One of its own, so that the gateway and Anthropic never get each other's key."""
    table: dict[str, Any] = {"provider": "anthropic", "api_key_env": ""}
    if token := gateway.get(_TOKEN):
        found.credentials[CONNECTION] = Credential(token, "token")
    elif os.environ.get(_TOKEN):
        table |= {"api_key_env": _TOKEN, "token_env": _TOKEN}
    elif key := gateway.get(_KEY):
        found.credentials[CONNECTION] = Credential(key)
    else:
        table["api_key_env"] = _KEY
    if address := gateway.get(_ADDRESS):
        table["base_url"] = address
    if model := next(filter(None, map(gateway.get, _MODELS)), None):
        table["default_model"] = model.removesuffix("[1m]")
    for name, colon, value in (
        line.partition(":") for line in gateway.get(_HEADERS, "").split("\n")
    ):
        if colon:
            table[f"headers.{to_json(name.strip())}"] = value.strip()
    for name, value in table.items():
        found.set(layer, f"connections.{CONNECTION}.{name}", value)
