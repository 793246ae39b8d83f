"""A git repository of skill folders."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from harmless_assets import VENDORS, AssetFolder, Source
from harmless_hookspecs import ConfigError, HarmlessError, Harness, is_inside, printable
from harmless_plumbing import real_path
from harmless_process import GitFailed, run_git

from .library import Library
from .reading import Skill
from .state import SkillSettings

_CLONE_SECONDS = 120
_PROTOCOLS = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
_MOST_FILES = 2000
_MOST_BYTES = 50_000_000


@asynccontextmanager
async def opened(harness: Harness) -> AsyncIterator[Library]:
    """Its skills, in a clone that lasts as long as the block."""
    if not (address := harness.settings(SkillSettings).registry):
        raise ConfigError(
            "No registry is set. Name a git repository of skill folders: "
            "harmless config set skills.registry URL"
        )
    with tempfile.TemporaryDirectory(prefix="harmless-skills-") as scratch:
        clone = Path(scratch).resolve() / "registry"
        await _clone(harness, os.path.expanduser(address), clone)
        folders = [*(clone / vendor / "skills" for vendor in VENDORS), clone]
        yield Library(
            Source(AssetFolder(f, "project"), "skills", ours=True, boundary=clone) for f in folders
        )


def files_of(skill: Skill) -> dict[str, Path]:
    """Each file by its place in the skill. A link must lead to another of its files."""
    top = Path(skill.path).parent.resolve()
    files, size = {}, 0
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        for path in (Path(folder, name) for name in (*names, *links)):
            place, real = str(path.relative_to(top)), real_path(path)
            if not (is_inside(real, [top]) and real.is_file() and ".git" not in real.parts):
                raise HarmlessError(
                    f"{skill.name} is not added: {printable(place)} is a link that does not "
                    "lead to one of the skill's own files."
                )
            files[place], size = real, size + real.stat().st_size
            if len(files) > _MOST_FILES or size > _MOST_BYTES:
                raise HarmlessError(f"{skill.name} is not added: it is over 2,000 files or 50 MB.")
    return dict(sorted(files.items()))


def install(files: dict[str, Path], target: Path) -> None:
    """The new copy is whole before it takes the place of an old one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".adding-", dir=target.parent) as scratch:
        new = Path(scratch, "new")
        for place, source in files.items():
            (new / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, new / place)
        if os.path.lexists(target):
            target.rename(Path(scratch, "old"))
        new.rename(target)


async def _clone(harness: Harness, address: str, clone: Path) -> None:
    words = "clone", "--quiet", "--depth=1", "--no-local", "--", address, clone
    try:
        await run_git(
            harness, harness.project, *words, variables=_PROTOCOLS, timeout=_CLONE_SECONDS
        )
    except GitFailed as error:
        reason = error.said.partition("\n")[0]
        raise HarmlessError(
            f"The registry cannot be fetched ({reason}). Check skills.registry."
        ) from None
