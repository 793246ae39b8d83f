"""The paths that deny and ask rules cover, for a sandbox to keep from commands."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from harmless_hookspecs import Session, Withheld, is_inside, workspace_folders

from . import paths
from .rules import Rule
from .watching import Watch, kept

MOST_FOLDERS = 5_000
"""Outside the workspace, for one rule."""

_NEVER_WALKED = ("/proc", "/sys", "/dev")
_PROGRAMS = ("/bin", "/sbin", "/lib", "/lib64", "/usr")
_SYSTEM = {*_NEVER_WALKED, "/tmp", *_PROGRAMS, *map(os.path.realpath, _PROGRAMS)}


def withheld(session: Session, rules: Sequence[Rule]) -> Withheld:
    def covered(kind: str) -> tuple[str, ...]:
        found = _covered(session, tuple(rule for rule in rules if rule.kind == kind))
        # Hiding a link hides nothing.
        return tuple(dict.fromkeys(end for path in found for end in (path, os.path.realpath(path))))

    return Withheld(hidden=covered("read"), read_only=covered("edit"))


def _covered(session: Session, rules: tuple[Rule, ...]) -> Iterator[str]:
    workspace = workspace_folders(session)
    roots = tuple(dict.fromkeys([session.cwd, session.harness.project]))
    walks: dict[tuple[str, int | None], list[Rule]] = {}
    for rule in rules:
        if name := paths.bare_name(rule.pattern or "//", any_depth=True):
            yield from (f"{root}/{name}" for root in roots if not paths.WILD.search(name))
            places = [(str(folder), "**/") for folder in workspace]
        else:
            places = [
                (spelt, rest)
                for start, rest in _places(rule, roots, workspace)
                for spelt in _in_any_case(start, workspace)
            ]
        for start, rest in places:
            if rest:
                depth = None if "**" in rest else rest.count("/")
                walks.setdefault((start, depth), []).append(rule)
            else:
                yield start
    for (start, depth), chosen in walks.items():
        yield from _walk(session, start, depth, tuple(chosen), roots)


def _places(rule: Rule, roots: Sequence[Path], workspace: list[Path]) -> Iterator[tuple[str, str]]:
    """Each fixed place that a rule names, and the wildcards that follow it."""
    pattern = rule.pattern or "//"
    for start, rest in paths.fixed_places(pattern, roots):
        around = [folder for folder in workspace if is_inside(folder, [start])]
        # `/lib/**` means the project's. No command could start without the system's.
        second_reading = not pattern.startswith(("//", "~")) and not is_inside(start, roots)
        if second_reading and pattern[0] == "/" and (around or start in _SYSTEM):
            continue
        if start == "/" and not rest:
            yield from ((str(folder), "") for folder in workspace)
            continue
        yield start, rest
        yield from ((str(folder), rest) for folder in around if "**" in rest)


def _in_any_case(path: str, workspace: list[Path]) -> set[str]:
    """As it is written, and as the workspace spells it."""
    from wcmatch import glob  # noqa: PLC0415

    top = next((top for top in map(str, workspace) if path != top and is_inside(path, [top])), "")
    pattern = glob.escape(path[len(top) + 1 :])
    found = glob.glob(pattern, root_dir=top, flags=glob.IGNORECASE) if top else []
    return {path, *(f"{top}/{name}" for name in found)}


def _walk(
    session: Session, start: str, depth: int | None, rules: tuple[Rule, ...], roots: Sequence[Path]
) -> Iterator[str]:
    outside = not is_inside(start, [*workspace_folders(session), *roots])
    key, waiting, seen = hash((rules, tuple(roots))), deque([(start, 0)]), 0
    while waiting:
        folder, level = waiting.popleft()
        if outside and (seen := seen + 1) > MOST_FOLDERS:
            session.harness.warn(
                f"The rule {rules[0].text} reaches over {MOST_FOLDERS:,} folders under {start}. "
                "The sandbox applies it to the workspace and to the nearest of them. Narrow it."
            )
            return
        matched, below = kept(session, (key, folder), partial(_listing, folder, rules, roots))
        yield from matched
        if depth is None or level < depth:
            waiting += ((each, level + 1) for each in below)


def _listing(
    folder: str, rules: Sequence[Rule], roots: Sequence[Path], watch: Watch
) -> tuple[list[str], list[str]]:
    """What the rules cover in a folder, and its other folders."""
    watch.add(folder)
    try:
        entries = list(os.scandir(folder))
    except OSError:  # What we cannot list, a command cannot either.
        return [], []
    names = [entry.path for entry in entries]
    matched = {path for rule in rules for path in paths.all_restricted(rule, names, roots)}
    folders = [e.path for e in entries if e.is_dir(follow_symlinks=False) and e.name != ".git"]
    return sorted(matched), [path for path in folders if path not in (*matched, *_NEVER_WALKED)]
