"""All that the shell plugin promises holds inside the sandbox."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from harmless_shell import find_job

pytestmark = pytest.mark.usefixtures("backend")


def running_in(folder):
    found = psutil.process_iter(["cwd", "name"])
    return [p.info["name"] for p in found if p.info["cwd"] == str(folder)]


async def appears(path):
    async with asyncio.timeout(20):
        while not path.exists():
            await asyncio.sleep(0.01)


async def test_directory_exit_code_and_empty_input(kit, sh):
    kit.write("sub/f", "")
    assert (await sh("cat; cd sub; exit 7")).details["exit_code"] == 7
    assert (await sh("pwd")).text == f"{kit.project}/sub\nExit code: 0"
    assert (await sh("kill -TERM $$")).details["exit_code"] == 143


async def test_the_command_sees_no_other_difference(kit, script, monkeypatch):
    kit.settings |= {"permissions.mode": "always-approve", "sandbox.level": "workspace-write"}
    for name in ("LANG", "LC_ALL", "LC_CTYPE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("filter", "the user's own")
    ours = "TMPDIR|_|SHLVL|.*(proxy|cache).*|CARGO_HOME|GOPATH|UV_LINK_MODE|YARN.*|TAR_OPTIONS"
    ours += "|PNPM_HOME|npm_config_update_notifier|PIP_DISABLE_PIP_VERSION_CHECK|INSIDE_HARMLESS_.*"
    lines = f"yes | head -1; trap; umask; ls /dev/fd; env | grep -viE '^({ours})=' | sort"
    confined = await script(lines)
    await kit.command("/sandbox off")
    assert confined.text == (await script(lines)).text


async def test_what_is_left_running_becomes_a_job(kit, script):
    result = await script("(until [ -e go ]; do sleep 0.02; done; echo late) &")
    assert result.details == {"job": "job1", "exit_code": 0}
    kit.write("go", "")
    assert "late" in (await kit.call("shell_output", id="job1", timeout=20)).text


@pytest.mark.parametrize("trap", ["sleep 0.05; touch tidied; exit", ""])
async def test_stopping_sends_term_and_then_kill(kit, script, trap):
    kit.settings["shell.grace"] = 5 if trap else 0.2
    await script(f"trap '{trap}' TERM; sleep 60 & touch ready; wait", background=True)
    await appears(kit.project / "ready")
    await kit.call("shell_kill", id="job1")
    assert not find_job(await kit.session(), "job1").running
    assert (kit.project / "tidied").exists() == bool(trap)
    assert running_in(kit.project) == []


async def test_signals_stay_inside_where_the_status_says_so(kit, script):
    status = json.loads(await kit.command("/sandbox --json"))
    with subprocess.Popen(["sleep", "60"]) as other:
        result = await script(f"kill -0 {other.pid}")
        other.kill()
    assert result.is_error == any("signal" in line for line in status["enforced"])


@pytest.mark.skipif(sys.platform != "linux", reason="Capabilities are Linux's.")
async def test_even_root_has_no_capabilities(script):
    result = await script("grep -E 'CapEff|CapPrm|NoNewPrivs' /proc/self/status | cut -f2")
    assert result.text.split()[:3] == ["0" * 16, "0" * 16, "1"]


async def test_pseudo_terminals_and_multiprocessing_work(python):
    result = await python(
        """
import multiprocessing, os, pty
if __name__ == "__main__":
    pid, master = pty.fork()
    if not pid:
        os.write(os.open("/dev/tty", os.O_WRONLY), b"typed")
        os._exit(0)
    print(os.read(master, 9))
    context = multiprocessing.get_context("forkserver")
    with context.Manager() as manager, context.Pool(1) as pool:
        print(pool.map(abs, manager.list([-1, -2])))
"""
    )
    assert result.text == "b'typed'\n[1, 2]\nExit code: 0"


async def test_the_user_s_terminals_and_processes_are_shut(script):
    master, terminal = os.openpty()
    os.set_blocking(master, False)
    path = os.ttyname(terminal)
    with subprocess.Popen(["sleep", "60"], env={"PLANTED": "planted-value"}) as other:
        result = await script(f"echo x > {path}; cat /proc/{other.pid}/environ /proc/*/environ")
        other.kill()
    assert "planted-value" not in result.text
    with pytest.raises(BlockingIOError):
        os.read(master, 9)
    os.close(master)
    os.close(terminal)


async def test_the_keeper_lends_a_command_none_of_its_own_powers(kit, sh):
    files = "/proc/$PPID/mem /proc/$PPID/fd/0 /proc/$PPID/task/$PPID/mem"
    result = await sh(f"for f in {files}; do (exec 3<> $f) && echo WORKED; done; exit 0")
    assert "WORKED" not in result.text
    assert "Permission denied" in result.text


async def test_one_command_can_stop_what_another_started(kit, script, backend):
    await script("sleep 60 & echo $! > pid")
    assert (await script("kill $(cat pid)")).text == "Exit code: 0"


async def test_a_sandbox_that_died_is_started_again(kit, script):
    await script("true")
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # One's end can end the next.
            if "keeper.serving" in " ".join(child.cmdline()):
                child.kill()
    await asyncio.sleep(0.2)
    assert (await script("echo again")).text == "again\nExit code: 0"


@pytest.mark.parametrize("mishap", ["kill", "suspend"])
async def test_a_mishap_to_the_waiting_process_stops_no_command(script, mishap):
    def spares():
        keepers = [p for p in psutil.Process().children(recursive=True) if "python" in p.name()]
        return [p for p in keepers if p.parent() in keepers]

    await script("true")
    async with asyncio.timeout(10):
        while not (waiting := spares()):
            await asyncio.sleep(0.01)
        getattr(waiting[0], mishap)()
        while mishap == "kill" and waiting[0].is_running():
            await asyncio.sleep(0.01)
    assert (await script("echo again")).text == "again\nExit code: 0"


HOST = """
import asyncio, harmless_core, sys
async def main():
    settings = {"permissions.mode": "accept-edits", "sandbox.backend": sys.argv[1]}
    harness = harmless_core.Harness(settings=settings, only=["shell", "permissions", "sandbox"])
    await (await harness.new_session()).call("run_shell", {"command": "bash daemons.sh"})
asyncio.run(main())
"""


async def test_nothing_outlives_harmless_even_after_kill_9(kit, backend):
    kit.write(
        "daemons.sh",
        "trap '' TERM HUP; (setsid sleep 60 &) >/dev/null 2>&1; sleep 60 & touch ready; wait",
    )
    with subprocess.Popen([sys.executable, "-c", HOST, backend], cwd=kit.project) as host:
        await appears(kit.project / "ready")
        assert "sleep" in running_in(kit.project)
        host.kill()
    async with asyncio.timeout(10):
        while running_in(kit.project):
            await asyncio.sleep(0.02)
