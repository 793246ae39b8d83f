"""`harmless plugin new`: filling in the template, and saying what to do with the result."""

import os
import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click

from harmless_hookspecs import CommandContext, ConfigError, Harness
from harmless_plumbing import Verb

_TEMPLATES = Path(__file__).with_name("templates")
_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    ".gitignore": "gitignore",
    "src/harmless_${word}/__init__.py": "plugin.py",
    "tests/test_${word}.py": "test.py",
}
# The tool's name starts with the plugin's, and vendors allow it 64 characters.
_LONGEST_NAME = 40
_TEST_PACKAGES = ("pytest", "pytest-asyncio")


@click.command(cls=Verb)
@click.argument("folder", required=False, type=click.Path())
def new(context: CommandContext, name: str, folder: str | None) -> None:
    """Start a Python plugin: a package with a tool and its tests.

    It is made in FOLDER, which is harmless-NAME unless you name another.
    """
    name = checked_name(context.harness, name)
    target = make_package(context.harness, name, folder or f"harmless-{name}")
    context.print(next_steps(context.harness, name, target))


def checked_name(harness: Harness, typed: str) -> str:
    name = typed.lower().replace("_", "-").removeprefix("harmless-")
    if len(name) > _LONGEST_NAME or not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise ConfigError(
            f"{typed!r:.80} cannot name a plugin. Use up to {_LONGEST_NAME} of a-z, 0-9 and "
            "single hyphens, starting with a letter, as in word-count."
        )
    installed = [plugin.name for plugin in harness.plugins if plugin.source == "installed"]
    if name in installed or _is_installed(f"harmless-{name}"):
        raise ConfigError(f"The name {name!r} is taken by an installed package. Choose another.")
    return name


def make_package(harness: Harness, name: str, folder: str) -> Path:
    path = Path(os.path.expanduser(folder))
    if not (harness.has_project or path.is_absolute()):
        raise ConfigError("There is no project here. Give FOLDER as an absolute path.")
    target = (harness.project / path).resolve()
    if target.exists() and not target.is_dir():
        raise ConfigError(f"{target} is a file. Name another folder after {name}.")
    values = {"name": name, "word": name.replace("-", "_")}
    files = {Template(file).substitute(values): source for file, source in _FILES.items()}
    if there := [file for file in files if os.path.lexists(target / file)]:
        raise ConfigError(
            f"{target} already has {', '.join(there)}, so nothing was written. "
            f"Name another folder after {name}."
        )
    for file, source in files.items():
        template = Template((_TEMPLATES / f"{source}.template").read_text("utf-8"))
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        (target / file).write_text(template.substitute(values), "utf-8")
    return target


def next_steps(harness: Harness, name: str, target: Path) -> str:
    """They use the Python that Harmless is in, because no package index has Harmless."""
    python = sys.executable
    near = target.is_relative_to(harness.project)
    steps = [
        ["cd", os.path.join(".", target.relative_to(harness.project)) if near else str(target)]
    ]
    if missing := [package for package in _TEST_PACKAGES if not _is_installed(package)]:
        if _is_installed("pip"):
            steps.append([python, "-m", "pip", "install", *missing])
        else:
            steps.append(["uv", "pip", "install", "--python", python, *missing])
    steps += [[python, "-m", "pytest"], ["harmless", "plugin", "install", "."]]
    lines = "\n".join(f"  {shlex.join(step)}" for step in steps)
    return f"Made harmless-{name}. To test it, and then to use it:\n\n{lines}"


def _is_installed(package: str) -> bool:
    return find_spec(package.replace("-", "_")) is not None
