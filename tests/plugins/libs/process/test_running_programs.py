import asyncio
import os
import random
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from harmless_process import GitError, GitFailed, find_program, run, run_git, started

LEAVES_A_CHILD = "sleep 30 & echo $! > part; mv part pid"


def shell(folder, script, **options):
    return run("sh", "-c", script, cwd=folder, env=os.environ, **options)


async def streamed(folder, script):
    words = "sh", "-c", script
    async with started(*words, cwd=folder, env=os.environ, stdin=subprocess.PIPE) as child:
        child.stdin.write(b"x" * 1_000_000)
        await child.wait()


def block_until(condition):
    """The event loop stands still meanwhile, as it may on a busy machine."""
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def child_runs(folder):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int((folder / "pid").read_text())).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("start", [shell, streamed])
@pytest.mark.parametrize("cancels", [1, 2])
async def test_a_cancel_at_any_turn_of_the_loop_ends_the_whole_group(tmp_path, start, cancels):
    descriptors = psutil.Process().num_fds()
    for turns in range(1, 12):
        (folder := tmp_path / str(turns)).mkdir()
        task = asyncio.create_task(start(folder, f"{LEAVES_A_CHILD}; wait"))
        for _ in range(turns):
            await asyncio.sleep(0)
        block_until((folder / "pid").exists)
        for _ in range(cancels):
            task.cancel()
            await asyncio.sleep(0)
        await asyncio.wait([task], timeout=20)
        assert task.cancelled()
        block_until(lambda folder=folder: not child_runs(folder))
    for _ in range(500):  # The last leader is reaped on the loop.
        if psutil.Process().num_fds() > descriptors:
            await asyncio.sleep(0.01)
    assert psutil.Process().num_fds() <= descriptors


@pytest.mark.parametrize("start", [shell, streamed])
async def test_a_program_that_exits_takes_its_children_with_it(tmp_path, start):
    await start(tmp_path, LEAVES_A_CHILD)
    block_until(lambda: not child_runs(tmp_path))


async def test_children_that_are_spared_are_not_waited_for(tmp_path):
    done = await shell(tmp_path, f"{LEAVES_A_CHILD}; echo hi", leave_running=True)
    assert (done.code, done.output) == (0, b"hi\n")
    assert child_runs(tmp_path)
    psutil.Process(int((tmp_path / "pid").read_text())).kill()


@pytest.mark.parametrize("leave_running", [False, True])
async def test_the_time_limit_spares_nothing_and_keeps_what_was_said(tmp_path, leave_running):
    script = f"echo so far; {LEAVES_A_CHILD}; wait"
    task = asyncio.create_task(shell(tmp_path, script, timeout=0.01, leave_running=leave_running))
    await asyncio.sleep(0)
    block_until((tmp_path / "pid").exists)
    done = await task
    assert (done.timed_out, done.code, done.output) == (True, -9, b"so far\n")
    block_until(lambda: not child_runs(tmp_path))


async def test_bytes_come_back_whole_up_to_the_limit(tmp_path):
    dice = random.Random(1)
    for size in (0, 1, 65_535, 65_536, 65_537, 3_000_000):
        data = dice.randbytes(size)
        for limit in (None, size, size // 2):
            script = "cat; echo oh >&2; exit 3"
            done = await shell(tmp_path, script, input=data, limit=limit, stop_at_limit=False)
            assert (done.code, done.output, done.errors) == (3, data[:limit], b"oh\n")
            assert (done.overflowed, done.timed_out) == (done.output != data, False)


async def test_a_flood_is_stopped_and_input_may_go_unread(tmp_path):
    done = await shell(tmp_path, "exec yes <&-", limit=4, input=b"x" * 1_000_000)
    assert (done.output, done.overflowed, done.code) == (b"y\ny\n", True, -9)


async def test_of_many_errors_the_end_is_kept(tmp_path):
    done = await shell(tmp_path, "seq 100000 >&2", limit=10)
    assert (done.code, len(done.errors), done.errors[-7:]) == (0, 65_536, b"100000\n")


async def test_a_program_can_be_talked_to():
    words = sys.executable, "-S", "-c", "print(input().upper()); raise SystemExit(4)"
    async with started(*words, env=os.environ, stdin=subprocess.PIPE) as child:
        child.stdin.write(b"hi\n")
        assert (await child.stdout.read(), await child.wait()) == (b"HI\n", 4)


async def test_a_missing_program_raises(tmp_path):
    with pytest.raises(FileNotFoundError):
        await run(tmp_path / "absent", env={})


async def test_git_runs_no_hook_and_no_command_as_a_transport(kit, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(kit.project / "elsewhere"))
    await run_git(kit.harness, kit.project, "init", "--quiet")
    kit.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch ran\n")
    (kit.project / ".git/hooks/pre-commit").chmod(0o755)
    author = "-c", "user.name=Test", "-c", "user.email=test@example.org"
    await run_git(kit.harness, kit.project, *author, "commit", "--allow-empty", "-m", "One")
    assert await run_git(kit.harness, kit.project, "log", "--format=%s") == b"One\n"
    await run_git(kit.harness, kit.project, "config", "protocol.ext.allow", "always")
    with pytest.raises(GitFailed, match="'ext' not allowed"):
        await run_git(kit.harness, kit.project, "fetch", "--", "ext::touch ran")
    assert {path.name for path in kit.project.iterdir()}.isdisjoint({"ran", "elsewhere"})


async def test_a_relative_entry_of_path_is_not_used(kit, monkeypatch):
    kit.write("git", "#!/bin/sh\n")
    (kit.project / "git").chmod(0o755)
    real = find_program("git")
    monkeypatch.chdir(kit.project)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    assert find_program("git") == real
    with pytest.raises(GitError, match="names in full"):
        await run_git(kit.harness, kit.project, "version")


async def test_a_program_is_reaped_where_there_is_no_pidfd(monkeypatch):
    monkeypatch.delattr("os.pidfd_open", raising=False)
    assert (await run("sh", "-c", "exit 7", env={"PATH": "/bin:/usr/bin"}, timeout=20)).code == 7
