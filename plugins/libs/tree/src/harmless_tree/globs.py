"""Globs, matched one name at a time with `fnmatch`, whose patterns cannot backtrack for long.

Glob libraries make one regex of a whole path, and a line such as `*a*a*a*a*a*a*a*b` in a
stranger's .gitignore would then hold the interpreter for hours.
"""

import fnmatch
import os
import re
from collections.abc import Sequence

import bracex

from harmless_hookspecs import ToolError

_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "punct": "!-/:-@\\[-`{-~",
    "space": " \t-\r",
    "upper": "A-Z",
    "word": "a-zA-Z0-9_",
    "xdigit": "0-9a-fA-F",
}

Parts = tuple[str, ...]

_MOST_ALTERNATIVES = 1000
_LONGEST_GLOB = 2000
_LONGEST_SPELT_OUT = 50_000
_WILD = re.compile(r"[*?\[{\\]")
_ESCAPE_OR_SET = re.compile(r"\\(.)|\[([!^]?)(\]?(?:\\.|[^\]\\])*)\]")


def name_regex(glob: str) -> str:
    """`fnmatch` knows neither backslashes, `[^a]` nor `[[:alpha:]]`."""

    def rewrite(found: re.Match[str]) -> str:
        if escaped := found[1]:
            return f"[{escaped}]" if escaped in "*?[" else escaped
        return "[" + "!" * len(found[2]) + re.sub(r"\\(.)", r"\1", found[3]) + "]"

    return fnmatch.translate(_ESCAPE_OR_SET.sub(rewrite, expand_posix_classes(glob)))


class PathGlob:
    """As in .gitignore: with no slash it matches a name at any depth, and `**` spans folders."""

    def __init__(self, glob: str, *, or_literal: bool = False) -> None:
        """With `or_literal`, `[id]` also matches a file or folder of that very name."""
        names = [name for name in glob.split("/") if name not in ("", ".")]
        if names[-1:] == ["**"]:
            names.append("*")
        self._anywhere = "/" not in glob
        regexes = [name_regex(name) + rf"|{re.escape(name)}\Z" * or_literal for name in names]
        self._steps = [
            None if name == "**" else re.compile(regex)
            for name, regex in zip(names, regexes, strict=True)
        ]
        self.last_name = regexes[-1] if regexes else ""

    def matches(self, parts: Parts) -> bool:
        if self._steps and (last := self._steps[-1]) and not last.match(parts[-1]):
            return False
        return len(self._steps) in self._reached(parts[-1:] if self._anywhere else parts)

    def may_match_under(self, folder: Parts) -> bool:
        return self._anywhere or any(at < len(self._steps) for at in self._reached(folder))

    def _reached(self, parts: Parts) -> set[int]:
        """Each number of steps that these names can use up."""
        reached = self._past_stars({0})
        for part in parts:
            following = set()
            for at in reached - {len(self._steps)}:
                if (step := self._steps[at]) is None:
                    following.add(at)
                elif step.match(part):
                    following.add(at + 1)
            reached = self._past_stars(following)
        return reached

    def _past_stars(self, reached: set[int]) -> set[int]:
        for at, step in enumerate(self._steps):
            if step is None and at in reached:
                reached.add(at + 1)
        return reached


class Selection:
    """The files that each of the model's globs accepts. A leading `!` turns a glob round."""

    def __init__(self, globs: Sequence[str]) -> None:
        self._wanted = [_alternatives(glob) for glob in globs if glob and glob[0] != "!"]
        self._unwanted = [a for glob in globs if glob[:1] == "!" for a in _alternatives(glob[1:])]

    def takes(self, parts: Parts) -> bool:
        wanted = all(any(glob.matches(parts) for glob in globs) for globs in self._wanted)
        return wanted and not any(glob.matches(parts) for glob in self._unwanted)

    def enters(self, parts: Parts) -> bool:
        wanted = all(any(glob.may_match_under(parts) for glob in globs) for globs in self._wanted)
        return wanted and not any(glob.matches(parts) for glob in self._unwanted)


def split_root(pattern: str, path: str) -> tuple[str, str]:
    """The folder that a pattern starts from, which is all that is read, and the rest of it."""
    if not pattern.strip():
        raise ToolError("the pattern is empty. Use * for every file.")
    *folders, name = (f"{pattern}**" if pattern.endswith("/") else pattern).split("/")
    if not folders or pattern.startswith("!"):
        return path or ".", pattern
    fixed = next((n for n, folder in enumerate(folders) if _WILD.search(folder)), len(folders))
    start = os.path.expanduser("".join(f"{folder}/" for folder in folders[:fixed]))
    return os.path.join(path, start) or ".", "/".join(["", *folders[fixed:], name])


def _alternatives(glob: str) -> list[PathGlob]:
    if len(glob) > _LONGEST_GLOB:
        raise ToolError(f"the glob is over {_LONGEST_GLOB} characters long. Shorten it.")
    try:
        globs = bracex.expand(glob, keep_escapes=True, limit=_MOST_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ToolError(f"the glob has over {_MOST_ALTERNATIVES} alternatives. Use *.") from None
    if sum(map(len, globs)) > _LONGEST_SPELT_OUT:
        raise ToolError(f"the glob's alternatives are over {_LONGEST_SPELT_OUT} characters. Use *.")
    if any(".." in each.split("/") for each in globs):
        raise ToolError("the glob cannot have .. there. Give the folder to search as `path`.")
    return [
        PathGlob(f"{each}**" if each.endswith("/") else each, or_literal=True) for each in globs
    ]


def expand_posix_classes(pattern: str) -> str:
    return re.sub(r"\[:(\w+):\]", lambda found: _POSIX_CLASSES.get(found[1], found[0]), pattern)
