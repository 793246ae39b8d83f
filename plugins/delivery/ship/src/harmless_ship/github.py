"""Reading pull requests through gh."""

import shlex
from typing import TypeVar

import msgspec

from harmless_hookspecs import HarmlessError, Session, Value, printable
from harmless_process import find_program

from .gate import execute, through_gate

T = TypeVar("T")

_FIELDS = "--json=url,title,state,isDraft,reviewDecision,mergeable,statusCheckRollup"
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED")


class _Check(Value, frozen=True):
    """A check run has a name and a conclusion, and a commit status a context and a state."""

    name: str | None = None
    conclusion: str | None = None
    context: str | None = None
    state: str | None = None


class _Reported(Value, frozen=True, rename="camel"):
    url: str
    state: str
    title: str = ""
    is_draft: bool = False
    review_decision: str | None = None
    mergeable: str | None = None
    status_check_rollup: list[_Check] | None = None


class PullRequest(Value, frozen=True):
    url: str
    title: str
    state: str
    review: str
    mergeable: str
    checks: str
    failing: tuple[str, ...]

    def __str__(self) -> str:
        failing = f" ({', '.join(self.failing)})" if self.failing else ""
        return printable(
            f"{self.title}\n{self.url}\nState: {self.state}\nChecks: {self.checks}{failing}\n"
            f"Review: {self.review}\nMerge: {self.mergeable}"
        )


async def view(session: Session, url: str) -> PullRequest:
    return _summarised(await _ask(session, _Reported, "view", _FIELDS, "--", url))


async def open_for(session: Session, branch: str) -> PullRequest | None:
    # Not `pr view`, which takes a branch named 12 for pull request 12.
    found = await _ask(session, list[_Reported], "list", f"--head={branch}", _FIELDS)
    return _summarised(found[0]) if found else None


async def _ask(session: Session, shape: type[T], *words: str) -> T:
    line = shlex.join(["gh", "pr", *words])
    if not find_program("gh"):
        raise HarmlessError(printable(f"gh is not installed. Where it is, run:\n{line}"))
    output = await through_gate(
        session, line, lambda: execute(session, "gh", "pr", *words), yes=True
    )
    try:
        return msgspec.json.decode(output, type=shape)
    except msgspec.DecodeError as error:
        raise HarmlessError(f"gh's answer cannot be read ({error}). Try updating gh.") from None


def _summarised(reported: _Reported) -> PullRequest:
    results = [
        (check.name or check.context or "unnamed", check.conclusion or check.state or "")
        for check in reported.status_check_rollup or ()
    ]
    failing = tuple(name for name, result in results if result not in (*_PASSED, *_PENDING))
    pending = any(result in _PENDING for _, result in results)
    return PullRequest(
        reported.url,
        reported.title,
        "draft" if reported.is_draft and reported.state == "OPEN" else reported.state.lower(),
        (reported.review_decision or "none").lower().removeprefix("review_").replace("_", " "),
        (reported.mergeable or "unknown").lower(),
        "failing" if failing else "pending" if pending else "passing" if results else "none",
        failing,
    )
