"""Codex's providers as connections, and the model that its settings choose."""

import os
import re
from collections.abc import Sequence
from typing import Any, Literal, get_args

from harmless_hookspecs import Credential, Effort, Value, to_json

from .claude_env import shown_address
from .found import Found, Layer

_OURS = {"ollama": "ollama", "oss": "ollama", "lmstudio": "lm-studio", "amazon-bedrock": "bedrock"}
_LOCAL_DEFAULT = "gpt-oss:20b"
_UNUSED = {
    "auth": "its command is not run; export the key, and name the variable in env_key",
    "query_params": "requests have no query; for Azure, use the address that ends in /openai/v1",
}


class _Provider(Value, frozen=True):
    base_url: str = ""
    wire_api: Literal["responses", "chat"] = "responses"
    env_key: str = ""
    experimental_bearer_token: str = ""
    requires_openai_auth: bool = False
    http_headers: dict[str, str] = {}
    env_http_headers: dict[str, str] = {}


def read_models(found: Found, layers: Sequence[Layer]) -> None:
    """As in Codex, a project has no say in where requests go."""
    chosen: dict[str, tuple[Layer, str]] = {}
    providers: dict[str, tuple[Layer, str, Any]] = {}
    for layer in (layer for layer in layers if layer.personal):
        for key in ("model", "model_provider", "model_reasoning_effort"):
            if value := found.read(layer, key, str):
                chosen[key] = layer, value
        if address := found.read(layer, "openai_base_url", str):
            table = {"base_url": address, "requires_openai_auth": True}
            providers["openai"] = layer, "openai_base_url", table
        for name, table in (found.read(layer, "model_providers", dict[str, Any]) or {}).items():
            providers[name] = layer, f"model_providers.{name}", table
    values = {key: value for key, (_, value) in chosen.items()}
    selected, model = values.get("model_provider", "openai"), values.get("model", "")
    connection = None
    for name, (layer, key, table) in providers.items():
        made = _connect(found, layer, key, name, table, model if name == selected else None)
        connection = made if name == selected else connection
    if selected in _OURS and selected not in providers:
        layer, ours, model = chosen["model_provider"][0], _OURS[selected], model or _LOCAL_DEFAULT
        if found.take(layer, "model_provider", f"by default, {ours}/{model}"):
            connection = ours
            found.set(layer, f"connections.{ours}.default_model", model)
    if connection or found.profile:
        for key, (layer, _) in chosen.items():
            if key != "model_reasoning_effort" or found.profile:
                found.hold(layer, key, f"for {connection or 'the profile'}")
    if not found.profile:
        return
    if not connection and selected != "openai":
        connection = _name(selected)  # To go on with another vendor instead would be a leak.
    if reference := "/".join(filter(None, (connection, model))):
        found.by_profile["model"] = reference
    if (effort := values.get("model_reasoning_effort", "").replace("minimal", "low")) in get_args(
        Effort
    ):
        found.by_profile["effort"] = effort


def _name(provider: str) -> str:
    return f"codex-{re.sub(r'[^A-Za-z0-9_-]', '-', provider)}"


def _connect(
    found: Found, layer: Layer, key: str, name: str, table: Any, model: str | None
) -> str | None:
    """`model` is None unless it is the provider in use, and empty for Codex's own default."""
    if not (provider := found.checked(layer, key, table, _Provider)):
        return None
    if not provider.base_url:
        found.skip(layer, key, "it has no base_url")
        return None
    connection, token = _name(name), provider.experimental_bearer_token
    found.harness.add_secret(connection, token)
    what = f"the connection {connection}, to {shown_address(provider.base_url)}"
    if not found.take(layer, key, what + ", as the default" * (model is not None)):
        return None
    for unused in table.keys() & _UNUSED.keys():
        found.skip(layer, f"{key}.{unused}", _UNUSED[unused], tell=model is not None)
    if token and not provider.env_key:
        found.credentials[connection] = Credential(token)
    headers = dict(provider.http_headers)
    for header, variable in provider.env_http_headers.items():
        if value := os.environ.get(variable):
            found.harness.add_secret(variable, value)
            headers[header] = value
    settings = {
        "provider": "openai" if provider.wire_api == "responses" else "openai-compat",
        "base_url": provider.base_url,
        "api_key_env": provider.env_key or "OPENAI_API_KEY" * provider.requires_openai_auth,
        # Without this key it has its provider's default, and so can be chosen unasked.
        **({} if model == "" else {"default_model": model or ""}),
        **{f"headers.{to_json(header)}": value for header, value in headers.items()},
    }
    if model == "" and provider.wire_api == "chat":
        found.set(layer, "model", connection)  # It has no default, and must not be passed over.
    for setting, value in settings.items():
        found.set(layer, f"connections.{connection}.{setting}", value)
    return connection
