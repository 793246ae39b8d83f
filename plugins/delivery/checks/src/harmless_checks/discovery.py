"""Which checks a project has, and which of them some changed files bear on. No check is run."""

import asyncio
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harmless_hookspecs import Harness, Session, Value, hookspec, is_inside, replace
from harmless_plumbing import text_or_empty
from harmless_process import GitError, GitReader, repository_root

from .python import python_check
from .settings import WRITTEN, ChecksSettings

_MOST_BYTES = 1_000_000
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run"}
_PROSE = (".md", ".markdown", ".rst", ".adoc")
_LANGUAGES = {
    "pytest": (".py", ".pyi", "pyproject.toml", "pytest.ini", "tox.ini", "setup.cfg", "uv.lock"),
    "unittest": (".py", ".pyi", "pyproject.toml", "setup.cfg", "uv.lock"),
    "npm": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", "package.json", "-lock.json"),
    "cargo": (".rs", "Cargo.toml", "Cargo.lock"),
    "go": (".go", "go.mod", "go.sum"),
}
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py")
_MOST_TARGETS = 100
_STATUS = ("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules")


@hookspec
def configured_checks(harness: Harness) -> Iterable[str] | None:
    """Name the commands to use if `checks.commands` is empty. It cannot wait for anything."""


class Check(Value, frozen=True):
    name: str
    """One of "pytest", "unittest", "npm", "cargo", "go" and "make", or a configured command."""
    command: str
    """A shell line, to run at the root of the workspace."""
    source: str = "settings"
    """Or the file that it was discovered by."""
    runner: str = ""
    """The start of a discovered command, without its arguments."""


async def find_checks(session: Session) -> list[Check]:
    """The configured commands, or else those that the workspace's files suggest."""
    return await checks_in(session.harness, session.cwd)


async def checks_in(harness: Harness, folder: Path) -> list[Check]:
    if not harness.has_project:
        return []
    return configured(harness) or await asyncio.to_thread(discover, folder)


def configured(harness: Harness) -> list[Check]:
    commands = harness.settings(ChecksSettings).commands
    if not commands:
        answers = harness.hooks.at_once("configured_checks", {"harness": harness}, [str])
        commands = tuple(command for answer in answers for command in answer)
    return [Check(command, command) for command in dict.fromkeys(map(str.strip, commands))]


def discover(root: Path) -> list[Check]:
    found = [Check(*facts)] if (facts := python_check(root)) else []
    found += _npm(root)
    if (root / "Cargo.toml").is_file():
        found.append(Check("cargo", "cargo test", "Cargo.toml", "cargo test"))
    if (root / "go.mod").is_file():
        found.append(Check("go", "go test ./...", "go.mod", "go test"))
    return [*found, *_make(root, found)]


def _npm(root: Path) -> Iterator[Check]:
    try:
        script = json.loads(text_or_empty(root / "package.json", _MOST_BYTES))["scripts"]["test"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return
    if isinstance(script, str) and script.strip() and "no test specified" not in script:
        manager = next((m for lock, m in _NODE_LOCKS.items() if (root / lock).is_file()), "npm")
        yield Check("npm", f"{manager} test", "package.json", f"{manager} test")


def _make(root: Path, others: list[Check]) -> Iterator[Check]:
    """A target that only starts one of the others would run the same tests twice."""
    for name in ("GNUmakefile", "makefile", "Makefile"):
        text = text_or_empty(root / name, _MOST_BYTES)
        for target in ("test", "check"):
            rule = rf"^(?:[\w./-]+ +)*{target}(?: +[\w./-]+)* *::?(?![:=])(.*(?:\n\t.*)*)"
            if found := re.search(rule, text, re.MULTILINE):
                if not any(re.search(rf"\b{other.name}\b", found[1]) for other in others):
                    yield Check("make", f"make {target}", name, f"make {target}")
                return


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
    """In doubt, a check runs whole."""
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
