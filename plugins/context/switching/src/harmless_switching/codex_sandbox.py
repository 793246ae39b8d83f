"""What Codex holds commands to: its sandbox, its permission profiles and its requirements."""

import os
from collections.abc import Sequence
from typing import Any, Literal

from harmless_hookspecs import Value, is_inside

from .claude_env import is_variable
from .codex_rules import command_rules
from .found import CHANGES, UNTRUSTED, Found, Layer, place
from .walls import LEVELS, Level, Wall, absolute, deny_hosts, deny_path, host_rules, open_folders

Mode = Literal["read-only", "workspace-write", "danger-full-access"]
Search = Literal["disabled", "cached", "indexed", "live"]
Access = Literal["read", "write", "deny", "none"]

_LEVELS: dict[str, Level] = {
    "read-only": "read-only",
    ":read-only": "read-only",
    "workspace-write": "workspace-write",
    ":workspace": "workspace-write",
    "danger-full-access": "off",
    ":danger-full-access": "off",
}
_CORE = ["PATH", "HOME", "SHELL", "USER", "LOGNAME", "LANG", "LC_*", "TMPDIR", "TEMP", "TMP"]
_SWITCHES = {
    "features.shell_tool": "Bash",
    "features.multi_agent": "Agent",
    "agents.enabled": "Agent",
    "tools.web_search": "WebSearch",
}
_POLICY = "shell_environment_policy"


class _Network(Value, frozen=True):
    enabled: bool | None = None
    domains: dict[str, Literal["allow", "deny"]] = {}


class _Profile(Value, frozen=True):
    extends: str = ""
    filesystem: dict[str, Access | int | dict[str, Access]] = {}
    network: _Network = _Network()


class _Policy(Value, frozen=True):
    inherit: Literal["all", "core", "none"] = "all"
    exclude: list[str] = []
    include_only: list[str] = []
    filters: dict[str, Literal["include", "exclude"]] = {}


class _Skill(Value, frozen=True):
    name: str = ""
    path: str = ""
    enabled: bool = True


class _Token(Value, frozen=True):
    token: str = ""
    any_of: list[str] = []


class _Required(Value, frozen=True):
    pattern: list[_Token]
    decision: Literal["prompt", "forbidden"]


def read_sandbox(found: Found, layers: Sequence[Layer]) -> Wall:
    wall = Wall()
    for layer in layers:
        mode = found.read(layer, "sandbox_mode", Mode, CHANGES)
        if mode:
            _lay(found, layer, "sandbox_mode", wall, _LEVELS[mode])
        elif name := found.read(layer, "default_permissions", str, CHANGES):
            _read_profile(found, layer, layers, wall, name)
        key = "sandbox_workspace_write.network_access"
        if (is_open := found.read(layer, key, bool)) is not None and (layer.trusted or not is_open):
            wall.has_network = is_open
            found.hold(layer, key, "whether always-approve lets commands reach any host")
        if roots := found.read(layer, key := "sandbox_workspace_write.writable_roots", list[str]):
            open_folders(found, layer, key, [absolute(root, layer.path.parent) for root in roots])
        if found.read(layer, "web_search", Search, ["WebSearch"]) == "disabled":
            found.rule("deny", "WebSearch", place(layer, "web_search"))
            found.hold(layer, "web_search", "a deny rule for web searches")
        _read_switches(found, layer)
        _read_variables(found, layer)
    return wall


def read_requirements(found: Found, layer: Layer) -> Wall:
    """What an administrator requires."""
    wall = Wall()
    for key in ("allowed_sandbox_modes", "allowed_permission_profiles"):
        given = found.read(layer, key, list[str] | dict[str, bool], CHANGES) or []
        if names := [name for name in given if isinstance(given, list) or given[name]]:
            levels = (_LEVELS.get(name, "workspace-write") for name in names)
            _lay(found, layer, key, wall, min(levels, key=LEVELS.index))
    if rules := found.read(layer, key := "rules.prefix_rules", list[_Required], ["Bash"]):
        for rule in rules:
            for text in command_rules([word.any_of or word.token for word in rule.pattern] or [""]):
                found.rule("ask" if rule.decision == "prompt" else "deny", text, place(layer, key))
        found.hold(layer, key, "deny and ask rules")
    if paths := found.read(layer, key := "permissions.filesystem.deny_read", list[str], ["Read"]):
        for path in paths:
            deny_path(found, layer, key, "Read", absolute(path, layer.path.parent))
        found.hold(layer, key, "deny rules for reading")
    return wall


def _lay(found: Found, layer: Layer, key: str, wall: Wall, level: Level) -> None:
    if not wall.lay(layer, level):
        found.skip(layer, key, UNTRUSTED)
    elif level == "off":
        found.skip(layer, key, "the mode says which commands are confined")
    else:
        found.hold(
            layer, key, f"commands are held to {level} in every mode, unless you name a level"
        )


