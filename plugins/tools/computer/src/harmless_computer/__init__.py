"""Desktop control for Harmless."""

from harmless_hookspecs import Settings, Tool, hookimpl, when

from .actions import computer_click, computer_key, computer_type
from .browser import browser_open
from .display import ComputerSettings
from .screen import computer_screenshot


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("computer", ComputerSettings, safe_keys=("width", "height"))]


@hookimpl
@when(variable="DISPLAY")
def register_tools() -> list[Tool]:
    return [computer_screenshot, computer_click, computer_type, computer_key]


@hookimpl(specname="register_tools")
@when(variable=["DISPLAY", "BROWSER", "WAYLAND_DISPLAY"])
@when(file="/System/Library/CoreServices")  # macOS has a browser with no variable.
def register_browser() -> list[Tool]:
    return [browser_open]
