"""Posts and accounts, as the model reads them."""

from collections.abc import Iterable
from textwrap import indent
from xml.sax.saxutils import unescape

from harmless_plumbing import untrusted

from .api import Post, User

_LONGEST_POST = 4000


def show_posts(posts: Iterable[Post], users: Iterable[User]) -> str:
    authors = {user.id: _name(user) for user in users}
    return _untrusted(
        f"{authors.get(post.author_id, 'An unknown author')} {post.created_at} "
        f"https://x.com/i/status/{post.id}\n{_quoted((post.note_tweet or post).text)}"
        for post in posts
    )


def show_users(users: Iterable[User]) -> str:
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
