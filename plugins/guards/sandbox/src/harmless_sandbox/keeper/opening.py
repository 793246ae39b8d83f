"""Opening a file for a command, and changing one in place."""

import errno
import fcntl
import os
import stat
import struct
from collections.abc import Callable

from .access import Access
from .linux import call, failure
from .places import Place, locate, locate_descriptor
from .request import Request, as_int

_NO_FOLLOW, _EMPTY_PATH = 0x100, 0x1000
_TERMINAL_NUMBER = 0x80045430
_FIRST_TERMINAL_MAJOR = 136


def open_file(access: Access, request: Request, at: int, name: int, flags: int, mode: int) -> None:
    flags, path = as_int(flags), request.text(name)
    exclusive = flags & os.O_CREAT and flags & os.O_EXCL
    follow = path.endswith("/") or not (exclusive or flags & os.O_NOFOLLOW)
    place = locate(request, at, path, follow=follow)
    if place.path == "/dev/tty":
        place = Place(request, _terminal_of(request))
    access.catch_up(request, place, path)
    if flags & os.O_TMPFILE == os.O_TMPFILE:
        access.require_writable(f"{place.path}/#", stat.S_IFREG)
        request.take_umask()
    elif not place.status:
        if not flags & os.O_CREAT or path.endswith("/"):
            raise failure(errno.EISDIR if flags & os.O_CREAT else errno.ENOENT)
        access.require_writable(place.path, stat.S_IFREG)
        request.take_umask()
        descriptor = place.open(flags, mode & 0o7777)
        access.note_created(place)
        request.give(descriptor, flags)
        return
    elif exclusive:
        raise failure(errno.EEXIST)
    elif flags & (os.O_ACCMODE | os.O_TRUNC) and place.kind == stat.S_IFREG:
        appends = flags & (os.O_ACCMODE | os.O_APPEND | os.O_TRUNC) == os.O_WRONLY | os.O_APPEND
        _before_writing(access, request, place, keeping=appends, empties=bool(flags & os.O_TRUNC))
    else:
        kind = access.require_readable(place)
        if (content := access.stand_in(request, place, kind, path)) is not None:
            request.give(_holding(content), flags)
            return
        if kind not in ("device", "scratch") and place.kind not in (stat.S_IFREG, stat.S_IFDIR):
            _require_no_way_out(access, place)
        if place.kind == stat.S_IFIFO and not flags & os.O_NONBLOCK:
            request.in_background(lambda: request.give(place.open(flags), flags))
            return
    descriptor = place.open(flags, mode & 0o7777)
    if place.name == "ptmx" and place.kind == stat.S_IFCHR:
        (number,) = struct.unpack("I", fcntl.ioctl(descriptor, _TERMINAL_NUMBER, bytes(4)))
        access.owned.terminals[f"/dev/pts/{number}"] = os.stat(f"/dev/pts/{number}").st_ctime_ns
    request.give(descriptor, flags)


def truncate(access: Access, request: Request, at: int, name: int, size: int) -> None:
    place = locate(request, at, request.text(name), follow=True)
    if not stat.S_ISREG(place.existing().st_mode):
        raise failure(errno.EISDIR if place.kind == stat.S_IFDIR else errno.EINVAL)
    _before_writing(access, request, place)
    request.borrowed.append(descriptor := place.open(os.O_WRONLY))
    request.finish(call("ftruncate", descriptor, size))


def change_mode(
    access: Access, request: Request, at: int, name: int | None, mode: int, flags: int
) -> None:
    place = _subject(request, at, name, flags)
    if stat.S_IMODE(place.existing().st_mode) != mode & 0o7777:
        # `git init` tries this, to learn whether modes work here.
        if not (access.is_git_settings(place.path) or access.require_readable(place) == "device"):
            _before_writing(access, request, place, keeping=True)
        if access.require_readable(place) != "device":  # Every program shares those.
            os.chmod(_held(request, place), mode & 0o7777)
    request.finish()


def change_owner(
    access: Access, request: Request, at: int, name: int | None, user: int, group: int, flags: int
) -> None:
    place = _metadata_subject(access, request, at, name, flags)
    request.finish(call("chown", _held(request, place), user, group))


def change_times(
    access: Access, request: Request, at: int, name: int, times: int, flags: int
) -> None:
    place = _metadata_subject(access, request, at, name or None, flags)
    given = request.memory(times, 32) if times else None
    request.finish(call("utimensat", -1, _held(request, place), given, 0))


def _metadata_subject(
    access: Access, request: Request, at: int, name: int | None, flags: int
) -> Place:
    place = _subject(request, at, name, flags)
    place.existing()
    access.require_readable(place)
    if not place.nameless:
        access.require_writable(place.path, place.kind, keeping=True)
    return place


def _subject(request: Request, at: int, name: int | None, flags: int) -> Place:
    path = "" if name is None else request.text(name)
    if name is None or (not path and flags & _EMPTY_PATH):
        return locate_descriptor(request, at)
    return locate(request, at, path, follow=not flags & _NO_FOLLOW)


def _held(request: Request, place: Place) -> bytes:
    request.borrowed.append(descriptor := place.open(os.O_PATH))
    return b"/proc/self/fd/%d" % descriptor


def _before_writing(
    access: Access, request: Request, place: Place, *, keeping: bool = False, empties: bool = False
) -> None:
    access.require_readable(place)
    if place.nameless or not access.require_writable(place.path, place.kind, keeping=keeping):
        return
    access.announce(request, "write", place)
    if place.kind == stat.S_IFREG and place.existing().st_nlink > 1 and not access.made_it(place):
        _unshare(request, place, keep=not empties)
    access.note_written(place)


def _unshare(request: Request, place: Place, keep: bool) -> None:
    """Its other names may be in a package cache, or in a checkpoint, which must not change."""
    status = place.existing()
    request.borrowed.append(source := place.open(os.O_RDONLY))
    # A file that may not be written stays whole.
    keep = keep or not status.st_mode & stat.S_IWUSR

    def fill(copy: int) -> None:
        while keep and os.sendfile(copy, source, None, 1 << 30):
            pass
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))

    replace_file(place, stat.S_IMODE(status.st_mode), fill)


def replace_file(place: Place, mode: int, fill: Callable[[int], object]) -> None:
    """Put a new file there, which no command has open."""
    name, folder = f".harmless-{os.urandom(8).hex()}", place.folder
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    try:
        fill(descriptor)
        os.fchmod(descriptor, mode)
        os.rename(name, place.name, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError:
        os.unlink(name, dir_fd=folder)
        raise
    finally:
        os.close(descriptor)
    place.status = place.look()


def _require_no_way_out(access: Access, place: Place) -> None:
    """Another program may be at the far end of a named pipe or a device."""
    if place.kind == stat.S_IFLNK:
        raise failure(errno.ELOOP)
    access.require_writable(place.path, place.kind)


def _holding(content: bytes) -> int:
    descriptor = os.memfd_create("stand-in")
    os.pwrite(descriptor, content, 0)
    return descriptor


def _terminal_of(request: Request) -> str:
    with open(f"/proc/{request.pid}/stat", "rb") as file:
        device = int(file.read().rpartition(b")")[2].split()[4])
    if os.major(device) != _FIRST_TERMINAL_MAJOR:
        raise failure(errno.ENXIO)
    return f"/dev/pts/{os.minor(device)}"
