"""A `harmless` for a shell's PATH that starts at once: each run is a fork of a warm process.

warm.py ADDRESS             serves until its input ends
warm.py ADDRESS -- WORDS    has it run `harmless WORDS` with this process's streams and environment
"""

import json
import os
import signal
import socket
import sys

_STREAMS = 0, 1, 2
_SLOW_IMPORTS = (
    *("harmless_core.cli.root", "harmless_tui.plain", "harmless_wire.transport"),
    *("anyio._backends._asyncio", "httpcore", "pydantic.main", "rich.markdown"),
)


def _ask(address, words):
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(address)
        socket.send_fds(line, [b"."], _STREAMS)
        line.sendall(json.dumps([words, os.getcwd(), dict(os.environ)]).encode() + b"\n")
        answers = line.makefile()
        process = int(answers.readline())
        signal.signal(signal.SIGINT, lambda number, _: os.kill(process, number))
        return int(answers.readline() or 1)


def _serve(address):
    import select
    from importlib import import_module
    from importlib.metadata import entry_points

    import_module("conftest")  # It lets no connection leave for a server that no test started.
    for name in _SLOW_IMPORTS:
        import_module(name)
    for point in (*entry_points(group="harmless"), *entry_points(group="harmless.commands")):
        point.load()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(address, family=socket.AF_UNIX) as server:
        print("Ready.", flush=True)
        while select.select([server, sys.stdin], [], [])[0] == [server]:
            with server.accept()[0] as line:
                if not os.fork():
                    server.close()
                    _run(line)


def _run(line):
    import threading

    from harmless_core.__main__ import main

    def end_with_the_asker():
        line.recv(1)
        os._exit(1)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for stream, theirs in zip(_STREAMS, socket.recv_fds(line, 1, len(_STREAMS))[1], strict=True):
        os.dup2(theirs, stream)
        os.close(theirs)
    sys.stdin = sys.__stdin__ = open(0, closefd=False)  # noqa: SIM115
    sys.argv[1:], folder, environment = json.loads(line.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    line.sendall(b"%d\n" % os.getpid())
    threading.Thread(target=end_with_the_asker, daemon=True).start()
    code = main()
    sys.stdout.flush()
    line.sendall(b"%d\n" % code)
    os._exit(code)


if __name__ == "__main__":
    sys.exit(_ask(sys.argv[1], sys.argv[3:]) if sys.argv[2:] else _serve(sys.argv[1]))
