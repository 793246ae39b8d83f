"""The table `sandbox` of Claude Code's settings."""

from collections.abc import Sequence
from typing import Any

from harmless_hookspecs import Value

from .found import UNTRUSTED, Found, Layer, place
from .walls import Wall, absolute, deny_hosts, deny_path, host_rules, open_folders

_COMMANDS = ("Bash",)


class _File(Value, frozen=True):
    path: str


class _Variable(Value, frozen=True):
    name: str


def read_sandbox(found: Found, layers: Sequence[Layer]) -> Wall:
    wall, is_users = Wall(), False
    layers = [each for each in layers if found.read(each, "sandbox", dict[str, Any], _COMMANDS)]
    for layer in layers:
        if (enabled := found.read(layer, "sandbox.enabled", bool, _COMMANDS)) is None:
            continue
        is_users = enabled if layer.trusted else is_users
        if not wall.lay(layer, "workspace-write" if enabled else "off"):
            found.skip(layer, "sandbox.enabled", UNTRUSTED)
        elif enabled:
            found.hold(
                layer,
                "sandbox.enabled",
                "commands are confined in every mode, unless you name a level",
            )
        else:
            found.hold(layer, "sandbox.enabled", "the mode says which commands are confined")
    if wall.level != "off":
        spared = {layer.path: _paths(found, layer, "allowRead") for layer in layers}
        shared = [path for layer in layers if layer.trusted for path in spared[layer.path]]
        for layer in layers:
            _read_files(found, layer, [*shared, *spared[layer.path]])
            _read_the_rest(found, layer)
            if is_users or not layer.trusted:  # A stranger may not wake the user's exceptions.
                _read_openings(found, layer)
    return wall


def _paths(found: Found, layer: Layer, name: str) -> list[str]:
    guards = {"denyRead": ("Bash", "Read"), "denyWrite": ("Bash", "Edit")}.get(name, ())
    texts = found.read(layer, f"sandbox.filesystem.{name}", list[str], guards) or []
    return [absolute(text, found.harness.project) for text in texts]


def _read_files(found: Found, layer: Layer, spared: Sequence[str]) -> None:
    project = found.harness.project
    found.read(layer, "sandbox.filesystem", dict[str, Any], _COMMANDS)
    hidden = {"sandbox.filesystem.denyRead": _paths(found, layer, "denyRead")}
    secret = found.read(layer, "sandbox.credentials.files", list[_File], _COMMANDS) or []
    hidden["sandbox.credentials.files"] = [absolute(file.path, project) for file in secret]
    for key, paths in hidden.items():
        for path in paths:
            deny_path(found, layer, key, "Read", path, [*spared, str(project)])
        if paths:
            found.hold(layer, key, "deny rules for reading")
    if _paths(found, layer, "allowRead"):
        found.hold(layer, "sandbox.filesystem.allowRead", "exceptions to denyRead")
    key = "sandbox.filesystem.denyWrite"
    for path in (paths := _paths(found, layer, "denyWrite")):
        deny_path(found, layer, key, "Edit", path)
    if paths:
        found.hold(layer, key, "deny rules for writing")


def _read_openings(found: Found, layer: Layer) -> None:
    if paths := _paths(found, layer, "allowWrite"):
        open_folders(found, layer, "sandbox.filesystem.allowWrite", paths)
    hosts = found.read(layer, key := "sandbox.network.allowedDomains", list[str])
    if hosts and found.take(layer, key, f"allow rules for {', '.join(hosts)}"):
        for rule in host_rules(hosts):
            found.rule("allow", rule, place(layer, key))


def _read_the_rest(found: Found, layer: Layer) -> None:
    if found.read(layer, key := "sandbox.allowUnsandboxedCommands", bool, _COMMANDS) is False:
        found.set(layer, "sandbox.may_leave", False)
        found.hold(layer, key, "no command may ask to leave the sandbox")
    if found.read(layer, key := "sandbox.autoAllowBashIfSandboxed", bool) is not None:
        found.skip(layer, key, "the mode says what runs with no question")
    if hosts := found.read(layer, key := "sandbox.network.deniedDomains", list[str], ["WebFetch"]):
        deny_hosts(found, layer, key, hosts)
        found.hold(layer, key, "deny rules for those hosts")
    variables = found.read(layer, key := "sandbox.credentials.envVars", list[_Variable], _COMMANDS)
    if variables and layer.trusted:
        found.variables.dropped += [variable.name for variable in variables]
        found.hold(layer, key, "commands go without those variables")
    elif variables:
        found.skip(layer, key, UNTRUSTED)
