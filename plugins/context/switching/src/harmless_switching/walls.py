"""Their sandboxes, as our least level and as rules on paths and hosts."""

import glob
import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from harmless_hookspecs import is_inside

from .found import Found, Layer, place

Level = Literal["off", "workspace-write", "read-only"]
LEVELS: tuple[Level, ...] = ("off", "workspace-write", "read-only")
_MOST_SIBLINGS = 500


class Wall(Struct):
    """What one program holds commands to."""

    level: Level = "off"
    layer: Layer | None = None
    has_network: bool = False

    def lay(self, layer: Layer, level: Level) -> bool:
        """A stronger file replaces a weaker one's level, but a stranger's only tightens it."""
        if counts := layer.trusted or LEVELS.index(level) >= LEVELS.index(self.level):
            self.level, self.layer = level, layer
        return counts


def raise_walls(found: Found, walls: Collection[Wall]) -> None:
    for wall in sorted(walls, key=lambda wall: LEVELS.index(wall.level))[-1:]:
        if wall.layer and wall.level != "off":
            found.set(wall.layer, "sandbox.at_least", wall.level)
    for wall in walls:
        if wall.layer and wall.level != "off" and not wall.has_network:
            found.set(wall.layer, "permissions.ask_for_hosts", True)


def absolute(text: str, start: Path) -> str:
    text = re.sub(r"^~(?=/|$)", lambda _: str(Path.home()), re.sub(r"^/+", "/", text))
    return os.path.normpath(start / text)


def deny_path(
    found: Found, layer: Layer, key: str, tool: str, path: str, exceptions: Collection[str] = ()
) -> None:
    """`tool` is Read or Edit. No rule has exceptions, so what lies beside them is named instead."""
    ours = [sys.prefix, sys.base_prefix] * (tool == "Read")  # The sandbox runs on this Python.
    spared = [*exceptions, *ours, *map(os.path.realpath, ours)]
    # No command starts without the system's folders, so "/" stands for the home folder.
    top = path.removesuffix("/**").rstrip("/") or str(Path.home())
    denied = list(_around(top, spared))
    if len(denied) > _MOST_SIBLINGS:
        found.lose(layer, key, f"{path} has too much in it to leave its exceptions out", ["Bash"])
        return
    for each in denied:
        found.rule("deny", f"{tool}(/{each})", place(layer, key))


def deny_hosts(found: Found, layer: Layer, key: str, hosts: Collection[str]) -> None:
    for rule in host_rules(hosts):
        found.rule("deny", rule, place(layer, key))


def host_rules(hosts: Collection[str]) -> list[str]:
    """To Codex, `**.a.org` is that host and its subdomains."""
    spelt = [each for h in hosts for each in ([h[1:], h[3:]] if h.startswith("**.") else [h])]
    return [f"WebFetch(domain:{host})" for host in spelt]


def open_folders(found: Found, layer: Layer, key: str, paths: Collection[str]) -> None:
    folders = [path for path in paths if os.path.isdir(path) and os.path.realpath(path) != "/"]
    if not folders:
        found.skip(layer, key, "it names no folder that is here")
    elif found.take(layer, key, f"commands may write in {', '.join(folders)}"):
        earlier = found.settings.get(str(layer.path), {}).get("sandbox.writable", [])
        found.set(layer, "sandbox.writable", [*earlier, *folders])


def _around(path: str, exceptions: Collection[str]) -> Iterator[str]:
    within = [each for each in exceptions if each != path and is_inside(each, [path])]
    if not within:
        yield path
        return
    names: list[str] = []
    with suppress(OSError, ValueError):
        names = sorted(os.listdir(path))
    for inner in (os.path.join(path, name) for name in names):
        if any(each != inner and is_inside(each, [inner]) for each in within):
            yield from _around(inner, within)
        elif inner not in within:
            yield glob.escape(inner)
