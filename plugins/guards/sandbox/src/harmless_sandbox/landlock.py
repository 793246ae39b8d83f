"""Linux's Landlock, which needs no program and no namespace.

It can only open whole folders, so the keeper hides files too, by opening every file for a command.
"""

import os
import sys
from collections.abc import Sequence

from .backend import ON_LINUX, Backend
from .keeper import seccomp
from .keeper.linux import landlock_version
from .policy import Policy

_DEVICES = tuple(f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "ptmx"))
# A command can make entries in these, and can use no others.
_SHARED = ("/tmp", "/var/tmp", "/dev/shm")


class Landlock(Backend):
    name = "landlock"

    def obstacle(self) -> str | None:
        if sys.platform != "linux":
            return "it needs Linux"
        try:
            if _version() < 3:
                return "before Linux 6.2 it cannot stop a file from being emptied"
        except OSError as error:
            return f"the kernel does not offer it ({error.strerror})"
        return seccomp.unsupported()

    def wall(self, policy: Policy, *, serving: bool) -> tuple[list[str], list[str]]:
        system = (*_DEVICES, *_SHARED, "/dev/pts")
        present = [os.path.realpath(path) for path in system if os.path.exists(path)]
        return [], [*present, *policy.scratch, *policy.workspace]

    def version(self, policy: Policy) -> object:
        return [(path, os.stat(path).st_ino) for path in (*policy.scratch, *policy.workspace)]

    def system_layers(self, policy: Policy) -> dict[str, str]:
        layers = {"/dev": "hidden", "/dev/pts": "terminals", "/dev/pts/ptmx": "device"}
        return layers | dict.fromkeys(_DEVICES, "device") | dict.fromkeys(_SHARED, "shared")

    def enforced(self) -> Sequence[str]:
        return (*ON_LINUX, *(["No signal to other processes"] if _version() >= 6 else []))

    def not_enforced(self) -> Sequence[str]:
        return (
            "The names, though not the content, of other programs' files in /tmp can be seen",
            "System V shared memory and message queues of your other programs",
            *(["Signals to your other processes, before Linux 6.12"] if _version() < 6 else []),
        )


def _version() -> int:
    return landlock_version()
