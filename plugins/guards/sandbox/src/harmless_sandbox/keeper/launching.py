"""Making a command's process. That takes longer than a short command, so it is done ahead."""

import marshal
import os
import signal
import socket

from .wire import pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import NoReturn

    from .walls import LinuxConfinement


class WaitingChild:
    """A child that confines itself, and waits to be told what to run."""

    def __init__(self, walls: "LinuxConfinement | None", umask: int) -> None:
        self._walls = walls
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.pid = os.fork()
            if not self.pid:
                self._wait(theirs, umask)

    def run(
        self, argv: list[bytes], variables: "Mapping[bytes, bytes]", cwd: bytes, given: list[int]
    ) -> int | None:
        """`given` is its channel and three streams, or nothing. Returns where its calls arrive."""
        with self._socket:
            try:
                os.kill(self.pid, signal.SIGCONT)  # Another command may have stopped it.
                listeners = socket.recv_fds(self._socket, 1, 1)[1] if self._walls else []
                socket.send_fds(self._socket, [b"."], given)
                self._socket.sendall(marshal.dumps((argv, dict(variables), cwd)))
            except ConnectionError:  # It was killed, which its exit code will tell.
                return None
        return listeners[0] if listeners else None

    def close(self) -> None:
        self._socket.close()

    def _wait(self, keeper: socket.socket, umask: int) -> "NoReturn":
        try:
            signal.set_wakeup_fd(-1)
            for kind in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM, signal.SIGINT):
                signal.signal(kind, signal.SIG_DFL)
            # Or other commands' pipes would stay open after their end.
            os.closerange(3, keeper.fileno())
            os.closerange(keeper.fileno() + 1, max(map(int, os.listdir("/dev/fd"))) + 1)
            os.umask(umask)
            if self._walls:
                socket.send_fds(keeper, [b"."], [self._walls.enter()])
            _become(keeper)
        except BaseException as error:
            said = f"The sandbox could not start the command, so it did not run: {error}\n"
            os.write(2, os.fsencode(said))
        finally:
            os._exit(126)


def _become(keeper: socket.socket) -> None:
    told, given, _, _ = socket.recv_fds(keeper, 1, 4)
    if not told:
        return
    argv, variables, cwd = marshal.loads(b"".join(iter(lambda: keeper.recv(1 << 16), b"")))
    if given:
        for number, stream in enumerate(given[1:]):
            os.dup2(stream, number)
        os.setsid()
        # Sent from here, so that the kernel attaches the id by which Harmless knows us.
        os.write(given[0], pack("started", os.getpid()))
    for descriptor in given:
        os.close(descriptor)
    os.chdir(cwd)
    os.execvpe(argv[0], argv, variables)
