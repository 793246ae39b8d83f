"""Which checks a project has, going by its files. Nothing is run to find out."""

import asyncio
import json
import re
from collections.abc import Iterator
from pathlib import Path

from harmless_hookspecs import Harness, Session, Value
from harmless_plumbing import text_or_empty
from harmless_process import find_program

from .settings import ChecksSettings

_MOST_BYTES = 1_000_000
_PYTEST_SETTINGS = {
    "pytest.ini": "",
    "pytest.toml": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_PYTEST_FILES = [
    f"{folder}{name}"
    for folder in ("", "tests/", "test/", "tests/*/", "*/tests/")
    for name in ("test_*.py", "*_test.py")
]
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run"}


class Check(Value, frozen=True):
    name: str
    """One of "pytest", "npm", "cargo", "go" and "make", or a configured command itself."""
    command: str
    """A shell line, to run at the root of the workspace."""
    source: str = "settings"
    """Or the file that it was discovered by."""
    runner: str = ""
    """The start of a discovered command, to which the names of tests can be added."""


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
    found = [*_pytest(root), *_npm(root)]
    if (root / "Cargo.toml").is_file():
        found.append(Check("cargo", "cargo test", "Cargo.toml", "cargo test"))
    if (root / "go.mod").is_file():
        found.append(Check("go", "go test ./...", "go.mod", "go test"))
    return [*found, *_make(root, found)]


def _pytest(root: Path) -> Iterator[Check]:
    runner = _pytest_runner(root)
    for name, mark in _PYTEST_SETTINGS.items():
        if (root / name).is_file() and mark in text_or_empty(root / name, _MOST_BYTES):
            yield Check("pytest", runner, name, runner)
            return
    if test := next((path for pattern in _PYTEST_FILES for path in root.glob(pattern)), None):
        # With no settings, tests commonly count on importing from the root.
        yield Check("pytest", f"{runner} -o pythonpath=.", str(test.relative_to(root)), runner)


def _pytest_runner(root: Path) -> str:
    for program in (".venv/bin/pytest", "venv/bin/pytest"):
        if (root / program).is_file():
            return program
    for manager in ("uv", "poetry"):
        if (root / f"{manager}.lock").is_file() and find_program(manager):
            return f"{manager} run pytest"
    return "pytest" if find_program("pytest") else "python3 -m pytest"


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
