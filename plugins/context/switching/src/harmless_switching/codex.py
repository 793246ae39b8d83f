"""Codex's set-up. Its hooks are read by the plugin that runs them."""

import glob
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harmless_assets import OutsideBundle, SettingsFile, codex_home, read_foreign_file, repository
from harmless_hookspecs import ConfigError, Value, did_you_mean, is_inside, replace

from .claude_plugins import add_bundle
from .codex_models import read_models
from .codex_rules import read_rules
from .codex_sandbox import read_requirements, read_sandbox
from .codex_servers import Limits, read_servers
from .found import CHANGES, UNTRUSTED, Found, Layer, place
from .walls import Wall

_SYSTEM = Path("/etc/codex")
_LONGEST_INSTRUCTIONS = 40_000
_PROFILE = ".config.toml"
_MIGHT_RESTRICT = r"sandbox|permissions|disabled|PreToolUse|environment_policy|rules"
_UNUSED = {
    "model": "choose one with /model",
    "model_provider": "choose a connection with /model",
    "model_providers": "a project has no say in where requests go",
    "model_reasoning_effort": "choose one with /effort",
    "approval_policy": "the permission mode says what asks, and by default every change does",
    "model_instructions_file": "to replace the system prompt, pass --system-prompt-file",
    "projects": "Harmless asks for its own trust, with `harmless trust`",
    "marketplaces": "to install from one, run `harmless plugin marketplace add`",
    "sandbox_workspace_write": "commands have a /tmp of their own",
    "notify": "it is not run; a Stop hook can do the same",
    "permissions": "only the profile that default_permissions names counts",
    "profiles": "it counts with --profile",
}


class _Plugin(Value, frozen=True):
    enabled: bool = True
    mcp_servers: dict[str, Limits] = {}


def read_codex(found: Found) -> list[Wall]:
    layers = list(_layers(found))
    _read_instructions(found, layers)
    required = _config(found, _SYSTEM / "requirements.toml")
    read_servers(found, layers, required)
    _read_hooks(found, layers)
    _read_plugins(found, layers)
    read_models(found, layers)
    walls = [read_sandbox(found, layers)]
    if required:
        walls.append(read_requirements(found, required))
        layers.append(required)
    for folder, is_project in _folders(found):
        for name in sorted(glob.glob("rules/*.rules", root_dir=folder, include_hidden=True)):
            if found.rules_room < 0:  # Commands ask by now.
                break
            if file := read_foreign_file(found.harness, folder / name, project=is_project):
                read_rules(found, _layer(found, file), file)
    for layer in layers:
        found.account_for_the_rest(layer, _UNUSED)
    return walls


def _folders(found: Found) -> Iterator[tuple[Path, bool]]:
    """Weakest first, each with whether it is a project's."""
    yield from ((_SYSTEM, False), (codex_home(), False))
    project, top = found.harness.project, repository(found.harness.project)
    for level in reversed((project, *project.parents)) if found.harness.has_project else ():
        if level.is_relative_to(top) and level != Path.home().resolve():
            yield from [(level / ".codex", True)] * (level / ".codex" != codex_home())


def _layers(found: Found) -> Iterator[Layer]:
    for folder, is_project in _folders(found):
        layer = _config(found, folder / "config.toml", project=is_project)
        yield from filter(None, [layer])
        if folder == codex_home():
            yield from _profile(found, layer)


def _profile(found: Found, base: Layer | None) -> Iterator[Layer]:
    """It is a file of its own, or in older set-ups a table."""
    files = {p.name.removesuffix(_PROFILE): p for p in sorted(codex_home().glob(f"*{_PROFILE}"))}
    tables = (base and found.read(base, "profiles", dict[str, dict[str, Any]])) or {}
    name = found.profile
    if base and not name and (name := found.read(base, "profile", str) or "") in tables:
        found.hold(base, "profile", "the profile in use")
    for other in files.keys() - {name}:
        found.skip(Layer("codex", files[other]), "", f"it counts with --profile {other}")
    if name in files:
        yield from filter(None, [_config(found, files[name])])
    elif base and name in tables:
        found.hold(base, f"profiles.{name}", "the profile in use")
        yield replace(base, data=tables[name])
    elif found.profile:
        known = [*files, *tables]
        raise ConfigError(
            f"Codex has no profile {name!r}.{did_you_mean(name, known)} Its profiles are "
            f"NAME{_PROFILE} in {codex_home()}: {', '.join(known) or 'there are none'}."
        )


def _layer(found: Found, file: SettingsFile) -> Layer:
    if not file.project:
        layer = found.personal("codex", file.path)
        # To ask for one of its profiles is to agree, for that run.
        return replace(layer, withheld="") if found.profile else layer
    found.to_trust.append(file.path)
    return Layer("codex", file.path, {}, False, file.trusted, "" if file.trusted else UNTRUSTED)


