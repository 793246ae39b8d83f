"""Which names a hook is for."""

import re
import warnings
from collections.abc import Sequence
from fnmatch import fnmatchcase

from harmless_assets import CLAUDE_TOOLS, Hook
from harmless_hookspecs import Session, did_you_mean

from .values import OWN_EVENTS


def exact_names(matcher: str) -> list[str] | None:
    """Empty for a matcher that takes everything, and None for a regular expression."""
    if matcher.strip() == "*":
        return []
    if not re.fullmatch(r"[\w ,|-]*", matcher, re.ASCII):
        return None
    return [name.strip() for name in re.split("[,|]", matcher) if name.strip()]


def pattern_of(matcher: str) -> re.Pattern[str] | None:
    """None if it is no regular expression. JavaScript names its groups otherwise."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", matcher))
    except (re.error, OverflowError, RecursionError):
        return None


def matches(matcher: str, names: Sequence[str]) -> bool:
    """A list may use any of the names. A pattern tests the first, which the hook is shown."""
    listed = exact_names(matcher)
    if listed is None:
        return bool((pattern := pattern_of(matcher)) and pattern.search(names[0]))
    return not listed or any(name in listed for name in names)


def might_match(matcher: str, names: Sequence[str], paths: Sequence[str]) -> bool:
    """For a matcher that may be a mistake: a tool in any spelling, or a glob of tools or files."""
    # An untrusted project may have written it, to take for ever.
    is_quick = len(re.findall(r"[*+?{]", matcher)) <= 4 and not re.search(r"\)[*+{]", matcher)
    if not (is_quick and len(matcher) < 300 and matcher.count("(") <= 8) or matches(matcher, names):
        return True
    tools = {name.lower() for name in (*CLAUDE_TOOLS, *CLAUDE_TOOLS.values())}
    meant = tools.intersection(re.findall(r"(?<![.\w])\w+", matcher.lower()))
    if meant or pattern_of(matcher):
        return any(name.lower() in meant for name in names)
    globs = re.split(r"\s*[|,]\s*", matcher.strip())
    if not all(re.fullmatch(r"[\w*?./-]+", glob) and glob.strip("*?") for glob in globs):
        return True
    return any(
        fnmatchcase(subject, glob.replace("**/", "*"))
        for glob in globs
        for subject in (*names, *paths)
    )


async def warn_of_unknown_tools(session: Session, hooks: Sequence[Hook]) -> None:
    """It is no error, since a plugin may be off and an MCP server's tools come late."""
    # A chat, or an agent with few tools, lacks standard ones that the user's hooks rightly name.
    ours = {*await session.tools(), *CLAUDE_TOOLS.values()}
    for hook in hooks:
        own = hook.event in OWN_EVENTS
        known = ours if own else CLAUDE_TOOLS.keys()
        for name in exact_names(hook.matcher) or ():
            if name not in known and name not in ours and not name.startswith("mcp__"):
                hint = did_you_mean(name, known, 0.7)
                # Claude Code has tools that Harmless lacks.
                if own or hint:
                    session.harness.warn(f"{hook.place}: there is no tool {name!r}.{hint}")
