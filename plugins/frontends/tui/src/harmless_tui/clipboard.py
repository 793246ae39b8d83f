"""`/copy`, and images from the clipboard."""

import asyncio
import base64
import os
import shutil
import subprocess

from harmless_hookspecs import HarmlessError
from harmless_plumbing import private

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


async def paste_image(tab: Tab) -> list[str]:
    """The files that hold what is on the clipboard."""
    from PIL import ImageGrab, UnidentifiedImageError  # noqa: PLC0415

    try:
        found = await asyncio.to_thread(ImageGrab.grabclipboard)
    except NotImplementedError:
        raise HarmlessError(
            "No clipboard was found. Install wl-paste or xclip, or drag the image's file here."
        ) from None
    except UnidentifiedImageError:
        found = None
    except OSError as error:
        raise HarmlessError(f"The clipboard could not be read: {error}") from None
    if not found:
        raise HarmlessError("There is no image on the clipboard.")
    if isinstance(found, list):
        return found
    path = tab.session.folder / f"pasted-{os.urandom(4).hex()}.png"
    with open(path, "xb", opener=private) as file:
        await asyncio.to_thread(found.convert("RGBA").save, file, "PNG")
    return [str(path)]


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
