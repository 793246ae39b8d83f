"""Linux namespaces, set up by bubblewrap."""

import os
import sys
from collections.abc import Sequence

from .backend import ON_LINUX, Backend
from .keeper import seccomp
from .keeper.rules import deepest
from .policy import Policy


class Bubblewrap(Backend):
    name = "bubblewrap"

    def __init__(self, program: str) -> None:
        self._program = os.path.expanduser(program)

    def obstacle(self) -> str | None:
        if sys.platform != "linux":
            return "it needs Linux"
        if not (os.path.isabs(self._program) and os.path.isfile(self._program)):
            return (
                f"there is no {self._program} (install bubblewrap, or give its full path in "
                "sandbox.bwrap)"
            )
        return seccomp.unsupported()

    def wall(self, policy: Policy, *, serving: bool) -> tuple[list[str], None]:
        # When the keeper ends, being init, the kernel kills all the rest.
        argv = [self._program, "--unshare-pid", "--as-pid-1", "--unshare-ipc", "--cap-drop", "ALL"]
        argv += [] if serving else ["--die-with-parent"]
        argv += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        argv += (
            ["--bind", f"{policy.temp}/root-tmp", "/tmp"] if policy.temp else ["--tmpfs", "/tmp"]
        )
        mounts, seals = _mounts(policy), []
        for path, kind in mounts:
            if policy.temp and os.path.dirname(path) == "/tmp":
                _clear_mount_point(f"{policy.temp}/root-{path[1:]}", os.path.isdir(path))
            if kind != "hidden":
                argv += ["--ro-bind" if kind == "read" else "--bind", path, path]
            elif os.path.isdir(path):
                # One that looked empty would make git record its files as deleted.
                holds_more = any(other.startswith(f"{path}/") for other, _ in mounts)
                argv += ["--perms", "0111" if holds_more else "0000", "--tmpfs", path]
                seals += ["--remount-ro", path]
            else:
                argv += ["--ro-bind", "/dev/null", path]
        return [*argv, *seals, "--"], None

    def system_layers(self, policy: Policy) -> dict[str, str]:
        return {"/tmp": "scratch", "/dev": "device", "/dev/shm": "scratch"}

    def version(self, policy: Policy) -> object:
        """The keeper hides what is made or replaced later, so those mounts need no new wall."""
        marks = []
        for path, kind in policy.layers().items():
            if kind != "hidden" and os.access(path, os.F_OK):
                marks.append((path, kind, os.lstat(path).st_ino))
        return marks, policy.hidden

    def enforced(self) -> Sequence[str]:
        return (*ON_LINUX, "No sight of other processes, and no signal to them")

    def not_enforced(self) -> Sequence[str]:
        return ()


def _mounts(policy: Policy) -> list[tuple[str, str]]:
    """Parents first. Mounting on a missing path would leave a file of that name behind."""
    layers = policy.layers()
    mounts = {"/tmp": "hidden"} if "/tmp" not in layers else {}
    for path in sorted(path for path in layers if os.access(path, os.F_OK)):
        unseen = mounts.get(deepest(os.path.dirname(path), mounts)) == "hidden"
        if not (unseen and layers[path] == "hidden"):
            mounts[path] = layers[path]
    return [(path, kind) for path, kind in mounts.items() if path in layers]


def _clear_mount_point(path: str, for_folder: bool) -> None:
    """An earlier command may have put something there. Bubblewrap would follow a link."""
    if os.path.islink(path) or (os.path.exists(path) and os.path.isdir(path) != for_folder):
        os.rename(path, f"{path}.{os.urandom(4).hex()}")
