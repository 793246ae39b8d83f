"""The `generate_image` tool, and the generators that it chooses from."""

# mypy: disable-error-code="empty-body"

import asyncio
import os
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Annotated, Protocol, cast

from msgspec import Meta
from PIL import Image

from harmless_hookspecs import (
    Effect,
    Fetch,
    HarmlessError,
    Harness,
    Record,
    Session,
    Spend,
    StateKey,
    ToolError,
    ToolResult,
    Value,
    Write,
    hookspec,
    replace,
    tool,
    when,
)
from harmless_media import prepare_image

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_LONGEST_PROMPT = 32_000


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


_JUDGED = StateKey[tuple[Chosen, Path] | None]("image.judged", object, lambda: None, "process")
"""The generator and the file that the guards were told of, for the current call."""


async def _choose(session: Session) -> Chosen:
    harness = session.harness
    found = await harness.hooks.merge("register_image_generators", object, harness=harness)
    generators = cast(list[ImageGenerator], list(found.values()))
    if not generators:
        raise ToolError(
            "Nothing is set up to generate images. The user can add an API key with "
            "`harmless login openai` or `harmless login xai`, or name a connection in image.model."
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


async def _effects(session: Session, path: str) -> list[Effect]:
    chosen = await _choose(session)
    session.state(_JUDGED).set((chosen, session.resolve(path)))
    return [Write(path)] if chosen.agreed else [Write(path), Fetch(chosen.host)]


def _preview(session: Session, prompt: str, path: str) -> str:
    chosen, file = _checked(session, prompt, path)
    verb = "Replace" if os.path.exists(file) else "Create"
    return f"{verb} {path} with an image from {chosen} ({chosen.host}):\n{prompt}"


@tool(effects=_effects, preview=_preview)
@when(hook="register_image_generators")
async def generate_image(
    session: Session,
    prompt: Annotated[str, "A description of the image"],
    path: Annotated[str, "The file to write: .png, .jpg or .webp"],
) -> ToolResult:
    """Generate an image from a description, and save it in the project."""
    chosen, file = _checked(session, prompt, path)
    data = await _request(session, chosen, prompt)
    try:
        shown = await asyncio.to_thread(prepare_image, data)
    except ToolError:
        raise ToolError(
            f"What {chosen} sent is damaged, too large or no image. Nothing was written."
        ) from None
    data, size = await asyncio.to_thread(_converted, data, _FORMATS[Path(path).suffix.lower()])
    verb = "Replaced" if os.path.exists(file) else "Created"
    try:
        await session.files.write(file, data)
    except (OSError, ToolError) as error:
        # It has been paid for.
        spare = session.folder / f"generated-{os.urandom(4).hex()}{Path(path).suffix}"
        spare.write_bytes(data)
        raise ToolError(f"{path} could not be written ({error}). It is kept as {spare}.") from None
    return ToolResult(f"{verb} {path}, {size}, with {chosen}.", (shown,))


def _checked(session: Session, prompt: str, name: str) -> tuple[Chosen, Path]:
    """Fail before anyone is asked, and before anything is paid for."""
    judged = session.state(_JUDGED).get()
    assert judged
    if not prompt.strip():
        raise ToolError("The prompt is empty. Describe the image.")
    if len(prompt) > _LONGEST_PROMPT:
        raise ToolError(f"The prompt is over {_LONGEST_PROMPT:,} characters. Shorten it.")
    if Path(name).suffix.lower() not in _FORMATS or name.endswith("/"):
        raise ToolError(f"The path must end in one of {', '.join(_FORMATS)}.")
    if os.path.exists(judged[1]) and not os.path.isfile(judged[1]):
        raise ToolError(f"{name} is not a regular file. Choose another path.")
    return judged


async def _request(session: Session, chosen: Chosen, prompt: str) -> bytes:
    seconds = session.harness.settings(ImageSettings).timeout
    try:
        session.check_budget()
        async with asyncio.timeout(seconds):
            made = await chosen.generator.generate(session.harness.scrub(prompt), chosen.model)
    except TimeoutError:
        raise ToolError(
            f"{chosen} took over the limit of {seconds:g} s (image.timeout). Nothing was written."
        ) from None
    except HarmlessError as error:
        raise ToolError(f"{error} Nothing was written.") from None
    if isinstance(made, bytes):
        return made
    data, spend = made
    await session.charge(replace(spend, role="image"))
    return data


def _converted(data: bytes, kind: str) -> tuple[bytes, str]:
    """In the format that the file's name promises. If it is so already, the bytes are kept."""
    picture = Image.open(BytesIO(data))
    size = f"{picture.width}x{picture.height}"
    if picture.format == kind:
        return data, size
    result = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    if kind == "JPEG" and result.mode == "RGBA":
        result = Image.alpha_composite(Image.new("RGBA", result.size, "white"), result).convert(
            "RGB"
        )
    buffer = BytesIO()
    result.save(buffer, kind, quality=95)
    return buffer.getvalue(), size
