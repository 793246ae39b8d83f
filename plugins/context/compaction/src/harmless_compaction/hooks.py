"""The hook by which a plugin has a say in a compaction."""

from harmless_hookspecs import Session, hookspec


@hookspec
def before_compaction(session: Session, trigger: str, focus: str) -> str | None:
    """Add to what the summariser is told, or raise `HarmlessError` to keep the history as it is.

    `trigger` is "auto" or "manual", and `focus` is what the user asked to keep.
    """
