"""Installing plugins, bundles and marketplaces for Harmless."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from harmless_assets import AssetFolder, Foreign
from harmless_hooks import HookFile
from harmless_hookspecs import Harness, PluginInfo, Session, hookimpl, when

from .installed import active_bundles, installed_bundles, last_active
from .parts import account, filled_servers, hook_files, mcp_servers
from .records import missing_plugins
from .values import BundleHooks, McpServer

__all__ = ["McpServer", "mcp_servers"]

F = TypeVar("F", bound=Callable[..., Any])
_FOLDERS = "plugins/[!._]*/"


def _with_bundles(hook: F) -> F:
    hook = when(file=f".harmless/{_FOLDERS}")(hook)
    return when(hook="register_bundles")(when(user_file=_FOLDERS)(hook))


@hookimpl
def register_hookspecs() -> list[type]:
    return [BundleHooks]


@hookimpl
async def list_plugins(harness: Harness) -> list[PluginInfo]:
    return [found.info for found in await installed_bundles(harness)] + missing_plugins(harness)


@hookimpl
@_with_bundles
@when(user_file="bundles/packages.json")
async def session_opened(session: Session) -> None:
    if not session.parent:
        await list_plugins(session.harness)  # Warns of each that is broken or missing.


@hookimpl(optionalhook=True)
@_with_bundles
async def register_asset_folders(harness: Harness, kind: str) -> list[AssetFolder]:
    return [
        AssetFolder(path, found.scope, bundle.name, bundle.root, found.data, bundle.claude)
        for found, bundle in await active_bundles(harness)
        for path in bundle.assets.get(kind, ())
    ]


@hookimpl(optionalhook=True)
@_with_bundles
async def register_hook_files(harness: Harness) -> list[HookFile]:
    return [file for found in await installed_bundles(harness) for file in hook_files(found)]


@hookimpl(optionalhook=True)
@_with_bundles
async def register_mcp_servers(harness: Harness) -> list[tuple[str, dict[str, Any], Path]]:
    found = await mcp_servers(harness)
    return [(f"plugin_{one.bundle}_{one.name}", one.definition, one.file) for one in found]


@hookimpl(optionalhook=True)
@_with_bundles
async def register_language_servers(harness: Harness) -> list[tuple[str, dict[str, Any], Path]]:
    return [
        server
        for found, bundle in await active_bundles(harness)
        for server in filled_servers(found, bundle, bundle.language_servers)
    ]


@hookimpl(trylast=True)
@_with_bundles
def extend_environment(
    harness: Harness, session: Session | None, environment: Mapping[str, str]
) -> dict[str, str] | None:
    """Last on the PATH, so that no bundle stands in for a program of the user's."""
    folders = [str(bundle.programs) for _, bundle in last_active(harness) if bundle.programs]
    if not (session and folders):
        return None
    path = os.pathsep.join([environment.get("PATH") or os.defpath, *reversed(folders)])
    return {**environment, "PATH": path}


@hookimpl(optionalhook=True)
@_with_bundles
async def list_foreign(harness: Harness) -> list[Foreign]:
    return [row for found in await installed_bundles(harness) for row in account(found)]
