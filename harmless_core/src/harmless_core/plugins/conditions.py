"""Whether what a hook's `when` asks for holds. This runs before each call, so it must be quick."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from glob import iglob
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harmless_hookspecs import Condition, is_attended, only_reads

from ..config.core import CoreSettings
from ..sessions.state import has_state

if TYPE_CHECKING:
    from ..harness import Harness
    from ..sessions.session import Session


def any_holds(
    conditions: Sequence[Condition], harness: "Harness", arguments: Mapping[str, Any]
) -> bool:
    for condition in conditions:
        if _holds(condition, harness, arguments):
            return True
    return not conditions


def is_one_of(kind: type, names: Iterable[str]) -> bool:
    return not _lineage(kind).isdisjoint(names)


def _holds(asked: Condition, harness: "Harness", arguments: Mapping[str, Any]) -> bool:
    session: Session | None = arguments.get("session")
    if asked.state and not (
        has_state(session, asked.state)
        if session
        else any(has_state(each, asked.state) for each in harness.live_sessions.values())
    ):
        return False
    # For `hook` there are no arguments yet, and any may come.
    if arguments and not _suit(arguments, asked):
        return False
    if asked.setting and harness.config.named.isdisjoint(asked.setting):
        return False
    if asked.project is not None and asked.project != harness.has_project:
        return False
    if asked.variable and not any(map(os.environ.get, asked.variable)):
        return False
    if asked.program and not any(map(shutil.which, asked.program)):
        return False
    if asked.provider:
        tables = harness.settings(CoreSettings).connections
        if not any((table.provider or name) in asked.provider for name, table in tables.items()):
            return False
    if asked.hook:
        hooks = harness.startup.registry.hooks
        others = (found for name in asked.hook for found in hooks.get(name, ()))
        if not any(any_holds(found.hook.when, harness, {}) for found in others):
            return False
    if asked.user_file and not _exists(asked.user_file, (*harness.config_dirs, *harness.data_dirs)):
        return False
    if asked.file:
        starts = harness.project, session.cwd if session else harness.project
        return _exists(asked.file, starts, above=True)
    return True


def _suit(arguments: Mapping[str, Any], asked: Condition) -> bool:
    if asked.event and not is_one_of(type(arguments["event"]), asked.event):
        return False
    if asked.effect and not any(is_one_of(type(e), asked.effect) for e in arguments["effects"]):
        return False
    if asked.changes and all(map(only_reads, arguments["effects"])):
        return False
    if asked.tool and arguments["call"].name not in asked.tool:
        return False
    if asked.child is not None and asked.child != bool(arguments["session"].parent):
        return False
    if asked.attended is not None and asked.attended != is_attended(arguments["session"]):
        return False
    return not asked.arguments or all(arguments[k] in v for k, v in asked.arguments.items())


def _exists(patterns: tuple[str, ...], folders: tuple[Path, ...], *, above: bool = False) -> bool:
    paths, globs = _places(patterns, folders, above, os.path.expanduser("~"))
    return any(os.access(path, os.F_OK, follow_symlinks=False) for path in paths) or any(
        os.access(start, os.F_OK) and next(iglob(rest, root_dir=start, include_hidden=True), None)
        for start, rest in globs
    )


@lru_cache(maxsize=256)
def _places(
    patterns: tuple[str, ...], folders: tuple[Path, ...], above: bool, home: str
) -> tuple[set[str], set[tuple[str, str]]]:
    """The plain paths, and each glob with the folder that it starts in."""
    roots = _with_parents(folders) if above else set(map(str, folders))
    paths, globs = set(), set()
    for pattern in patterns:
        starts, rest = ({home}, pattern[2:]) if pattern[:2] == "~/" else (roots, pattern)
        if wild := re.search(r"[^/]*[*?\[]", rest):
            fixed, tail = rest[: wild.start()], rest[wild.start() :]
            globs |= {(os.path.join(start, fixed), tail) for start in starts}
        else:
            paths |= {os.path.join(start, rest) for start in starts}
    return paths, globs


@lru_cache(maxsize=32)
def _with_parents(folders: tuple[Path, ...]) -> set[str]:
    return {str(root) for folder in folders for root in (folder, *folder.parents)}


@cache
def _lineage(kind: type) -> frozenset[str]:
    return frozenset(ancestor.__name__ for ancestor in kind.__mro__)
