"""The system calls that Python lacks."""

import ctypes
import os
import struct

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_OPENAT2, _PIDFD_GETFD = 437, 438
_WRITE_FILE, _TRUNCATE, _DEVICE_IOCTL = 1 << 1, 1 << 14, 1 << 15
_MAKE_REMOVE_AND_MOVE = 0b11_1111_1111 << 4
_MOVE = 1 << 13
_SCOPE_SIGNALS = 1 << 1
_ON_PARENT_DEATH, _DUMPABLE, _SUBREAPER, _NO_NEW_PRIVILEGES = 1, 4, 36, 38
_CAPABILITIES_VERSION = 0x20080522
_NO_SYMLINKS = 4

_libc = ctypes.CDLL(None, use_errno=True)
_memory = ctypes.create_string_buffer(4096)
_into_memory = struct.pack("PN", ctypes.addressof(_memory), len(_memory))


def call(function: str, *arguments: int | bytes | None) -> int:
    wide = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    result: int = getattr(_libc, function)(*wide)
    if result < 0:
        raise failure(ctypes.get_errno())
    return result


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def become_keeper() -> None:
    """Adopt orphans, give up root's powers, and be closed to debuggers."""
    call("prctl", _SUBREAPER, 1, 0, 0, 0)
    call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    call("capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24))
    call("prctl", _DUMPABLE, 0, 0, 0, 0)


def signal_on_parent_death(number: int) -> None:
    call("prctl", _ON_PARENT_DEATH, number, 0, 0, 0)


def landlock_version() -> int:
    return call("syscall", _CREATE_RULESET, None, 0, 1)


def landlock(writable: list[str]) -> None:
    """Let this process and its children write only here, and signal only each other."""
    on_files = _WRITE_FILE | _TRUNCATE | (_DEVICE_IOCTL if landlock_version() >= 5 else 0)
    on_folders = on_files | _MAKE_REMOVE_AND_MOVE
    _restrict(on_folders, {p: on_folders if os.path.isdir(p) else on_files for p in writable})


def landlock_apart() -> None:
    """Go one domain deeper, from where the keeper cannot be signalled or traced."""
    _restrict(_MOVE, {"/": _MOVE})


def _restrict(handled: int, rights: dict[str, int]) -> None:
    what = struct.pack("QQQ", handled, 0, _SCOPE_SIGNALS if landlock_version() >= 6 else 0)
    ruleset = call("syscall", _CREATE_RULESET, what, len(what), 0)
    for path, allowed in rights.items():
        place = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, place), 0)
        os.close(place)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def install_filter(seccomp: int, program: bytes) -> int:
    """Returns the descriptor on which the stopped calls arrive."""
    steps = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
    set_filter, listen, ignore_signals_once_heard = 1, 1 << 3, 1 << 5
    try:
        return call("syscall", seccomp, set_filter, listen | ignore_signals_once_heard, header)
    except OSError:  # Before Linux 5.19.
        return call("syscall", seccomp, set_filter, listen, header)


def read_memory(pid: int, address: int, size: int) -> bytes:
    """Fewer bytes if the mapping ends first. At most 4,096."""
    remote = struct.pack("PN", address, size)
    return ctypes.string_at(_memory, call("process_vm_readv", pid, _into_memory, 1, remote, 1, 0))


_FOLDER_WITH_NO_LINK = struct.pack(
    "QQQ", os.O_PATH | os.O_DIRECTORY | os.O_CLOEXEC, 0, _NO_SYMLINKS
)


def open_folder(path: str) -> int:
    """Fails with ELOOP if any part of the absolute path is a link."""
    how = _FOLDER_WITH_NO_LINK
    return call("syscall", _OPENAT2, -1, os.fsencode(path), how, len(how))


def borrow_descriptor(pid: int, descriptor: int) -> int:
    process = os.pidfd_open(pid)
    try:
        return call("syscall", _PIDFD_GETFD, process, descriptor, 0)
    finally:
        os.close(process)
