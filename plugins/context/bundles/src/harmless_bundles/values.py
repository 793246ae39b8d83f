"""What a bundle is, and where bundles are kept."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from harmless_assets import Foreign, OutsideBundle
from harmless_hookspecs import ConfigError, Harness, Value, hookspec

Scope = Literal["user", "project"]
Servers = dict[str, tuple[Path, dict[str, Any]]]
"""By name, the file and the definition."""


class BundleHooks:
    @staticmethod
    @hookspec
    def register_bundles(harness: Harness) -> Iterable[OutsideBundle] | None:
        """Add bundles that another program installed. It may be asked every turn.

        They rank below those that Harmless installed, and of two with one name the first is used.
        """


class McpServer(Value, frozen=True):
    name: str
    definition: dict[str, Any]
    """As in `mcpServers`. The bundle's two folders are filled in, and other `${VAR}`s are not."""
    file: Path
    bundle: str
    scope: Scope


class HookSource(Value, frozen=True):
    path: Path
    text: str
    events: tuple[tuple[str, str, str, str], ...]
    """Each hook's event, matcher, action, and the reason if it cannot run."""
    problem: str = ""
    """Why hooks that it may have held cannot be read."""


class Bundle(Value, frozen=True):
    name: str
    root: Path
    version: str | None
    description: str
    claude: bool
    assets: dict[str, list[Path]]
    """By kind: folders, single files, or single skills' folders."""
    hooks: list[HookSource]
    servers: Servers
    language_servers: Servers
    programs: Path | None
    """Its `bin` folder."""
    options: dict[str, str]
    """The values of its `userConfig`."""
    secret_options: list[str]
    unused: list[Foreign]
    """The parts that Harmless does nothing with."""
    problems: list[Foreign]
    """The parts that cannot be read."""
    settings_files: list[Path]
    """Each file from which hooks and servers are read, or would be if it were there."""


def checked_name(name: object, what: str) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name)):
        raise ConfigError(
            f"{name!r:.120} cannot be the name of {what}. "
            "Use letters, digits, dots, hyphens and underscores."
        )
    return name


def plugins_folder(harness: Harness, scope: Scope) -> Path:
    return (harness.config_dir if scope == "user" else harness.project / ".harmless") / "plugins"


def scopes(harness: Harness) -> list[Scope]:
    """Weakest first."""
    same = harness.project / ".harmless" in harness.config_dirs
    return ["user", "project"] if harness.has_project and not same else ["user"]


def store(harness: Harness) -> Path:
    """Shared by every overlay, as the packages in Python's environment are."""
    return harness.data_dirs[0] / "bundles"


def data_folder(harness: Harness, scope: Scope, name: str) -> Path:
    """A project's bundle gets no share of what another of the same name has kept."""
    owner = "user" if scope == "user" else harness.project_key
    return harness.data_dir / "bundles" / "data" / owner / name


def packages_record(harness: Harness) -> Path:
    return store(harness) / "packages.json"
