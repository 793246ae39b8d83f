"""The keeper's life: starting commands, and ending them all when Harmless goes."""

import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable, Mapping

from .launching import WaitingChild
from .walls import LinuxConfinement
from .wire import Unpacker, pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from .supervising import Supervisor

_REPORT_AFTER_MS = 20


class Command:
    def __init__(self, channel: socket.socket | None, streams: list[int]) -> None:
        self.channel, self.streams = channel, streams
        self.unpacker = Unpacker()
        self.pid = 0
        self.running = False
        self.supervisor: Supervisor | None = None

    def send(self, *message: object) -> bool:
        """Returns whether Harmless is there to hear it."""
        try:
            if self.channel:
                self.channel.sendall(pack(*message))
        except OSError:
            return False
        return self.channel is not None


class Keeper:
    def __init__(self, landlock: list[str] | None) -> None:
        self._commands: list[Command] = []
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[int], None]] = {}
        self._umask = os.umask(0o077)
        self._latest: Supervisor | None = None
        self._spare: WaitingChild | None = None
        self._walls = None
        if sys.platform == "linux":
            self._walls = LinuxConfinement(landlock)
        wakes, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        self._watch(wakes, lambda _: self._take_signals(os.read(wakes, 512)))

    def serve(self) -> "NoReturn":
        """Start a command for each channel that comes on standard input, until that closes."""
        os.chdir("/")
        control = socket.socket(fileno=0)
        self._watch(0, lambda _: self._take_channel(control))
        self._loop()

    def run_one(self, argv: list[str], rules: "dict[str, Any]") -> "NoReturn":
        """Run a program with our own streams, and end with it."""
        if self._walls:
            self._walls.end_with_parent()
        self._commands.append(command := Command(None, []))
        self._start(command, [*map(os.fsencode, argv)], os.environb, b".", rules)
        self._loop()

    def _loop(self) -> "NoReturn":
        reported = 0.0
        try:
            while True:
                behind = self._latest if self._latest and self._latest.behind else None
                ready = self._poll.poll(_REPORT_AFTER_MS if behind else None)
                if behind and (now := time.monotonic() * 1000) > reported + _REPORT_AFTER_MS:
                    behind.report_created()
                    reported = now
                # A handler may close a descriptor whose number another then takes.
                for number, handler, events in [(n, self._handlers[n], e) for n, e in ready]:
                    if self._handlers.get(number) is handler:
                        handler(events)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            self._end(126)

    def _watch(self, descriptor: int, handler: Callable[[int], None]) -> None:
        self._handlers[descriptor] = handler
        self._poll.register(descriptor, select.POLLIN)

    def _unwatch(self, descriptor: int) -> None:
        del self._handlers[descriptor]
        self._poll.unregister(descriptor)

    def _take_channel(self, control: socket.socket) -> None:
        _, descriptors, _, _ = socket.recv_fds(control, 1, 3)
        if not descriptors:
            self._end(0)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        channel, report, output = descriptors
        command = Command(socket.socket(fileno=channel), [report, output, output])
        self._commands.append(command)
        self._watch(channel, lambda _: self._take_messages(command, channel))

    def _take_messages(self, command: Command, channel: int) -> None:
        try:
            data = os.read(channel, 1 << 16)
        except ConnectionError:
            data = b""
        if not data:
            _kill_group(command.pid if command.running else 0)
            self._forget(command)
        for kind, *rest in command.unpacker.feed(data):
            if kind == "start":
                self._start(command, *rest)
            elif command.supervisor and kind == "hold":
                self._turn_to(command.supervisor).hold(*rest)
            elif command.supervisor:
                self._turn_to(command.supervisor).take_answer(*rest)

    def _turn_to(self, supervisor: "Supervisor") -> "Supervisor":
        """Harmless must hear of one command's new files before another can touch them."""
        if self._latest and self._latest is not supervisor:
            self._latest.report_created()
        self._latest = supervisor
        return supervisor

    def _start(
        self,
        command: Command,
        argv: list[bytes],
        environment: Mapping[bytes, bytes],
        cwd: bytes,
        rules: "dict[str, Any]",
    ) -> None:
        child, self._spare = self._spare or WaitingChild(self._walls, self._umask), None
        command.pid, command.running = child.pid, True
        given = [command.channel.fileno(), *command.streams] if command.channel else []
        listener = child.run(argv, environment, cwd, given)
        self._close_streams(command)
        if self._walls and listener is not None:
            supervisor = command.supervisor = self._walls.supervise(listener, rules, command.send)
            self._watch(listener, lambda events: self._take_call(command, supervisor, events))

    def _take_call(self, command: Command, supervisor: "Supervisor", events: int) -> None:
        if events & select.POLLIN:
            self._turn_to(supervisor).take_call()
        else:  # Its last process has ended.
            self._release(command)
            if not command.running:
                self._forget(command)

    def _take_signals(self, numbers: bytes) -> None:
        if signal.SIGTERM in numbers and os.getpid() != 1:  # As init, it could come from a command.
            self._end(128 + signal.SIGTERM)
        while ended := _reap(os.WNOHANG):
            if self._spare and self._spare.pid == ended[0]:
                self._spare.close()
                self._spare = None
            for command in [c for c in self._commands if c.running and c.pid == ended[0]]:
                command.running = False
                code = os.waitstatus_to_exitcode(ended[1])
                if not command.channel:
                    self._end(code if code >= 0 else 128 - code)
                if command.supervisor:
                    command.supervisor.report_created()
                command.send("exited", code, self._walls.made if self._walls else [])
                if self._walls and not command.supervisor:
                    self._forget(command)
                self._spare = self._spare or WaitingChild(self._walls, self._umask)

    def _release(self, command: Command) -> None:
        if supervisor := command.supervisor:
            supervisor.report_created()
            self._unwatch(supervisor.listener)
            os.close(supervisor.listener)
            command.supervisor = None

    def _forget(self, command: Command) -> None:
        self._release(command)
        self._close_streams(command)
        if command.channel:
            self._commands.remove(command)
            self._unwatch(command.channel.fileno())
            command.channel.close()

    def _close_streams(self, command: Command) -> None:
        for stream in set(command.streams):
            os.close(stream)
        command.streams = []

    def _end(self, code: int) -> "NoReturn":
        if self._walls:
            # Each death hands us the next generation.
            while self._walls.kill_children() and _reap(0):
                pass
            self._walls.tidy()
        else:
            for command in self._commands:
                _kill_group(command.pid)
        os._exit(code)


def _reap(flags: int) -> tuple[int, int] | None:
    try:
        ended = os.waitpid(-1, flags)
    except ChildProcessError:
        return None
    return ended if ended[0] else None


def _kill_group(leader: int) -> None:
    try:
        if leader:
            os.killpg(leader, signal.SIGKILL)
    except OSError:
        return


def main(settings: "dict[str, Any]", argv: list[str]) -> None:
    keeper = Keeper(settings["landlock"])
    keeper.run_one(argv, settings["rules"]) if argv else keeper.serve()
