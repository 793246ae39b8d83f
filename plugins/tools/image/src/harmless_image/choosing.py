"""Which generator makes the image."""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from typing import Annotated, Protocol, cast

from msgspec import Meta

from harmless_hookspecs import Harness, Record, Session, Spend, ToolError, Value, hookspec


class ImageSettings(Record, frozen=True):
    model: str | None = None
    """CONNECTION or CONNECTION/MODEL."""
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 180
    """How long one image may take."""


class ImageGenerator(Protocol):
    """Any object with these members will do, so a provider need not import this plugin."""

    name: str
    """What `image.model` calls it. For a connection, its name."""

    async def host(self) -> str | None:
        """Where a prompt would go, or None if it cannot be used now, for want of a key."""

    async def generate(self, prompt: str, model: str | None) -> bytes | tuple[bytes, Spend]:
        """The content of an image file, with what it cost unless it is free.

        None is its default model. Raises a `HarmlessError`.
        """


@hookspec
def register_image_generators(harness: Harness) -> Iterable[ImageGenerator]:
    """Add ways to make an image. Called only when `generate_image` is."""


class Chosen(Value, frozen=True):
    generator: ImageGenerator
    model: str | None
    host: str
    agreed: bool
    """The user picked it, for images or for the session."""

    def __str__(self) -> str:
        return "/".join(filter(None, (self.generator.name, self.model)))


async def choose(session: Session) -> Chosen:
    harness = session.harness
    found = await harness.hooks.merge("register_image_generators", object, harness=harness)
    generators = cast(list[ImageGenerator], list(found.values()))
    if not generators:
        raise ToolError(
            "No plugin can generate images. The user can enable the openai or the xai plugin."
        )
    names = ", ".join(generator.name for generator in generators)
    wanted, _, model = (harness.settings(ImageSettings).model or "").strip().partition("/")
    if wanted and not (generators := [g for g in generators if g.name == wanted]):
        raise ToolError(f"image.model names {wanted!r}, which makes no images. These do: {names}.")
    agreed = wanted or (await session.model()).connection
    for generator in sorted(generators, key=lambda generator: generator.name != agreed):
        if host := await generator.host():
            return Chosen(generator, model or None, host, generator.name == agreed)
    raise ToolError(
        f"Generating images needs an API key, and there is none for: {wanted or names}. "
        "The user can add one with `harmless login CONNECTION`."
    )
