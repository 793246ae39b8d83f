"""Where instruction files are looked for, and where a link there may lead."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from harmless_hookspecs import is_inside
from harmless_plumbing import real_path

FOR_CLAUDE = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
AGENTS_MD, OVERRIDE = "AGENTS.md", "AGENTS.override.md"
NAMES = (*FOR_CLAUDE, AGENTS_MD, OVERRIDE, "HARMLESS.md", ".harmless/HARMLESS.md")
RULES = ".claude/rules"


def home() -> Path:
    return real_path(os.path.expanduser("~"))


def folders_down_to(cwd: Path) -> list[Path]:
    """From home, or else from just below the root, leaving out shared folders such as /tmp."""
    folders = [cwd, *cwd.parents][:-1]
    if (top := home()) in folders:
        del folders[folders.index(top) + 1 :]
    return [f for f in reversed(folders) if f == cwd or not f.stat().st_mode & stat.S_ISVTX]


def files_in(folder: Path, fallbacks: Sequence[str] = ()) -> list[tuple[str, Path]]:
    names = [name for name in NAMES if _has(folder, name)]
    if AGENTS_MD not in names and OVERRIDE not in names:
        names += [name for name in fallbacks if "/" not in name and _has(folder, name)][:1]
    return [(name, folder / name) for name in names]


def has_rules(folder: Path) -> bool:
    return _has(folder, RULES)


def _has(folder: Path, name: str) -> bool:
    """What is in the home folder's `.claude` is personal, and needs the user's consent."""
    return os.path.lexists(f"{folder}/{name}") and not (
        name.startswith(".claude/") and folder == home()
    )


def may_lead_to(target: Path, folder: Path, cwd: Path) -> bool:
    """Whether an instruction file of this folder may really be `target`."""
    top = home()
    if folder == top or is_inside(target, [folder]):
        return True
    if is_inside(folder, [cwd]):
        return is_inside(target, [cwd])
    # The session may have started deep inside a stranger's repository, or an unpacked archive.
    for above in (folder, *folder.parents):
        if above == top:
            break
        if os.path.lexists(above / ".git"):
            return is_inside(target, [above])
    return target.suffix.lower() == ".md"


def rule_files(top: Path, boundary: Path) -> Iterator[Path]:
    """Also yields each folder that leads outside, so that it can be reported."""
    waiting = [top] if os.path.isdir(top) else []
    visited = set()
    while waiting:
        folder = waiting.pop()
        if not is_inside(target := real_path(folder), [boundary]):
            yield folder
        elif target not in visited:
            visited.add(target)
            _, folders, files = next(os.walk(folder), ("", [], []))
            waiting += [folder / name for name in sorted(folders, reverse=True)]
            yield from (folder / name for name in sorted(files) if name.lower().endswith(".md"))
