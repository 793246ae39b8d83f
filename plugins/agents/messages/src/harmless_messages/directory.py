"""The sessions that are open, in any process."""

from contextlib import suppress

from harmless_hookspecs import HarmlessError, Harness, LiveStatus, Value, live_status


class LiveSession(Value, frozen=True):
    id: str
    status: LiveStatus
    title: str
    project: str | None
    """None for a chat."""
    parent: str | None
    """Set on a subagent."""


def live_sessions(harness: Harness) -> list[LiveSession]:
    """Oldest first. It reads their logs: for the status alone, poll `live_status`."""
    statuses = live_status(harness)
    summaries = []
    for session_id in statuses:
        # A session that closes with nothing said is gone from the disk.
        with suppress(OSError, HarmlessError):
            summaries.append(harness.read_session(session_id).summary)
    return [
        LiveSession(s.id, statuses[s.id], s.title, s.cwd if s.has_project else None, s.parent)
        for s in sorted(summaries, key=lambda summary: (summary.created_at, summary.id))
    ]
