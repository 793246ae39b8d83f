"""The `[sandbox]` table."""

from typing import Literal

from harmless_hookspecs import Record

Level = Literal["off", "workspace-write", "read-only"]
"""From the loosest to the strictest."""


class SandboxSettings(Record, frozen=True):
    level: Literal["auto", "off", "workspace-write", "read-only"] = "auto"
    """With "auto", the permission mode decides."""
    backend: Literal["auto", "bubblewrap", "landlock", "sandbox-exec"] = "auto"
    writable: tuple[str, ...] = ()
    # Not looked up on PATH, which often holds a folder that confined commands can write to.
    bwrap: str = "/usr/bin/bwrap"
