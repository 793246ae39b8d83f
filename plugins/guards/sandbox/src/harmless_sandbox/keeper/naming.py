"""Making, removing and moving names for a command."""

import errno
import os
import stat
from collections.abc import Iterator

from .access import Access, Blocked
from .git_settings import objection, with_logins
from .linux import failure
from .opening import replace_file
from .places import Place, locate, locate_descriptor
from .request import Request

REMOVE_FOLDER = 0x200
_FOLLOW, _EMPTY_PATH = 0x400, 0x1000
_NO_REPLACE = 1
_LARGEST_GIT_SETTINGS = 1 << 20


def make_folder(access: Access, request: Request, at: int, name: int, mode: int) -> None:
    place = _vacant(access, request, at, name, stat.S_IFDIR)
    request.take_umask()
    os.mkdir(place.name, mode & 0o7777, dir_fd=place.folder)
    access.note_created(place)
    request.finish()


def make_node(access: Access, request: Request, at: int, name: int, mode: int) -> None:
    if stat.S_IFMT(mode) in (stat.S_IFCHR, stat.S_IFBLK):
        raise failure(errno.EPERM)
    place = _vacant(access, request, at, name, stat.S_IFREG)
    request.take_umask()
    os.mknod(place.name, mode & 0xFFFF, dir_fd=place.folder)
    access.note_created(place)
    request.finish()


def make_link(access: Access, request: Request, target: int, at: int, name: int) -> None:
    place = _vacant(access, request, at, name, stat.S_IFLNK)
    os.symlink(request.text(target), place.name, dir_fd=place.folder)
    access.note_created(place)
    request.finish()


def make_hard_link(
    access: Access, request: Request, at: int, name: int, to_at: int, to_name: int, flags: int
) -> None:
    if (path := request.text(name)) or not flags & _EMPTY_PATH:
        source = locate(request, at, path, follow=bool(flags & _FOLLOW))
    else:
        source = locate_descriptor(request, at)
    source.existing()
    kind = access.require_readable(source)
    place = _vacant(access, request, to_at, to_name, source.kind)
    if not source.nameless:
        access.catch_up(request, source)
        _require_same_side(kind, access.kind_of(place.path))
        access.require_writable(source.path, source.kind)
    follow = bool(source.nameless)
    os.link(
        source.name,
        place.name,
        src_dir_fd=source.folder,
        dst_dir_fd=place.folder,
        follow_symlinks=follow,
    )
    access.note_created(place, is_new_file=follow or access.made_it(source))
    request.finish()


def remove(access: Access, request: Request, at: int, name: int, flags: int) -> None:
    place = _named(request, at, name)
    _require_removable(place, as_folder=bool(flags & REMOVE_FOLDER))
    if access.require_writable(place.path, place.kind, removing=True):
        access.announce(request, "remove", place)
    (os.rmdir if flags & REMOVE_FOLDER else os.unlink)(place.name, dir_fd=place.folder)
    access.note_gone(place)
    request.finish()


def move(
    access: Access, request: Request, at: int, name: int, to_at: int, to_name: int, flags: int
) -> None:
    if flags & 0xFFFFFFFF & ~_NO_REPLACE:
        raise failure(errno.EINVAL)
    source, place = _named(request, at, name), _named(request, to_at, to_name)
    source.existing()
    if place.status and flags & _NO_REPLACE:
        raise failure(errno.EEXIST)
    if place.status and os.path.samestat(place.status, source.existing()):
        request.finish()
        return
    if place.status:
        _require_removable(place, as_folder=source.kind == stat.S_IFDIR)
    if place.path.startswith(f"{source.path}/"):
        raise failure(errno.EINVAL)
    if source.kind == stat.S_IFREG and access.is_git_settings(place.path):
        _change_git_settings(access, request, source, place)
        return
    access.catch_up(request, source)
    in_workspace = access.require_writable(source.path, source.kind, removing=True)
    if (side := access.kind_of(place.path)) in ("scratch", "workspace"):
        _require_same_side(access.kind_of(source.path), side)
    access.require_writable(place.path, source.kind)
    if source.kind == stat.S_IFDIR:
        _require_movable_content(access, source.path, place.path, in_workspace)
    # Renaming a file that it has just written is how a program creates one.
    is_new = source.kind != stat.S_IFDIR and access.made_it(source) and not place.status
    if in_workspace and not is_new:
        access.announce(request, "move", source, place.path)
    os.rename(source.name, place.name, src_dir_fd=source.folder, dst_dir_fd=place.folder)
    access.note_moved(source, place.path)
    if is_new or not in_workspace:
        access.note_created(place)
    request.finish()


