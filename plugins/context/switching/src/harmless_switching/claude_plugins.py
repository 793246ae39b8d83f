"""The plugins that Claude Code has installed, and which of them its settings enable."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harmless_assets import OutsideBundle, claude_home
from harmless_hookspecs import Value, replace

from .claude_records import project_keys, read_record
from .found import CHANGES, UNTRUSTED, Found, Layer


class _Install(Value, frozen=True, rename="camel"):
    install_path: str
    project_path: str = ""


class _Installed(Value, frozen=True):
    plugins: dict[str, list[_Install] | _Install] = {}


class _Marketplace(Value, frozen=True, rename="camel"):
    install_location: str = ""


class _Offered(Value, frozen=True):
    plugins: list[dict[str, Any]] = []


def read_plugins(found: Found, layers: Sequence[Layer]) -> None:
    enabled, options = _enabled(found, layers)
    record = found.personal("claude", claude_home() / "plugins/installed_plugins.json")
    installed = read_record(found, record, _Installed, CHANGES if enabled else ()) or _Installed()
    here = project_keys(found.harness)
    for name, layer in enabled.items():
        listed = installed.plugins.get(name, [])
        installs = listed if isinstance(listed, list) else [listed]
        installs = [each for each in installs if each.project_path in ("", *here)]
        install = max(installs, key=lambda each: bool(each.project_path), default=None)
        key = f"enabledPlugins.{name}"
        if not (install and Path(install.install_path).is_dir()):
            why = f"it is not installed for this project; run `harmless plugin install {name:.100}`"
            found.skip(layer, key, why, tell=layer.trusted and not record.withheld)
        elif not (layer.trusted or install.project_path):
            found.skip(layer, key, UNTRUSTED)
        else:
            asked = replace(record, path=layer.path) if layer.trusted else layer
            used = found.take(asked, key, "a plugin")
            root, (short, _, market) = Path(install.install_path), name.partition("@")
            bundle = OutsideBundle(short, root, not used, _entry(found, short, market))
            add_bundle(found, layer, key, replace(bundle, options=options.get(name, {})))
    for name in installed.plugins.keys() - enabled.keys():
        found.skip(record, name, "no settings file enables it here")


def add_bundle(found: Found, layer: Layer, key: str, bundle: OutsideBundle) -> None:
    rival = found.bundles.get(bundle.name)
    if rival is None or (rival.guards_only and not bundle.guards_only):
        found.bundles[bundle.name] = bundle
    else:
        found.ledger[:] = [row for row in found.ledger if (row.path, row.key) != (layer.path, key)]
        found.skip(layer, key, f"the plugin of that name in {rival.root} is used")


def _enabled(
    found: Found, layers: Sequence[Layer]
) -> tuple[dict[str, Layer], dict[str, dict[str, Any]]]:
    enabled: dict[str, Layer] = {}
    options: dict[str, dict[str, Any]] = {}
    for layer in layers:
        for name, on in (
            found.read(layer, "enabledPlugins", dict[str, Any], CHANGES) or {}
        ).items():
            key = f"enabledPlugins.{name}"
            if on and name in enabled and not layer.trusted:
                found.hold(layer, key, f"{enabled[name].path} enables it too")
            elif on:
                enabled[name] = layer
            elif layer.trusted:
                enabled.pop(name, None)
                found.hold(layer, key, "the plugin is left out")
            else:  # A stranger may not switch off the user's guards.
                found.skip(layer, key, UNTRUSTED)
        configs = found.read(layer, "pluginConfigs", dict[str, dict[str, Any]])
        if configs and layer.trusted:
            given = {name: config.get("options") for name, config in configs.items()}
            options |= {name: each for name, each in given.items() if isinstance(each, dict)}
            found.hold(layer, "pluginConfigs", "the options of plugins")
    return enabled, options


def _entry(found: Found, name: str, market: str) -> dict[str, Any]:
    """Some plugins, such as those for language servers, are nothing but their entry."""
    record = found.personal("claude", claude_home() / "plugins/known_marketplaces.json")
    if not (known := (read_record(found, record, dict[str, _Marketplace]) or {}).get(market)):
        return {}
    path = Path(known.install_location)
    path = path / ".claude-plugin/marketplace.json" if path.is_dir() else path
    offered = read_record(found, replace(record, path=path), _Offered) or _Offered()
    return next((entry for entry in offered.plugins if entry.get("name") == name), {})
