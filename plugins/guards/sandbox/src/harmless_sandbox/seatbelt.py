"""The sandbox of macOS, entered through sandbox-exec."""

import sys
from collections.abc import Sequence
from pathlib import Path

from harmless_hookspecs import is_inside

from .backend import ON_LINUX, Backend
from .policy import Policy

_WRITABLE = ("workspace", "scratch")

# Later rules win. Whatever is not listed is denied, such as asking launchd to start a program.
_BASE = r"""(version 1)
(deny default)
(allow file-read* process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl
  (regex #"^/dev/(null|zero|u?random|tty|ptmx|dtracehelper|fd/[0-9]+)$"))
; The system's bash keeps here-documents in these files, whatever TMPDIR says.
(allow file-write* (regex #"^/private/(var/)?tmp/sh-thd[^/]*$"))"""

# It cannot tell the proxy or a command's own server from any other on loopback.
_LOOPBACK = """(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow system-socket (socket-domain AF_UNIX))
(allow mach-lookup (global-name "com.apple.trustd.agent"))"""

_IN_GIT = r"/\.git/((modules|worktrees)/.+/)?(hooks(/|$)|config$|config\.worktree$|commondir$)"


class Seatbelt(Backend):
    name = "sandbox-exec"
    traces = False

    def obstacle(self) -> str | None:
        return None if sys.platform == "darwin" else "it needs macOS"

    def wall(self, policy: Policy, *, serving: bool) -> tuple[list[str], None]:
        parameters: list[str] = []

        def parameter(path: str) -> str:
            """A path is never part of the profile's text, where a quote would end it."""
            name = f"PATH_{len(parameters)}"
            parameters.append(f"-D{name}={path}")
            return f'(param "{name}")'

        rules = [_BASE, _LOOPBACK] if serving else [_BASE]
        layers = policy.layers() | dict.fromkeys(policy.stand_ins, "hidden")
        for path, kind in sorted(layers.items()):
            place = f"(subpath {parameter(path)})"
            rules.append(f"({'deny' if kind == 'hidden' else 'allow'} file-read-data {place})")
            rules.append(f"({'allow' if kind in _WRITABLE else 'deny'} file-write* {place})")
            if kind == "scratch":
                rules.append(f"(allow network-bind network-inbound network-outbound {place})")
        names = "|".join(name.replace(".", r"\.").replace("*", "[^/]*") for name in policy.names)
        for folder in policy.workspace:
            named = f'(regex #"{_IN_GIT}" #"/({names})(/|$)")' if names else f'(regex #"{_IN_GIT}")'
            rules.append(f"(deny file-write* (require-all (subpath {parameter(folder)}) {named}))")
        held = (*policy.protected, *policy.locked)
        protected = [path for path in held if is_inside(path, policy.workspace)]
        rules += [f"(deny file-write* (subpath {parameter(path)}))" for path in protected]
        # Or a protected or hidden path could be moved away along with its folder.
        fixed = [*protected, *(path for path, kind in layers.items() if kind == "hidden")]
        above = {str(parent) for path in fixed for parent in Path(path).parents}
        for path in sorted(
            {*policy.workspace, *(p for p in above if is_inside(p, policy.workspace))}
        ):
            rules.append(f"(deny file-write-unlink (literal {parameter(path)}))")
        return ["/usr/bin/sandbox-exec", "-p", "\n".join(rules), *parameters, "--"], None

    def enforced(self) -> Sequence[str]:
        return (
            *ON_LINUX[:3],
            "No signal to other processes",
        )

    def not_enforced(self) -> Sequence[str]:
        return (
            "Nothing is sure: this backend has not been tested on a Mac",
            "Servers on loopback can be reached with no question",
            "A daemon that leaves its process group outlives Harmless",
        )
