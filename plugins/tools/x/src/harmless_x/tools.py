"""The tools, as the model and the guards see them."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta

from harmless_hookspecs import Effect, Fetch, Session, ToolError, tool

from .credentials import api_host, require_token
from .queries import read_thread, search_posts, search_users

_Query = Annotated[str, Meta(max_length=512, pattern=r"\S")]
_Limit = Annotated[int, Meta(ge=1, le=10)]


def _effects(session: Session) -> list[Effect]:
    require_token(session.harness)
    return [Fetch(api_host(session.harness))]


def _search_effects(session: Session, from_date: date | None, to_date: date | None) -> list[Effect]:
    if from_date and to_date and from_date >= to_date:
        raise ToolError("to_date must be after from_date, because its own day is left out.")
    return _effects(session)


@tool(effects=_search_effects, preview=lambda query: query, concurrent=True)
async def x_keyword_search(
    session: Session,
    query: _Query,
    mode: Literal["Latest", "Top"] = "Latest",
    from_date: Annotated[date | None, "YYYY-MM-DD, in UTC"] = None,
    to_date: Annotated[date | None, "the first day to leave out"] = None,
    limit: _Limit = 8,
) -> str:
    """Search the last 7 days of posts on X (Twitter). Operators such as from:NAME work."""
    return await search_posts(session.harness, query, mode, from_date, to_date, limit)


@tool(effects=_effects, preview=lambda post_id: post_id, concurrent=True)
async def x_thread_fetch(
    session: Session, post_id: Annotated[str, Meta(pattern=r"^[0-9]{1,19}$")]
) -> str:
    """Read a post on X (Twitter) and its conversation. The id is the number that ends its URL."""
    return await read_thread(session.harness, post_id.strip())


@tool(effects=_effects, preview=lambda query: query, concurrent=True)
async def x_user_search(session: Session, query: _Query, limit: _Limit = 8) -> str:
    """Find accounts on X (Twitter), by words or by an exact @handle."""
    return await search_users(session.harness, query.strip(), limit)
