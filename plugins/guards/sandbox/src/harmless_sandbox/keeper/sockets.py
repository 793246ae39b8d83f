"""Sockets: a command reaches its own servers and the proxy, and others on loopback if allowed."""

import errno
import os
import socket
import stat
import sys

from .access import Access, Blocked, Question
from .linux import borrow_descriptor, call, failure
from .places import HERE, locate
from .request import Request, as_int

_LONGEST_ADDRESS = 128
_LISTENING = "0A"
_IPV4_IN_IPV6 = bytes(10) + b"\xff\xff"


def make(access: Access, request: Request, family: int, kind: int, protocol: int) -> None:
    family, kind, protocol = as_int(family), as_int(kind), as_int(protocol)
    if family == socket.AF_NETLINK and protocol == socket.NETLINK_ROUTE:
        request.let_through()  # It lists the interfaces. No argument is in memory.
        return
    is_ip = family in (socket.AF_INET, socket.AF_INET6)
    if kind & 0xF == socket.SOCK_DGRAM and (is_ip or family == socket.AF_UNIX):
        raise Blocked(errno.EPERM, "datagram sockets, and so DNS: names resolve only at the proxy")
    if not is_ip or kind & 0xF != socket.SOCK_STREAM or protocol not in (0, socket.IPPROTO_TCP):
        raise failure(errno.EAFNOSUPPORT if not is_ip else errno.EPROTONOSUPPORT)
    descriptor = _new_socket(family, kind)
    access.owned.tcp_sockets.add(str(os.fstat(descriptor).st_ino))
    request.give(descriptor, kind & os.O_CLOEXEC)


def make_pair(access: Access, request: Request) -> None:
    raise Blocked(errno.EPERM, "datagram sockets")


def bind(access: Access, request: Request, descriptor: int, pointer: int, size: int) -> None:
    family, address = _address(request, pointer, size)
    if family == socket.AF_UNIX and (name := _unix_name(address)):
        inode = os.stat(f"/proc/{request.pid}/fd/{as_int(descriptor)}").st_ino
        line_end = b"%d %s\n" % (inode, os.fsencode(name).replace(b"\0", b"@"))
        if name[0] != "\0":
            place = locate(request, HERE, name, follow=False)
            if place.status:
                raise failure(errno.EADDRINUSE)
            access.require_writable(name := place.path, stat.S_IFSOCK)
            access.note_created(place)
        access.owned.unix_sockets[name] = line_end
    request.let_through()


def connect(access: Access, request: Request, descriptor: int, pointer: int, size: int) -> None:
    family, address = _address(request, pointer, size)
    if family == socket.AF_UNIX:
        address = _own_unix_address(access, request, address)
    elif family in (socket.AF_INET, socket.AF_INET6):
        _require_reachable(access, request, family, address)
    else:
        raise failure(errno.EAFNOSUPPORT)
    ours = _their_socket(request, as_int(descriptor), family)

    def finish() -> None:
        request.finish(call("connect", ours, address, len(address)))

    request.in_background(finish) if os.get_blocking(ours) else finish()


def _new_socket(family: int, kind: int) -> int:
    """Tied to loopback for good, so that a server on 0.0.0.0 is out of other machines' reach."""
    descriptor = call("socket", family, kind | socket.SOCK_CLOEXEC, 0)
    if family != socket.AF_UNIX:
        try:
            call("setsockopt", descriptor, socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo", 3)
        except OSError:
            os.close(descriptor)
            raise
    return descriptor


def _their_socket(request: Request, descriptor: int, family: int) -> int:
    try:
        ours = borrow_descriptor(request.fact("status", b"Tgid"), descriptor)
        request.borrowed.append(ours)
    except PermissionError:
        # Docker forbids borrowing. A new socket in its place lacks only the options set so far.
        flags = request.fact(f"fdinfo/{descriptor}", b"flags", 8)
        ours = _new_socket(family, socket.SOCK_STREAM | flags & os.O_NONBLOCK)
        request.borrowed.append(ours)
        request.replace(descriptor, ours, flags)
    return ours


def _address(request: Request, pointer: int, size: int) -> tuple[int, bytes]:
    if not 2 <= as_int(size) <= _LONGEST_ADDRESS:
        raise failure(errno.EINVAL)
    address = request.memory(pointer, as_int(size))
    return int.from_bytes(address[:2], sys.byteorder), address


def _unix_name(address: bytes) -> str:
    """An abstract one starts with NUL."""
    return os.fsdecode(address[2:] if address[2:3] == b"\0" else address[2:].partition(b"\0")[0])


def _own_unix_address(access: Access, request: Request, address: bytes) -> bytes:
    if not (name := _unix_name(address)):
        raise failure(errno.EINVAL)
    if name[0] != "\0":
        place = locate(request, HERE, name, follow=True)
        place.existing()
        request.borrowed.append(held := place.open(os.O_PATH))
        name, address = place.path, address[:2] + b"/proc/self/fd/%d" % held
        if access.kind_of(name) == "scratch":
            return address
    with open("/proc/net/unix", "rb") as file:
        sockets = file.read()
    if name in access.owned.unix_sockets and b" " + access.owned.unix_sockets[name] in sockets:
        return address
    shown = name.replace("\0", "@")
    if (name[0] == "\0" or name in access.owned.unix_sockets) and os.fsencode(shown) not in sockets:
        raise failure(errno.ECONNREFUSED)
    raise Blocked(errno.EACCES, f"connecting to the socket {shown}, which is another program's")


def _require_reachable(access: Access, request: Request, family: int, address: bytes) -> None:
    if len(address) < (16 if family == socket.AF_INET else 24):
        raise failure(errno.EINVAL)
    port = int.from_bytes(address[2:4], "big")
    number = address[4:8] if family == socket.AF_INET else address[8:24].removeprefix(_IPV4_IN_IPV6)
    host = socket.inet_ntop(socket.AF_INET if len(number) == 4 else socket.AF_INET6, number)
    if (host, port) == ("127.0.0.1", access.rules.proxy_port):
        return
    if host in ("0.0.0.0", "::", "::1"):
        host = "127.0.0.1"
    if not host.startswith("127."):
        raise Blocked(errno.ENETUNREACH, f"connecting to {host} port {port} without the proxy")
    if not (listeners := _listeners(port)):
        raise failure(errno.ECONNREFUSED)
    if not listeners <= access.owned.tcp_sockets:
        if (question := ("reach", host, port)) not in request.answers:
            raise Question(*question)
        if request.answers[question] is not None:
            raise failure(errno.ECONNREFUSED)


def _listeners(port: int) -> set[str]:
    found = set()
    for table in filter(os.path.exists, ("/proc/net/tcp", "/proc/net/tcp6")):
        with open(table) as file:
            next(file)
            for row in map(str.split, file):
                if row[3] != _LISTENING:  # The listeners come first.
                    break
                if int(row[1].rpartition(":")[2], 16) == port:
                    found.add(row[9])
    return found
