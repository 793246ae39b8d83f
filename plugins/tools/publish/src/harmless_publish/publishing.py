"""From a file to its page on disk."""

import json
import os
import re
import sys
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated, BinaryIO
from urllib.parse import unquote

import msgspec
from msgspec import Meta

from harmless_core import write_whole
from harmless_hookspecs import (
    Effect,
    Files,
    Harness,
    Read,
    Record,
    Session,
    ToolError,
    ToolResult,
    Value,
    Write,
    is_inside,
    printable,
    tool,
)
from harmless_plumbing import real_path
from harmless_process import run

_MOST_BYTES = 2_000_000
_MOST_NOTES = 10
_MARKDOWN, _HTML = (".md", ".markdown", ".txt", ""), (".html", ".htm")
_MOST_PAGE_BYTES = 30_000_000
_DOCUMENT = re.compile(r"\s*(?:<!--.*?-->\s*)*+<(?:!doctype|html)\b", re.IGNORECASE | re.DOTALL)
Reader = Callable[[Path, int], Awaitable[bytes]]

_MOST_IMAGE_BYTES = 10_000_000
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
    sources, notes, room = {}, [], _MOST_IMAGE_BYTES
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
        raise ValueError(f"a page holds up to {_MOST_IMAGE_BYTES // 10**6} MB of images")
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, data[:4096], re.DOTALL):
            return f"data:image/{kind};base64,{b64encode(data).decode()}"
    raise ValueError("it is not PNG, JPEG, GIF, WebP, AVIF or SVG")


class PublishSettings(Record, frozen=True):
    folder: Annotated[str, Meta(pattern=r"^[^\x00]+$")] = ".harmless/pages"
    timeout: Annotated[float, Meta(gt=0, le=600)] = 30


class Published(Value, frozen=True):
    path: str
    size: int
    notes: tuple[str, ...]

    def describe(self) -> str:
        return printable("\n".join([f"Wrote {self.path} ({self.size:,} bytes).", *self.notes]))


class PlainFiles:
    """The disk, for a user's command outside any session."""

    async def open(self, path: Path) -> BinaryIO:
        if path.exists() and not path.is_file():
            raise OSError(0, "Not a regular file", str(path))
        return path.open("rb")

    async def write(self, path: Path, data: bytes) -> None:
        write_whole(path, data)

    async def remove(self, path: Path) -> None:
        path.unlink()

    async def may_read(self, path: Path) -> bool:
        return True


def absolute(cwd: Path, path: str) -> Path:
    return real_path(cwd / os.path.expanduser(path))


def destination(harness: Harness, cwd: Path, path: str, output: str | None) -> Path:
    """Where the page goes. An `output` that does not end in .html is a folder."""
    if output and Path(output).suffix.lower() in _HTML:
        chosen = cwd / os.path.expanduser(output)
    else:
        folder = output or harness.settings(PublishSettings).folder
        chosen = cwd / os.path.expanduser(folder) / f"{Path(path).stem}.html"
    target = real_path(chosen)
    # A cloned project can hold links that lead anywhere.
    leaves = is_inside(os.path.abspath(chosen), [cwd]) and not is_inside(target, [cwd])
    if leaves or chosen.is_symlink():
        raise ToolError(f"{chosen} leads through a link to {target}. Give another output.")
    return target


async def publish_file(
    harness: Harness,
    files: Files,
    cwd: Path,
    path: str,
    output: str | None,
    title: str | None,
    force: bool,
) -> Published:
    source, target = absolute(cwd, path), destination(harness, cwd, path, output)
    if source == target:
        raise ToolError(f"The page would replace {path} itself. Give another output.")

    async def read(file: Path, limit: int) -> bytes:
        with await files.open(file) as stream:
            return stream.read(limit)

    async def read_image(file: Path, limit: int) -> bytes:
        if not is_inside(file, [cwd if is_inside(source, [cwd]) else source.parent]):
            raise ToolError("it is outside the project")
        if not await files.may_read(file):
            raise ToolError("it may not be read")
        return await read(file, limit)

    original = await read(source, _MOST_BYTES + 1)
    text = _decode(path, original)
    origin = sha256(os.fsencode(os.path.relpath(source, target.parent))).hexdigest()[:12]
    stamp = f"<!-- harmless publish, format 1, source {origin} -->"
    if target.exists() and not force and stamp.encode() not in await read(target, _MOST_PAGE_BYTES):
        raise ToolError(
            f"{target} exists, and was not made from {path}. Give another output, or force it."
        )
    is_html = Path(path).suffix.lower() in _HTML
    if is_html and _DOCUMENT.match(text):
        data = original + f"\n{stamp}\n".encode()
        await files.write(target, data)
        return Published(str(target), len(data), ("It is a whole document, so it was copied.",))
    page, images = await _render(
        harness, text=text, is_html=is_html, title=title, name=Path(path).stem, stamp=stamp
    )
    page, notes = await embed_images(page, images, source.parent, read_image)
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"Left out {len(notes) - _MOST_NOTES} more images."]
    if is_html and any(tag in text.lower() for tag in ("<script", "<style", "<svg", "<iframe")):
        notes.append("Left out the file's own scripts, styles, inline SVG and frames.")
    data = page.encode(errors="replace")
    await files.write(target, data)
    return Published(str(target), len(data), tuple(notes))


def _decode(path: str, data: bytes) -> str:
    if Path(path).suffix.lower() not in _MARKDOWN + _HTML:
        raise ToolError(f"{path} is not Markdown or HTML. Give a .md, .txt or .html file.")
    if len(data) > _MOST_BYTES:
        raise ToolError(f"{path} is over the limit of {_MOST_BYTES // 10**6} MB. Split it.")
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode("utf-8-sig")):
            if not text.strip():
                raise ToolError(f"{path} is empty, so there is nothing to publish.")
            return text
    raise ToolError(f"{path} is not UTF-8 text. Save it as UTF-8.")


async def _render(harness: Harness, **job: object) -> tuple[str, dict[str, str]]:
    seconds = harness.settings(PublishSettings).timeout
    done = await run(
        *(sys.executable, "-P", "-m", "harmless_publish.page"),
        env=harness.child_environment(),
        input=json.dumps(job).encode(),
        timeout=seconds,
        limit=None,
    )
    if done.timed_out:
        raise ToolError(
            f"The page was not ready in {seconds:g} seconds. "
            "Split the file, or raise publish.timeout."
        )
    if done.code:
        harness.log(done.errors.decode(errors="replace"))
        raise ToolError(
            "The file could not be made into a page. The cause is in logs/harmless.log."
        )
    page, images = json.loads(done.output)
    return page, images


def _effects(session: Session, path: str, output: str | None = None) -> list[Effect]:
    target = destination(session.harness, session.cwd, *_in_full(session, path, output))
    return [Read(path), Write(str(target))]


def _in_full(session: Session, path: str, output: str | None) -> tuple[str, str | None]:
    target = output and str(session.resolve(output, links=False))
    return str(session.resolve(path, links=False)), target


@tool(effects=_effects)
async def publish(
    session: Session,
    path: str,
    output: Annotated[str | None, "A folder or .html file; by default the publish folder"] = None,
    title: str | None = None,
    force: Annotated[bool, "Replace a file that was not made from this one"] = False,
) -> ToolResult:
    """Make a styled, self-contained web page from a Markdown or HTML file. Nothing is uploaded."""
    path, output = _in_full(session, path, output)
    page = await publish_file(
        session.harness, session.files, session.cwd, path, output, title, force
    )
    return ToolResult(page.describe(), details=msgspec.to_builtins(page))
