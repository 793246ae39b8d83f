"""The globs of rules, within limits."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_MOST_EXPANSIONS = 1000
_LONGEST_SPELT_OUT = 50_000
# Matching takes time to the power of this.
_MOST_WILDCARDS = 7


def glob_problem(globs: Sequence[str]) -> str:
    found = unusable(globs)
    return (
        f"the glob {found[0][:80]!r} is invalid or too complex, and matches nothing"
        if found
        else ""
    )


def matches(globs: Iterable[str], path: str) -> bool:
    return any(pattern.match(path) for glob in globs for pattern in _compiled(glob))


def unusable(globs: Iterable[str]) -> list[str]:
    """Those that are invalid or too complex. They match nothing, and the others still work."""
    return [glob for glob in globs if not _compiled(glob)]


@lru_cache(maxsize=4096)
def _compiled(text: str) -> tuple[re.Pattern[str], ...]:
    from wcmatch import glob  # noqa: PLC0415

    text = text.removeprefix("./").lstrip("/") + "**" * text.endswith("/")
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB
    if not (limit := min(_MOST_EXPANSIONS, _LONGEST_SPELT_OUT // max(len(text), 1))):
        return ()
    try:
        sources, _ = glob.translate(text, flags=flags, limit=limit)
        if any(source.count("*?") > _MOST_WILDCARDS for source in sources):
            return ()
        return tuple(map(re.compile, sources))
    except Exception:  # wcmatch does not export the exception for its limit.
        return ()
