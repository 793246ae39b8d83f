"""Image generation for Harmless."""

from typing import Annotated

from harmless_hookspecs import Session, Settings, Tool, ToolResult, hookimpl, tool, when

from . import hooks
from .generating import declare, generate, preview
from .hooks import ImageGenerator
from .settings import ImageSettings

__all__ = ["ImageGenerator"]


@tool(effects=declare, preview=lambda session, prompt, path: preview(session, prompt, path))
async def generate_image(
    session: Session,
    prompt: Annotated[str, "A description of the image"],
    path: Annotated[str, "The file to write: .png, .jpg or .webp"],
) -> ToolResult:
    """Generate an image from a description, and save it in the project."""
    return await generate(session, prompt, path)


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("image", ImageSettings, safe_keys=("timeout",))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [generate_image]
