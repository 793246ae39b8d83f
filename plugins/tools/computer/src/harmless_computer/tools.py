"""The tools as the model sees them."""

from typing import Annotated, Literal

from harmless_hookspecs import Act, Effect, Fetch, Session, ToolResult, tool

from .actions import click, press, type_text
from .browser import host_of, open_page
from .screen import locate, screenshot


@tool(effects=[Act("see the screen", read_only=True, private=True)])
async def computer_screenshot(session: Session) -> ToolResult:
    """See the user's screen. Take one before a click, and after it to see what happened."""
    return await screenshot(session)


@tool(effects=[Act("click on the desktop")])
async def computer_click(
    session: Session,
    x: Annotated[int, "Pixels from the left of the latest screenshot"],
    y: Annotated[int, "Pixels from its top"],
    button: Literal["left", "right", "middle"] = "left",
) -> str:
    """Click at a point of the latest screenshot, or with none yet, at a pixel of the screen."""
    await click(session.harness, await locate(session, x, y), button)
    return f"Clicked the {button} button at {x}, {y}."


@tool(effects=[Act("type on the desktop")], preview=lambda text: text)
async def computer_type(
    session: Session, text: Annotated[str, "Up to 5,000 characters. A line break presses Return"]
) -> str:
    """Type text into the window that has the focus."""
    return f"Typed {await type_text(session.harness, text)} characters."


@tool(effects=[Act("press a key on the desktop")])
async def computer_key(
    session: Session, key: Annotated[str, "Such as Return, Escape, F5 or ctrl+shift+t"]
) -> str:
    """Press one key or combination in the window that has the focus."""
    await press(session.harness, key)
    return f"Pressed {key}."


def _opening(url: str) -> list[Effect]:
    return [Act("open a page in the browser"), Fetch(host_of(url))]


@tool(effects=_opening)
async def browser_open(session: Session, url: Annotated[str, "An http or https URL"]) -> str:
    """Open a page in the user's browser. This does not return the page's content."""
    await open_page(session.harness, url)
    return f"Handed {url} to the browser."


DESKTOP_TOOLS = (computer_screenshot, computer_click, computer_type, computer_key)
