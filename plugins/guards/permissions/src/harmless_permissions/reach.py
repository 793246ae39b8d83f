"""The files under a rule that a command could reach, though it is not known to open them."""

import os
import subprocess
from collections.abc import Iterator

from harmless_cmdline import Command
from harmless_hookspecs import Run, is_inside

from . import paths
from .case import Case
from .rules import Rule, cite
from .run_by_git import repository_of
from .withholding import withheld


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
