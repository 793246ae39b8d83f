"""The directory that carries over from one command to the next."""

import os
from pathlib import Path

from harmless_hookspecs import Session, StateKey, ToolError, Value, is_inside
from harmless_plumbing import real_path


class _Place(Value, frozen=True):
    workspace: str
    directory: str


# It follows rewind and fork, so that it is where the history says it is.
PLACE = StateKey[_Place | None]("shell.directory", _Place | None, lambda: None)


def shell_directory(session: Session) -> Path:
    """Where the next command will start."""
    place, workspace = session.state(PLACE).get(), session.cwd
    if place and place.workspace == str(workspace) != place.directory:
        return Path(place.directory)
    return workspace


def enter(session: Session) -> tuple[Path, list[str]]:
    """The directory for a command that starts now, and what the model should know about it."""
    place, directory = session.state(PLACE).get(), shell_directory(session)
    if not session.cwd.is_dir():
        raise ToolError(f"the workspace {session.cwd} no longer exists, so nothing can run.")
    if directory != session.cwd and _real_folder(directory) != directory:
        # Running it elsewhere instead would turn `rm -r *` on the wrong files.
        _remember(session, session.cwd)
        raise ToolError(
            f"the command did not run, because its directory {directory} is gone. The directory "
            f"is reset to {session.cwd}. Send the command again if it is right to run it there."
        )
    if place and place.workspace == str(session.cwd):
        return directory, []
    _remember(session, directory)
    return directory, [f"The workspace moved, so this ran in {directory}"] if place else []


def leave(session: Session, start: Path, reported: str) -> list[str]:
    """Remember where a command ended, if that is in the workspace."""
    if reported == str(start) and os.path.isdir(reported):
        return []
    end = _real_folder(start / reported)
    if end == start:
        return []
    if end and is_inside(end, [session.cwd]):
        _remember(session, end)
        return [f"The directory is now {end}"]
    back = start if is_inside(start, [session.cwd]) and start.is_dir() else session.cwd
    _remember(session, back)
    # What cannot be seen from here may be in the sandbox's own /tmp.
    is_gone = not end and is_inside(start / reported, [session.cwd])
    problem = f"{reported} is gone" if is_gone else f"{end or reported} is outside the workspace"
    return [f"{problem}, so the directory is reset to {back}"]


def _real_folder(path: Path) -> Path | None:
    return real_path(path) if os.path.isdir(path) else None


def _remember(session: Session, directory: Path) -> None:
    session.state(PLACE).set(_Place(str(session.cwd), str(directory)))
