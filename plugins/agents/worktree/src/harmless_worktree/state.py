"""What a session remembers about its checkout."""

from harmless_hookspecs import StateKey
from harmless_plumbing import Lock

# Kept just as the session's folder is, so that rewind and fork cannot part the two.
ORIGIN = StateKey[str | None]("worktree.origin", str | None, lambda: None, "session", True)
CLAIM = StateKey[Lock | None]("worktree.claim", object, lambda: None, "process")
