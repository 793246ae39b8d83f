"""The prompts of `--input-format stream-json`: one JSON object on each line of stdin."""

import asyncio
from collections.abc import AsyncIterator
from typing import Literal

import msgspec

from harmless_hookspecs import ConfigError, Image, ToolError, UserMessage, Value

from .piped import LONGEST, next_chunk

_EXAMPLE = '{"type":"user","message":{"role":"user","content":"Hello"}}'


class _Text(Value, frozen=True, tag="text"):
    text: str


class _Source(Value, frozen=True):
    type: Literal["base64"]
    data: bytes


class _Picture(Value, frozen=True, tag="image"):
    source: _Source


class _Message(Value, frozen=True):
    content: str | list[_Text | _Picture]
    role: Literal["user"] = "user"


class _Line(Value, frozen=True):
    type: Literal["user"]
    message: _Message


async def streamed_prompts() -> AsyncIterator[UserMessage]:
    """The next is not read until it is wanted, so a caller may wait for each result."""
    number = 0
    async for line in _lines():
        number += 1
        if not line.strip():
            continue
        try:
            content = msgspec.json.decode(line.decode("utf-8-sig"), type=_Line).message.content
            blocks = [_Text(content)] if isinstance(content, str) else content
            text = "\n\n".join(block.text for block in blocks if isinstance(block, _Text))
            images = [await _image(block) for block in blocks if isinstance(block, _Picture)]
            if not (text.strip() or images):
                raise ValueError("the prompt is empty")
        except (ValueError, RecursionError, ToolError) as error:
            raise ConfigError(
                f"Line {number} of stdin cannot be used: {error}. Write it like {_EXAMPLE}"
            ) from None
        yield UserMessage(text, tuple(images))


async def _image(block: _Picture) -> Image:
    from harmless_pictures import prepare_image  # noqa: PLC0415

    return await asyncio.to_thread(prepare_image, block.source.data)


async def _lines() -> AsyncIterator[bytes]:
    rest = b""
    # A short wait at a time, since a thread that is blocked would keep the process from ending.
    while (chunk := await asyncio.to_thread(next_chunk, 0.2)) != b"":
        *lines, rest = (rest + (chunk or b"")).split(b"\n")
        for line in lines:
            yield line
        if len(rest) > LONGEST:
            raise ConfigError("A line of stdin is over 10 MB. Put the text in a file and name it.")
    yield rest
