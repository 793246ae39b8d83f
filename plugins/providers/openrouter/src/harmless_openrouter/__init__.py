"""OpenRouter, which serves many vendors' models under one key."""

from harmless_hookspecs import Connection, Provider, hookimpl

from .client import OpenRouterClient

_PRESET = Connection(
    base_url="https://openrouter.ai/api/v1",
    base_url_env="OPENROUTER_BASE_URL",
    api_key_env="OPENROUTER_API_KEY",
    default_model="openrouter/auto",
    options={"effort_field": "reasoning.effort"},
)


@hookimpl
def register_providers() -> list[Provider]:
    return [Provider("openrouter", OpenRouterClient, {"openrouter": _PRESET}, secondary=True)]
