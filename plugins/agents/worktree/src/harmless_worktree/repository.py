"""A repository and the checkouts that Harmless makes of it."""

import asyncio
import hashlib
import os
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Self

from harmless_core import write_whole
from harmless_hookspecs import HarmlessError, Harness, Value
from harmless_plumbing import common_git_folder, git_folder, git_text
from harmless_process import GitError, GitReader, repository_root

from .places import Checkout, exclusively, store_of

Git = Callable[..., Awaitable[str]]
Registration = dict[str, str]
"""What `git worktree list` says of one: `HEAD`, `branch`, `locked` and so on."""

UNFINISHED = "not fully made yet, which `harmless worktree enter` completes"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_LONGEST_OUTPUT = 200_000_000


def git_in(harness: Harness, root: Path) -> Git:
    reader = GitReader(root, root, harness.child_environment())

    async def run(*arguments: str) -> str:
        output, whole = await reader.read(*arguments, limit=_LONGEST_OUTPUT)
        if not whole:
            raise GitError(f"`git {arguments[0]}` printed too much to read in {root}.")
        return os.fsdecode(output).removesuffix("\n")

    return run


class Repository(Value, frozen=True):
    harness: Harness
    root: Path
    """The top of the working tree that it was reached through."""
    checkouts_dir: Path
    """The folder of its checkouts, which is the same from every working tree."""
    git: Git

    @classmethod
    async def around(cls, harness: Harness, folder: Path) -> Self:
        if not (root := harness.has_project and repository_root(folder)):
            raise HarmlessError(
                f"A worktree needs a git repository, and {folder} is not in one. "
                "Run `git init` there and make a commit."
            )
        git = git_in(harness, root)
        common = (root / await git("rev-parse", "--git-common-dir")).resolve()
        way = os.path.relpath(common, harness.project)
        for was in harness.former_folders:
            earlier = _checkouts_dir(harness, Path(os.path.normpath(was / way)))
            if _reconnect(common, earlier):
                return cls(harness, root, earlier, git)
        return cls(harness, root, _checkouts_dir(harness, common), git)

    def checkout(self, name: str) -> Checkout:
        if not _NAME.fullmatch(name):
            raise HarmlessError(
                f"{name[:80]!r} cannot name a worktree. Use up to 64 letters, digits, - and _, "
                "starting with a letter or a digit, as in fix-login."
            )
        return Checkout(self.checkouts_dir / name)

    async def registered(self) -> dict[Checkout, Registration]:
        found = {}
        for block in (await self.git("worktree", "list", "--porcelain", "-z")).split("\0\0")[:-1]:
            facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
            path = Path(facts["worktree"])
            if path.parent == self.checkouts_dir and not self._is_anothers(path):
                found[Checkout(path)] = facts
        return found

    def _is_anothers(self, checkout: Path) -> bool:
        """A copy of a repository lists the checkouts of the original as its own."""
        common = common_git_folder(checkout)
        return common.exists() and common != common_git_folder(self.root)

    async def commit_of(self, revision: str) -> str:
        """Empty if there is none."""
        return await self.git("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}")

    async def provide(self, checkout: Checkout) -> bool:
        """Make it unless it is there, and say whether it had to be made. Hold the lock."""
        registered = await self.registered()
        for other in registered:
            # They would be one folder and one branch on macOS.
            if other != checkout and other.name.lower() == checkout.name.lower():
                raise HarmlessError(f"There is a worktree {other.name}. Write its name just so.")
        facts, whole = registered.get(checkout), (checkout.path / ".git").is_file()
        if facts and whole and facts.get("locked") != UNFINISHED:
            return False
        if not (facts and whole):
            # Git could be left with a stale lock on the branch if it were stopped here.
            await asyncio.shield(self._register(checkout, facts))
        # A new reader, since settings can depend on the branch and the folder.
        git = git_in(self.harness, checkout.path)
        left_by_a_kill = checkout.path / await git("rev-parse", "--git-path", "index.lock")
        left_by_a_kill.unlink(missing_ok=True)
        await git("read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
        await self.git("worktree", "unlock", str(checkout.path))
        return True

    async def _register(self, checkout: Checkout, stale: Registration | None) -> None:
        path, branch = str(checkout.path), checkout.branch
        if os.path.lexists(path) and (not os.path.isdir(path) or os.listdir(path)):
            raise HarmlessError(
                f"{path} is not a worktree of this repository, and is left as it is. "
                "Move it away, or choose another name."
            )
        if await self.commit_of(f"refs/heads/{branch}"):
            source = [path, branch]
        elif head := await self.commit_of("HEAD"):
            source = ["-b", branch, path, head]
        else:
            raise HarmlessError(f"{self.root} has no commit for a worktree to start at. Make one.")
        if stale:
            if os.path.isdir(path):
                os.rmdir(path)
            await self.git("worktree", "remove", path)
        lock = "--lock", "--reason", UNFINISHED
        await self.git("worktree", "add", "--quiet", "--no-checkout", *lock, *source)

    def counterpart(self, folder: Path, checkout: Checkout) -> Path:
        """The checkout's own copy of a folder, for a project that is part of a repository."""
        place = checkout.path / folder.relative_to(self.root)
        if place.resolve() != place:
            raise HarmlessError(f"{place} is a link in that worktree. Choose another name.")
        place.mkdir(parents=True, exist_ok=True)
        return place


def _checkouts_dir(harness: Harness, common: Path) -> Path:
    title = common.parent.name if common.name == ".git" else common.stem
    digest = hashlib.sha256(os.fsencode(common)).hexdigest()[:8]
    # Plain characters only: many build tools stumble over others in a path.
    return store_of(harness) / f"{re.sub(r'[^A-Za-z0-9_-]', '_', title)[:40]}-{digest}"


def _reconnect(common: Path, checkouts_dir: Path) -> bool:
    """Point the checkouts of a repository that has moved at its new place. True if it has any.

    `git worktree repair` would change the user's own worktrees too.
    """
    links = {file.parent: Path(git_text(file)) for file in common.glob("worktrees/*/gitdir")}
    ours = {own: link for own, link in links.items() if link.parent.parent == checkouts_dir}
    for own, link in ours.items():
        if link.is_file() and git_folder(link.parent) != own:
            write_whole(link, os.fsencode(f"gitdir: {own}\n"))
    return bool(ours)


async def named_checkout(harness: Harness, name: str, *, start: Path | None = None) -> Path:
    """The folder to work in, in the checkout of this name. It needs no session.

    A new one begins at the HEAD of `start`, which is the project by default. A session that is
    opened there owns the checkout until it closes. Raises `HarmlessError`.
    """
    start = (start or harness.project).resolve()
    repository = await Repository.around(harness, start)
    checkout = repository.checkout(name)
    async with exclusively(repository.checkouts_dir):
        await repository.provide(checkout)
        return repository.counterpart(start, checkout)
