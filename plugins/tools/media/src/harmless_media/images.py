"""Making any image into one that every vendor takes."""

import asyncio
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from harmless_hookspecs import Image, Session, StateKey, ToolError, Value

from .loading import LARGEST_FILE, load

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

LONGEST_SIDE = 2000
MOST_PIXELS = 80_000_000
LARGEST_SENT = 3_700_000
"""Bytes. As base64 that is under 5 MB, the lowest of the vendors' limits."""

_READ = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_SENT_AS_IS = ("PNG", "JPEG", "WEBP")
_ORIENTATION = 0x0112
_TOO_MANY_PIXELS = f"The image has over {MOST_PIXELS:,} pixels. Crop or scale a copy first."


class Attachment(Value, frozen=True):
    path: str
    description: str
    image: Image


QUEUE = StateKey[tuple[Attachment, ...]]("media.queue", object, tuple, "process")


def prepare_image(data: bytes) -> Image:
    """Check an image, turn it upright and scale it to fit. Raises `ToolError`.

    This decodes the whole image, so call it in a thread.
    """
    return prepare_described(data)[0]


def prepare_described(data: bytes) -> tuple[Image, str]:
    """The same, with words about the original and what was done to it."""
    original = _decoded(data)
    kind = "JPEG" if original.format == "MPO" else str(original.format)
    animated = getattr(original, "is_animated", False)
    turned = original.getexif().get(_ORIENTATION, 1) != 1
    from PIL import ImageOps  # noqa: PLC0415

    ImageOps.exif_transpose(original, in_place=True)
    words = f"{kind} image, {original.width}x{original.height}"
    fits = max(original.size) <= LONGEST_SIDE and len(data) <= LARGEST_SENT
    plain = original.mode in ("RGB", "RGBA", "L", "P") and not (animated or turned)
    if fits and plain and kind in _SENT_AS_IS:
        return _encoded(kind, data), words
    picture = _in_colour(original)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if picture.size != original.size:
        words += f", scaled to {picture.width}x{picture.height}"
    return _compressed(picture, lossy=kind == "JPEG"), words + ", first frame only" * animated


def _decoded(data: bytes) -> "Picture":
    if len(data) > LARGEST_FILE:
        raise ToolError(f"The image is over {LARGEST_FILE // 10**6} MB. Scale a copy first.")
    from PIL import Image as Pillow  # noqa: PLC0415
    from PIL import UnidentifiedImageError  # noqa: PLC0415

    try:
        picture = Pillow.open(BytesIO(data), formats=_READ)
        if picture.width * picture.height > MOST_PIXELS:
            picture.close()
            raise Pillow.DecompressionBombError
        picture.load()
        picture.getexif()
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning):
        raise ToolError(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise ToolError(
            f"The image is damaged, or is none of {', '.join(_READ)}. Export it again as PNG."
        ) from None
    except Exception as error:  # Decoders raise all kinds of exception for bad bytes.
        raise ToolError(f"The image is damaged ({error}). Export it again as PNG.") from None
    return picture


def _in_colour(picture: "Picture") -> "Picture":
    if picture.mode.startswith("I;16"):  # Converting alone would clip nearly all of it to white.
        picture = picture.convert("I").point(lambda value: value / 256)
    return picture.convert("RGBA" if picture.has_transparency_data else "RGB")


def _compressed(picture: "Picture", *, lossy: bool) -> Image:
    if not lossy and len(data := _saved(picture, "PNG", compress_level=3)) <= LARGEST_SENT:
        return _encoded("PNG", data)
    from PIL import Image as Pillow  # noqa: PLC0415

    opaque = Pillow.new("RGB", picture.size, "white")
    opaque.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    for quality in (85, 60, 30):
        if len(data := _saved(opaque, "JPEG", quality=quality)) <= LARGEST_SENT:
            break
    return _encoded("JPEG", data)


def _saved(picture: "Picture", kind: str, **options: int) -> bytes:
    buffer = BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def _encoded(kind: str, data: bytes) -> Image:
    return Image(f"image/{kind.lower()}", b64encode(data).decode())


async def load_image(session: Session, path: Path) -> tuple[Image, str]:
    data = await load(session, path, "Scale a copy first.")
    return await asyncio.to_thread(prepare_described, data)
