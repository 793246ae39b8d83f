"""Telling the model what the sandbox kept from a command, and what it can do about that."""

import os
import re
from collections.abc import Sequence

from harmless_hookspecs import Session, StateKey, is_inside

from .deciding import Terms
from .levels import SandboxSettings, held_to
from .policy import Policy

_REFUSAL = re.compile(
    "read-only file system|permission denied|not permitted|resource busy|unreachable"
    "|resolve host|name resolution|EROFS|EACCES|EPERM|EAI_AGAIN",
    re.IGNORECASE,
)
_NEEDS_OUTSIDE = re.compile(r"\b(sudo|ssh|gpg|docker)\b|failed to write commit object")
_MET_A_STAND_IN = re.compile(r"\[masked:|replaced while being copied")
_MOST_NAMED = 5
_TOLD_OF_SECRETS = StateKey[bool]("sandbox.told_of_secrets", bool, bool, "process")


def way_out(session: Session) -> str:
    if held_to(session) != "off" or not session.harness.settings(SandboxSettings).may_leave:
        return "No command of this session can leave it. Do not try to get round it"
    return "Do not try to get round it. If this is needed, send it again with outside=true"


class Advice:
    def __init__(
        self, session: Session, terms: Terms, policy: Policy, variables: Sequence[str]
    ) -> None:
        self._session, self._terms, self._policy = session, terms, policy
        self._variables = variables
        self._blocked: list[str] = []
        self._refusals: list[str] = []
        self._masked: set[str] = set()

    def blocked(self, what: str) -> None:
        self._blocked.append(what)

    def masked(self, path: str) -> None:
        self._masked.add(path)

    def refused(self, what: str, reason: str) -> None:
        self._refusals.append(f"The sandbox blocked {what}: {reason.rstrip('.')}")

    def remarks(self, output: str, failed: bool) -> list[str]:
        """Programs try much that they do not need, so a command that went well gets none."""
        remarks, self._refusals = self._refusals, []
        if not failed and not _REFUSAL.search(output):
            return remarks
        blocked, self._blocked = [*self._blocked, *self._unseen(output)], []
        if blocked:
            more = len(blocked) - _MOST_NAMED
            listed = "; ".join(blocked[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
            advice = way_out(self._session)
            remarks.append(f"The sandbox ({self._terms.level}) blocked {listed}. {advice}")
        elif self._terms.wanted_out or (failed and _NEEDS_OUTSIDE.search(output)):
            remarks.append(f"It ran in the sandbox. {way_out(self._session)}")
        return remarks + self._secrets(output, failed)

    def _unseen(self, output: str) -> list[str]:
        """A mount hides a file with no word to us, so only the output tells."""
        said = "\n".join(line for line in output.splitlines() if _REFUSAL.search(line))
        named = [
            f"using {path}, which is hidden"
            for path in self._policy.hidden
            if path.removeprefix(f"{self._session.cwd}/") in said
            and os.path.exists(path)
            and not any(path in what for what in self._blocked)
        ]
        shown = [path for path in self._policy.layers() if path.startswith("/tmp/")]
        return named + [
            f"reading {path}, since its /tmp is its own"
            for path in self._terms.reads
            if path.startswith("/tmp/") and not is_inside(path, shown) and os.path.exists(path)
            if not os.path.lexists(f"{self._policy.temp}/root-{path[1:]}")
            if not any(path in what for what in self._blocked)
        ]

    def _secrets(self, output: str, failed: bool) -> list[str]:
        folder, told = self._session.cwd, self._session.state(_TOLD_OF_SECRETS)
        masked = (path for path in self._policy.stand_ins if not path.endswith("/info/exclude"))
        files = [os.path.relpath(path, folder) for path in masked if is_inside(path, [folder])]
        names = [name for name in self._variables if name in output] + sorted(self._masked)
        # A mask in place of a password fails in ways that name neither.
        plain = _MET_A_STAND_IN.search(output)
        if failed and files and not self._terms.only_reads and (plain or not told.get()):
            told.set(True)
            names += files
        if not (failed and names):
            return []
        return [
            f"The sandbox withheld the secrets in {', '.join(names[:_MOST_NAMED])}. If the command "
            "needs them, the tool request_secrets asks the user"
        ]
