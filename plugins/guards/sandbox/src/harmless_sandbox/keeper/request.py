"""One system call that a command is stopped in, and the ways to end it."""

import _thread
import errno
import fcntl
import os
import struct
from collections.abc import Callable

from .linux import failure, read_memory

_RECEIVE, _SEND, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
_REPLACE, _AND_RETURN_IT = 1, 2
_GO_ON = 1


def hand_over_directly(listener: int) -> None:
    """From Linux 6.6 the keeper can run on the caller's processor, which is much quicker."""
    try:
        fcntl.ioctl(listener, _SET_FLAGS, 1)
    except OSError:
        return


class Request:
    def __init__(self, listener: int) -> None:
        data = bytearray(80)
        fcntl.ioctl(listener, _RECEIVE, data)
        self._listener = listener
        self._id: int
        self.pid: int
        self.number: int
        self.arguments: list[int]
        self._id, self.pid, self.number, *self.arguments = struct.unpack("QI4xi12x6Q", data)
        self.answers: dict[tuple[object, ...], str | bytes | None] = {}
        """What Harmless has said so far: for each question, its objection or None."""
        self.borrowed: list[int] = []
        """Descriptors to close once the call has been dealt with."""

    def memory(self, address: int, size: int) -> bytes:
        if len(data := read_memory(self.pid, address, size)) < size:
            raise failure(errno.EFAULT)
        return data

    def text(self, address: int) -> str:
        data, end, _ = read_memory(self.pid, address, 4096).partition(b"\0")
        if not end:
            raise failure(errno.ENAMETOOLONG)
        return os.fsdecode(data)

    def fact(self, file: str, name: bytes, base: int = 10) -> int:
        """A number from one of the caller's files in /proc."""
        descriptor = os.open(f"/proc/{self.pid}/{file}", os.O_RDONLY)
        try:
            return int(os.read(descriptor, 512).partition(b"\n%s:" % name)[2].split()[0], base)
        finally:
            os.close(descriptor)

    def take_umask(self) -> None:
        os.umask(self.fact("status", b"Umask", 8))

    def finish(self, value: int = 0, error: int = 0, flags: int = 0) -> None:
        try:
            fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, value, -error, flags))
        except OSError:  # The caller has been killed.
            return

    def let_through(self) -> None:
        """Only for a call that would do no harm with other arguments."""
        self.finish(flags=_GO_ON)

    def give(self, descriptor: int, flags: int) -> None:
        """Return one of our descriptors, which is then closed."""
        # A program cannot be started while anyone has it open for writing, so ours goes first.
        writes = flags & os.O_ACCMODE != os.O_RDONLY
        try:
            theirs = self._add(descriptor, 0 if writes else _AND_RETURN_IT, 0, flags)
        finally:
            os.close(descriptor)
        if writes:
            self.finish(theirs)

    def replace(self, theirs: int, ours: int, flags: int) -> None:
        self._add(ours, _REPLACE, theirs, flags)

    def in_background(self, work: Callable[[], None]) -> None:
        """For work that may block. It takes over the borrowed descriptors."""
        borrowed, self.borrowed = self.borrowed, []
        self._listener = os.dup(self._listener)

        def run() -> None:
            try:
                work()
            except OSError as error:
                self.finish(error=error.errno or errno.EIO)
            finally:
                for descriptor in (*borrowed, self._listener):
                    os.close(descriptor)

        _thread.start_new_thread(run, ())

    def _add(self, ours: int, how: int, theirs: int, flags: int) -> int:
        data = bytearray(struct.pack("QIIII", self._id, how, ours, theirs, flags & os.O_CLOEXEC))
        return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, data))


def as_int(register: int) -> int:
    """The C `int` in an argument."""
    return (register + 2**31) % 2**32 - 2**31
