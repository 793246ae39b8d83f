"""The mouse and the keyboard, through xdotool."""

import re
from typing import Annotated, Literal

from harmless_hookspecs import Act, Session, ToolError, did_you_mean, tool

from .screen import locate, on_display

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


def _folded(name: str) -> str:
    return re.sub(r"[_ ]", "", name).lower()


_MODIFIERS = {name: name for name in ("ctrl", "alt", "shift", "super")} | {
    "control": "ctrl",
    "option": "alt",
    **dict.fromkeys(("cmd", "command", "meta", "win"), "super"),
}
_NAMES = """
    Return Tab Escape space BackSpace Delete Insert Home End Page_Up Page_Down Up Down Left Right
    Menu Print Pause Caps_Lock Num_Lock Scroll_Lock KP_Enter plus minus equal comma period slash
    backslash semicolon apostrophe grave bracketleft bracketright
"""
_KEYS = {
    **{_folded(name): name for name in _NAMES.split()},
    **{f"f{number}": f"F{number}" for number in range(1, 25)},
    **{f"arrow{way}": way.title() for way in ("up", "down", "left", "right")},
    **_MODIFIERS,
    "enter": "Return",
    "esc": "Escape",
    "del": "Delete",
    "pgup": "Page_Up",
    "pgdn": "Page_Down",
}


def key_symbols(combination: str) -> str:
    """Only known names pass: xdotool ignores other names, or takes them for its own commands."""
    if len(combination) > 100:
        raise ToolError("That is too long for a key. Use computer_type for text.")
    *held, key = (part.strip() for part in re.split(r"[+-](?=.)", combination.strip()))
    if unknown := [name for name in held if _folded(name) not in _MODIFIERS]:
        raise ToolError(f"{unknown[0]!r} is not a modifier. They are ctrl, alt, shift and super.")
    if len(key) == 1 and key.isprintable():
        # "Ctrl+S" means the key with S on it, without Shift.
        symbol = f"U{ord(key.lower()[0] if held else key):04X}"
    elif _folded(key) in _KEYS:
        symbol = _KEYS[_folded(key)]
    else:
        raise ToolError(
            f"There is no key {key!r}.{did_you_mean(_folded(key), _KEYS)} Give one key or "
            "combination, such as Return, F5 or ctrl+s. Use computer_type for text."
        )
    return "+".join([*(_MODIFIERS[_folded(name)] for name in held), symbol])
