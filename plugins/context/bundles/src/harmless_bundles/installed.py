"""The bundles in the user's and the project's folders and elsewhere, and which of them count."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from harmless_assets import OutsideBundle
from harmless_core import write_private
from harmless_hookspecs import ConfigError, HarmlessError, Harness, PluginInfo, Value, replace

from .reading import entry_file, read_bundle
from .values import Bundle, HookSource, Scope, data_folder, plugins_folder, scopes

GUARDS_ONLY = "Only its guard hooks are used."


class Installed(Value, frozen=True):
    info: PluginInfo
    scope: Scope
    data: Path
    bundle: Bundle | None = None
    outside: OutsideBundle | None = None
    stalled: list[HookSource] = []
    """The hooks of a project's bundle that is not trusted as it stands."""

    @property
    def guards_only(self) -> bool:
        return bool(self.outside and self.outside.guards_only)


# Like other plugins, bundles are read once for each harness, unless other ones are registered.
_READ: WeakKeyDictionary[Harness, tuple[list[OutsideBundle], list[Installed]]] = WeakKeyDictionary()


async def installed_bundles(harness: Harness) -> list[Installed]:
    answers = await harness.hooks.collect("register_bundles", harness=harness)
    outside = [bundle for answer in answers for bundle in answer]
    if harness not in _READ or _READ[harness][0] != outside:
        _READ[harness] = outside, await _find(harness, outside)
    return _READ[harness][1]


async def active_bundles(harness: Harness) -> list[tuple[Installed, Bundle]]:
    await installed_bundles(harness)
    return last_active(harness)


def last_active(harness: Harness) -> list[tuple[Installed, Bundle]]:
    """For a hook that cannot wait. They are read as a session opens."""
    found = _READ[harness][1] if harness in _READ else []
    return [(one, one.bundle) for one in found if one.bundle and one.info.status == "loaded"]


def bundle_folders(harness: Harness, scope: Scope) -> list[Path]:
    """An overlay's bundle stands in for the user's of the same name."""
    shared = [top / "plugins" for top in harness.config_dirs[:-1] if scope == "user"]
    paths = (
        p for top in (*shared, plugins_folder(harness, scope)) for p in sorted(top.glob("[!._]*"))
    )
    return list({path.name: path for path in paths if os.path.isdir(path)}.values())


def _places(
    harness: Harness, outside: list[OutsideBundle]
) -> Iterator[tuple[Path, Scope, OutsideBundle | None]]:
    """Weakest first."""
    for bundle in sorted(outside, key=lambda bundle: bundle.guards_only)[::-1]:
        yield bundle.root, "user", bundle
    for scope in scopes(harness):
        yield from ((folder, scope, None) for folder in bundle_folders(harness, scope))


async def _find(harness: Harness, outside: list[OutsideBundle]) -> list[Installed]:
    found: dict[str, Installed] = {}
    for folder, scope, registered in _places(harness, outside):
        one = await _load(harness, folder, scope, registered)
        name = one.info.name
        if name in found:
            # A copy that does not load must not switch off the hooks of a weaker one.
            loser, one = (found.pop(name), one) if one.bundle else (one, found.pop(name))
            label = f"{'outside' if loser.outside else loser.scope}:{name}"
            while label in found:
                label = f"outside:{label}"
            info = replace(loser.info, name=label)
            if loser.bundle:
                used = "The project's copy" if one.scope == "project" else one.info.location
                info = replace(info, status="skipped", error=f"{used} is used.")
            found[label] = replace(loser, info=info)
        found[name] = one
    for one in found.values():
        _announce(harness, one)
    return list(found.values())


async def _load(
    harness: Harness, folder: Path, scope: Scope, outside: OutsideBundle | None
) -> Installed:
    own = re.sub(r"^\.|[^\w.-]", "-", outside.name) or "-" if outside else folder.name
    # Under one name, disabling the bundle would disable the other plugin too.
    name = f"bundle:{own}" if any(plugin.name == own for plugin in harness.plugins) else own
    status = harness.plugin_status(name)
    if status == "loaded" and scope == "project" and not harness.trust.granted:
        status = "untrusted"
    bundle = error = None
    if status == "loaded":
        try:
            if scope == "project":
                _require_trusted(harness, folder)
            bundle = replace(await _read(harness, folder, own, outside), name=own)
            error = " ".join(problem.why for problem in bundle.problems) or None
        except (HarmlessError, OSError) as problem:
            status, error = "failed", str(problem)
            way_out = f"disable {name}" if outside else f"remove {own}"
            harness.warn(
                f"Bundle {name!r} did not load: {error}\n"
                f"Mend it, or run `harmless plugin {way_out}`."
            )
    if bundle and outside and outside.guards_only:
        error = f"{GUARDS_ONLY} {error or ''}".strip()
    stalled = []
    if scope == "project" and status in ("untrusted", "failed"):
        with suppress(HarmlessError, OSError):
            stalled = (await read_bundle(harness, folder, own)).hooks
    version = bundle.version if bundle else None
    info = PluginInfo(name, status, version, error, scope, str(folder), "bundle")
    return Installed(info, scope, data_folder(harness, scope, own), bundle, outside, stalled)


async def _read(harness: Harness, folder: Path, name: str, outside: OutsideBundle | None) -> Bundle:
    if outside is None:
        return await read_bundle(harness, folder, name)
    if not folder.is_dir():
        raise ConfigError(f"its folder {folder} is gone.")
    picks_skills = outside.entry.get("source") in (".", "./")
    entry = entry_file(folder, outside.entry, picks_skills=picks_skills)
    if outside.entry.get("hooks"):  # Hooks are run only from a file.
        entry = replace(entry, path=harness.data_dir / "bundles" / "entries" / f"{name}.json")
        write_private(entry.path, entry.text.encode())
    bundle = await read_bundle(harness, folder, name, entry, outside.options)
    if not outside.guards_only:
        return replace(bundle, claude=True)
    problems = [part for part in bundle.problems if part.key in ("manifest", "hooks")]
    nothing: dict[str, Any] = {"assets": {}, "servers": {}, "language_servers": {}}
    return replace(bundle, **nothing, programs=None, unused=[], problems=problems)


def _announce(harness: Harness, one: Installed) -> None:
    if not (one.bundle and one.info.status == "loaded"):
        return
    for key in one.bundle.secret_options:
        harness.add_secret(option_variable(key), one.bundle.options[key])
    for part in one.bundle.problems:
        harness.warn(f"Bundle {one.info.name!r} goes on without a part ({part.key}): {part.why}")
    if unused := "; ".join(f"{part.key}: {part.why}" for part in one.bundle.unused):
        harness.warn(f"Bundle {one.info.name!r} has parts that are not used. {unused}.")


def option_variable(key: str) -> str:
    return f"CLAUDE_PLUGIN_OPTION_{key.upper()}"


def _require_trusted(harness: Harness, folder: Path) -> None:
    """Trust does not look behind a link to a folder, and files may have come since the start."""
    for path in (folder, *folder.rglob("*")):
        if path.is_symlink() and path.is_dir():
            raise ConfigError(f"{path} is a link to a folder, which trust cannot cover.")
        if path.is_file() and not harness.trust.covers(path, path.read_bytes()):
            raise ConfigError(f"{path} is not as you trusted it. See `harmless trust`.")
