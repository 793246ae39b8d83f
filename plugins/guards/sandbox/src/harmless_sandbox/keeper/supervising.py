"""Dealing with the calls that one command is stopped in."""

import errno
import os
from collections.abc import Callable

from . import naming, opening, sockets
from .access import Access, Blocked, Question
from .places import HERE
from .request import Request, as_int
from .seccomp import call_numbers

_NO_FOLLOW = 0x100
_CREATE = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
_MOST_REPORTED = 20


def _signal(access: Access, request: Request, target: int, number: int) -> None:
    """Landlock parts each command from the others, but the keeper is above them all."""
    pid, ours = abs(as_int(target)), (os.getsid(0), os.getsid(request.pid))
    if pid > 1 and os.path.exists(f"/proc/{pid}") and os.getsid(pid) not in ours:
        os.kill(as_int(target), as_int(number))
        request.finish()
    else:
        request.let_through()


# Each call's handler, and its arguments from the six registers. Old calls become their successors.
_CALLS: dict[str, tuple[Callable[..., None], Callable[[list[int]], list[int | None]]]] = {
    "open": (opening.open_file, lambda a: [HERE, *a[:3]]),
    "creat": (opening.open_file, lambda a: [HERE, a[0], _CREATE, a[1]]),
    "openat": (opening.open_file, lambda a: [*a[:4]]),
    "truncate": (opening.truncate, lambda a: [HERE, *a[:2]]),
    "chmod": (opening.change_mode, lambda a: [HERE, *a[:2], 0]),
    "fchmod": (opening.change_mode, lambda a: [a[0], None, a[1], 0]),
    "fchmodat": (opening.change_mode, lambda a: [*a[:3], 0]),
    "fchmodat2": (opening.change_mode, lambda a: [*a[:4]]),
    "chown": (opening.change_owner, lambda a: [HERE, *a[:3], 0]),
    "lchown": (opening.change_owner, lambda a: [HERE, *a[:3], _NO_FOLLOW]),
    "fchown": (opening.change_owner, lambda a: [a[0], None, *a[1:3], 0]),
    "fchownat": (opening.change_owner, lambda a: [*a[:5]]),
    "utimensat": (opening.change_times, lambda a: [*a[:4]]),
    "mkdir": (naming.make_folder, lambda a: [HERE, *a[:2]]),
    "mkdirat": (naming.make_folder, lambda a: [*a[:3]]),
    "mknod": (naming.make_node, lambda a: [HERE, *a[:2]]),
    "mknodat": (naming.make_node, lambda a: [*a[:3]]),
    "symlink": (naming.make_link, lambda a: [a[0], HERE, a[1]]),
    "symlinkat": (naming.make_link, lambda a: [*a[:3]]),
    "link": (naming.make_hard_link, lambda a: [HERE, a[0], HERE, a[1], 0]),
    "linkat": (naming.make_hard_link, lambda a: [*a[:5]]),
    "unlink": (naming.remove, lambda a: [HERE, a[0], 0]),
    "rmdir": (naming.remove, lambda a: [HERE, a[0], naming.REMOVE_FOLDER]),
    "unlinkat": (naming.remove, lambda a: [*a[:3]]),
    "rename": (naming.move, lambda a: [HERE, a[0], HERE, a[1], 0]),
    "renameat": (naming.move, lambda a: [*a[:4], 0]),
    "renameat2": (naming.move, lambda a: [*a[:5]]),
    "kill": (_signal, lambda a: [*a[:2]]),
    "socket": (sockets.make, lambda a: [*a[:3]]),
    "socketpair": (sockets.make_pair, lambda a: []),
    "bind": (sockets.bind, lambda a: [*a[:3]]),
    "connect": (sockets.connect, lambda a: [*a[:3]]),
}
_REDIRECTING = (naming.make_link, naming.make_hard_link, naming.move)
_BY_NUMBER = {number: _CALLS[name] for name, number in call_numbers().items() if name in _CALLS}


class Supervisor:
    def __init__(self, listener: int, access: Access, send: Callable[..., bool]) -> None:
        self.listener = listener
        self._access, self._send = access, send
        self._waiting: dict[int, tuple[Request, tuple[object, ...]]] = {}
        self._holds = 0
        self._held: list[Request] = []
        self._reported: set[str | None] = set()

    @property
    def behind(self) -> bool:
        """Whether files have been created that Harmless has not heard of."""
        return bool(self._access.created)

    def take_call(self) -> None:
        try:
            request = Request(self.listener)
        except OSError:  # A signal has ended the call meanwhile.
            return
        self._handle(request)

    def take_answer(self, number: int, answer: str | bytes | None) -> None:
        """Text is an objection, and bytes are a stand-in."""
        request, question = self._waiting.pop(number)
        request.answers[question] = answer
        if question[0] == "leave":
            self._access.leaves[str(question[1])] = answer is None
        self._handle(request)

    def hold(self, starts: bool) -> None:
        """Meanwhile the calls wait that could make a path lead elsewhere."""
        self._holds += 1 if starts else -1
        if starts:
            self._send("held")
        while self._held and not self._holds:
            self._handle(self._held.pop(0))

    def report_created(self, at_least: int = 1) -> None:
        if len(self._access.created) >= at_least:
            self._send("created", self._access.created)
            self._access.created = []

    def _handle(self, request: Request) -> None:
        handler, arrange = _BY_NUMBER[request.number]
        if self._holds and handler in _REDIRECTING:
            self._held.append(request)
            return
        try:
            handler(self._access, request, *arrange(request.arguments))
        except Question as question:
            self.report_created()
            self._waiting[id(request)] = request, question.args
            if not self._send(*question.args, id(request)):
                self.take_answer(id(request), "nobody is here to allow it")
        except (OSError, OverflowError, ValueError) as error:
            if isinstance(error, Blocked) and len(self._reported) < _MOST_REPORTED:
                if error.strerror not in self._reported:
                    self._send("blocked", error.strerror)
                self._reported.add(error.strerror)
            request.finish(error=getattr(error, "errno", None) or errno.EINVAL)
        finally:
            while request.borrowed:
                os.close(request.borrowed.pop())
        self.report_created(at_least=200)
