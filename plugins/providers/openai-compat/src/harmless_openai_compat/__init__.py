"""Chat Completions, as most servers and gateways speak it."""

from harmless_hookspecs import Provider, hookimpl

from .client import ChatClient
from .presets import ChatOptions, presets
from .reader import ChatReader

__all__ = ["ChatClient", "ChatOptions", "ChatReader"]


@hookimpl
def register_providers() -> list[Provider]:
    vendors = [Provider(n, ChatClient, {n: p}, secondary=True) for n, p in presets().items()]
    return [Provider("openai-compat", ChatClient), *vendors]