def _read_profile(
    found: Found, layer: Layer, layers: Sequence[Layer], wall: Wall, name: str
) -> None:
    # A stranger's file may define a profile for itself, but not redefine the user's.
    owners = [each for each in layers if each.trusted or each is layer]
    chain: list[tuple[Layer, str, _Profile]] = []
    seen = set()
    while name and name not in _LEVELS:
        tables = [(each, each.data.get("permissions")) for each in owners]
        given = [(each, t[name]) for each, t in tables if isinstance(t, dict) and name in t]
        if name in seen or not given:
            found.lose(layer, "default_permissions", f"it leads to no profile {name:.80}", CHANGES)
            return
        seen.add(name)
        key, name = f"permissions.{name}", ""
        for owner, table in reversed(given):
            if not (profile := found.checked(owner, key, table, _Profile, [*CHANGES, "Read"])):
                return
            # A stranger's choice of one of the user's profiles opens nothing.
            chain.insert(0, (owner if layer.trusted else layer, key, profile))
            name = name or profile.extends
    paths = {p: (each, key, a) for each, key, pr in chain for p, a in _paths(found, pr).items()}
    project = str(found.harness.project)
    level = _LEVELS[name] if name else "read-only"
    if project in paths:
        level = "workspace-write" if paths[project][2] == "write" else "read-only"
    _lay(found, layer, "default_permissions", wall, level)
    if not name and "/" not in paths:
        paths["/"] = layer, "default_permissions", "deny"
    _limit_paths(found, paths)
    for owner, key, profile in chain:
        found.hold(owner, key, "rules for paths and hosts")
        hosts = profile.network.domains
        deny_hosts(found, owner, key, [host for host in hosts if hosts[host] == "deny"])
        allowed = [host for host in hosts if hosts[host] == "allow"]
        if allowed and found.take(owner, f"{key}.network", f"allow rules for {', '.join(allowed)}"):
            for rule in host_rules(allowed):
                found.rule("allow", rule, place(owner, key))
        if profile.network.enabled is not None and layer.trusted:
            wall.has_network = profile.network.enabled and not allowed


def _paths(found: Found, profile: _Profile) -> dict[str, Access]:
    project = found.harness.project
    special = {":workspace_roots": str(project), ":project_roots": str(project), ":root": "/"}
    paths: dict[str, Access] = {}
    for written, entry in profile.filesystem.items():
        if isinstance(entry, int) or (written.startswith(":") and written not in special):
            continue
        top = special.get(written) or absolute(written, project)
        inner = entry if isinstance(entry, dict) else {".": entry}
        paths |= {os.path.normpath(os.path.join(top, path)): a for path, a in inner.items()}
    return paths


def _limit_paths(found: Found, paths: dict[str, tuple[Layer, str, Access]]) -> None:
    project = str(found.harness.project)
    writable = [path for path in paths if paths[path][2] == "write"]
    readable = [project, *(path for path in paths if paths[path][2] in ("read", "write"))]
    for path, (layer, key, access) in paths.items():
        if access in ("deny", "none"):
            deny_path(found, layer, key, "Read", path, readable)
            deny_path(found, layer, key, "Edit", path, readable)
        elif access == "read" and path != project and is_inside(path, [project]):
            deny_path(found, layer, key, "Edit", path, writable)
        elif access == "write" and not is_inside(path, [project]):
            open_folders(found, layer, f"{key}.filesystem", [path])


def _read_switches(found: Found, layer: Layer) -> None:
    for key, rule in _SWITCHES.items():
        if found.read(layer, key, bool | dict[str, Any], [rule]) is False:
            found.rule("deny", rule, place(layer, key))
            found.hold(layer, key, f"the deny rule {rule}")
    for skill in found.read(layer, "skills.config", list[_Skill], ["Skill"]) or ():
        if not skill.enabled:
            path = absolute(skill.path.removesuffix("SKILL.md") + "/SKILL.md", layer.path.parent)
            found.disable_skill(layer, "skills.config", skill.name or path)


def _read_variables(found: Found, layer: Layer) -> None:
    if not (policy := found.read(layer, _POLICY, _Policy, ["Bash"])):
        return
    if not layer.trusted:  # To lose a variable such as DRY_RUN is not always the safer way.
        found.skip(layer, _POLICY, UNTRUSTED)
        return
    variables, filters = found.variables, policy.filters
    variables.dropped += [*policy.exclude, *(g for g in filters if filters[g] == "exclude")]
    if only := [*policy.include_only, *(g for g in filters if filters[g] == "include")]:
        variables.kept_only.append(only)
    if policy.inherit != "all":
        variables.kept_only.append(_CORE)
    for name in layer.data[_POLICY].keys() & set(_Policy.__struct_fields__):
        found.hold(layer, f"{_POLICY}.{name}", "which variables commands inherit")
    for name, value in (found.read(layer, f"{_POLICY}.set", dict[str, str]) or {}).items():
        key = f"{_POLICY}.set.{name}"
        if is_variable(name, value) and found.take(layer, key, "set for commands"):
            variables.for_commands[name] = value
