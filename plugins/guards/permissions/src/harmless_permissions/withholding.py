"""The paths under deny and ask rules: what a sandbox must keep, and a command could reach."""

import os
import subprocess
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from harmless_cmdline import Command
from harmless_hookspecs import Run, Session, Withheld, is_inside, workspace_folders

from . import paths
from .case import Case
from .rules import Rule, cite
from .run_by_git import repository_of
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


def named(case: Case, rules: list[Rule], verb: str, *, walled: bool) -> str | None:
    """A program that we do not understand may well read a file that it is given.

    With `walled`, what the sandbox will keep from a confined command does not count.
    """
    reading = [rule for rule in rules if rule.kind == "read"]
    for run, command in _commands(case) if reading else ():
        for path in _mentioned_files(command):
            ends = path, os.path.realpath(path)
            for rule in (rule for rule in reading if paths.restricts(rule, ends, case.roots)):
                if not (walled and _is_walled(case, run, *ends)) or (
                    command.program == "git" and _git_has(list(ends))
                ):
                    return f"{cite(rule)} {verb} {path}, which the command names."
    return None


def swept(case: Case, rules: list[Rule], verb: str, *, walled: bool) -> str | None:
    """`grep -r` and `rm -r` reach files that they do not name."""
    if not any(rule.kind in ("read", "edit") for rule in rules):
        return None
    sweeps = [
        (run, command, access, "read" if access.kind == "search" else "edit")
        for run, command in _commands(case)
        for access in command.accesses
        if access.kind in ("search", "write") and os.path.isdir(access.path)
    ]
    for run, command, access, kind in sweeps:
        advice = "Name narrower paths." + (" The search tools skip it." if kind == "read" else "")
        folder = os.path.realpath(access.path)
        relevant = [
            rule
            for rule in rules
            if rule.kind == kind and not (access.skips_hidden and paths.is_about_hidden(rule))
        ]
        if walled and _is_walled(case, run, folder):
            for rule in relevant if (command.program, kind) == ("git", "read") else ():
                if _git_has(_covered_in(case, rule, folder)):
                    return f"{cite(rule)} {verb} a file that git has stored in {folder}. {advice}"
            continue
        starts = [start for rule in relevant for start in paths.starts(rule, case.roots)]
        files = paths.files_under(folder, starts, skip_hidden=access.skips_hidden)
        for rule in relevant:
            if found := paths.first_restricted(rule, files, case.roots):
                return f"{cite(rule)} {verb} {found}, which the command would reach. {advice}"
        if len(files) > paths.MOST_FILES:
            return f"{folder} has too many files to check against {cite(relevant[0])}. {advice}"
    return None


def _commands(case: Case) -> list[tuple[Run, Command]]:
    return [(run, command) for run, line in case.runs for command in line.commands]


def _mentioned_files(command: Command) -> Iterator[str]:
    if command.cwd and not command.read_only and not command.transparent:
        for word in command.words:
            for name in {word, word.partition("=")[2], word.partition("@")[2]}:
                path = os.path.normpath(os.path.join(command.cwd, name))
                if name and os.path.lexists(path):
                    yield path


def _is_walled(case: Case, run: Run, *places: str) -> bool:
    """Only in the workspace is the sandbox told of every file that a rule covers."""
    return run.confined and all(is_inside(place, case.workspace) for place in places)


def _covered_in(case: Case, rule: Rule, folder: str) -> list[str]:
    return [path for path in withheld(case.session, [rule]).hidden if is_inside(path, [folder])]


def _git_has(places: list[str]) -> bool:
    """Whether any is in the index or the history, where no sandbox hides it. In doubt, it is."""
    by_top: dict[str | None, list[str]] = {}
    for place in places:
        by_top.setdefault(repository_of(place), []).append(place)
    # This git is not confined, so the repository's settings must start no program and no fetch.
    git = ["git", "--literal-pathspecs", "-c", "core.fsmonitor="]
    environment = {**os.environ, "GIT_ALLOW_PROTOCOL": ""}
    for top in filter(None, by_top):
        for query in ("ls-files", "rev-list --all --reflog --full-history -1"):
            words = [*git, "-C", top, *query.split(), "--", *by_top[top]]
            try:
                if subprocess.check_output(
                    words, input=b"", stderr=subprocess.DEVNULL, env=environment, timeout=3
                ):
                    return True
            except (OSError, subprocess.SubprocessError):
                return True
    return False
