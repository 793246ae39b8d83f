"""Screenshots, and the way back from a point in one to a pixel of the screen."""

import asyncio
import subprocess
import sys
from base64 import b64decode
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from PIL import Image as Pillow

from harmless_core import write_private
from harmless_hookspecs import (
    Act,
    Harness,
    Image,
    Record,
    Session,
    StateKey,
    ToolError,
    ToolResult,
    Value,
    tool,
)
from harmless_media import prepare_image

Pair = tuple[int, int]

_KEPT = 50
_GRAB = (sys.executable, "-P", str(Path(__file__).with_name("grab.py")))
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


class Frame(Value, frozen=True):
    """The size of the screen, and that of the image which the model was given."""

    screen: Pair
    shown: Pair
    version: int = 1

    def on_screen(self, x: int, y: int) -> Pair:
        """The middle of the area that a pixel of the image stands for."""
        (width, height), (across, down) = self.screen, self.shown
        if not (0 <= x < across and 0 <= y < down):
            raise ToolError(
                f"{x}, {y} is off the screen: x is 0 to {across - 1} and y is 0 to {down - 1}."
            )
        return int((x + 0.5) * width / across), int((y + 0.5) * height / down)


LATEST = StateKey[Frame | None]("computer.frame", Frame | None, lambda: None)


@tool(effects=[Act("see the screen", read_only=True, private=True)])
async def computer_screenshot(session: Session) -> ToolResult:
    """See the user's screen. Take one before a click, and after it to see what happened."""
    settings = session.harness.settings(ComputerSettings)
    data = await on_display(session.harness, *_GRAB)
    path = session.folder / "screenshots" / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}.png"
    image, frame = await asyncio.to_thread(_fit, data, (settings.width, settings.height), path)
    session.state(LATEST).set(frame)
    text = "Screenshot, {}x{}".format(*frame.shown)
    if frame.shown != frame.screen:
        text += ", scaled from {}x{}. Click by the screenshot's pixels".format(*frame.screen)
    return ToolResult(f"{text}. Saved as {path}", (image,), details={"path": str(path)})


async def locate(session: Session, x: int, y: int) -> Pair:
    width, height = map(int, (await on_display(session.harness, *_GRAB, "size")).split())
    frame = session.state(LATEST).get() or Frame((width, height), (width, height))
    if frame.screen != (width, height):
        raise ToolError("The screen's size has changed. Take another screenshot first.")
    return frame.on_screen(x, y)


def _fit(data: bytes, box: Pair, path: Path) -> tuple[Image, Frame]:
    picture, buffer = Pillow.open(BytesIO(data)), BytesIO()
    screen = picture.size
    picture.thumbnail(box, Pillow.Resampling.LANCZOS)
    picture.save(buffer, "PNG")
    write_private(path, buffer.getvalue())
    for old in sorted(path.parent.glob("*.png"))[:-_KEPT]:
        old.unlink(missing_ok=True)
    image = prepare_image(buffer.getvalue())
    return image, Frame(screen, Pillow.open(BytesIO(b64decode(image.data))).size)
