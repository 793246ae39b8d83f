"""Whether a rule's pattern covers a path."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from unicodedata import normalize

from harmless_hookspecs import Read, Write, is_inside

from .rules import Rule, plain

MOST_FILES = 50_000
WILD = re.compile(r"(?<!\\)[*?\[{]")


def permits(rule: Rule, effect: Read | Write, root: Path) -> bool:
    """Through a link, both the link and its target must match."""
    if rule.pattern is None:
        return True
    matches = _matcher(rule.pattern, str(root), str(Path.home()), rule.claude, False)
    return all(matches(path) for path in (effect.path, effect.link) if path)


def restricts(rule: Rule, paths: Sequence[str | None], roots: Sequence[Path]) -> bool:
    """A restriction is read widely: any of the paths will do, in any letter case.

    An accent matches whether it is part of its letter or follows it, as macOS often stores it.
    """
    return first_restricted(rule, [path for path in paths if path], roots) is not None


def first_restricted(rule: Rule, paths: Sequence[str], roots: Sequence[Path]) -> str | None:
    return next(all_restricted(rule, paths, roots), None)


def all_restricted(rule: Rule, paths: Sequence[str], roots: Sequence[Path]) -> Iterator[str]:
    """Each root after the first is the rule's start only for the paths that lie in it."""
    for index, root in enumerate(roots):
        matches = _matcher(rule.pattern or "//", str(root), os.path.expanduser("~"), True, True)
        yield from (p for p in filter(matches, paths) if index == 0 or is_inside(p, [root]))


def starts(rule: Rule, roots: Sequence[Path]) -> list[str]:
    """Places that hold all that a restriction covers."""
    pattern = rule.pattern or "//"
    if bare_name(pattern, any_depth=True):
        return ["/"]
    return [start for start, _ in fixed_places(pattern, roots)]


def fixed_places(pattern: str, roots: Sequence[Path]) -> Iterator[tuple[str, str]]:
    """Where a restriction's wildcards start, and the pattern from there on."""
    for root, written in product(roots, {pattern, plain(pattern)}):
        for base, rest in _places(written, str(root), str(Path.home()), wide=True):
            fixed, tail = _fixed_part(base, rest, True)
            yield from ((start, "" if tail == "**" else tail) for start in fixed)


def is_about_hidden(rule: Rule) -> bool:
    """Whether all that it covers has a name that starts with a dot, or lies under such a name."""
    pattern = (rule.pattern or "").removesuffix("/**").rstrip("/")
    return "{" not in pattern and bool(re.search(r"(?:^|/)\.[^./][^/]*$", pattern))


def files_under(folder: str, places: Sequence[str], *, skip_hidden: bool) -> list[str]:
    """Those that may be in one of the places, and at most one more than `MOST_FILES`."""
    wanted = {os.path.join(_folded(place).lower(), "") for place in places}

    def walk() -> Iterator[str]:
        for parent, folders, files in os.walk(folder):
            here = os.path.join(_folded(parent).lower(), "")
            if not any(here.startswith(place) or place.startswith(here) for place in wanted):
                folders.clear()
                continue
            folders[:] = [n for n in folders if n != ".git" and not (skip_hidden and n[0] == ".")]
            yield from (f"{parent}/{n}" for n in files if not (skip_hidden and n[0] == "."))

    return list(islice(walk(), MOST_FILES + 1))


def pattern_for(path: str, root: Path) -> str:
    """The pattern for just this file or folder."""
    inside = is_inside(path, [root]) and path != str(root)
    written = f"/{os.path.relpath(path, root)}" if inside else f"/{path}"
    return _escaped(written)


def _folded(path: str) -> str:
    return path if path.isascii() else normalize("NFC", plain(path))


def _escaped(path: str) -> str:
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", path)


@lru_cache(maxsize=1024)
def _matcher(
    pattern: str, root: str, home: str, any_depth: bool, wide: bool
) -> Callable[[str], bool]:
    from wcmatch import glob  # noqa: PLC0415

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | (glob.IGNORECASE if wide else 0)
    body = pattern.rstrip("/")
    # As in .gitignore, a folder that matches brings all that is under it.
    subtree = wide or any_depth or body != pattern or not WILD.search(body.rpartition("/")[2])

    def compiled(globs: Sequence[str]) -> Callable[[str], bool]:
        tails = ("", "/**") if subtree else ("",)
        whole = [g + tail for g in globs for tail in tails]
        if not wide:
            return glob.compile([*whole, *map(plain, whole)], flags=flags).match
        match = glob.compile([_folded(each) for each in whole], flags=flags).match
        return lambda path: match(_folded(path))

    if name := bare_name(pattern, any_depth):
        named = compiled([f"**/{name}"])
        start = os.path.join(root, "")
        return lambda path: (
            named(path[len(start) :]) if path.startswith(start) else wide and named(path[1:])
        )
    return compiled(
        [
            os.path.join(_escaped(start), tail).rstrip("/") or "/"
            for base, rest in _places(pattern, root, home, wide)
            for fixed, tail in [_fixed_part(base, rest, base != root or wide)]
            for start in fixed
        ]
    )


def bare_name(pattern: str, any_depth: bool) -> str | None:
    """The name, if the pattern is one that matches at any depth."""
    body = pattern.rstrip("/")
    name = body.removeprefix("**/")
    bare = "/" not in name and name not in ("", "~", ".", "..") and (any_depth or name != body)
    return name if bare else None


def _places(pattern: str, root: str, home: str, wide: bool) -> list[tuple[str, str]]:
    """Each folder that the pattern starts from, with the rest of it."""
    body = pattern.rstrip("/")
    if wide and body != "/**":
        body = body.removesuffix("/**")  # The folder itself too.
    if body.startswith("//") or pattern in ("//", "//**"):
        return [("/", body[2:])]
    if body == "~" or body.startswith("~/"):
        return [(home, body[2:])]
    if body.startswith("/") and wide:
        # People write /etc/passwd and mean it.
        return [(root, body[1:]), ("/", body[1:])]
    return [(root, body.lstrip("/"))]


def _fixed_part(base: str, pattern: str, follow_links: bool) -> tuple[set[str], str]:
    """The part before any wildcard, as it is written and with its links resolved, and the rest."""
    wild = WILD.search(pattern)
    cut = pattern.rfind("/", 0, wild.start()) + 1 if wild else len(pattern)
    fixed = os.path.normpath(os.path.join(base, re.sub(r"\\(.)", r"\1", pattern[:cut])))
    return {fixed, os.path.realpath(fixed)} if follow_links else {fixed}, pattern[cut:]
