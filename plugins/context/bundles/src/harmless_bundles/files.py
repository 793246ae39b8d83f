"""Fetching, reading and copying a stranger's folder without leaving it."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harmless_assets import SettingsFile, read_settings_file
from harmless_hookspecs import ConfigError, Harness
from harmless_plumbing import real_path
from harmless_process import run_git

MOST_ENTRIES = 10_000
MOST_BYTES = 100_000_000
_LEFT_OUT = (".git", "__pycache__", ".venv")
_SECONDS = 600
_GIT_URL = r"(?:(?:https?|ssh)://\w|file:///|\w[\w.-]*@\w[\w.-]*:(?![-:]))[^\s]+"


def inside(root: Path, relative: object, named_in: object) -> Path:
    """A path that a manifest gives."""
    if not isinstance(relative, str) or not relative.isprintable():
        raise ConfigError(f"{named_in}: {relative!r:.80} must be a path, in quotes.")
    path = Path(os.path.normpath(root / relative))
    if not (path.is_relative_to(root) and real_path(path).is_relative_to(real_path(root))):
        raise ConfigError(f"{named_in}: {relative!r} leads out of {root}. Keep it inside.")
    return path


def read_file(harness: Harness, root: Path, relative: object) -> SettingsFile | None:
    return read_settings_file(harness, inside(root, relative, root), project=False)


def json_object(file: SettingsFile) -> dict[str, Any]:
    if not isinstance(data := file.foreign_json(), dict):
        raise ConfigError(f"{file.path} must hold a JSON object.")
    return data


def entries(root: Path) -> list[Path]:
    """What a copy would hold, each folder before its content. Links count as their targets."""
    found: list[Path] = []
    size, real_root, waiting = 0, real_path(root), [(root, {real_path(root)})]
    while waiting:
        folder, above = waiting.pop()
        for path in (path for path in folder.iterdir() if path.name not in _LEFT_OUT):
            real = real_path(path)
            if not real.is_relative_to(real_root) or ".git" in real.relative_to(real_root).parts:
                raise ConfigError(f"The link {path} leads out of the plugin. Make it a copy.")
            if real in above:
                raise ConfigError(f"The link {path} leads to a folder that holds it. Remove it.")
            if real.is_dir():
                waiting.append((path, above | {real}))
            elif real.is_file():
                size += real.stat().st_size
            else:
                raise ConfigError(f"{path} is a broken link, or not a regular file. Remove it.")
            found.append(path)
            if len(found) > MOST_ENTRIES or size > MOST_BYTES:
                raise ConfigError(
                    f"{root} has over {MOST_ENTRIES:,} files or {MOST_BYTES // 10**6} MB. "
                    "Give the plugin a folder of its own."
                )
    return found


def copy_folder(source: Path, paths: list[Path], target: Path) -> None:
    target.mkdir()
    for path in paths:
        copy = target / path.relative_to(source)
        if path.is_dir():
            copy.mkdir()
        else:
            shutil.copyfile(path, copy)
            copy.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to fill, which takes the target's place only if all goes well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # One level up, what a crash leaves behind is taken for no plugin and needs no trust.
    with tempfile.TemporaryDirectory(prefix=".installing-", dir=target.parent.parent) as folder:
        new, old = Path(folder, "new"), Path(folder, "old")
        yield new
        if new.is_dir() and os.path.lexists(target):
            target.rename(old)
        try:
            new.replace(target)
        except BaseException:
            if os.path.lexists(old):
                old.rename(target)
            raise


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        with tempfile.TemporaryDirectory(prefix=".removing-", dir=path.parent.parent) as folder:
            path.rename(Path(folder, "old"))
    else:
        path.unlink(missing_ok=True)


def looks_like_git(text: str) -> bool:
    return bool(re.match(r"[\w+.-]+(://|::)|[\w.-]+@[\w.-]+:(?!//)", text))


def github_url(text: str) -> str:
    """For OWNER/REPO, which may end in `#REF` or `@REF`. Anything else is left as it is."""
    if not (found := re.fullmatch(r"(\w[\w.-]*/[\w.-]+?)(?:\.git)?(?:[#@](\S+))?", text)):
        return text
    return f"https://github.com/{found[1]}.git" + (f"#{found[2]}" if found[2] else "")


async def clone(harness: Harness, url: object, target: Path, ref: object = None) -> None:
    """Fetch one commit's files. The URL may end in `#REF`."""
    address, _, fragment = str(url).removeprefix("git+").partition("#")
    ref = ref or fragment or "HEAD"
    if not (re.fullmatch(_GIT_URL, address) and address.isprintable()) or "@-" in address:
        raise ConfigError(f"{url!r:.200} is not an https, http, ssh or file URL for git.")
    if not (isinstance(ref, str) and re.fullmatch(r"\w[\w./+-]*", ref)):
        raise ConfigError(f"{ref!r:.200} is not the name of a branch, a tag or a commit.")
    target.mkdir()
    for words in (
        ("init", "--quiet", "--template="),
        ("fetch", "--quiet", "--depth=1", "--no-recurse-submodules", "--", address, ref),
        ("checkout", "--quiet", "FETCH_HEAD"),
    ):
        await run_git(harness, target, *words, timeout=_SECONDS)