def _config(found: Found, path: Path, *, project: bool = False) -> Layer | None:
    if not (file := read_foreign_file(found.harness, path, project=project)):
        return None
    layer = _layer(found, file)
    try:
        if file.problem:
            raise ValueError(file.problem)
        return replace(layer, data=tomllib.loads(file.text))
    except (ValueError, RecursionError) as error:
        asked = CHANGES if file.problem or re.search(_MIGHT_RESTRICT, file.text) else ()
        found.lose(layer, "", f"it cannot be read: {error!s:.300}", asked)
        return None


def _read_instructions(found: Found, layers: list[Layer]) -> None:
    paths = (codex_home() / name for name in ("AGENTS.override.md", "AGENTS.md"))
    written = [path for path in paths if os.path.isfile(path) and path.stat().st_size]
    for path in written[1:]:
        found.skip(Layer("codex", path), "", "AGENTS.override.md takes its place")
    for path in written[:1]:
        if found.take(_layer(found, SettingsFile(path, "", True)), "", "instructions"):
            found.instructions.append(path)
    for layer in layers:
        text = found.read(layer, key := "developer_instructions", str)
        # A project's own words need no trust, as its AGENTS.md does not.
        asked = layer if layer.personal else replace(layer, withheld="")
        top = repository(found.harness.project)
        if text and not (layer.personal or is_inside(os.path.realpath(layer.path), [top])):
            found.skip(layer, key, "a link leads out of the project", tell=True)
        elif text and len(text) > _LONGEST_INSTRUCTIONS:
            found.skip(layer, key, f"it is over {_LONGEST_INSTRUCTIONS:,} characters", tell=True)
        elif text and found.take(asked, key, "instructions"):
            found.texts[place(layer, key)] = text
        names = found.read(layer, key := "project_doc_fallback_filenames", list[str])
        if names and found.take(layer, key, f"{', '.join(names)} may stand in for AGENTS.md"):
            found.set(layer, "instructions.fallback_names", [n for n in names if "\0" not in n])


def _read_hooks(found: Found, layers: list[Layer]) -> None:
    """The guards among them run in any case."""
    file = SettingsFile(codex_home() / "hooks.json", "", True)
    own = [_layer(found, file)] * os.path.lexists(file.path)
    for layer in layers:
        if isinstance(hooks := layer.data.get("hooks"), dict):
            own += [layer] * (layer.personal and bool(hooks.keys() - {"state"}))
            found.hold(layer, "hooks", "see `harmless hooks`")
    for layer in own:
        if found.take(layer, "hooks", "those that are no guards"):
            found.set(layer, "hooks.codex_personal", True)


def _read_plugins(found: Found, layers: list[Layer]) -> None:
    plugins: dict[str, tuple[Layer, _Plugin]] = {}
    for layer in (layer for layer in layers if layer.trusted):
        table = found.read(layer, "plugins", dict[str, _Plugin], CHANGES) or {}
        plugins |= {name: (layer, plugin) for name, plugin in table.items()}
    states = [layer.data.get("hooks") for layer in layers if layer.personal]
    reviewed = [str(key) for each in states if isinstance(each, dict) for key in _keys(each)]
    for name, (layer, plugin) in plugins.items():
        key, (short, _, market) = f"plugins.{name}", name.partition("@")
        if not plugin.enabled:
            found.hold(layer, key, "the plugin is left out")
        elif not (root := _installed(short, market)):
            found.skip(layer, key, "it is not installed on this machine")
        else:
            used = found.take(_layer(found, SettingsFile(layer.path, "", True)), key, "a plugin")
            if used or any(each.startswith(f"{name}:") for each in reviewed):
                add_bundle(found, layer, key, OutsideBundle(short, root, not used))
            for server, limits in plugin.mcp_servers.items():
                _limit_server(found, place(layer, key), f"plugin_{short}_{server}", limits)


def _keys(hooks: dict[str, Any]) -> list[str]:
    """Of the hooks that the user has reviewed, which are the only ones that Codex runs."""
    return list(state) if isinstance(state := hooks.get("state"), dict) else []


def _installed(name: str, market: str) -> Path | None:
    def order(path: Path) -> tuple[bool, list[int]]:
        return path.name == "local", [int(part) for part in re.findall(r"[0-9]{1,9}", path.name)]

    if not all(re.fullmatch(r"\w[\w.-]{0,99}", part) for part in (name, market)):
        return None
    versions = (codex_home() / "plugins/cache" / market / name).glob("[!.]*/")
    return max(versions, key=order, default=None)


def _limit_server(found: Found, origin: str, name: str, limits: Limits) -> None:
    if not limits.enabled or limits.enabled_tools is not None:
        found.rule("ask" if limits.enabled else "deny", f"mcp__{name}", origin)
    for tool in limits.disabled_tools:
        found.rule("deny", f"mcp__{name}__{tool}", origin)
