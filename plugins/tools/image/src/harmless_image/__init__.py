"""Image generation for Harmless."""

from harmless_hookspecs import Settings, Tool, hookimpl, when

from . import choosing
from .choosing import ImageGenerator, ImageSettings
from .generating import generate_image

__all__ = ["ImageGenerator"]


@hookimpl
def register_hookspecs() -> list[object]:
    return [choosing]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("image", ImageSettings, safe_keys=("timeout",))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [generate_image]
