"""The parts of the active bundles, as the plugins that use them take them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harmless_assets import Foreign, claude_home
from harmless_hooks import HookFile
from harmless_hookspecs import Harness, each_text, is_inside, to_json

from .installed import GUARDS_ONLY, Installed, active_bundles, option_variable
from .reading import with_options
from .values import Bundle, McpServer, Servers

_FOLDER = r"\$\{(?:CLAUDE_)?(PLUGIN_ROOT|PLUGIN_DATA)\}"


async def mcp_servers(harness: Harness) -> list[McpServer]:
    """The servers of the bundles that are enabled and trusted, the user's first."""
    return [
        McpServer(name, definition, file, bundle.name, found.scope)
        for found, bundle in await active_bundles(harness)
        for name, definition, file in filled_servers(found, bundle, bundle.servers)
    ]


def filled_servers(
    found: Installed, bundle: Bundle, servers: Servers
) -> Iterator[tuple[str, dict[str, Any], Path]]:
    def fill(text: str) -> str:
        return re.sub(_FOLDER, lambda name: _folders(found, bundle)[name[1]], text)

    for name, (file, written) in servers.items():
        definition = with_options(each_text(written, fill), bundle.options)
        is_codexs = (bundle.root / ".codex-plugin").is_dir()
        if is_codexs and re.match(r"[\w.]", cwd := str(definition.get("cwd") or "")):
            definition["cwd"] = str(bundle.root / cwd)
        if found.outside and "command" in definition:
            own = definition.get("env", {})
            definition["env"] = _bytecode(found) | own if isinstance(own, dict) else own
        if "${user_config." not in to_json(definition):
            yield name, definition, file


def hook_files(found: Installed) -> list[HookFile]:
    if not (bundle := found.bundle) or found.info.status != "loaded":
        return [
            HookFile(each.path, True, text=each.text, untrusted=True, problem=each.problem)
            for each in found.stalled
        ]
    options = {option_variable(key): value for key, value in bundle.options.items()}
    files = [
        HookFile(
            source.path,
            found.scope == "project",
            bundle.root,
            found.data,
            source.text,
            guards_only=found.guards_only,
            environment=options | _folders(found, bundle) | _bytecode(found),
            problem=source.problem,
        )
        for source in bundle.hooks
    ]
    # It may lie in the workspace. Offered with no hooks, these are protected all the same.
    if found.outside and not is_inside(bundle.root.resolve(), [claude_home() / "plugins"]):
        files += [HookFile(path, False, text="{}") for path in bundle.settings_files]
    return files


def _folders(found: Installed, bundle: Bundle) -> dict[str, str]:
    """As Codex names them. Claude Code puts CLAUDE_ before each."""
    return {"PLUGIN_ROOT": str(bundle.root), "PLUGIN_DATA": str(found.data)}


def _bytecode(found: Installed) -> dict[str, str]:
    """Python would write beside the scripts, in a folder that is another program's."""
    return {"PYTHONPYCACHEPREFIX": str(found.data / "pycache")} if found.outside else {}


def account(found: Installed) -> Iterator[Foreign]:
    """Skills, agents, hooks and servers are accounted for by the plugins that run them."""
    info, bundle = found.info, found.bundle
    root = Path(info.location)
    if not (bundle and info.status == "loaded"):
        if found.outside or any(root.glob(".*-plugin/plugin.json")):
            yield Foreign(root, "", False, info.error or f"the plugin {info.name} is {info.status}")
    elif bundle.claude:
        yield Foreign(
            root, "", True, GUARDS_ONLY if found.guards_only else f"the plugin {info.name}"
        )
        if bundle.programs:
            yield Foreign(root, "bin", True, "on the PATH of shell commands, after your own")
        for key in bundle.options:
            yield Foreign(root, f"userConfig.{key}", True, "for its hooks and servers only")
        yield from (*bundle.unused, *bundle.problems)
