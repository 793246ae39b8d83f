"""What must not leave the machine: conflict markers and likely secrets."""

import asyncio
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from harmless_hookspecs import Value

from .gate import ShipSettings
from .repository import MOST_BYTES, NOT_INSIDE, Repository, TooLarge, unpushed

Line = tuple[str, str, int, str]
"""A commit (or ""), a path, a line number and the line."""

EXEMPT = "ship:allow"
_MARKER = re.compile(r"\ufeff?(?:<{7}|>{7})(?: |\r?$)")
_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    "an AWS key": r"\b(?:AKIA|ASIA)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    "an API token": (
        r"\b(?:sk-|[sr]k_live_|xai-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|pypi-AgE)"
        r"(?=[\w-]{0,99}\d)(?=[\w-]{0,99}[A-Za-z0-9]{12})[\w-]{20}|\b(?:npm|hf)_[A-Za-z0-9]{34}"
    ),
    "a password in a URL": r"://[\w.%-]{1,64}:(?=[^\s@/]{0,99}\d)[^\s@/${}<>]{8,99}@\w",
    "a password or key": (
        r"(?i:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)"
        r"""["']?\s{0,9}[:=]\s{0,9}["']?(?=[\w+/-]{0,99}\d)(?=[\w+/-]{0,99}[A-Za-z])"""
        r"""(?=[\w+/-]{0,99}[A-Za-z0-9]{12})[\w+/=-]{16,200}(?:["']|\s{0,9}$)"""
    ),
}
_SECRETS = {kind: re.compile(shape) for kind, shape in _SHAPES.items()}
_LONG_WORD = re.compile(r"[\w.+/=-]{20,}")
_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.env(?:\.(?!.*(?:example|sample|template|dist|defaults)$)[^/]+)?"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.pgpass|\.git-credentials|[^/]*\.(?:p12|pfx))$",
    re.IGNORECASE,
)
_HUNK = re.compile(r"(@{2,}) [^+]*\+(\d{1,18})")
PATCH = ("-p", "-M", "--no-ext-diff", "--no-textconv", "--submodule=short", NOT_INSIDE)
# --text, because an attribute can make git call any file binary and show none of it.
_ADDED = (*PATCH, "--text", "-U0", "--src-prefix=a/", "--dst-prefix=b/")


class Hazard(Value, frozen=True):
    """It names the place, and never holds the secret."""

    kind: str
    path: str
    line: int
    commit: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}{self.commit and ' in commit ' + self.commit}: {self.kind}"


def find_hazards(lines: Iterable[Line], scrub: Callable[[str], str]) -> list[Hazard]:
    """The first of each kind in each file."""
    found: dict[tuple[str, str, str], Hazard] = {}
    last = None
    for commit, path, number, line in lines:
        named = ["a file of secrets"] if last != path and _SECRET_FILE.search(path) else []
        last = path
        # Without its NULs, UTF-16 reads as ASCII does.
        for kind in chain(named, _kinds(line.replace("\0", ""), scrub)):
            found.setdefault((commit, path, kind), Hazard(kind, path, number, commit))
    return list(found.values())


def _kinds(line: str, scrub: Callable[[str], str]) -> Iterator[str]:
    if EXEMPT in line:
        return
    if _MARKER.match(line):
        yield "a conflict marker"
    elif kind := next((kind for kind, shape in _SECRETS.items() if shape.search(line)), None):
        yield f"likely {kind}"
    # Long words only: a local server's key is often a placeholder such as "not-needed".
    elif scrub(line) != line and any(scrub(word) != word for word in _LONG_WORD.findall(line)):
        yield "one of your own keys"


def lines_of(text: str, path: str, commit: str = "") -> Iterator[Line]:
    return ((commit, path, number, line) for number, line in enumerate(text.split("\n"), 1))


def added_lines(patch: str) -> Iterator[Line]:
    """Of patches, each perhaps under "commit ID". In a merge, the lines that no parent had."""
    commit = path = ""
    parents = number = 0
    for line in patch.split("\n"):
        if line.startswith("commit "):
            commit, parents = line.removeprefix("commit "), 0
        elif line.startswith("diff "):
            parents = 0
        elif hunk := _HUNK.match(line):
            parents, number = len(hunk[1]) - 1, int(hunk[2])
        elif not parents:
            if line.startswith("+++ "):
                path = line[4:].rstrip("\t").strip('"').removeprefix("b/")
            elif line.startswith("rename to "):
                yield commit, line.removeprefix("rename to ").strip('"'), 1, ""
        elif "-" not in line[:parents] and not line.startswith("\\"):
            if line.startswith("+" * parents):
                yield commit, path, number, line[parents:]
            number += 1


async def scan_staged(repository: Repository) -> list[Hazard]:
    return await _scan(repository, await _compared_with_head(repository, "--cached"))


async def scan_work_tree(repository: Repository) -> list[Hazard]:
    tracked = await _compared_with_head(repository)
    query = "ls-files", "-z", "--others", "--exclude-standard", *_paths(repository)
    new = (await repository.text(*query)).split("\0")[:-1]
    return await _scan(repository, chain(tracked, _new_lines(repository, new)))


async def scan_unpushed(repository: Repository, remote: str) -> list[Hazard]:
    """Commit by commit, since a secret that a later commit removes is still sent."""
    commits = unpushed(remote)
    every = "--format=commit %h", "--root", "-c", "--full-history"
    patches = await repository.log(*every, *_ADDED, *commits, *_paths(repository))
    messages = (await repository.log("-z", "--format=%h %B", *commits, "--")).split("\0")
    parts = (message.partition(" ") for message in messages)
    said = (line for commit, _, text in parts for line in lines_of(text, "message", commit))
    return await _scan(repository, chain(added_lines(patches), said))


async def _compared_with_head(repository: Repository, *flags: str) -> Iterator[Line]:
    head = await repository.head_or_nothing()
    patch = await repository.text("diff-index", *flags, *_ADDED, head, *_paths(repository))
    return added_lines(patch)


def _new_lines(repository: Repository, names: list[str]) -> Iterator[Line]:
    paths = {name: repository.root / name for name in names}
    files = {name: path for name, path in paths.items() if path.is_file() and not path.is_symlink()}
    if sum(path.stat().st_size for path in files.values()) > MOST_BYTES:
        raise TooLarge
    for name, path in files.items():
        yield from lines_of(os.fsdecode(path.read_bytes()), name)


def _paths(repository: Repository) -> list[str]:
    globs = repository.session.harness.settings(ShipSettings).unscanned
    return ["--", *(f":(exclude,glob){glob}" for glob in globs if glob)]


async def _scan(repository: Repository, lines: Iterable[Line]) -> list[Hazard]:
    return await asyncio.to_thread(find_hazards, lines, repository.session.harness.scrub)
