"""Where a repository stands, read without running anything that it configures."""

import os

from harmless_hookspecs import ConfigError, HarmlessError, Session, Value
from harmless_process import GitFailed, GitReader, repository_root

MOST_BYTES = 32_000_000
NOT_INSIDE = "--ignore-submodules=dirty"
CACHE = "__pycache__"
"""Running the tests leaves it behind, and unlike other tools' caches it does not ignore itself."""
USUAL_BASES = ("main", "master", "trunk")
_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class TooLarge(HarmlessError):
    def __init__(self) -> None:
        super().__init__(
            f"The changes are over {MOST_BYTES // 1_000_000} MB, too much to scan. Add the large "
            "files to .gitignore, or to the setting ship.unscanned."
        )


class Change(Value, frozen=True):
    path: str
    status: str
    """Git's two letters: the index, then the work tree."""

    @property
    def staged(self) -> bool:
        return self.status[0] not in " ?"

    @property
    def unmerged(self) -> bool:
        return "U" in self.status or self.status in ("AA", "DD")


class Repository:
    def __init__(self, session: Session) -> None:
        root = repository_root(session.cwd) if session.harness.has_project else None
        if root is None:
            raise ConfigError("This needs a git repository. Run `git init`, or start in one.")
        self.session, self.root = session, root
        self._git = GitReader(root, root, session.harness.child_environment())

    async def read(self, *words: str) -> bytes:
        # A push sends the real objects, whatever `git replace` shows in their place.
        output, whole = await self._git.read("--no-replace-objects", *words, limit=MOST_BYTES)
        if not whole:
            raise TooLarge
        return output

    async def text(self, *words: str) -> str:
        return os.fsdecode(await self.read(*words)).removesuffix("\n")

    async def log(self, *words: str) -> str:
        return await self.text("log", "--no-show-signature", "--no-color", "--no-follow", *words)

    async def resolve(self, ref: str) -> str:
        return await self.text("rev-parse", "--quiet", "--verify", ref)

    async def head_or_nothing(self) -> str:
        """What to compare with: before the first commit, the empty tree."""
        return await self.resolve("HEAD") or await self.text("hash-object", "-ttree", os.devnull)

    async def branch(self) -> str:
        return (await self.text("symbolic-ref", "--quiet", "HEAD")).removeprefix("refs/heads/")

    async def changes(self) -> tuple[Change, ...]:
        query = "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", NOT_INSIDE
        entries = (await self.text(*query)).split("\0")[:-1]
        found = (Change(entry[3:], entry[:2]) for entry in entries)
        return tuple(each for each in found if each.staged or f"/{CACHE}/" not in f"/{each.path}")

    async def unfinished(self) -> str | None:
        folder = await self.text("rev-parse", "--absolute-git-dir")
        return next((v for k, v in _UNFINISHED.items() if os.path.exists(f"{folder}/{k}")), None)

    async def remote(self, branch: str, wanted: str | None = None) -> str:
        """The remote that git would push to, or "" if none stands out."""
        remotes = (await self.text("remote")).splitlines()
        if wanted is not None and wanted not in remotes:
            known = ", ".join(remotes) or "none"
            raise ConfigError(f"There is no remote {wanted!r}. The remotes are: {known}.")
        if wanted or len(remotes) < 2:
            return wanted or "".join(remotes)
        keys = f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"
        named = [await self.text("config", "--get", key) for key in keys]
        return next((name for name in (*named, "origin") if name in remotes), "")

    async def base(self, remote: str) -> str:
        """The branch that pull requests go to, or "" if none stands out."""
        prefix = f"refs/remotes/{remote}/"
        try:
            if remote and (target := await self.text("symbolic-ref", "--quiet", f"{prefix}HEAD")):
                return target.removeprefix(prefix)
        except GitFailed:
            pass  # The remote has never been asked for its default branch.
        for name in USUAL_BASES:
            if await self.tip(remote, name):
                return name
        return ""

    async def tip(self, remote: str, branch: str) -> str:
        """A branch's last commit: on the remote if it is known there, or else here."""
        there = await self.resolve(f"refs/remotes/{remote}/{branch}")
        return there or await self.resolve(f"refs/heads/{branch}")

    async def count(self, *revisions: str) -> int:
        return int(await self.text("rev-list", "--count", *revisions, "--"))

    async def subjects(self, since: str) -> list[str]:
        """Of the latest commits after `since`, oldest first."""
        span = f"{since}..HEAD" if since else "HEAD"
        found = await self.log("--format=%s", "--no-merges", "--reverse", "-50", span, "--")
        return list(filter(None, found.split("\n")))


def unpushed(remote: str) -> tuple[str, ...]:
    """Revisions for the commits that a push would send."""
    return "HEAD", "--not", f"--remotes={remote}" if remote else "--remotes"
