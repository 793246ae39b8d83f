"""Which generator makes the image."""

from typing import cast

from harmless_hookspecs import Session, ToolError, Value

from .hooks import ImageGenerator
from .settings import ImageSettings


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
