"""Turning a response into text for the model."""

import asyncio
import json
import re
import sys

import httpx

from harmless_hookspecs import Harness, ToolError
from harmless_process import run

from .download import Download
from .markup import UNREADABLE, markdown_of, soup_of

_TEXT_TYPE = re.compile(
    r"text/.*|.*[/+](json|xml)|application/(x-)?(javascript|ecmascript|yaml|toml|ndjson|sh|sql)"
)
_UNTYPED = ("", "application/octet-stream")
_SMALL_PAGE = 16_000
_LARGEST_TEXT = 100_000_000


async def text_of(harness: Harness, download: Download, url: httpx.URL) -> str:
    response, body = download.response, download.body
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind in ("text/html", "application/xhtml+xml"):
        return await _markdown(harness, download, url)
    if _TEXT_TYPE.fullmatch(kind) or (kind in _UNTYPED and b"\0" not in body):
        try:
            return body.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):  # Some codecs, such as hex, are not for text.
            kind = f"in the charset {response.encoding}"
    raise ToolError(f"{url} is {kind[:80] or 'binary data'}, and web_fetch reads only text.")


async def _markdown(harness: Harness, download: Download, url: httpx.URL) -> str:
    """Some markup takes quadratic time, and only a process can be stopped at the time limit."""
    # A character that the limit cut in two would make all of a UTF-8 page look like Latin-1.
    body = download.body.rstrip(bytes(range(128, 256))) if download.cut else download.body
    charset = download.response.charset_encoding
    if len(body) <= _SMALL_PAGE:
        return await asyncio.to_thread(lambda: markdown_of(soup_of(body, charset), url))
    done = await run(
        *(sys.executable, "-P", "-m", "harmless_web.markup"),
        env=harness.child_environment(),
        input=json.dumps([str(url), charset]).encode() + b"\n" + body,
        limit=_LARGEST_TEXT,
    )
    if done.overflowed:
        raise ToolError(f"the page's text is over the limit of {_LARGEST_TEXT // 10**6} MB.")
    if done.code:
        harness.log(done.errors.decode(errors="replace"))
        raise ToolError(UNREADABLE)
    return done.output.decode()
