"""Reading it all, once for each harness."""

from weakref import WeakKeyDictionary

from harmless_hookspecs import Harness, replace

from .claude import read_claude
from .codex import read_codex
from .found import UNTRUSTED, Found, SwitchingSettings
from .walls import raise_walls

_READ: "WeakKeyDictionary[Harness, tuple[SwitchingSettings, Found]]" = WeakKeyDictionary()


def found_for(harness: Harness) -> Found:
    settings = harness.settings(SwitchingSettings)
    if harness not in _READ or _READ[harness][0] != settings:
        _READ[harness] = settings, read_all(harness, settings.profile)
    return _READ[harness][1]


def read_all(harness: Harness, profile: str) -> Found:
    found = Found(harness, profile)
    raise_walls(found, [read_claude(found), *read_codex(found)])
    # The kernel tells of Claude Code's settings, whose trust is part of the project's.
    waiting = {row.path for row in found.ledger if row.why == UNTRUSTED}
    for path in sorted(path for path in waiting if path.parent != harness.project / ".claude"):
        found.notices.append(f"Only the restrictions in {path} count: {UNTRUSTED}.")
    return replace(found, harness=None)  # Or the cache would keep the harness alive.
