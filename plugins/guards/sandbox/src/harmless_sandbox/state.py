"""What the hooks look at before they load the rest."""

from typing import TYPE_CHECKING, Any

from harmless_hookspecs import StateKey, Value

if TYPE_CHECKING:
    from .confined import Confined
    from .keepers import Keepers


class Isolation(Value, frozen=True):
    folder: str
    hidden: tuple[str, ...]


ISOLATION = StateKey[Isolation | None](
    "sandbox.isolation", Isolation | None, lambda: None, "session", inherited=True
)

KEEPERS: "StateKey[Keepers | None]" = StateKey("sandbox.keepers", Any, lambda: None, "process")

RUNNING: "StateKey[set[Confined]]" = StateKey("sandbox.running", set, set, "process", True)
"""The commands of a session and its children whose calls go through a keeper."""

APPROVED = StateKey[set[str]]("sandbox.approved", set, set, "process")
"""The ids of the calls that a person has said yes to, until they run."""

WRITTEN_IN_TMP = StateKey[list[str]]("sandbox.written", list, list, "process", inherited=True)
"""By file tools, so commands are to see them although their /tmp is their own."""

LEAVES = {"protected": "change protected files", "secret": "move or remove files that hold secrets"}
"""How the kind of an `Act` starts, when a command under way asks for more than it has."""
