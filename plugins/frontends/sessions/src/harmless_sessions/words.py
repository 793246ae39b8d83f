"""Short forms of what sessions hold."""

from harmless_hookspecs import SessionSummary, one_line
from harmless_plumbing import age_text, seconds_since

_DAYS_BEFORE_A_DATE = 30


def short_id(session_id: str) -> str:
    """A UUID of version 7 starts with the time, so its first eight digits hold for a minute."""
    return session_id[: 13 if session_id[14:15] == "7" else 8]


def age(timestamp: str) -> str:
    if (seconds := seconds_since(timestamp)) is None:
        return ""
    return timestamp[:10] if seconds >= _DAYS_BEFORE_A_DATE * 86_400 else age_text(seconds)


def title_of(summary: SessionSummary, longest: int | None = None) -> str:
    return one_line(summary.title, longest) or "(untitled)"


def label(summary: SessionSummary) -> str:
    return f'{short_id(summary.id)} "{title_of(summary, 60)}"'


def place(summary: SessionSummary) -> str:
    return one_line(summary.cwd) if summary.has_project else "chat"
