"""What was piped to `harmless -p PROMPT`.

A producer may take minutes over its first byte, while a caller that merely leaves stdin open will
never send one. They differ in who holds the other end.
"""

import asyncio
import os
import re
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import ConfigError

LONGEST = 10_000_000

# Seconds of silence to sit through: at first, once something has come, and for a producer.
_FIRST_WAIT, _NEXT_WAIT, _PRODUCER_WAIT = 3, 30, 600
_KEEPS_A_PIPE_OPEN = re.compile(rb"(?:[^\0]*/)?(?:sleep\0.*|tail\0-f\0/dev/null\0)", re.DOTALL)


class Piped:
    def __init__(self) -> None:
        self.text = ""
        self._given_up = False

    async def read(self, say: Callable[[str], None]) -> None:
        if sys.stdin is None or sys.stdin.isatty():
            return
        data, heard, told = bytearray(), time.monotonic(), False
        while (chunk := next_chunk(0.1)) != b"":
            if chunk:
                data += chunk
                heard = time.monotonic()
                _require_text(chunk, len(data))
            elif (silence := time.monotonic() - heard) > _FIRST_WAIT:
                usual = _NEXT_WAIT if data else _FIRST_WAIT
                if silence > usual and (silence > _PRODUCER_WAIT or not _has_producer()):
                    if select.select([0], [], [], 0)[0]:
                        continue  # The producer spoke, or ended, during the search for it.
                    self._given_up = True
                    say(_going_on(silence, len(data)))
                    break
                if not told:
                    say("Waiting for stdin to end. To go without it, add </dev/null.")
                    told = True
                await asyncio.to_thread(select.select, [0], [], [], 1)
            await asyncio.sleep(0)
        self.text = data.decode("utf-8-sig", "replace").rstrip().lstrip("\r\n")

    def came_late(self) -> bool:
        return self._given_up and bool(next_chunk(0))


def next_chunk(seconds: float) -> bytes | None:
    """Empty at the end, and None if nothing came in time."""
    try:
        return os.read(0, 1 << 20) if select.select([0], [], [], seconds)[0] else None
    except BlockingIOError:
        return None
    except OSError:  # Such as nohup's, which is open for writing only.
        return b""


def _require_text(chunk: bytes, size: int) -> None:
    if size > LONGEST:
        raise ConfigError("The input on stdin is over 10 MB. Put it in a file and name that.")
    if b"\0" in chunk:
        raise ConfigError(
            "The input on stdin is binary or UTF-16. Pipe UTF-8 text, or name the file instead."
        )


def _going_on(silence: float, size: int) -> str:
    what = f"the {size:,} bytes that came" if size else "nothing from it"
    return (
        f"warning: stdin is open and was silent for {silence:.0f} s, so the turn starts with "
        f"{what}. To skip this wait, close it or add </dev/null."
    )


def _has_producer() -> bool:
    """Whether stdin is written by a program beside this one, and by none of its callers."""
    writers = _writers()
    with suppress(OSError):
        pid = os.getpid()
        while pid and pid not in writers:
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
        if pid:
            return False
    return not all(map(_KEEPS_A_PIPE_OPEN.fullmatch, writers.values()))


def _writers() -> dict[int, bytes]:
    """With their command lines. Only Linux tells."""
    writers = {}
    with suppress(OSError):
        ours = os.readlink("/proc/self/fd/0")
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                for link in os.scandir(f"/proc/{pid}/fd"):
                    with suppress(OSError):
                        if os.readlink(link) == ours and os.lstat(link).st_mode & 0o200:
                            writers[int(pid)] = Path(f"/proc/{pid}/cmdline").read_bytes()
    return writers
