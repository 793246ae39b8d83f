"""What the system tells of processes. psutil is slow to import, so a plain command does without."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from .posix import is_ours

if TYPE_CHECKING:
    from psutil import Process

T = TypeVar("T")

MARK = "INSIDE_HARMLESS_COMMAND"
"""Every process inherits it, so it finds those that leave both their parent and their session."""


def ask(processes: "Iterable[Process]", question: "Callable[[Process], T]") -> list[T]:
    """The answers of those that are still there."""
    import psutil  # noqa: PLC0415

    answers = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            answers.append(question(process))
    return answers


def runs(process: "Process") -> bool:
    """In a container with no init, nobody collects dead orphans."""
    return any(ask([process], lambda each: each.is_running() and each.status() != "zombie"))


def eldest(processes: "set[Process]") -> "list[Process]":
    """Those whose parent is not among them."""
    pids = {process.pid for process in processes}
    return [each for each in processes if pids.isdisjoint(ask([each], lambda p: p.ppid()))]


def with_descendants(processes: "set[Process]") -> "set[Process]":
    families = ask(eldest(processes), lambda each: each.children(recursive=True))
    return set(filter(runs, processes.union(*families)))


def programs(processes: "Iterable[Process]") -> "dict[Process, list[str]]":
    """With their arguments, lowest id first, and without what Harmless puts around a command."""
    found = ask(sorted(processes, key=lambda each: each.pid), lambda each: (each, each.cmdline()))
    return {process: words for process, words in found if words and not is_ours(words)}


def marked(start: str) -> "set[Process]":
    """Those whose mark starts so."""
    wanted, pids = f"{MARK}={start}".encode(), []
    on_linux = os.path.exists("/proc/self/environ")
    for name in filter(str.isdigit, os.listdir("/proc")) if on_linux else ():
        with suppress(OSError), open(f"/proc/{name}/environ", "rb", 0) as file:
            pids += [int(name)] * (wanted in file.read())
    if on_linux and not pids:
        return set()
    import psutil  # noqa: PLC0415

    found = set()
    for pid in pids or psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).environ().get(MARK, "").startswith(start):
                found.add(process)
    return found


def is_detached(process: "Process", session: int) -> bool:
    """As `setsid` or `nohup` leave it. Only Linux tells the latter."""
    try:
        if os.getsid(process.pid) != session:
            return True
        status = Path(f"/proc/{process.pid}/status").read_bytes()
    except OSError:
        return False
    ignored = re.search(rb"^SigIgn:\s*(\w+)", status, re.MULTILINE)
    inherited = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return bool(ignored and int(ignored[1], 16) >> (signal.SIGHUP - 1) & 1) and not inherited


def listens(processes: "Iterable[Process]") -> bool:
    sockets = ask(processes, lambda each: each.net_connections("tcp"))
    return any(each.status == "LISTEN" for own in sockets for each in own)


def reads_keys(processes: "Iterable[Process]") -> bool:
    """Linux shows where a process sleeps, which gives away one that reads with no prompt."""
    places = ask(processes, lambda each: Path(f"/proc/{each.pid}/wchan").read_text())
    return not {"wait_woken", "n_tty_read"}.isdisjoint(places)


def activity(processes: "Iterable[Process]") -> object:
    """Equal to its last value only if none of them has done anything since."""
    states = ask(processes, lambda each: (each.pid, each.status(), each.cpu_times()[:2]))
    return object() if any(s in ("running", "disk-sleep") for _, s, _ in states) else set(states)


def discard_output(descriptor: int) -> None:
    """Hand it to a reader that outlives Harmless, and ends with the last writer."""
    with open(descriptor, "rb", 0) as pipe:
        os.set_blocking(descriptor, True)
        subprocess.run(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 3<&- &"],
            stdin=pipe,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.defpath},
            start_new_session=True,
            check=False,
        )
