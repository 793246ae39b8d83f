"""Desktop control for Harmless."""

from harmless_hookspecs import Settings, Tool, hookimpl, when

from .settings import ComputerSettings
from .tools import DESKTOP_TOOLS, browser_open


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("computer", ComputerSettings, safe_keys=("width", "height"))]


@hookimpl
@when(variable="DISPLAY")
def register_tools() -> list[Tool]:
    return [*DESKTOP_TOOLS]


@hookimpl(specname="register_tools")
@when(variable=["DISPLAY", "BROWSER", "WAYLAND_DISPLAY"])
@when(file="/System/Library/CoreServices")  # macOS has a browser with no variable.
def register_browser() -> list[Tool]:
    return [browser_open]
