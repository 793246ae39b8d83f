"""Chat Completions, as most servers and gateways speak it."""

from harmless_hookspecs import Provider, hookimpl

from .client import ChatClient, Specifications, TextReading
from .presets import ChatOptions, presets
from .reader import ChatReader

__all__ = ["ChatClient", "ChatOptions", "ChatReader", "TextReading"]


@hookimpl
def register_hookspecs() -> list[type]:
    return [Specifications]


@hookimpl
def register_providers() -> list[Provider]:
    vendors = [Provider(n, ChatClient, {n: p}, secondary=True) for n, p in presets().items()]
    return [Provider("openai-compat", ChatClient), *vendors]
