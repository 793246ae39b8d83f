"""File tools and confined commands share the session's temporary files."""

import os
from collections.abc import Sequence

from harmless_hookspecs import Effect, Read, Session, Write, is_inside

from .keepers import keepers_of
from .state import KEEPERS, WRITTEN_IN_TMP


def real_place(session: Session, path: str) -> str:
    """Where a file lies that commands know under $TMPDIR or their own /tmp."""
    folder, _, rest = path[1:].partition("/")
    if folder != "tmp":
        return f"{keepers_of(session).temp}/tmp/{rest}"
    keepers = session.state(KEEPERS).get()
    private = keepers and f"{keepers.temp}/root-tmp/{rest}"
    ours = is_inside(path, session.state(WRITTEN_IN_TMP).get())
    if rest and private and not ours and os.path.exists(private):
        # An empty folder may be only the place where one of the host's is mounted.
        return private if not os.path.isdir(private) or os.listdir(private) else path
    return path


def only_on_scratch(session: Session, effects: Sequence[Effect]) -> bool:
    if not (keepers := session.state(KEEPERS).get()):
        return False
    folders = [f"{keepers.temp}/tmp", f"{keepers.temp}/root-tmp"]
    folders += [path for keeper in keepers if keeper.alive for path in keeper.made]
    return all(isinstance(e, Read | Write) and is_inside(e.path, folders) for e in effects)
