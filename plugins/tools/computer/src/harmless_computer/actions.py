"""The mouse and the keyboard, through xdotool."""

import re
from typing import Annotated, Literal

from harmless_hookspecs import Act, Session, ToolError, tool

from .display import on_display
from .keys import key_symbols
from .screen import locate

_BUTTONS = {"left": "1", "middle": "2", "right": "3"}
_LONGEST_TEXT = 5000
_AT_ONCE = 40


@tool(effects=[Act("click on the desktop")])
async def computer_click(
    session: Session,
    x: Annotated[int, "Pixels from the left of the latest screenshot"],
    y: Annotated[int, "Pixels from its top"],
    button: Literal["left", "right", "middle"] = "left",
) -> str:
    """Click at a point of the latest screenshot, or with none yet, at a pixel of the screen."""
    point = map(str, await locate(session, x, y))
    await on_display(session.harness, "xdotool", "mousemove", *point, "click", _BUTTONS[button])
    return f"Clicked the {button} button at {x}, {y}."


@tool(effects=[Act("press a key on the desktop")])
async def computer_key(
    session: Session, key: Annotated[str, "Such as Return, Escape, F5 or ctrl+shift+t"]
) -> str:
    """Press one key or combination in the window that has the focus."""
    await on_display(session.harness, "xdotool", "key", key_symbols(key))
    return f"Pressed {key}."


@tool(effects=[Act("type on the desktop")], preview=lambda text: text)
async def computer_type(
    session: Session, text: Annotated[str, "Up to 5,000 characters. A line break presses Return"]
) -> str:
    """Type text into the window that has the focus."""
    text = text.replace("\r\n", "\n")
    if not 0 < len(text) <= _LONGEST_TEXT:
        raise ToolError(f"Give 1 to {_LONGEST_TEXT:,} characters at a time, not {len(text):,}.")
    if found := re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise ToolError(f"{found[0]!a} cannot be typed. Use computer_key for special keys.")
    # In short pieces, between which an abort takes effect.
    for start in range(0, len(text), _AT_ONCE):
        # xdotool presses Return for a carriage return, but for a line feed may press Linefeed.
        piece = text[start : start + _AT_ONCE].replace("\n", "\r")
        try:
            await on_display(session.harness, "xdotool", "type", "--file", "-", text=piece)
        except ToolError as error:
            raise ToolError(f"{error}\nAt least {start} characters were typed.") from None
    return f"Typed {len(text)} characters."
