"""What the user has added: marketplaces, and Python plugins to restore."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harmless_hookspecs import ConfigError, Harness, PluginInfo, Value
from harmless_plumbing import JsonFile

from .values import packages_record, store


class Added(Value, frozen=True):
    source: str
    """A marketplace's folder or URL; a package's requirement, or the wheel that is kept."""
    plugins: tuple[str, ...] = ()


class _Record(Value, frozen=True):
    items: dict[str, Added]
    version: int = 1


def marketplaces_record(harness: Harness) -> Path:
    return store(harness) / "marketplaces.json"


def read_record(path: Path) -> dict[str, Added]:
    return (JsonFile(path, _Record).read() or _Record({})).items


@contextmanager
def changing(path: Path) -> Iterator[dict[str, Added]]:
    file = JsonFile(path, _Record)
    with file.locked(math.inf):  # Another process may be installing.
        yield (items := read_record(path))
        file.write(_Record(items))


def missing_plugins(harness: Harness) -> list[PluginInfo]:
    """Those that were installed and that the environment no longer has. The user is told."""
    try:
        packages = read_record(packages_record(harness))
    except ConfigError as error:
        harness.warn(str(error))
        return []
    present = {plugin.name for plugin in harness.plugins} if packages else set()
    reason = "It is no longer installed. Run `harmless plugin restore`."
    missing = [
        PluginInfo(name, "failed", error=reason, location=added.source)
        for added in packages.values()
        for name in added.plugins
        if name not in present and harness.plugin_status(name) == "loaded"
    ]
    for plugin in missing:
        harness.warn(f"Plugin {plugin.name!r} did not load: {reason}")
    return missing
