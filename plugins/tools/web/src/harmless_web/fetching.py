"""`web_fetch`: redirects, a response as text, and paging."""

import asyncio
import json
import re
import sys
from contextvars import ContextVar
from typing import Annotated, Any

import httpx
from msgspec import Meta

from harmless_hookspecs import (
    Effect,
    Fetch,
    Harness,
    Session,
    StateKey,
    ToolError,
    ToolResult,
    Value,
    tool,
)
from harmless_plumbing import untrusted
from harmless_process import run

from .addresses import check_without_lookup, host_of, parse_url
from .download import Download, WebSettings, get, limited
from .markup import UNREADABLE, markdown_of, soup_of

MOST_REDIRECTS = 10
_PAGES_KEPT = 4
_ERROR_CHARS = 1000
_TEXT_TYPE = re.compile(
    r"text/.*|.*[/+](json|xml)|application/(x-)?(javascript|ecmascript|yaml|toml|ndjson|sh|sql)"
)
_UNTYPED = ("", "application/octet-stream")
_SMALL_PAGE = 16_000
_LARGEST_TEXT = 100_000_000


class Page(Value, frozen=True):
    url: str
    text: str
    cut: bool


_PAGES = StateKey[dict[str, Page]]("web.pages", Any, dict, "process")
"""So that the later parts of a page come from the same copy as the first."""

# A redirect to another host is a call of its own, which must go on with the count.
_redirects: ContextVar[int] = ContextVar("redirects", default=0)


def _effects(session: Session, url: str) -> list[Effect]:
    host = host_of(parse_url(url))
    check_without_lookup(session, host)
    return [Fetch(host)]


@tool(effects=_effects, preview=lambda url: url, concurrent=True)
async def web_fetch(
    session: Session,
    url: str,
    offset: Annotated[Annotated[int, Meta(ge=0)], "the character to go on from"] = 0,
) -> ToolResult:
    """Read an http or https page as text. HTML becomes Markdown. A long page comes in parts."""
    settings, target = session.harness.settings(WebSettings), parse_url(url)
    if offset and (page := session.state(_PAGES).get().get(str(target))):
        return _part(page, offset, settings, session.result_room)
    host, redirects = host_of(target), _redirects.get()
    async with limited(f"fetching from {host}", settings):
        while host_of(target) == host:
            download = await get(session, target)
            response = download.response
            if response.has_redirect_location:
                if (redirects := redirects + 1) > MOST_REDIRECTS:
                    raise ToolError(f"gave up at the limit of {MOST_REDIRECTS} redirects.")
                target = _destination(target, response.headers["location"])
            elif response.is_success:
                text = await _text_of(session.harness, download, target)
                page = _kept(session, Page(str(target), text, download.cut))
                return _part(page, offset, settings, session.result_room)
            else:
                code = response.status_code
                status = f"{target} answered {code} {httpx.codes.get_reason_phrase(code)}".strip()
                try:
                    text = (await _text_of(session.harness, download, target))[:_ERROR_CHARS]
                except ToolError:
                    text = ""
                raise ToolError(
                    f"{status}.\n{untrusted(text, 'the web')}" if text else f"{status}."
                )
    # Outside the time limit, because a person may have to approve it.
    token = _redirects.set(redirects)
    try:
        result = await session.call("web_fetch", {"url": str(target), "offset": offset})
    finally:
        _redirects.reset(token)
    note = f"{host} redirected to {host_of(target)}."
    return ToolResult(f"{note}\n{result.text}", is_error=result.is_error)


def _destination(url: httpx.URL, location: str) -> httpx.URL:
    try:
        return parse_url(str(url.join(location)))
    except (ToolError, httpx.InvalidURL, ValueError) as error:
        raise ToolError(f"{url} gave a redirect that cannot be followed: {error}") from None


def _kept(session: Session, page: Page) -> Page:
    pages = session.state(_PAGES)
    others = [item for item in pages.get().items() if item[0] != page.url]
    pages.set(dict([*others, (page.url, page)][-_PAGES_KEPT:]))
    return page


def _part(page: Page, offset: int, settings: WebSettings, room: int) -> ToolResult:
    length = len(page.text)
    if offset and offset >= length:
        raise ToolError(f"offset {offset} is past the end: the page has {length} characters.")
    part = page.text[offset : offset + settings.page_chars].encode(errors="replace")[:room]
    end = offset + len(part.decode(errors="ignore"))
    empty = "The page has no text. It may need JavaScript, which is not run."
    lines = [page.url, untrusted(page.text[offset:end], "the web") if length else empty]
    if end < length:
        lines.append(
            f"Characters {offset} to {end} of {length}. For more, fetch {page.url} with "
            f"offset {end}."
        )
    if page.cut:
        lines.append(f"Only the first {settings.max_bytes:,} bytes were read (web.max_bytes).")
    return ToolResult("\n".join(lines))


async def _text_of(harness: Harness, download: Download, url: httpx.URL) -> str:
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
