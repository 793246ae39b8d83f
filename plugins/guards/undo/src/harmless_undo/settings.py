"""The table `[undo]`, and the switch of a single session."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Act, Record, StateKey

MEGABYTE = 1_000_000


class UndoSettings(Record, frozen=True):
    enabled: bool = True
    max_file_mb: Annotated[float, Meta(gt=0)] = 20
    max_workspace_mb: Annotated[float, Meta(gt=0)] = 1000
    max_files: Annotated[int, Meta(gt=0)] = 100_000
    timeout: Annotated[float, Meta(gt=0)] = 30
    keep_turns: Annotated[int, Meta(gt=0)] = 100
    max_store_mb: Annotated[float, Meta(gt=0)] = 2000


UNSAVED = Act("change files with no checkpoint")
ENABLED = StateKey[bool | None]("undo.enabled", bool | None, lambda: None, "session")
