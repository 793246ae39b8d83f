"""Replies that are no answer: empty ones, and those that announce a step without taking it."""

from collections.abc import Sequence

from harmless_hookspecs import HarmlessError, Notice, Reply, Session, ToolCall, in_mode

from .watch import Watch
from .wording import announcement

_MOST_IN_A_ROW = 2

_EMPTY = "Your reply was empty."
_ANNOUNCED = "Your reply seems to lead up to a step, but it held no tool call, so nothing ran."
_GO_ON = (
    "If the task needs another step, make the call now. If you have finished or are blocked, "
    "give your whole final answer, and announce nothing."
)
_STILL_REFUSED = "What was refused earlier stays refused: do not look for a way round it."
_JUST_REFUSED = "The refusal stands: do not look for a way round it. Say what is left undone."


async def after_stall(
    session: Session, watch: Watch, reply: Reply, refused: Sequence[ToolCall], most: int
) -> str | None:
    """A note if the reply is no answer. Raises `HarmlessError` once notes have not helped."""
    text = reply.text.strip()
    guess = announcement(text or watch.last_words, planning=in_mode(session, "plan"))
    if text and not (guess and most and await session.tools()):
        watch.last_words, watch.stalls = "", 0
        return None
    if not text and watch.last_words and guess in (None, "faint"):
        return None
    if not text and await session.harness.hooks.first("may_stay_silent", session=session):
        return None
    if text and guess != "sure" and watch.stalls and watch.last_words:
        return None  # It was asked, and stands by such an ending.
    watch.last_words, watch.stalls = text, watch.stalls + 1
    what = "announced a step without making the call" if text else "gave an empty reply"
    if watch.stalls > min(most, _MOST_IN_A_ROW) and (guess == "sure" or not text):
        again = ", though it was asked to go on" * (watch.stalls > 1)
        raise HarmlessError(
            f"Stopped, because the model {what}{again}. The task may be unfinished. "
            "Resume to try again, or change the model."
        )
    session.emit(Notice(f"The model {what}, and was asked to go on.", "info"))
    if any(call.id in watch.calls for call in refused):
        advice = _JUST_REFUSED
    else:
        advice = f"{_GO_ON} {_STILL_REFUSED}" if refused else _GO_ON
    return f"{_ANNOUNCED if text else _EMPTY} {advice}"
