"""Keeping work off the default branch, unless the user names that branch."""

import re
from datetime import UTC, datetime
from itertools import count
from textwrap import shorten

from harmless_hookspecs import ConfigError, HarmlessError, printable
from harmless_process import GitFailed

from .gate import execute
from .readiness import Readiness
from .repository import USUAL_BASES, Repository

_LONGEST_NAME = 40


def on_default(state: Readiness) -> bool:
    return state.branch in (state.base, *USUAL_BASES)


async def default_of_remote(repository: Repository, remote: str) -> str:
    """A clone may never have learnt it, or may remember an earlier one."""
    url = await repository.text("config", "--get", f"remote.{remote}.pushurl") or remote
    said = await execute(repository.session, "git", "ls-remote", "--symref", "--", url, "HEAD")
    found = re.search(r"(?m)^ref: refs/heads/(.+)\tHEAD$", said)
    return found[1] if found else ""


async def stay_off_default(repository: Repository, state: Readiness) -> HarmlessError:
    name = await name_for(repository, state, await repository.log("--format=%s", "-1"))
    return HarmlessError(
        printable(
            f"Nothing was pushed: {state.branch} is a default branch.\n"
            f"  To push a new branch, for a pull request: /ship push --branch {name}\n"
            f"  To push {state.branch} itself: /ship push --branch {state.branch}"
        )
    )


async def name_for(repository: Repository, state: Readiness, subject: str) -> str:
    """A name that neither this repository nor its remote is known to have."""
    words = " ".join(word[:_LONGEST_NAME] for word in re.findall(r"\w+", subject.lower()))
    stem = shorten(words, _LONGEST_NAME, placeholder="").replace(" ", "-") or "change"
    # A branch `a/b` stands in the way of `a`, and on macOS so does `A`.
    taken = {name.partition("/")[0].lower() for name in await _branches(repository, state)}
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in (*taken, *USUAL_BASES, "head"))


async def require_new(repository: Repository, state: Readiness, name: str) -> None:
    try:
        valid = await repository.text("check-ref-format", "--branch", name) == name
    except (GitFailed, ValueError):
        valid = False
    if not valid:
        raise ConfigError(f"Git does not take {name!r} as a branch's name. Try one like fix-login.")
    if name in await _branches(repository, state):
        raise ConfigError(
            f"There is a branch {name!r} already. Choose a new name, or go there with `git switch`."
        )


async def switch_to_new(repository: Repository, state: Readiness, name: str) -> None:
    """Call it inside `through_gate`."""
    session = repository.session
    await execute(session, "git", "switch", "--no-track", f"--create={name}")
    if on_default(state) and (tip := await repository.tip(state.remote, state.branch)):
        since = datetime.fromtimestamp(int(await repository.log("--format=%ct", "-1", tip)), UTC)
        await session.harness.hooks.collect(
            "work_branched", session=session, base=state.branch, since=since
        )


async def _branches(repository: Repository, state: Readiness) -> list[str]:
    places = "refs/heads/", f"refs/remotes/{state.remote}/"
    refs = (await repository.text("for-each-ref", "--format=%(refname)", *places)).split("\n")
    return [ref.removeprefix(place) for ref in refs for place in places if ref.startswith(place)]
