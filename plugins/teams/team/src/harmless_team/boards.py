"""What needs attention: observations that nobody owns, and views of the rows."""

from collections.abc import Callable

from harmless_hookspecs import replace
from harmless_plumbing import timestamp

from .names import check_choice, check_text, next_id
from .records import Observation, Rig, Row
from .rows import CLAIMED

_VIEWS: dict[str, Callable[[Row], bool]] = {
    "held": lambda row: row.state in ("held", "parked"),
    "stalled": lambda row: row.state == "held" and row.history[-1].text == CLAIMED,
    "waiting": lambda row: row.asks_a_person,
}
VIEWS = tuple(_VIEWS)


def board(rig: Rig, view: str) -> list[Row]:
    return list(filter(_VIEWS[check_choice(view, VIEWS, "view of the board")], rig.rows))


def add_intake(rig: Rig, body: str) -> Rig:
    observation = Observation(next_id(rig.intake), check_text(body, "observation"), timestamp())
    return replace(rig, intake=(*rig.intake, observation))
