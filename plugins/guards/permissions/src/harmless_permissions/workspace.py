"""The folders that were added to the workspace."""

import os
from pathlib import Path

from harmless_hookspecs import ConfigError, Harness, Session, StateKey
from harmless_plumbing import real_path

from .rulebook import Rulebook, load_rulebook, rulebook_of, settings_of

# Each is resolved once, so that replacing one with a link later cannot widen the workspace.
_CONFIGURED = StateKey[list[Path] | None](
    "permissions.folders", list, lambda: None, "process", True
)
ADDED = StateKey[list[str]]("permissions.added", list[str], list, "session", inherited=True)


def added_folders(session: Session) -> list[Path]:
    if (configured := session.state(_CONFIGURED).get()) is None:
        configured = configured_folders(session.harness, rulebook_of(session))
        session.state(_CONFIGURED).set(configured)
    return [*configured, *map(Path, session.state(ADDED).get())]


def add_folder(session: Session, folder: Path) -> None:
    """Make a resolved folder part of the workspace of a session and its children."""
    added = session.state(ADDED)
    if str(folder) not in added.get():
        added.set([*added.get(), str(folder)])


def project_folders(harness: Harness) -> list[Path]:
    """The workspace that a new session would have."""
    added = configured_folders(harness, load_rulebook(harness))
    return list(dict.fromkeys([harness.project, *added]))


def configured_folders(harness: Harness, book: Rulebook) -> list[Path]:
    ours = settings_of(harness).add_dirs
    # Claude Code's settings are often shared with machines that have other folders.
    theirs = {text: _resolved(text, harness.project) for text in book.folders if text.strip()}
    present = [text for text, path in theirs.items() if os.path.isdir(path) and path != path.parent]
    return [checked_folder(text, harness.project) for text in (*ours, *present)]


def checked_folder(text: str, start: Path) -> Path:
    folder = _resolved(text, start)
    if not text.strip() or not folder.is_dir():
        raise ConfigError(f"{text!r} cannot be added to the workspace: there is no such folder.")
    if folder == folder.parent:
        raise ConfigError("The whole file system cannot be added to the workspace. Name a folder.")
    return folder


def _resolved(text: str, start: Path) -> Path:
    return real_path(start / os.path.expanduser(text))
