"""The `[tui]` table."""

from typing import Literal

from harmless_hookspecs import Record


class TuiSettings(Record, frozen=True):
    notify: Literal["bell", "desktop", "off"] = "bell"
    keys: Literal["emacs", "vi"] = "emacs"
    plain: bool = False
    reasoning: bool = False
    verbose: bool = False
    trace: bool = False
