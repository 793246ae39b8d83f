"""Installing plugins, bundles and marketplaces for Harmless."""

from pathlib import Path
from typing import Any

from harmless_assets import AssetFolder
from harmless_hooks import HookFile
from harmless_hookspecs import Harness, PluginInfo, Session, hookimpl, when

from .installed import active_bundles, installed_bundles, mcp_servers
from .records import missing_plugins
from .values import McpServer

__all__ = ["McpServer", "mcp_servers"]


_FOLDERS = "plugins/[!._]*/"


@hookimpl
async def list_plugins(harness: Harness) -> list[PluginInfo]:
    return [found.info for found in await installed_bundles(harness)] + missing_plugins(harness)


@hookimpl
@when(file=f".harmless/{_FOLDERS}")
@when(user_file=[_FOLDERS, "bundles/packages.json"])
async def session_opened(session: Session) -> None:
    if not session.parent:
        await list_plugins(session.harness)  # Warns of each that is broken or missing.


@hookimpl(optionalhook=True)
@when(file=f".harmless/{_FOLDERS}")
@when(user_file=_FOLDERS)
async def register_asset_folders(harness: Harness, kind: str) -> list[AssetFolder]:
    return [
        AssetFolder(path, found.scope, bundle.name, bundle.root, found.data, bundle.claude)
        for found, bundle in await active_bundles(harness)
        for path in bundle.assets.get(kind, ())
    ]


@hookimpl(optionalhook=True)
@when(file=f".harmless/{_FOLDERS}")
@when(user_file=_FOLDERS)
async def register_hook_files(harness: Harness) -> list[HookFile]:
    return [
        HookFile(source.path, found.scope == "project", bundle.root, found.data, source.text)
        for found, bundle in await active_bundles(harness)
        for source in bundle.hooks
    ]


@hookimpl(optionalhook=True)
@when(file=f".harmless/{_FOLDERS}")
@when(user_file=_FOLDERS)
async def register_mcp_servers(harness: Harness) -> list[tuple[str, dict[str, Any], Path]]:
    found = await mcp_servers(harness)
    return [(f"plugin_{one.bundle}_{one.name}", one.definition, one.file) for one in found]
