import asyncio
import fcntl
import os
import subprocess
import sys

import pytest

from harmless_core import NewerFormat
from harmless_hookspecs import ConfigError, HarmlessError, Value
from harmless_plumbing import JsonFile, Lock, is_locked

COUNTING = """
import sys
from pathlib import Path
from harmless_plumbing import JsonFile

file = JsonFile(Path(sys.argv[1]), dict)
print(flush=True)
sys.stdin.read()
for _ in range(25):
    with file.locked():
        file.write({"count": (file.read() or {"count": 0})["count"] + 1})
"""


class Note(Value, frozen=True):
    text: str
    version: int = 1


@pytest.fixture
def file(tmp_path):
    return JsonFile(tmp_path / "new" / "note.json", Note, advice="Start afresh.")


def test_any_text_comes_back_and_is_private(file):
    assert file.read() is None
    file.write(note := Note("é\n\udc80"))
    assert file.read() == note
    assert file.path.stat().st_mode & 0o077 == file.path.parent.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "data", [b"", b"{", b"\xff", b"[]", b'{"text": 1}', b"[" * 100_000], ids=len
)
def test_a_damaged_file_is_named_and_kept(file, data):
    file.write(Note(""))
    file.path.write_bytes(data)
    with pytest.raises(ConfigError, match=r"note\.json is damaged.*Start afresh\.") as raised:
        file.read()
    told = []
    assert file.read(on_damage=told.append) is None
    assert (told, file.path.read_bytes()) == ([str(raised.value)], data)


def test_a_newer_or_unreadable_file_is_not_taken_for_a_damaged_one(file):
    file.path.mkdir(parents=True)
    with pytest.raises(ConfigError, match="cannot be read"):
        file.read(on_damage=pytest.fail)
    file.path.rmdir()
    file.path.write_text('{"version": 2, "text": []}')
    with pytest.raises(NewerFormat):
        file.read(on_damage=pytest.fail)


def test_no_change_is_lost_between_processes(tmp_path):
    command = [sys.executable, "-c", COUNTING, tmp_path / "count.json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        for process in (one, other):
            process.stdout.readline()
        for process in (one, other):
            process.stdin.close()
    assert JsonFile(tmp_path / "count.json", dict).read() == {"count": 50}


def test_a_plain_flock_keeps_it_out(tmp_path):
    path = tmp_path / "lock"
    assert not is_locked(path) and not path.exists()
    with path.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert is_locked(path)
        with pytest.raises(HarmlessError, match="Another process holds"), Lock(path, wait=0.01):
            pass
    assert not is_locked(path)


async def test_a_waiter_locks_the_file_that_is_there_now(tmp_path):
    first, second = Lock(path := tmp_path / "lock"), Lock(path)
    assert first.take()
    waiting = asyncio.create_task(second.__aenter__())
    await asyncio.sleep(0.01)
    assert not waiting.done()
    os.unlink(path)
    first.release()
    await waiting
    assert is_locked(path)
