"""Whether what a seat names is really there. Nothing is opened, started or disturbed."""

import os
import re
from pathlib import Path

from .names import MAX_NAME, WORDS, UnknownName, check_choice, quoted
from .records import RUNTIMES

_NEEDS = {
    "harmless": "the id of a stored session, or the start of one",
    "terminal": "a path that exists, or the id of a live process",
}


def session_folder(data_dir: Path, session_id: str) -> Path | None:
    """The folder of a Harmless session of any project."""
    if len(session_id) > MAX_NAME or not re.fullmatch(WORDS, session_id):
        return None
    return next(filter(Path.is_dir, data_dir.glob(f"sessions/*/{session_id}")), None)


def is_process_id(reference: str) -> bool:
    return bool(re.fullmatch("[1-9][0-9]{0,8}", reference))


def is_present(reference: str) -> bool:
    """Whether this is the id of a live process, or an absolute path that exists."""
    if not is_process_id(reference):
        return os.path.isabs(reference) and os.path.exists(reference)
    try:
        os.kill(int(reference), 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def is_running(data_dir: Path, runtime: str, session: str) -> bool:
    if runtime in ("harmless", ""):
        return session_folder(data_dir, session) is not None
    return (runtime == "terminal" or not is_process_id(session)) and is_present(session)


def check_running(data_dir: Path, runtime: str, session: str) -> None:
    if not is_running(data_dir, check_choice(runtime, RUNTIMES, "runtime"), session):
        needed = _NEEDS.get(runtime, "a path that exists")
        raise UnknownName(f"There is no {runtime} session {quoted(session)}. Give {needed}.")
