"""Image generation for Harmless."""

from harmless_hookspecs import Settings, Tool, hookimpl, when

from . import generating
from .generating import ImageGenerator, ImageSettings, generate_image

__all__ = ["ImageGenerator"]


@hookimpl
def register_hookspecs() -> list[object]:
    return [generating]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("image", ImageSettings, safe_keys=("timeout",))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [generate_image]
