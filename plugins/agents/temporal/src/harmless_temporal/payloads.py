"""All that goes into Temporal's history, and a task's record from it.

The SDK turns dataclasses into JSON.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from urllib.parse import unquote

from harmless_hookspecs import ConfigError, Restrictions
from harmless_tasks import Status, Task

VERSION = 1
WORKFLOW = "harmless.task"
RUN = "harmless.run"
DELIVER = "harmless.deliver"
CARRIED = ("budget", "max_steps", "permissions.deny", "plan.start")
_HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_USER = r"\w[\w.-]*@"
_URL = (
    rf"https?://{_HOST}(?::\d+)?/\S+|ssh://(?:{_USER})?{_HOST}(?::\d+)?/[^\s-]\S*"
    rf"|{_USER}{_HOST}:[^\s:-]\S*|file:///\S.*"
)


@dataclass(frozen=True)
class Limits:
    """What a task adds to its worker's restrictions. Nothing here can loosen them."""

    budget: float | None = None
    max_steps: int | None = None
    deny: list[str] = field(default_factory=list)
    plan: bool = False


@dataclass(frozen=True)
class Order:
    id: str
    prompt: str
    repository: str
    commit: str
    limits: Limits
    deliver: str | None
    started_by: str | None
    attempts: int
    heartbeat_seconds: int
    version: int = VERSION


@dataclass
class Report:
    """Also what a heartbeat carries, as far as it is known."""

    worker: str | None = None
    attempts: int = 0
    log: str = ""
    session_id: str | None = None
    result: str | None = None
    patch: str | None = None
    error: str | None = None
    exit_code: int | None = None
    unapproved: list[str] = field(default_factory=list)
    delivery_error: str | None = None
    version: int = VERSION


def limits_of(restrictions: Restrictions) -> Limits:
    return Limits(
        budget=restrictions.setting("budget"),
        max_steps=restrictions.setting("max_steps"),
        deny=_denied(restrictions),
        plan=bool(restrictions.setting("plan.start")),
    )


def narrowed(own: Restrictions, limits: Limits) -> Restrictions:
    for key, asked in ("budget", limits.budget), ("max_steps", limits.max_steps):
        if asked is not None and (own.setting(key) is None or asked < own.setting(key)):
            own = own.with_setting(key, asked)
    if limits.deny:
        own = own.with_setting("permissions.deny", [*_denied(own), *limits.deny])
    return own.with_setting("plan.start", True) if limits.plan else own


def _denied(restrictions: Restrictions) -> list[str]:
    held = (each for each in restrictions.settings if each.key == "permissions.deny")
    return [rule for each in held for rule in each.value]


def task_of(order: Order, report: Report, status: Status) -> Task:
    return Task(
        id=order.id,
        status=status,
        prompt=order.prompt,
        runner="temporal",
        deliver=order.deliver,
        repository=order.repository,
        commit=order.commit,
        started_by=order.started_by,
        session_id=report.session_id,
        worker=report.worker,
        attempts=report.attempts,
        result=report.result,
        patch=report.patch,
        error=report.error,
        exit_code=report.exit_code,
        unapproved=tuple(report.unapproved),
        delivery_error=report.delivery_error,
        restrictions=narrowed(Restrictions(), order.limits),
    )


def check_url(url: str) -> None:
    if re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/]*@|[^?]*\?", url):
        raise ConfigError(
            "The git URL holds a login or a query, which Temporal would keep in its history. "
            "Leave it out, and give the workers a git credential helper or an SSH key."
        )
    climbs = ".." in re.split("[/:]", unquote(url))
    if len(url) > 2000 or climbs or not (url.isprintable() and re.fullmatch(_URL, url)):
        raise ConfigError(
            f"{url!r:.200} is not a git URL that a worker can fetch. "
            "Write https://HOST/PATH, ssh://HOST/PATH, USER@HOST:PATH or file:///PATH."
        )


def check_commit(commit: str) -> None:
    if not re.fullmatch(r"\w[\w./+-]{0,250}", commit):
        raise ConfigError(f"{commit!r:.200} is not a commit's full hash, a branch or a tag.")


def check_allowed(url: str, patterns: Sequence[str]) -> None:
    """With no patterns, a worker fetches from any server, but nothing from its own disk."""
    if any(fnmatchcase(url, pattern) for pattern in patterns):
        return
    if patterns or url.startswith("file:"):
        raise ConfigError(
            f"This worker may not fetch {url}. Add it to temporal.repositories in the worker's "
            "config.toml."
        )
