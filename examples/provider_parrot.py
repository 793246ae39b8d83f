"""A provider: a model that repeats the prompt. For one that speaks HTTP, see provider_http.py."""

from collections.abc import AsyncGenerator, Callable

from harmless_hookspecs import (
    Client,
    Connection,
    Provider,
    ProviderError,
    Reply,
    Request,
    TextDelta,
    UserMessage,
    hookimpl,
)

VOICES: dict[str, Callable[[str], str]] = {"plain": str, "loud": str.upper}


class Parrot(Client):
    async def stream(self, request: Request) -> AsyncGenerator[TextDelta | Reply]:
        assert request.model
        if request.model.name not in VOICES:
            raise ProviderError(f"The parrot's models are: {', '.join(VOICES)}.")
        prompts = [message for message in request.messages if isinstance(message, UserMessage)]
        text = VOICES[request.model.name](prompts[-1].text)
        for line in text.splitlines(keepends=True):
            yield TextDelta(line)
        yield Reply(text)


@hookimpl
def register_providers() -> list[Provider]:
    presets = {"parrot": Connection(default_model="plain")}
    return [Provider("parrot", lambda harness, name, connection: Parrot(), presets)]
