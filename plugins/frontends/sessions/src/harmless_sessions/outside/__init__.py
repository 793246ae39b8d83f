"""The sessions of Claude Code and Codex, read where they lie."""

from collections.abc import Iterator

from harmless_assets import Foreign, claude_home, codex_home
from harmless_hookspecs import Harness, OutsideSession

from . import claude, codex


def sessions(harness: Harness, all_projects: bool, start: str) -> list[OutsideSession]:
    if not (all_projects or harness.has_project):
        return []
    project = None if all_projects else str(harness.project)
    return [*claude.sessions(harness, project, start), *codex.sessions(harness, project, start)]


def account() -> Iterator[Foreign]:
    listed = "`harmless session list` shows them, and `harmless --resume ID` goes on in a copy."
    rows = [
        Foreign(claude_home() / "projects", "sessions", True, listed),
        Foreign(codex_home() / "sessions", "", True, listed),
        Foreign(codex_home() / "session_index.jsonl", "", True, "It gives Codex's sessions names."),
        Foreign(
            codex_home() / "archived_sessions", "", False, "Unarchive one in Codex to list it."
        ),
    ]
    yield from (row for row in rows if row.path.exists())
    if next((codex_home() / "sessions").glob("*/*/*/*.zst"), None):
        why = "Compressed sessions are not listed. Codex unpacks one when it goes on with it."
        yield Foreign(codex_home() / "sessions", "*.jsonl.zst", False, why)
