"""Putting a document's own images inside its page."""

import re
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from urllib.parse import unquote

from harmless_hookspecs import ToolError
from harmless_plumbing import real_path

Reader = Callable[[Path, int], Awaitable[bytes]]

_MOST_BYTES = 10_000_000
# Judged by content, so that naming a private file as an image does not publish it.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftypavif",
    "svg+xml": rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<svg\b",
}


async def embed_images(
    page: str, images: Mapping[str, str], folder: Path, read: Reader
) -> tuple[str, list[str]]:
    """The page with each image in its token's place, and a note on each that was left out."""
    sources, notes, room = {}, [], _MOST_BYTES
    for token, address in images.items():
        try:
            source = await _data_url(address, folder, read, room)
        except (OSError, ValueError, ToolError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            notes.append(f"Left out the image {address!r:.100}: {reason}.")
            sources[token] = ""
        else:
            room -= len(source) * 3 // 4
            sources[token] = f' src="{source}"'
    page = re.sub(r' src="([0-9a-f]{32})"', lambda found: sources.get(found[1], found[0]), page)
    return page, list(dict.fromkeys(notes))


async def _data_url(address: str, folder: Path, read: Reader, room: int) -> str:
    if re.fullmatch(r"data:image/[a-z+]+;base64,[A-Za-z0-9+/=\s]+", address):
        return address
    if re.match(r"[A-Za-z][\w+.-]*:|//", address):
        raise ValueError("it is not a local file")
    path = real_path(folder / unquote(re.split("[?#]", address)[0]))
    data = await read(path, max(room, 0) + 1)
    if len(data) > room:
        raise ValueError(f"a page holds up to {_MOST_BYTES // 10**6} MB of images")
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, data[:4096], re.DOTALL):
            return f"data:image/{kind};base64,{b64encode(data).decode()}"
    raise ValueError("it is not PNG, JPEG, GIF, WebP, AVIF or SVG")
