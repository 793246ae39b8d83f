"""Finding the file that a command's path means."""

import errno
import os
import stat

from .linux import failure, open_folder
from .request import Request, as_int

HERE = -100
"""AT_FDCWD"""
_MOST_LINKS = 40
_DELETED = " (deleted)"


class Place:
    """A name in a folder that is held open, so that no link can come between verdict and act."""

    def __init__(self, request: Request, path: str, *, nameless: str | None = None) -> None:
        self.path = path
        self.nameless = nameless
        """For a pipe or a deleted file, which `path` reaches through /proc: what it was called."""
        self.is_dot = False
        parent, _, name = path.rpartition("/")
        self.name = name or "."
        self.folder = open_folder(parent or "/")
        request.borrowed.append(self.folder)
        self.status = self.look()

    def look(self) -> os.stat_result | None:
        try:
            return os.stat(self.name, dir_fd=self.folder, follow_symlinks=bool(self.nameless))
        except FileNotFoundError:
            return None

    @property
    def kind(self) -> int:
        return stat.S_IFMT(self.status.st_mode) if self.status else 0

    def existing(self) -> os.stat_result:
        if not self.status:
            raise failure(errno.ENOENT)
        return self.status

    def open(self, flags: int, mode: int = 0) -> int:
        flags |= os.O_NOCTTY | (0 if self.nameless else os.O_NOFOLLOW)
        return os.open(self.name, flags, mode, dir_fd=self.folder)


def locate(request: Request, start: int, path: str, *, follow: bool) -> Place:
    """Resolve a path from one of the caller's folders, as the kernel would for it."""
    if not path:
        raise failure(errno.ENOENT)
    if path[0] != "/":
        path = f"{_folder_of(request, as_int(start))}/{path}"
    bare = path.rstrip("/")
    is_dot = bare.endswith(("/.", "/.."))
    follow = follow or is_dot
    place = None
    if bare and not _has_detours(bare):
        try:
            place = Place(request, bare)
        except OSError as error:
            if error.errno != errno.ELOOP:
                raise
    if not place or (follow and place.kind == stat.S_IFLNK):
        place = _walk(request, bare, follow)
    if bare != path and place.status and place.kind != stat.S_IFDIR:
        raise failure(errno.ENOTDIR)
    place.is_dot = is_dot
    return place


def locate_descriptor(request: Request, descriptor: int) -> Place:
    number = as_int(descriptor)
    link = f"/proc/{request.pid}/{'cwd' if number == HERE else f'fd/{number}'}"
    if not os.path.lexists(link):
        raise failure(errno.EBADF)
    return _walk(request, link, True)


def _has_detours(path: str) -> bool:
    return "//" in path or "/./" in f"{path}/" or "/../" in f"{path}/"


def _folder_of(request: Request, start: int) -> str:
    try:
        folder = os.readlink(f"/proc/{request.pid}/{'cwd' if start == HERE else f'fd/{start}'}")
    except FileNotFoundError:
        raise failure(errno.EBADF) from None
    if folder[0] != "/":
        raise failure(errno.ENOTDIR)
    return folder.rstrip("/")


def _walk(request: Request, path: str, follow: bool) -> Place:
    done, waiting, links = "", path.split("/")[::-1], 0
    while waiting:
        name = waiting.pop()
        if name in ("", ".", ".."):
            done = done.rpartition("/")[0] if name == ".." else done
            continue
        here = f"{done}/{name}"
        if done == "/proc" and name in ("self", "thread-self"):
            process = request.fact("status", b"Tgid")
            done = f"/proc/{process}" + ("" if name == "self" else f"/task/{request.pid}")
            continue
        if done == "/proc" and name.isdigit() and is_keeper(name):
            raise failure(errno.EACCES)
        if not waiting and not follow:
            return Place(request, here)
        try:
            kind = stat.S_IFMT(os.lstat(here).st_mode)
        except FileNotFoundError:
            if any(waiting):
                raise
            return Place(request, here)
        if kind != stat.S_IFLNK:
            if waiting and kind != stat.S_IFDIR:
                raise failure(errno.ENOTDIR)
            done = here
            continue
        if (links := links + 1) > _MOST_LINKS:
            raise failure(errno.ELOOP)
        target = os.readlink(here)
        is_descriptor = not waiting and done.startswith("/proc/") and done.endswith("/fd")
        if is_descriptor and (target[0] != "/" or target.endswith(_DELETED)):
            return _nameless(request, here)
        done = "" if target[0] == "/" else done
        waiting += target.split("/")[::-1]
    return Place(request, done or "/")


def _nameless(request: Request, link: str) -> Place:
    """Through a descriptor of our own, which the caller cannot point at something else."""
    request.borrowed.append(held := os.open(link, os.O_PATH))
    ours = f"/proc/{os.getpid()}/fd/{held}"
    if (target := os.readlink(ours))[0] == "/" and not (
        target.endswith(_DELETED) and os.fstat(held).st_nlink == 0
    ):
        raise failure(errno.EACCES)
    return Place(request, ours, nameless=target.removesuffix(_DELETED))


def is_keeper(pid: str) -> bool:
    return os.path.exists(f"/proc/self/task/{pid}")
