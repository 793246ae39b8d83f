"""The modes, which say what runs without a question, and the presets that build on them."""

from contextvars import ContextVar
from typing import Literal

from harmless_assets import CLAUDE_MODES
from harmless_hookspecs import ConfigError, Harness, Session, StateKey, Value, did_you_mean, in_mode

from .rulebook import BaseMode, load_rulebook, rulebook_of


class Preset(Value, frozen=True):
    summary: str
    mode: BaseMode
    refuses: Literal["changes", "edits"] | None = None
    allow: tuple[str, ...] = ()
    steps: int | None = None


PRESETS = {
    "ask": Preset("Only reading in the workspace runs without a question.", "ask"),
    "accept-edits": Preset(
        "Edits in the workspace and sandboxed commands run without a question.", "accept-edits"
    ),
    "auto": Preset("As accept-edits, and a reviewer model may allow what would ask.", "auto"),
    "always-approve": Preset(
        "Everything runs that no rule holds back, with no sandbox unless one is named.",
        "always-approve",
    ),
    "explore": Preset("Only reading; any change is refused.", "ask", "changes", steps=40),
    "review": Preset("Edits are refused; commands such as tests ask.", "ask", "edits", steps=80),
    "edit": Preset("Edits and sandboxed commands run.", "accept-edits", steps=200),
    "ship": Preset(
        "Edits and sandboxed commands run, and so do `git add` and `git commit` with no sandbox.",
        "accept-edits",
        allow=("Bash(git add *)", "Bash(git commit *)"),
    ),
}

CHOSEN = StateKey[str | None]("permissions.mode", str | None, lambda: None, "session", True)

IMAGINED = ContextVar[str | None]("imagined_mode", default=None)
"""The mode in which the gate is to judge a call, to learn whether it would have asked."""


def preset_name(session: Session) -> str:
    chosen = IMAGINED.get() or session.state(CHOSEN).get()
    book = rulebook_of(session)
    return chosen if chosen and chosen in PRESETS and chosen not in book.barred else book.mode


def current_mode(session: Session) -> BaseMode:
    return PRESETS[preset_name(session)].mode


def configured_mode(harness: Harness) -> BaseMode:
    """The mode that a new session starts in."""
    return load_rulebook(harness).mode


def claude_mode(session: Session) -> str:
    """The mode as Claude Code names it."""
    mode = "plan" if in_mode(session, "plan") else current_mode(session)
    return CLAUDE_MODES.get(mode, mode)


def set_mode(session: Session, name: str) -> None:
    """Choose a mode or a preset. It is saved with the session, and its children follow it."""
    if name not in PRESETS:
        raise ConfigError(
            f"There is no mode {name!r}.{did_you_mean(name, PRESETS)} "
            f"The modes are: {', '.join(PRESETS)}."
        )
    if bar := rulebook_of(session).barred.get(name):
        raise ConfigError(f"{bar} bars {name}. Use accept-edits.")
    session.state(CHOSEN).set(name)
    session.refresh()
