"""Where assets are looked for: every vendor's folder, from the home folder to the project."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

from harmless_hookspecs import Harness, Value, hookspec, is_inside

from .foreign import claude_home, codex_home

AssetKind = Literal["skills", "commands", "agents", "output-styles", "workflows"]
Warn = Callable[[str], None]

VENDORS = (".agents", ".codex", ".claude", ".grok", ".harmless")
_SUFFIXES = {"agents": (".md", ".toml"), "workflows": (".hw",)}
_DEEPEST = 6
_MOST_FOLDERS = 20_000


class AssetFolder(Value, frozen=True):
    path: Path
    """A folder of assets, a single file, or a single skill's folder. It need not exist."""
    scope: Literal["user", "project"]
    bundle: str = ""
    """The name of the bundle that it is part of, which makes `bundle:name` a name too."""
    root: Path | None = None
    """The bundle's own folder: `${CLAUDE_PLUGIN_ROOT}`."""
    data: Path | None = None
    """Where the bundle may keep files: `${CLAUDE_PLUGIN_DATA}`."""
    claude: bool = False
    """It was written for Claude Code, so its fields mean what they do there."""


class AssetHooks:
    """Every plugin that calls `added_folders` returns this from `register_hookspecs`."""

    @staticmethod
    @hookspec
    def register_asset_folders(harness: Harness, kind: AssetKind) -> Iterable[AssetFolder] | None:
        """Add places that hold assets of this kind, weakest first. It may be asked every turn."""


async def added_folders(harness: Harness, kind: AssetKind) -> list[AssetFolder]:
    """The user's folders, then the project's. A chat has only the user's."""
    answers = await harness.hooks.collect("register_asset_folders", harness=harness, kind=kind)
    folders = [f for answer in answers for f in answer if f.scope == "user" or harness.has_project]
    return sorted(folders, key=lambda folder: folder.scope == "project")


class Source(Value, frozen=True):
    folder: AssetFolder
    kind: AssetKind
    ours: bool = False
    """It was written for Harmless, so a skill's `allowed-tools` is a limit."""
    boundary: Path | None = None
    """No link may lead out of it. The user's own folders have none."""
    codex: bool = False


async def asset_sources(harness: Harness, kind: AssetKind) -> list[Source]:
    """Weakest first."""
    home = Path.home().resolve()
    added = await added_sources(harness, kind)
    found = [source for source in added if source.folder.scope == "user"]
    if kind == "commands":
        found.append(Source(AssetFolder(codex_home() / "prompts", "user"), kind, codex=True))
    found += level_sources(home, kind)
    found += [Source(AssetFolder(top / kind, "user"), kind, True) for top in harness.config_dirs]
    for level in _levels(harness.project, home) if harness.has_project else ():
        found += level_sources(level, kind)
    return found + [source for source in added if source.folder.scope == "project"]


def level_sources(level: Path, kind: AssetKind) -> list[Source]:
    boundary = None if level == Path.home().resolve() else repository(level)
    scope: Literal["user", "project"] = "project" if boundary else "user"
    moved = {} if boundary else {".claude": claude_home(), ".codex": codex_home()}
    tops = {vendor: moved.get(vendor, level / vendor) for vendor in VENDORS}
    return [
        Source(AssetFolder(top / kind, scope), kind, vendor == ".harmless", boundary)
        for vendor, top in tops.items()
    ]


async def added_sources(harness: Harness, kind: AssetKind) -> list[Source]:
    def boundary(folder: AssetFolder) -> Path | None:
        if folder.scope == "user":
            return None
        project, top = repository(harness.project), folder.root or folder.path
        return project if is_inside(top, [project]) else top.resolve()

    folders = await added_folders(harness, kind)
    return [Source(folder, kind, not folder.claude, boundary(folder)) for folder in folders]


def files_of(source: Source, warn: Warn) -> Iterator[tuple[str, bool]]:
    """Each file that defines one, and whether a link leads to it."""
    top = str(source.folder.path)
    if not os.path.lexists(top) or not _may_follow(source, top, warn):
        return
    linked = os.path.realpath(top) != top
    if not os.path.isdir(top):
        yield top, linked
        return
    lone = os.path.join(top, "SKILL.md")
    if source.folder.bundle and source.kind == "skills" and os.path.lexists(lone):
        yield from [(lone, True)] if _may_follow(source, lone, warn) else []
        return
    waiting, followed = [(top, linked, 0)], {os.path.realpath(top)}
    for count, (folder, linked, depth) in enumerate(waiting):
        if count == _MOST_FOLDERS:
            warn(f"{top} has over {_MOST_FOLDERS:,} folders, and the rest are not searched.")
            return
        for entry in _entries(folder, warn):
            name, is_link = entry.name.lower(), entry.is_symlink()
            wanted = (
                name == "skill.md" if source.kind == "skills" else name.endswith(_suffixes(source))
            )
            is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
            if not (wanted or is_folder) or (is_link and not _may_follow(source, entry.path, warn)):
                continue
            if not is_folder:
                yield entry.path, linked or is_link
            elif depth < _DEEPEST and not (is_link and _seen(entry.path, followed)):
                waiting.append((entry.path, linked or is_link, depth + 1))


def _suffixes(source: Source) -> tuple[str, ...]:
    return _SUFFIXES.get(source.kind, (".md",))


def _seen(link: str, followed: set[str]) -> bool:
    real = os.path.realpath(link)
    seen = real in followed or is_inside(os.path.realpath(os.path.dirname(link)), [real])
    followed.add(real)
    return seen


def _entries(folder: str, warn: Warn) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            shown = [e for e in entries if e.name[0] != "." and e.name != "node_modules"]
    except OSError as error:
        warn(f"{folder} is skipped: it cannot be read: {error.strerror}.")
        return []
    return sorted(shown, key=lambda entry: entry.name)


def _may_follow(source: Source, path: str, warn: Warn) -> bool:
    real = os.path.realpath(path)
    if source.boundary is None:
        return True
    if not is_inside(real, [source.boundary]):
        warn(f"{path} is skipped: a link leads out of {source.boundary}. Copy the files in.")
    elif os.path.isfile(real) and not real.lower().endswith(_suffixes(source)):
        kind = "workflow" if source.kind == "workflows" else "Markdown"
        warn(f"{path} is skipped: it is not a {kind} file.")
    else:
        return True
    return False


def repository(folder: Path) -> Path:
    """The root of its repository, or else itself. A home folder kept in git does not count."""
    home = Path.home().resolve()
    above = (level for level in (folder, *folder.parents) if not home.is_relative_to(level))
    return next((level for level in above if os.path.lexists(level / ".git")), folder)


def _levels(project: Path, home: Path) -> list[Path]:
    """Outside home they start at the repository: anyone may have written to /tmp."""
    top = home if project.is_relative_to(home) else repository(project)
    downwards = reversed((project, *project.parents))
    return [level for level in downwards if level.is_relative_to(top) and level != home]
