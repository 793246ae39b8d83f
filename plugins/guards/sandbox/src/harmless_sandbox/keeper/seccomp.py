"""The filter that says which system calls go to the keeper, and which are refused outright."""

import errno
import os
import socket
import struct

# Each call's number on x86-64, and in the table that newer architectures share.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "open": (2, None),
    "creat": (85, None),
    "openat": (257, 56),
    "truncate": (76, 45),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "mknod": (133, None),
    "mknodat": (259, 33),
    "unlink": (87, None),
    "rmdir": (84, None),
    "unlinkat": (263, 35),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "link": (86, None),
    "linkat": (265, 37),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "lchown": (94, None),
    "fchown": (93, 55),
    "fchownat": (260, 54),
    "utimensat": (280, 88),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "bind": (49, 200),
    "connect": (42, 203),
    "sendto": (44, 206),
    "sendmsg": (46, 211),
    "sendmmsg": (307, 269),
    "prctl": (157, 167),
    "seccomp": (317, 277),
    "mount": (165, 40),
    "pivot_root": (155, 41),
    "chroot": (161, 51),
    "open_tree": (428, 428),
    "move_mount": (429, 429),
    "fsopen": (430, 430),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "io_uring_setup": (425, 425),
    "openat2": (437, 437),
    "kill": (62, 129),
}
_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7, "riscv64": 0xC00000F3}
# Later calls, and x32's, could do what this filter has not heard of.
_FIRST_UNKNOWN = 463

_TO_KEEPER = (
    *("creat", "truncate", "mkdir", "mkdirat", "mknod", "mknodat", "unlink", "rmdir", "unlinkat"),
    *("rename", "renameat", "renameat2", "link", "linkat", "symlink", "symlinkat"),
    *("chmod", "fchmod", "fchmodat", "fchmodat2", "bind", "connect"),
)
_REFUSED = {
    # Programs that try these fall back on calls that the keeper hears.
    errno.ENOSYS: ("io_uring_setup", "openat2", "add_key", "request_key", "keyctl"),
    errno.EPERM: ("mount", "pivot_root", "chroot", "open_tree", "move_mount", "fsopen"),
}
# Namespaces see to these, and Landlock does not.
_TO_KEEPER_UNMOUNTED = ("chown", "lchown", "fchown", "fchownat", "utimensat", "kill")
_REFUSED_UNMOUNTED = {
    errno.ENOSYS: ("utime", "utimes", "futimesat"),
    errno.EOPNOTSUPP: tuple(name for name in _NUMBERS if name.endswith("xattr")),
}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _AND, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x54, 0x06
_ALLOW, _KEEPER, _FAIL_WITH, _KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
_SET_DUMPABLE = 4


def unsupported() -> str | None:
    machine = os.uname().machine
    return None if machine in _ARCHITECTURES else f"there is no system call filter for {machine}"


def call_numbers() -> dict[str, int]:
    column = os.uname().machine != "x86_64"
    return {name: n for name, both in _NUMBERS.items() if (n := both[column]) is not None}


def make_filter(*, mounted: bool) -> bytes:
    """With no mounts to hold files' metadata, those calls go to the keeper too."""
    calls = {
        name: [_give(_KEEPER)] for name in _TO_KEEPER + (() if mounted else _TO_KEEPER_UNMOUNTED)
    }
    for table in (_REFUSED,) if mounted else (_REFUSED, _REFUSED_UNMOUNTED):
        calls |= {name: [_give(_FAIL_WITH | n)] for n, names in table.items() for name in names}
    for name, flags in (("open", 1), ("openat", 2)):
        only_a_name = _when(_IF_ANY_BIT, os.O_PATH, [_give(_ALLOW)])
        calls[name] = [_argument(flags), *only_a_name, _give(_KEEPER)]
    # Sending with this flag connects.
    for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
        refusal = [_give(_FAIL_WITH | errno.EOPNOTSUPP)]
        calls[name] = [_argument(flags), *_when(_IF_ANY_BIT, socket.MSG_FASTOPEN, refusal)]
    # A datagram socket can send to any address without connecting.
    streams = [_argument(1), _step(_AND, 0xF)]
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        streams += _when(_IF_EQUAL, kind, [_give(_ALLOW)])
    calls["socket"] = calls["socketpair"] = [
        _argument(0),
        *_when(_IF_EQUAL, socket.AF_UNIX, [*streams, _give(_KEEPER)]),
        _give(_KEEPER),
    ]
    # The keeper must be able to read a call's arguments, so this succeeds and does nothing.
    calls["prctl"] = [_argument(0), *_when(_IF_EQUAL, _SET_DUMPABLE, [_give(_FAIL_WITH)])]
    program = [
        _step(_LOAD, 4),
        _step(_IF_EQUAL, _ARCHITECTURES[os.uname().machine], skip_if_so=1),
        _give(_KILL),
        _step(_LOAD, 0),
        *_when(_IF_AT_LEAST, _FIRST_UNKNOWN, [_give(_FAIL_WITH | errno.ENOSYS)]),
    ]
    for name, number in call_numbers().items():
        if name in calls:
            program += _when(_IF_EQUAL, number, [*calls[name], _give(_ALLOW)])
    return b"".join([*program, _give(_ALLOW)])


def _argument(index: int) -> bytes:
    return _step(_LOAD, 16 + 8 * index)


def _give(action: int) -> bytes:
    return _step(_RETURN, action)


def _when(test: int, value: int, steps: list[bytes]) -> list[bytes]:
    return [_step(test, value, skip_if_not=len(steps)), *steps]


def _step(code: int, value: int, *, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_so, skip_if_not, value)
