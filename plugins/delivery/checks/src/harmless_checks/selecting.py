"""Narrowing the checks to those that some changed files bear on. In doubt, a check runs whole."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from harmless_hookspecs import Session, is_inside, replace
from harmless_process import GitError, GitReader, repository_root

from .discovery import Check
from .settings import WRITTEN

_PROSE = (".md", ".markdown", ".rst", ".adoc")
_LANGUAGES = {
    "pytest": (".py", ".pyi", "pyproject.toml", "pytest.ini", "tox.ini", "setup.cfg", "uv.lock"),
    "npm": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", "package.json", "-lock.json"),
    "cargo": (".rs", "Cargo.toml", "Cargo.lock"),
    "go": (".go", "go.mod", "go.sum"),
}
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py")
_MOST_TARGETS = 100
_STATUS = ("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules")


def concerns(check: Check, path: str) -> bool:
    """A file of no known language may be any test's data."""
    owners = [name for name, endings in _LANGUAGES.items() if path.endswith(endings)]
    if path.lower().endswith(_PROSE):
        return False
    return check.name in owners or not owners or check.name not in _LANGUAGES


async def changed_files(session: Session) -> list[str] | None:
    """From the workspace's root: what git has not committed, or else what this session wrote.

    None if neither can tell.
    """
    cwd = session.cwd
    if root := repository_root(cwd):
        reader = GitReader(root, cwd, session.harness.child_environment())
        try:
            listing, whole = await reader.read(*_STATUS, "--", ".", limit=1_000_000)
        except GitError:
            return None
        if not whole:
            return None
        paths = [str(root / os.fsdecode(entry[3:])) for entry in listing.split(b"\0") if entry]
    elif not (paths := list(session.state(WRITTEN).get())):
        return None
    names = [os.path.relpath(path, cwd) for path in paths if is_inside(path, [cwd])]
    return sorted(name for name in names if not {"__pycache__", ".harmless"} & {*name.split("/")})


def narrowed(checks: Sequence[Check], changed: Sequence[str], root: Path) -> list[Check]:
    chosen = []
    for check in checks:
        if not (files := [path for path in changed if concerns(check, path)]):
            continue
        finder = {"pytest": _python_tests, "go": _go_packages}.get(check.name)
        found = [finder(root, Path(path)) for path in files] if finder and check.runner else []
        targets = sorted({f"./{target}" for each in found for target in each})
        if found and all(found) and len(targets) <= _MOST_TARGETS:
            command = f"{check.command.removesuffix(' ./...')} {shlex.join(targets)}"
            chosen.append(replace(check, command=command))
        else:
            chosen.append(check)
    return chosen


def _python_tests(root: Path, path: Path) -> list[Path]:
    if path.suffix != ".py" or not (root / path).is_file():
        return []
    if _PYTHON_TEST.fullmatch(path.name):
        return [path]
    names = f"test_{path.stem}.py", f"{path.stem}_test.py"
    beside = [root / path.parent / name for name in names]
    apart = [test for top in ("tests", "test") for test in (root / top).rglob("*.py")]
    return [t.relative_to(root) for t in (*beside, *apart) if t.name in names and t.is_file()]


def _go_packages(root: Path, path: Path) -> list[Path]:
    tested = path.suffix == ".go" and any((root / path.parent).glob("*_test.go"))
    return [path.parent] if tested else []
