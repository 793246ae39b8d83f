"""What the keeper does on Linux alone."""

import os
import resource
import shutil
import signal
from collections.abc import Callable

from . import linux, seccomp
from .access import Access, Owned
from .request import hand_over_directly
from .rules import Rules
from .supervising import Supervisor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class LinuxConfinement:
    def __init__(self, landlock: list[str] | None) -> None:
        """`landlock` is what may be written, or None if mounts see to that."""
        self._mounted = landlock is None
        self._filter = seccomp.make_filter(mounted=self._mounted)
        self._install = seccomp.call_numbers()["seccomp"]
        self._owned = Owned()
        linux.become_keeper()
        # The kernel would write one into the workspace with no call for us to hear.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if landlock is not None:
            linux.landlock(landlock)

    @property
    def made(self) -> list[str]:
        """What the commands have made among other programs' temporary files."""
        return list(self._owned.entries)

    def end_with_parent(self) -> None:
        linux.signal_on_parent_death(signal.SIGTERM)

    def enter(self) -> int:
        """Confine this process, a new child. Returns where its calls arrive."""
        linux.signal_on_parent_death(signal.SIGKILL)
        if not self._mounted:
            linux.landlock_apart()
        return linux.install_filter(self._install, self._filter)

    def supervise(
        self, listener: int, rules: "dict[str, Any]", send: Callable[..., bool]
    ) -> Supervisor:
        os.set_inheritable(listener, False)
        hand_over_directly(listener)
        return Supervisor(listener, Access(Rules(rules), self._owned), send)

    def kill_children(self) -> bool:
        """Returns whether there were any."""
        found = False
        for name in filter(str.isdigit, os.listdir("/proc")):
            try:
                with open(f"/proc/{name}/stat", "rb") as file:
                    parent, group = map(int, file.read().rpartition(b")")[2].split()[1:3])
                if parent == os.getpid():
                    found = True
                    # To `kill`, the groups 0 and 1 mean our own and every process.
                    alone = group in (0, 1, os.getpgrp())
                    os.kill(int(name) if alone else -group, signal.SIGKILL)
            except (OSError, ValueError):
                continue
        return found

    def tidy(self) -> None:
        if self._owned.entries:
            for path in self._owned.entries:
                if os.path.isdir(path) and not os.path.islink(path):
                    shutil.rmtree(path, ignore_errors=True)
                elif os.path.lexists(path):
                    os.unlink(path)
