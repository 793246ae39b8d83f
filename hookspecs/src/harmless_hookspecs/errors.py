"""Expected failures. They are shown as a message, never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

Failure = Literal["transient", "overflow", "auth", "quota", "invalid"]
"""Why a request failed: worth retrying, too long, a bad key, no credit, or anything else."""


class HarmlessError(Exception):
    """The root. Its text names the cause and the next step."""

    exit_code = 1


class ConfigError(HarmlessError):
    """The command line or the settings are wrong."""

    exit_code = 2


class LimitReached(HarmlessError):
    """A limit on steps, money or output ended the turn. The session can be resumed."""

    exit_code = 3


class Unapproved(HarmlessError):
    """Something needed an approval that nobody was there to give."""

    exit_code = 4


class SessionInUse(HarmlessError):
    """The session is open, and its log has room for one writer."""

    def __init__(self, message: str, session_id: str) -> None:
        super().__init__(message)
        self.session_id = session_id


class ToolError(HarmlessError):
    """A tool call failed. Write the text for the model, which reads it and acts on it."""


class ProviderError(HarmlessError):
    """A request failed. The kernel retries the `transient` kind."""

    def __init__(
        self,
        message: str,
        kind: Failure = "invalid",
        *,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.status = status
        self.retry_after = retry_after


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return " Did you mean 'x'?" for the nearest known word, or "" if none is near."""
    folded = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower()[:200], folded, 1, cutoff)
    return f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
