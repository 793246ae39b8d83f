"""The tools: what each asks of X, and how the model reads the answer."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from textwrap import indent
from typing import Annotated, Literal
from xml.sax.saxutils import unescape

from msgspec import Meta

from harmless_hookspecs import Effect, Fetch, Harness, Session, ToolError, tool, when
from harmless_plumbing import untrusted

from .api import VARIABLE, Answer, Forbidden, Post, User, api_host, get, require_token

_POST_FIELDS = {
    "tweet.fields": "created_at,author_id,conversation_id,note_tweet",
    "expansions": "author_id",
    "user.fields": "name,username",
}
_USER_FIELDS = {"user.fields": "name,username,description,public_metrics"}
_SEARCH = "tweets/search/recent"
_SMALLEST_PAGE, _LARGEST_PAGE = 10, 100
_Query = Annotated[str, Meta(max_length=512, pattern=r"\S")]
_Limit = Annotated[int, Meta(ge=1, le=10)]
_HANDLE = re.compile(r"@?(\w{1,15})", re.ASCII)
_LONGEST_POST = 4000


def _effects(session: Session) -> list[Effect]:
    require_token(session.harness)
    return [Fetch(api_host(session.harness))]


def _search_effects(session: Session, from_date: date | None, to_date: date | None) -> list[Effect]:
    if from_date and to_date and from_date >= to_date:
        raise ToolError("to_date must be after from_date, because its own day is left out.")
    return _effects(session)


@tool(effects=_search_effects, preview=lambda query: query, concurrent=True)
@when(variable=[VARIABLE, "NETRC"])
@when(file="~/.netrc")
async def x_keyword_search(
    session: Session,
    query: _Query,
    mode: Literal["Latest", "Top"] = "Latest",
    from_date: Annotated[date | None, "YYYY-MM-DD, in UTC"] = None,
    to_date: Annotated[date | None, "the first day to leave out"] = None,
    limit: _Limit = 8,
) -> str:
    """Search the last 7 days of posts on X (Twitter). Operators such as from:NAME work."""
    fields = _POST_FIELDS | {
        "query": query,
        "max_results": str(_SMALLEST_PAGE),
        "sort_order": "relevancy" if mode == "Top" else "recency",
    }
    if from_date:
        fields["start_time"] = f"{from_date}T00:00:00Z"
    # X refuses an end in the future, and with none it searches up to now.
    if to_date and to_date <= datetime.now(UTC).date():
        fields["end_time"] = f"{to_date}T00:00:00Z"
    answer = await get(session.harness, _SEARCH, fields, list[Post])
    if not answer.data:
        return f"No posts of the last 7 days match.{answer.complaint}"
    more = answer.meta.next_token or answer.data[limit:]
    shown = _show_posts(answer.data[:limit], answer.includes.users)
    return f"{shown}\nMore posts match. Narrow the query to see others." if more else shown


@tool(effects=_effects, preview=lambda post_id: post_id, concurrent=True)
@when(variable=[VARIABLE, "NETRC"])
@when(file="~/.netrc")
async def x_thread_fetch(
    session: Session, post_id: Annotated[str, Meta(pattern=r"^[0-9]{1,19}$")]
) -> str:
    """Read a post on X (Twitter) and its conversation. The id is the number that ends its URL."""
    harness, post_id = session.harness, post_id.strip()
    first = await get(harness, f"tweets/{post_id}", _POST_FIELDS, Post)
    if not (post := first.data):
        raise ToolError(f"the post {post_id} is missing, deleted or private.{first.complaint}")
    root = post.conversation_id if post.conversation_id.isdecimal() else post.id
    posts, users = [post], [*first.includes.users]
    note = "X finds only the replies of the last 7 days."
    try:
        if root != post.id:
            opening = await get(harness, f"tweets/{root}", _POST_FIELDS, Post)
            posts += [opening.data] if opening.data else []
            users += opening.includes.users
        query = {"query": f"conversation_id:{root}", "max_results": str(_LARGEST_PAGE)}
        replies = await get(harness, _SEARCH, _POST_FIELDS | query, list[Post])
        posts += replies.data or []
        users += replies.includes.users
        if replies.meta.next_token:
            note = f"There are more replies than the latest {_LARGEST_PAGE}, which is the limit."
    except ToolError as error:
        note = f"The rest of the conversation could not be read: {error}"
    in_order = sorted({p.id: p for p in posts}.values(), key=lambda p: (p.created_at, p.id))
    return f"{_show_posts(in_order, users)}\n{note}"


@tool(effects=_effects, preview=lambda query: query, concurrent=True)
@when(variable=[VARIABLE, "NETRC"])
@when(file="~/.netrc")
async def x_user_search(session: Session, query: _Query, limit: _Limit = 8) -> str:
    """Find accounts on X (Twitter), by words or by an exact @handle."""
    harness, words = session.harness, query.strip()
    handle = _HANDLE.fullmatch(words)
    if handle and words.startswith("@"):
        return await _look_up(harness, handle[1])
    fields = _USER_FIELDS | {"query": words, "max_results": str(limit)}
    try:
        answer: Answer[list[User]] = await get(harness, "users/search", fields, list[User])
    except Forbidden as error:
        why = "X lets only a user's token search accounts by words"
        if not handle:
            raise ToolError(f"{why}. Give an exact @handle instead. ({error})") from None
        return f"{await _look_up(harness, handle[1])}\n{why}, so this was taken as a handle."
    return _show_users(answer.data[:limit]) if answer.data else "No accounts match."


async def _look_up(harness: Harness, handle: str) -> str:
    answer = await get(harness, f"users/by/username/{handle}", _USER_FIELDS, User)
    return _show_users([answer.data]) if answer.data else f"No account @{handle}.{answer.complaint}"


def _show_posts(posts: Iterable[Post], users: Iterable[User]) -> str:
    authors = {user.id: _name(user) for user in users}
    return _untrusted(
        f"{authors.get(post.author_id, 'An unknown author')} {post.created_at} "
        f"https://x.com/i/status/{post.id}\n{_quoted((post.note_tweet or post).text)}"
        for post in posts
    )


def _show_users(users: Iterable[User]) -> str:
    return _untrusted(map(_account, users))


def _account(user: User) -> str:
    count = user.public_metrics.get("followers_count")
    followers = "" if count is None else f", {count:,} followers"
    return f"{_name(user)} https://x.com/{user.username}{followers}\n{_quoted(user.description)}"


def _name(user: User) -> str:
    return " ".join(f"@{user.username} ({user.name})".split())


def _quoted(text: str) -> str:
    """So that no line of a post can pass for the heading of someone else's."""
    cut = f" [cut at {_LONGEST_POST:,} characters]" if len(text) > _LONGEST_POST else ""
    return indent(unescape(text[:_LONGEST_POST]) + cut, "> ")


def _untrusted(entries: Iterable[str]) -> str:
    return untrusted("\n\n".join(entry.strip() for entry in entries), "X")
