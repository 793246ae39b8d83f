"""What a server sends, as text and images."""

from collections.abc import Iterable
from typing import Any

from harmless_hookspecs import Image, Session, ToolResult, replace, to_json

from .server import Server

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/tiff")
_MOST_IMAGES = 8


async def call(
    session: Session, server: Server, tool: str, arguments: dict[str, Any]
) -> ToolResult:
    if not server.allows(tool):
        raise server.error(f"has {tool} switched off by enabled_tools or disabled_tools.")
    answer = await server.use(session, lambda client: client.call_tool(tool, arguments))
    result = render(answer.content)
    if not result.text and answer.structured_content is not None:
        result = replace(result, text=to_json(answer.structured_content))
    if answer.is_error:
        return replace(result, text=f"Error: {result.text or 'the tool failed.'}", is_error=True)
    return result


def render(blocks: Iterable[Any]) -> ToolResult:
    """Content blocks, or the contents of a resource."""
    lines: list[str] = []
    images: list[Image] = []
    for outer in blocks:
        block = getattr(outer, "resource", outer)
        data = getattr(block, "data", None) or getattr(block, "blob", None)
        if hasattr(block, "text"):
            lines.append(block.text if block is outer else f"[{block.uri}]\n{block.text}")
        elif data is None:
            lines.append(f"[Resource: {getattr(block, 'uri', 'empty')}]")
        elif reason := _why_left_out(block.mime_type, len(images)):
            size = len(data) * 3 // 4
            lines.append(f"[{block.mime_type or 'Data'} of {size:,} bytes is left out: {reason}]")
        else:
            images.append(Image(block.mime_type, data))
    return ToolResult("\n".join(lines), tuple(images))


def _why_left_out(media_type: str | None, images: int) -> str:
    if media_type not in _IMAGE_TYPES:
        return "only text and PNG, JPEG, GIF, WebP, BMP and TIFF images can be shown"
    return f"the limit is {_MOST_IMAGES} images" if images >= _MOST_IMAGES else ""
