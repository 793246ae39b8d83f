"""The SDK's client: making one, reading its lists, and putting its errors into words."""

import logging
import shlex
from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any

import mcp_types as types
from mcp import Client

from harmless_core import __version__
from harmless_hookspecs import Harness

from .entries import Entry, type_of_address
from .oauth import LoginNeeded, has_own_token

_MOST_PAGES = 100

# Otherwise each stray line of a server's output is logged with a traceback.
logging.getLogger("mcp").addHandler(logging.NullHandler())


def new_client(transport: Any, **options: Any) -> Client:
    # Some servers exit if anything comes before `initialize`, so there is no probe.
    return Client(
        transport,
        mode="legacy",
        client_info=types.Implementation(name="harmless", version=__version__),
        cache=None,
        validate_tool_results=False,
        **options,
    )


def cause_of(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def explain(harness: Harness, error: BaseException, name: str, entry: Entry) -> str:
    error = cause_of(error)
    if isinstance(error, LoginNeeded):
        wants = f"needs more access ({', '.join(error.scopes):.500})."
        if has_own_token(entry):
            refused = wants if error.wants_more else "refused the credentials."
            return f"{refused} Check its Authorization header."
        more = f" --scopes {shlex.quote(','.join(error.scopes)[:500])}"
        login = harness.hint(f"harmless mcp login {name}")
        if error.wants_more and error.scopes:
            return f"{wants} To grant it, run `{login}{more}`."
        return f"needs a login. Run `{login}`, or check its headers."
    if isinstance(error, OSError) and error.filename:
        return f"cannot be started: {error.filename}: {error.strerror}. Check its command."
    problem = f"failed: {str(error).rstrip('.') or type(error).__name__:.500}."
    if entry.type == "http" and type_of_address(entry.url) == "sse":
        return f'{problem} Its address suggests "type": "sse".'
    return problem


async def every(fetch: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
    items, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await fetch(cursor=cursor)
        items += getattr(page, field)
        if not (cursor := page.next_cursor):
            return items
    raise ValueError(f"its list of {field} has more than {_MOST_PAGES} pages")


async def list_tools(client: Client) -> list[Any]:
    """As plain JSON, because the SDK would refuse the whole list for one bad tool."""

    async def fetch(cursor: str | None) -> SimpleNamespace:
        page = await client.session._dispatcher.send_raw_request(
            "tools/list", {"cursor": cursor} if cursor else None
        )
        return SimpleNamespace(tools=page.get("tools") or [], next_cursor=page.get("nextCursor"))

    return await every(fetch, "tools")
