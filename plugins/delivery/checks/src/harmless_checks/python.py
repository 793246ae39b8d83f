"""How a Python project's tests are run."""

import re
import shlex
from itertools import islice
from pathlib import Path

from harmless_plumbing import text_or_empty
from harmless_process import find_program

_MOST_BYTES = 1_000_000
_MOST_FILES = 2000
_PYTEST_SETTINGS = {
    "pytest.ini": "",
    "pytest.toml": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_FOLDERS = ("", "tests/**/", "test/**/", "*/tests/**/", "src/*/tests/**/")
_TEST_FILES = [
    *(f"{folder}{name}" for folder in _FOLDERS for name in ("test_*.py", "*_test.py")),
    *("tests.py", "test.py", "*/tests.py"),
]
_CASE = r"(?m)^class \w+\(.*TestCase"
_ONLY_FOR_PYTEST = (
    r"(?m)^(?:(?:import|from) pytest\b|(?:async )?def test|class Test\w*(?:\((?:object)?\))?:)"
)


def python_check(root: Path) -> tuple[str, str, str, str] | None:
    """A `Check`'s name, command, source and runner."""
    pytest = _in_environment(root, "pytest") or (
        "pytest" if find_program("pytest") else "python3 -m pytest"
    )
    for name, mark in _PYTEST_SETTINGS.items():
        if (root / name).is_file() and mark in text_or_empty(root / name, _MOST_BYTES):
            return "pytest", pytest, name, pytest
    found = (path for pattern in _TEST_FILES for path in sorted(root.glob(pattern)))
    tests = {
        path.relative_to(root): text_or_empty(path, _MOST_BYTES)
        for path in islice(found, _MOST_FILES)
        if not path.relative_to(root).parts[0].startswith(".")
    }
    cases = [path for path, text in tests.items() if re.search(_CASE, text)]
    named = [path for path in tests if path.stem not in ("test", "tests")]
    if cases and not (named and _wants_pytest(root, {path: tests[path] for path in named})):
        derived = [path for path in named if "def test" in tests[path]]
        runner, command = _unittest(root, sorted({*cases, *derived}))
        return "unittest", command, str(cases[0]), runner
    # With no settings, tests commonly count on importing from the root.
    return ("pytest", f"{pytest} -o pythonpath=.", str(named[0]), pytest) if named else None


def _wants_pytest(root: Path, tests: dict[Path, str]) -> bool:
    """unittest would pass over such tests in silence."""
    folders = {folder for path in tests for folder in path.parents}
    return (
        any((root / name / "bin/pytest").is_file() for name in (".venv", "venv"))
        or any((root / folder / "conftest.py").is_file() for folder in folders)
        or any(re.search(_ONLY_FOR_PYTEST, text) for text in tests.values())
    )


def _unittest(root: Path, tests: list[Path]) -> tuple[str, str]:
    own = _in_environment(root, "python")
    python = own or "python3"
    if "django" in text_or_empty(root / "manage.py", _MOST_BYTES):
        return f"{python} manage.py test", f"{python} manage.py test"
    runner = f"{python} -m unittest"
    # With no environment of its own, a project under src is not installed.
    path = "PYTHONPATH=src " if not own and next(root.glob("src/**/*.py"), None) else ""
    lines = []
    for start, is_usual in dict.fromkeys((_start(root, t), t.match("test*")) for t in tests):
        words = ["-s", str(start)] * (start != Path()) + ["-p", "*_test.py"] * (not is_usual)
        lines.append(f"{path}{runner} discover {shlex.join(words)}".strip())
    return runner, " && ".join(lines)


def _start(root: Path, test: Path) -> Path:
    """unittest's search enters only packages, and before Python 3.12 finding nothing is a pass."""
    return next((f for f in test.parents if not (root / f / "__init__.py").is_file()), Path())


def _in_environment(root: Path, program: str) -> str | None:
    for folder in (".venv", "venv"):
        if (root / folder / "bin" / program).is_file():
            return f"{folder}/bin/{program}"
    for manager in ("uv", "poetry"):
        if (root / f"{manager}.lock").is_file() and find_program(manager):
            return f"{manager} run {program}"
    return None
