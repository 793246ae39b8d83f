"""Judging one command's use of files, and telling Harmless what it changes."""

import errno
import os
import stat
import time

from .linux import failure
from .places import Place, is_keeper
from .request import Request
from .rules import GIT_SETTINGS, PACKAGE_FOLDERS, Rules


class Blocked(OSError):
    """The rules refuse a call. `strerror` says what was refused, for the model."""


class Question(Exception):
    """Harmless must answer first. The call is then judged anew."""


class Owned:
    """What the commands of one sandbox have made among other programs' things."""

    def __init__(self) -> None:
        self.entries: set[str] = set()
        """At the top of a shared folder."""
        self.terminals: dict[str, int] = {}
        """With the time of making, because the numbers are given out again."""
        self.tcp_sockets: set[str] = set()
        self.unix_sockets: dict[str, bytes] = {}
        """By address: how its line in /proc/net/unix ends."""


class Access:
    def __init__(self, rules: Rules, owned: Owned) -> None:
        self.rules, self.owned = rules, owned
        self.created: list[str] = []
        """Not yet reported."""
        self.leaves: dict[str, bool] = {}
        """Whether the user lets this command change "protected" files, and move "secret" ones."""
        self._known: dict[str, int] = {}
        """The inode of each file that needs no more reports."""
        self._born: set[int] = set()
        self._put_in_place: dict[str, int] = {}
        self._started = time.time_ns()

    def kind_of(self, path: str) -> str:
        """One of "hidden", "read", "device", "scratch" and "workspace"."""
        root, kind = self.rules.layer(path)
        if kind == "shared":
            entry = f"{root}/{path[len(root) + 1 :].partition('/')[0]}"
            if path == root:
                return "read"
            return (
                "scratch" if entry in self.owned.entries or not os.path.lexists(entry) else "hidden"
            )
        if kind == "terminals":
            made = self.owned.terminals.get(path)
            return "device" if made and made == os.stat(path).st_ctime_ns else "hidden"
        return kind

    def require_readable(self, place: Place) -> str:
        """Returns its kind."""
        if place.nameless:
            root, kind = self.rules.layer(place.nameless if place.nameless[0] == "/" else "")
            secret = place.nameless in self.rules.stand_ins
            kind = "hidden" if secret or (kind == "hidden" and root != "/dev") else "scratch"
        elif place.path.startswith("/proc/") and _is_a_stranger(place.path.split("/")[2]):
            raise failure(errno.EACCES)
        else:
            kind = self.kind_of(place.path)
        if kind == "hidden":
            if not place.status:
                raise failure(errno.ENOENT)
            raise Blocked(errno.EACCES, f"using {place.path}, which is hidden")
        return kind

    def stand_in(self, request: Request, place: Place, kind: str, asked_for: str) -> bytes | None:
        path = place.path
        if path in self.rules.stand_ins or (kind, place.kind) != ("read", stat.S_IFREG):
            return self.rules.stand_ins.get(path)
        return self._ask_for_stand_in(request, place, asked_for)

    def catch_up(self, request: Request, place: Place, asked_for: str = "") -> None:
        """Someone else may have put secrets in the workspace since this command started."""
        path, status = place.path, place.status
        if not status or status.st_ctime_ns < self._started or place.kind != stat.S_IFREG:
            return
        own = status.st_ino in (self._known.get(path), self._put_in_place.get(path))
        if own or self.made_it(place) or path in self.rules.stand_ins:
            return
        if self.kind_of(path) != "workspace" or set(path.split("/")).intersection(PACKAGE_FOLDERS):
            return
        if (content := self._ask_for_stand_in(request, place, asked_for)) is not None:
            self.rules.stand_ins[path] = content

    def _ask_for_stand_in(self, request: Request, place: Place, asked_for: str) -> bytes | None:
        path = place.path
        for name in dict.fromkeys((place.name.lower(), asked_for.rpartition("/")[2].lower())):
            if any(suspect.fullmatch(name) for suspect in self.rules.suspect_names):
                if (question := ("read", path, name)) not in request.answers:
                    raise Question(*question)
                if isinstance(answer := request.answers[question], str):
                    raise Blocked(errno.EACCES, f"reading {path}: {answer}")
                if answer is not None:
                    return answer
        return None

    def require_writable(
        self, path: str, kind: int, *, removing: bool = False, keeping: bool = False
    ) -> bool:
        """Returns whether it is in the workspace. `keeping` means that no content is lost."""
        where = self.kind_of(path)
        if where == "hidden":
            raise Blocked(errno.EACCES, f"using {path}, which is hidden")
        if where not in ("scratch", "workspace") or (removing and path in self.rules.layers):
            if path.startswith("/proc/") or "/__pycache__" in path:  # Nobody misses these.
                raise failure(errno.EROFS)
            raise Blocked(errno.EROFS, f"writing {path}, which is read-only")
        if where == "scratch":
            return False
        if self.rules.locked.cover(path, is_link=kind == stat.S_IFLNK):
            raise Blocked(errno.EROFS, f"changing {path}, which a rule forbids")
        if path in self.rules.stand_ins and not keeping:
            if not removing:
                raise Blocked(errno.EROFS, f"overwriting {path}, of which it sees a masked copy")
            self.require_leave("secret", path)
        if self._is_protected(path, kind, removing):
            self.require_leave("protected", path)
        return True

    def require_leave(self, kind: str, what: str) -> None:
        if kind not in self.leaves:
            raise Question("leave", kind, what)
        if not self.leaves[kind]:
            raise Blocked(errno.EROFS, f"changing {what}, which is {kind}")

    def role(self, path: str, kind: int) -> str | None:
        root, where = self.rules.layer(path)
        is_link = kind == stat.S_IFLNK
        return self.rules.role(path, root, is_link=is_link) if where == "workspace" else None

    def is_git_settings(self, path: str) -> bool:
        role = self.role(path, stat.S_IFREG) or ""
        return (
            role.startswith(".git/")
            and role.rpartition("/")[2] in GIT_SETTINGS
            and "/hooks/" not in role
            and not self.rules.protected.cover(os.path.dirname(path))
            and not self.rules.locked.cover(path)
        )

    def announce(self, request: Request, kind: str, place: Place, to: str | None = None) -> None:
        """Harmless hears of it first, unless it need not."""
        if kind != "move" and self._known.get(place.path) == place.existing().st_ino:
            return
        question = "change", kind, place.path, to
        if question not in request.answers:
            raise Question(*question)
        if isinstance(objection := request.answers[question], str):
            raise Blocked(errno.EROFS, f"changing {to or place.path}: {objection}")

    def note_written(self, place: Place) -> None:
        self._known[place.path] = place.existing().st_ino

    def note_created(self, place: Place, *, is_new_file: bool = True) -> None:
        root, kind = self.rules.layer(place.path)
        if kind == "shared" and place.path == f"{root}/{place.name}":
            self.owned.entries.add(place.path)
        elif kind == "workspace":
            self.created.append(place.path)
            if is_new_file and (status := place.look()):
                self._known[place.path] = status.st_ino
                self._born.add(status.st_ino)

    def note_moved(self, source: Place, to: str) -> None:
        if self.made_it(source):
            self._put_in_place[to] = source.existing().st_ino
        self.note_gone(source)

    def note_gone(self, place: Place) -> None:
        self.owned.entries.discard(place.path)
        self._known.pop(place.path, None)
        if place.existing().st_nlink == 1 or place.kind == stat.S_IFDIR:
            self._born.discard(place.existing().st_ino)

    def made_it(self, place: Place) -> bool:
        return place.existing().st_ino in self._born

    def _is_protected(self, path: str, kind: int, removing: bool) -> bool:
        role, is_link = self.role(path, kind), kind == stat.S_IFLNK
        if role and (role == ".git" or role.startswith(".git/")):
            repository = path[: len(path) - len(role) + len(".git")]
            # `git init` makes these, and git runs none of them.
            if not removing and (kind == stat.S_IFDIR or role.endswith(".sample")):
                return self.rules.protected.cover(repository)
        if self.rules.protected.cover(path, is_link=is_link):
            return True
        if not (role and removing):
            return role is not None
        # Only the workspace's own settings hold the agent back. Those of a folder in it may go.
        root = self.rules.layer(path)[0]
        return root == path[: -len(role) - 1] or root in self.rules.repositories


def _is_a_stranger(name: str) -> bool:
    """Whether a folder of /proc is about a process that is not one of the commands'."""
    if not name.isdigit():
        return False
    try:
        os.kill(int(name), 0)
    except PermissionError:
        return True
    except (ProcessLookupError, OverflowError):
        return False
    return is_keeper(name)
