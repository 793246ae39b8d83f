"""Running the programs that talk to the display."""

import asyncio
import subprocess
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Harness, Record, ToolError

_Side = Annotated[int, Meta(ge=200, le=2000)]


class ComputerSettings(Record, frozen=True):
    # Vendors shrink larger images themselves, and the model would then point at other pixels.
    width: _Side = 1280
    height: _Side = 768
    timeout: Annotated[float, Meta(gt=0)] = 15


async def on_display(harness: Harness, *words: str, text: str = "") -> bytes:
    """An abort lets the program finish, because killing it could leave a key held down."""
    seconds = harness.settings(ComputerSettings).timeout
    # In another locale, xdotool refuses text that is not ASCII.
    environment = harness.child_environment() | {"LC_ALL": "C.UTF-8"}
    display = f"The display {environment.get('DISPLAY')}"
    try:
        done = await asyncio.to_thread(
            subprocess.run,
            words,
            input=text.encode(),
            capture_output=True,
            timeout=seconds,
            env=environment,
            cwd="/",
            start_new_session=True,
        )
    except FileNotFoundError:
        raise ToolError(f"{words[0]} is not on PATH. Ask the user to install it.") from None
    except subprocess.TimeoutExpired:
        raise ToolError(
            f"{display} did not answer in {seconds:g} seconds (computer.timeout)."
        ) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-500:]
        raise ToolError(f"{display} cannot be used: {said}\nDISPLAY must name a running X server.")
    return bytes(done.stdout)
