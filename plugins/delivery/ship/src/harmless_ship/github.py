"""What gh says of a pull request."""

import re
import shlex
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import msgspec

from harmless_hookspecs import HarmlessError, Session, Value, printable
from harmless_process import find_program

from .gate import execute, through_gate
from .repository import Repository

T = TypeVar("T")
_Time = Annotated[datetime, msgspec.Meta(tz=True)]

_FIELDS = (
    "--json=url,title,state,isDraft,reviewDecision,mergeable,statusCheckRollup,"
    "isCrossRepository,headRepositoryOwner"
)
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED", "STALE")
_CHECKS_LISTED = 100
_NEVER = datetime.min.replace(tzinfo=UTC)
"""How gh writes a time that has not come."""


class _Check(Value, frozen=True, rename="camel"):
    """A check run has a name and a conclusion, and a commit status a context and a state."""

    name: str = ""
    workflow_name: str = ""
    conclusion: str = ""
    context: str = ""
    state: str = ""
    started_at: _Time = _NEVER
    completed_at: _Time = _NEVER

    @property
    def result(self) -> str:
        return self.conclusion or self.state

    @property
    def job(self) -> tuple[str, ...]:
        return self.workflow_name, self.name, self.context

    def replaces(self, other: "_Check") -> bool:
        """Runs side by side, as for a push and for its pull request, both count."""
        if self.job != other.job or not other.result:
            return False
        if self.started_at == _NEVER:  # It waits in a queue.
            return not self.result
        if other.result == "CANCELLED":
            return self.result != "CANCELLED" and self.started_at >= other.started_at
        return self.started_at > other.started_at and self.started_at >= other.completed_at


class _Owner(Value, frozen=True):
    login: str = ""


class _Reported(Value, frozen=True, rename="camel"):
    url: str
    state: str
    title: str = ""
    is_draft: bool = False
    review_decision: str | None = None
    mergeable: str | None = None
    status_check_rollup: list[_Check] | None = None
    is_cross_repository: bool = False
    head_repository_owner: _Owner | None = None

    @property
    def owner(self) -> str:
        return (self.head_repository_owner or _Owner()).login.lower()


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


async def open_for(repository: Repository, branch: str) -> PullRequest | None:
    # Not `pr view`, which takes a branch named 12 for pull request 12.
    words = "list", f"--head={branch}", "--limit=1000", _FIELDS
    listed = await _ask(repository.session, list[_Reported], *words)
    ours, others = await _owners(repository, branch)
    # Anyone's fork may have a branch of this name. After a transfer, our URL names the old owner.
    found = [each for each in listed if ours and each.owner == ours] or [
        each for each in listed if not (each.is_cross_repository or each.owner in others)
    ]
    if found and len(found[0].status_check_rollup or ()) >= _CHECKS_LISTED:
        return await view(repository.session, found[0].url)
    return _summarised(found[0]) if found else None


async def head_of(repository: Repository, branch: str) -> str:
    """In a fork gh turns to `upstream`, where a bare name would be that repository's branch."""
    ours, others = await _owners(repository, branch)
    return f"{ours}:{branch}" if ours and others else branch


async def _owners(repository: Repository, branch: str) -> tuple[str, set[str]]:
    """Of the repository that the branch is pushed to, and of the other remotes."""
    remotes = (await repository.text("remote")).splitlines()
    urls = {
        name: await repository.text("config", "--get", f"remote.{name}.url") for name in remotes
    }
    # `gh pr checkout` puts a fork's URL here.
    named = await repository.text("config", "--get", f"branch.{branch}.pushRemote")
    remote = named or await repository.remote(branch)
    pushed = await repository.text("config", "--get", f"remote.{remote}.pushurl")
    ours = _owner(pushed or urls.get(remote, remote))
    return ours, set(map(_owner, urls.values())) - {ours, ""}


def _owner(url: str) -> str:
    found = re.search(r":(?:.*/)?([\w.-]+)/[^/]+/?$", url)
    return found[1].lower() if found else ""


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
    runs = reported.status_check_rollup or ()
    checks = [run for run in runs if not any(other.replaces(run) for other in runs)]
    failed = [check for check in checks if check.result not in (*_PASSED, *_PENDING)]
    pending = any(check.result in _PENDING for check in checks)
    return PullRequest(
        reported.url,
        reported.title,
        "draft" if reported.is_draft and reported.state == "OPEN" else reported.state.lower(),
        (reported.review_decision or "none").lower().removeprefix("review_").replace("_", " "),
        (reported.mergeable or "unknown").lower(),
        "failing" if failed else "pending" if pending else "passing" if checks else "none",
        tuple(dict.fromkeys(check.name or check.context or "unnamed" for check in failed)),
    )
