"""The bundles in the user's and the project's folders, and which of them count."""

from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    PluginInfo,
    Value,
    each_text,
    replace,
)

from .reading import read_bundle
from .values import Bundle, McpServer, Scope, data_folder, plugins_folder, scopes


class Installed(Value, frozen=True):
    info: PluginInfo
    scope: Scope
    data: Path
    bundle: Bundle | None = None


# Like other plugins, bundles are read once for each harness.
_READ: "WeakKeyDictionary[Harness, list[Installed]]" = WeakKeyDictionary()


async def installed_bundles(harness: Harness) -> list[Installed]:
    if harness not in _READ:
        _READ[harness] = await _find(harness)
    return _READ[harness]


async def active_bundles(harness: Harness) -> list[tuple[Installed, Bundle]]:
    found = await installed_bundles(harness)
    return [(one, one.bundle) for one in found if one.bundle and one.info.status == "loaded"]


async def mcp_servers(harness: Harness) -> list[McpServer]:
    """The servers of the bundles that are enabled and trusted, the user's first."""
    return [
        McpServer(name, _filled(definition, bundle, found.data), file, bundle.name, found.scope)
        for found, bundle in await active_bundles(harness)
        for name, (file, definition) in bundle.servers.items()
    ]


def bundle_folders(harness: Harness, scope: Scope) -> list[Path]:
    """An overlay's bundle stands in for the user's of the same name."""
    shared = [top / "plugins" for top in harness.config_dirs[:-1] if scope == "user"]
    paths = (
        p for top in (*shared, plugins_folder(harness, scope)) for p in sorted(top.glob("[!._]*"))
    )
    return list({path.name: path for path in paths if path.is_dir()}.values())


async def _find(harness: Harness) -> list[Installed]:
    found: dict[str, Installed] = {}
    for scope in scopes(harness):
        for folder in bundle_folders(harness, scope):
            one = await _load(harness, folder, scope)
            name = one.info.name
            if name in found:
                # A project's copy that does not load must not switch off the user's hooks.
                loser, one = (found.pop(name), one) if one.bundle else (one, found.pop(name))
                info = replace(loser.info, name=f"{loser.scope}:{name}")
                if loser.bundle:
                    info = replace(info, status="skipped", error="The project's copy is used.")
                found[info.name] = replace(loser, info=info)
            found[name] = one
    return list(found.values())


async def _load(harness: Harness, folder: Path, scope: Scope) -> Installed:
    # Under one name, disabling the bundle would disable the other plugin too.
    taken = any(plugin.name == folder.name for plugin in harness.plugins)
    name = f"bundle:{folder.name}" if taken else folder.name
    status = harness.plugin_status(name)
    if status == "loaded" and scope == "project" and not harness.trust.granted:
        status = "untrusted"
    bundle = error = None
    if status == "loaded":
        try:
            if scope == "project":
                _require_trusted(harness, folder)
            bundle = replace(await read_bundle(harness, folder, folder.name), name=folder.name)
        except (HarmlessError, OSError) as problem:
            status, error = "failed", str(problem)
            harness.warn(
                f"Bundle {name!r} did not load: {error}\n"
                f"Mend it, or run `harmless plugin remove {folder.name}`."
            )
    version = bundle.version if bundle else None
    info = PluginInfo(name, status, version, error, scope, str(folder), "bundle")
    return Installed(info, scope, data_folder(harness, scope, folder.name), bundle)


def _require_trusted(harness: Harness, folder: Path) -> None:
    """Trust does not look behind a link to a folder, and files may have come since the start."""
    for path in (folder, *folder.rglob("*")):
        if path.is_symlink() and path.is_dir():
            raise ConfigError(f"{path} is a link to a folder, which trust cannot cover.")
        if path.is_file() and not harness.trust.covers(path, path.read_bytes()):
            raise ConfigError(f"{path} is not as you trusted it. See `harmless trust`.")


def _filled(definition: dict[str, Any], bundle: Bundle, data: Path) -> Any:
    def fill(text: str) -> str:
        text = text.replace("${CLAUDE_PLUGIN_ROOT}", str(bundle.root))
        return text.replace("${CLAUDE_PLUGIN_DATA}", str(data))

    return each_text(definition, fill)
