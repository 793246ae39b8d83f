"""Work that nobody watches: one writable folder, and paths that it must not see."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from harmless_hookspecs import Harness, Session, Value

from .choosing import choose_backend
from .levels import restrict_sandbox
from .policy import Policy
from .state import ISOLATION, Isolation


class Enclosure(Value, frozen=True):
    prefix: tuple[str, ...]
    """What goes before a program and its arguments."""
    backend: str
    hides: bool = True


def isolate(session: Session, hidden: Iterable[Path] = ()) -> None:
    """Let commands of a session and its children write only in its present folder and $TMPDIR."""
    restrict_sandbox(session, "workspace-write")
    session.state(ISOLATION).set(Isolation(str(session.cwd), _real(hidden)))


async def enclosure(
    harness: Harness, writable: Sequence[Path], hidden: Iterable[Path] = ()
) -> Enclosure:
    """Confinement with no network for a plugin's own program. Raises `ConfigError`."""
    backend = await choose_backend(harness)
    home = _real([Path.home()])
    policy = Policy(scratch=_real(writable), shown=home, hidden=_real(hidden))
    return Enclosure(tuple(backend.keeper(policy)), backend.name)


def _real(paths: Iterable[Path]) -> tuple[str, ...]:
    return tuple(sorted({os.path.realpath(path) for path in paths}))
