"""What each checkout holds, and removing those that hold nothing of their own."""

from collections.abc import Sequence

from harmless_hookspecs import ConfigError, Value, counted, did_you_mean, replace
from harmless_process import GitError

from .places import BRANCH_PREFIX, Checkout, exclusively, owners
from .repository import Registration, Repository, git_in

_MOST_NAMED = 3


class Report(Value, frozen=True):
    name: str
    path: str
    branch: str | None
    """None if its HEAD is detached."""
    owners: list[str]
    reasons: list[str]
    """Why it must be kept."""
    removed: bool = False


async def survey(repository: Repository) -> list[Report]:
    async with exclusively(repository.checkouts_dir):
        found = await _chosen(repository, ())
        return [await _examine(repository, *each, spare_ignored=True) for each in found]


async def prune(
    repository: Repository, names: Sequence[str], *, ignored: bool, dry_run: bool
) -> list[Report]:
    reports = []
    async with exclusively(repository.checkouts_dir):
        for checkout, facts in await _chosen(repository, names):
            report = await _examine(repository, checkout, facts, spare_ignored=not ignored)
            if not (report.reasons or dry_run):
                report = await _remove(repository, checkout, report)
            reports.append(report)
    return reports


async def _chosen(
    repository: Repository, names: Sequence[str]
) -> list[tuple[Checkout, Registration]]:
    found = await repository.registered()
    for path in repository.checkouts_dir.glob("[!.]*"):
        found.setdefault(Checkout(path), {})
    known = [checkout.name for checkout in found]
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or " `harmless worktree list` shows them."
            raise ConfigError(f"There is no worktree {name!r}, so none was removed.{hint}")
    chosen = (each for each in found.items() if not names or each[0].name in names)
    return sorted(chosen, key=lambda each: each[0].name)


async def _examine(
    repository: Repository, checkout: Checkout, facts: Registration, *, spare_ignored: bool
) -> Report:
    branch = facts.get("branch", "").removeprefix("refs/heads/") or None
    live = owners(checkout)
    reasons = [f"in use by session {owner[:8]}" for owner in live]
    if checkout.path == repository.root and not live:
        reasons.append("it is the current folder")
    if "locked" in facts:
        reasons.append(f"locked: {facts['locked'] or 'see `git worktree unlock`'}")
    if not facts:
        reasons.append("git does not know it as a worktree")
    else:
        try:
            if count := await _unmerged(repository, checkout, facts["HEAD"], branch):
                reasons.append(counted(count, "unmerged commit"))
            if checkout.path.exists():
                reasons += await _loose_files(repository, checkout, spare_ignored)
        except GitError as error:
            reasons.append(str(error))
    return Report(checkout.name, str(checkout.path), branch, live, reasons)


async def _unmerged(
    repository: Repository, checkout: Checkout, head: str, branch: str | None
) -> int:
    """Commits that are on no branch of the user's, other than one that is checked out there."""
    tips = filter(None, (head, await repository.commit_of(f"refs/heads/{checkout.branch}")))
    own = [f"--exclude={name}" for name in (f"{BRANCH_PREFIX}*", branch) if name]
    return int(await repository.git("rev-list", "--count", *tips, "--not", *own, "--branches"))


async def _loose_files(
    repository: Repository, checkout: Checkout, spare_ignored: bool
) -> list[str]:
    if not (checkout.path / ".git").is_file():
        return ["its .git file is missing"]
    git = git_in(repository.harness, checkout.path)
    status = await git(
        *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"),
        *("--ignore-submodules=dirty", f"--ignored={'matching' if spare_ignored else 'no'}"),
    )
    groups: dict[str, list[str]] = {}
    for entry in filter(None, status.split("\0")):
        kind = {"??": "untracked files", "!!": "ignored files"}.get(entry[:2], "changed files")
        groups.setdefault(kind, []).append(entry[3:])
    # `git status` is blind to files that are marked assume-unchanged or skip-worktree.
    for entry in filter(None, (await git("ls-files", "-v", "-z")).split("\0")):
        if (entry[0].islower() or entry[0] == "S") and (checkout.path / entry[2:]).exists():
            groups.setdefault("files that git is told not to check", []).append(entry[2:])
    return [f"{kind} ({_some(names)})" for kind, names in groups.items()]


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {rest} more" * (rest > 0)


async def _remove(repository: Repository, checkout: Checkout, report: Report) -> Report:
    # Git checks the files once more, and must do so with that checkout's filters off.
    git = git_in(repository.harness, checkout.path) if checkout.path.exists() else repository.git
    try:
        await git("worktree", "remove", str(checkout.path))
    except GitError as error:
        return replace(report, reasons=[str(error)])
    if report.branch == checkout.branch:
        await repository.git("branch", "--quiet", "-D", checkout.branch)
    return replace(report, removed=True)
