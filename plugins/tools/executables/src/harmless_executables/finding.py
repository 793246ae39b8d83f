"""The programs in the user's and the project's plugins folders."""

import os
from pathlib import Path
from weakref import WeakKeyDictionary

from harmless_hookspecs import Harness, PluginInfo

from .loading import Program, load_all

_LOADED: "WeakKeyDictionary[Harness, list[Program]]" = WeakKeyDictionary()


async def programs(harness: Harness, *, retry: bool = False) -> "list[Program]":
    """The project's first. They are read once for each harness, unless asked to `retry`."""
    if retry or harness not in _LOADED:
        if found := _candidates(harness):
            _LOADED[harness] = await load_all(harness, found, retry=retry)
        else:
            _LOADED[harness] = []
    return _LOADED[harness]


def _candidates(harness: Harness) -> list[PluginInfo]:
    user = [folder / "plugins" for folder in harness.config_dirs]
    topmost = {path.name: path for folder in user for path in sorted(folder.glob("[!._]*"))}
    entries = [("user", path) for path in topmost.values()]
    own = harness.project / ".harmless" / "plugins"
    if harness.has_project and own.resolve() not in map(Path.resolve, user):
        entries += [("project", path) for path in sorted(own.glob("[!._]*"))]
    # Under one name, disabling the program would disable a Python plugin or a bundle too.
    taken = {plugin.name for plugin in harness.plugins} if entries else set()
    taken |= {path.name for _, path in entries if path.is_dir()}
    found = []
    for source, path in entries:
        if _is_program(path):
            name = f"{source}:{path.name}" if path.stem in taken else path.stem
            taken.add(name)
            status = harness.plugin_status(name)
            if status == "loaded" and source == "project" and not harness.trusted:
                status = "untrusted"
            found.append(PluginInfo(name, status, None, None, source, str(path), "executable"))
    return sorted(found, key=lambda info: info.source != "project")


def _is_program(path: Path) -> bool:
    """A script that lacks its executable bit counts, so that the user hears what is wrong."""
    if path.name.endswith((".py", "~")) or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return os.access(path, os.X_OK) or file.read(2) == b"#!"
    except OSError:
        return os.access(path, os.X_OK)