def _named(request: Request, at: int, name: int) -> Place:
    place = locate(request, at, request.text(name), follow=False)
    if place.is_dot:
        raise failure(errno.EINVAL)
    return place


def _vacant(access: Access, request: Request, at: int, name: int, kind: int) -> Place:
    place = locate(request, at, request.text(name).rstrip("/") or "/", follow=False)
    if place.status:
        raise failure(errno.EEXIST)
    access.require_writable(place.path, kind)
    return place


def _require_removable(place: Place, *, as_folder: bool) -> None:
    """So that Harmless is not told of a change which is sure to fail."""
    if stat.S_ISDIR(place.existing().st_mode) != as_folder:
        raise failure(errno.ENOTDIR if as_folder else errno.EISDIR)
    if as_folder and os.access(place.path, os.R_OK):
        with os.scandir(place.path) as entries:
            if next(entries, None):
                raise failure(errno.ENOTEMPTY)


def _require_same_side(one: str, other: str) -> None:
    """Programs then copy, so whatever enters or leaves the workspace is judged file by file."""
    if one != other:
        raise failure(errno.EXDEV)


def _require_movable_content(access: Access, source: str, to: str, in_workspace: bool) -> None:
    """A protected file may move along with its folder, but none may become protected that way."""
    if fixed := next(
        (p for p in access.rules.layers if p.startswith(f"{source}/") and os.path.lexists(p)), None
    ):
        raise Blocked(errno.EBUSY, f"moving {source}, which holds {fixed}")
    for tail, kind in _content(source) if in_workspace else ():
        access.require_writable(source + tail, kind, removing=True)
        role = access.role(to + tail, kind)
        kept = role and role == access.role(source + tail, kind)
        named = (access.rules.protected, access.rules.locked)
        if not kept or any(paths.cover(to + tail, is_link=kind == stat.S_IFLNK) for paths in named):
            access.require_writable(to + tail, kind)


def _content(folder: str) -> Iterator[tuple[str, int]]:
    waiting = [""]
    while waiting:
        with os.scandir(folder + (tail := waiting.pop())) as entries:
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                waiting += [f"{tail}/{entry.name}"] * is_folder
                kind = stat.S_IFLNK if entry.is_symlink() else stat.S_IFREG
                yield f"{tail}/{entry.name}", stat.S_IFDIR if is_folder else kind


def _change_git_settings(access: Access, request: Request, lock: Place, settings: Place) -> None:
    """Git writes the new configuration beside the old, and renames it."""
    access.require_writable(lock.path, lock.kind, removing=True)
    old, new = _read(request, settings) if settings.status else b"", _read(request, lock)
    shown, whole = access.rules.stand_ins.get(settings.path), new
    if shown is not None and (whole := with_logins(new, shown, old)) == b"":
        raise Blocked(errno.EROFS, f"changing a line of {settings.path} that holds a login")
    if key := objection(old, whole):
        access.require_leave("protected", f"{key} in {settings.path}")
    access.announce(request, "remove", lock)
    if existed := bool(settings.status):
        access.announce(request, "write", settings)
    replace_file(settings, stat.S_IMODE(lock.existing().st_mode), lambda to: os.write(to, whole))
    if shown is not None:
        access.rules.stand_ins[settings.path] = new
    os.unlink(lock.name, dir_fd=lock.folder)
    access.note_gone(lock)
    (access.note_written if existed else access.note_created)(settings)
    request.finish()


def _read(request: Request, place: Place) -> bytes:
    if place.existing().st_size > _LARGEST_GIT_SETTINGS:
        raise failure(errno.EFBIG)
    request.borrowed.append(descriptor := place.open(os.O_RDONLY | os.O_NONBLOCK))
    return os.read(descriptor, _LARGEST_GIT_SETTINGS)
