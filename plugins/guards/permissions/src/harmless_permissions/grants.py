"""What answers have allowed until the session ends."""

from collections.abc import Sequence
from typing import Literal

from harmless_hookspecs import Act, Effect, Fetch, Session, StateKey, ToolCall, Value

from .rules import Rule


class Grant(Value, frozen=True):
    kind: Literal["call", "rule", "edits", "tool", "host", "host for commands"]
    subject: str
    label: str
    rule: Rule | None = None


GRANTS = StateKey[list[Grant]]("permissions.grants", list, list, "process", inherited=True)
"""A session and its children share the one list."""

_COMMANDS = StateKey[set[tuple[str, str]]]("permissions.commands", set, set, "process")


def wider_grants(session: Session) -> list[str]:
    """For a status line: what runs with no question beyond the mode, except single calls."""
    return [grant.label for grant in session.state(GRANTS).get() if grant.kind != "call"]


def note_command(session: Session, call: ToolCall) -> None:
    session.state(_COMMANDS).get().add((call.id, call.name))


def is_from_command(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
    """Whether these effects are a running command's reach for more, such as a host."""
    if call.name == "run_shell":
        return bool(effects) and all(isinstance(effect, Fetch | Act) for effect in effects)
    return (
        bool(effects)
        and all(isinstance(effect, Fetch) for effect in effects)
        and (call.id, call.name) in session.state(_COMMANDS).get()
    )
