"""Runs its arguments at a terminal. It is a program of its own, so that a sandbox can hold both."""

import fcntl
import os
import select
import signal
import sys
import termios
from contextlib import suppress


def main(argv: list[str]) -> None:
    with suppress(PermissionError):
        os.setsid()
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (50, 200))
    fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    ended, alarm = os.pipe()
    for descriptor in (master, alarm):
        os.set_blocking(descriptor, False)
    signal.set_wakeup_fd(alarm)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    if not (child := os.fork()):
        _become(argv, slave)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    while not (status := os.waitpid(child, os.WNOHANG))[0]:
        _relay(master, [ended])
        os.read(ended, 512)
    # Or our exit would hang up on what the command has left running.
    with suppress(OSError):
        os.tcsetpgrp(slave, os.getpgrp())
    os.close(slave)
    if all(_show(master) != 0 for _ in range(64)) and not os.fork():
        _relay(master, [])
    code = os.waitstatus_to_exitcode(status[1])
    os._exit(code if code >= 0 else 128 - code)


def _become(argv: list[str], slave: int) -> None:
    os.setpgid(0, 0)
    os.tcsetpgrp(slave, os.getpid())
    for kind in (signal.SIGTTOU, signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(kind, signal.SIG_DFL)
    os.dup2(slave, 1)
    os.dup2(slave, 2)
    os.execv(argv[0], argv)


def _relay(master: int, until: list[int]) -> None:
    keys = b""
    while True:
        readable, writable, _ = select.select([0, master, *until], [master] * bool(keys), [])
        if (master in readable and _show(master) == 0) or set(until) & set(readable):
            return
        if 0 in readable:
            keys += os.read(0, 65536) or sys.exit(129)
        if writable:
            with suppress(BlockingIOError):
                keys = keys[os.write(master, keys) :]


def _show(master: int) -> int | None:
    """How much there was: None if nothing for now, and 0 if nobody holds the terminal."""
    try:
        data = os.read(master, 65536)
    except BlockingIOError:
        return None
    except OSError:
        return 0
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
    return len(data)


if __name__ == "__main__":
    main(sys.argv[1:])
