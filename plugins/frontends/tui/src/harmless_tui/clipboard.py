"""`/copy`"""

import asyncio
import base64
import os
import shutil
import subprocess

from harmless_hookspecs import HarmlessError

from .tab import Tab

_PROGRAMS = (
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
    ("TERM_PROGRAM", ["pbcopy"]),
)


async def copy(tab: Tab, argument: str) -> None:
    if argument not in ("", "code"):
        raise HarmlessError("Type /copy for the last reply, or /copy code for its last code block.")
    if not (text := tab.view.last_reply()):
        raise HarmlessError("There is no reply to copy yet.")
    what = "the last reply"
    if argument:
        text, what = _last_code(text), "the last code block"
    data = text.encode(errors="replace")
    if await asyncio.to_thread(_hand_to_program, data):
        tab.print(f"Copied {what}.")
    elif tab.manager.display.colour:
        tab.manager.display.signal(f"\x1b]52;c;{base64.b64encode(data).decode()}\x07")
        tab.print(f"Asked the terminal to copy {what}.")
    else:
        raise HarmlessError("No clipboard was found. Install wl-copy, xclip or xsel.")


def _last_code(text: str) -> str:
    from markdown_it import MarkdownIt  # noqa: PLC0415

    tokens = MarkdownIt(options_update={"maxNesting": 100}).parse(text)
    blocks = [token.content for token in tokens if token.type in ("fence", "code_block")]
    if not blocks:
        raise HarmlessError("The last reply has no code block.")
    return blocks[-1].removesuffix("\n")


def _hand_to_program(data: bytes) -> bool:
    for variable, command in _PROGRAMS:
        if os.environ.get(variable) and shutil.which(command[0]):
            quiet = subprocess.DEVNULL
            try:
                subprocess.run(
                    command, input=data, stdout=quiet, stderr=quiet, timeout=3, check=True
                )
            except (OSError, subprocess.SubprocessError):
                continue
            return True
    return False
