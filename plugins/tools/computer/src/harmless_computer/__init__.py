"""Desktop control for Harmless."""

import asyncio
import re
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from harmless_hookspecs import (
    Act,
    Effect,
    Fetch,
    Session,
    Settings,
    Tool,
    ToolError,
    hookimpl,
    tool,
    when,
)
from harmless_process import open_browser

from .actions import computer_click, computer_key, computer_type
from .screen import ComputerSettings, computer_screenshot

_LONGEST_URL = 8000
_PATIENCE = 2


def host_of(url: str) -> str:
    """Refuses what a browser might read as another host than the one that is judged."""
    if len(url) > _LONGEST_URL:
        raise ToolError(f"The URL is over {_LONGEST_URL:,} characters.")
    if url.isprintable() and not re.search(r"[ \\]", url):
        with suppress(ValueError):
            parts = urlsplit(url)
            plain = re.fullmatch(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?", parts.netloc, re.ASCII)
            if parts.scheme in ("http", "https") and plain and parts.hostname:
                return parts.hostname.rstrip(".")
    raise ToolError(
        "Give a whole http or https URL with an ASCII host name, and with no user name, "
        "spaces or backslashes."
    )


def _opening(url: str) -> list[Effect]:
    return [Act("open a page in the browser"), Fetch(host_of(url))]


@tool(effects=_opening)
async def browser_open(session: Session, url: Annotated[str, "An http or https URL"]) -> str:
    """Open a page in the user's browser. This does not return the page's content."""
    # A browser that was not yet running does not return until the user closes it.
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE):
            if not await asyncio.wrap_future(open_browser(session.harness, url)):
                raise ToolError("No browser could be started. Ask the user to set BROWSER to one.")
    return f"Handed {url} to the browser."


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
