"""What a command detaches on purpose outlives Harmless, unless it is confined."""

import asyncio
import shutil
import sys
import time
from contextlib import suppress

import psutil
import pytest

from fakes.vendors import Call, FakeVendor, Step

SERVER = """
echo $$ >pid.new; mv pid.new pid
until [ -e go ]; do sleep 0.02; done
echo out && echo err >&2 && touch wrote
exec sleep 60
"""
DAEMON = (
    f'{sys.executable} -Sc "import subprocess as s; '
    "s.Popen(['sh', 'server.sh'], start_new_session=True, stdout=s.DEVNULL, stderr=s.DEVNULL)\" "
    "--daemon"
)
needs_setsid = pytest.mark.skipif(not shutil.which("setsid"), reason="there is no setsid")
WAYS = [
    ("nohup sh server.sh &", {}),
    ("nohup sh server.sh >log 2>&1 &", {}),
    ("sh server.sh & disown", {}),
    pytest.param("setsid sh server.sh &", {}, marks=needs_setsid),
    pytest.param("setsid -f sh server.sh >/dev/null 2>&1", {}, marks=needs_setsid),
    ("nohup sh server.sh", {"background": True}),
    ("sh server.sh & disown", {"tty": True}),
    pytest.param("sh launch.sh", {}, marks=pytest.mark.skipif("sys.platform != 'linux'")),
    (DAEMON, {}),
]


@pytest.fixture
def server(kit):
    """Gives the process, once it has started."""
    kit.write("server.sh", SERVER)
    kit.write("launch.sh", "nohup sh server.sh &")
    found = []

    def find():
        appears(kit.project / "pid")
        found.append(psutil.Process(int((kit.project / "pid").read_text())))
        return found[-1]

    yield find
    for process in found:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def appears(path):
    deadline = time.monotonic() + 20
    while not path.exists():
        assert time.monotonic() < deadline, f"{path.name} never appeared"
        time.sleep(0.01)


@pytest.mark.parametrize(("command", "options"), WAYS)
async def test_it_lives_on_can_write_and_is_named(kit, sh, server, command, options):
    await sh(command, **options)
    process = await asyncio.to_thread(server)
    await kit.stop()
    assert kit.notices == [f"Left running: process {process.pid} (sh server.sh)"]
    kit.write("go", "")
    appears(kit.project / "wrote")


@pytest.mark.parametrize("command", ["sh server.sh &", "echo nohup disown; sh server.sh &"])
async def test_what_was_not_detached_is_stopped_and_named(kit, sh, server, command):
    await sh(command)
    process = server()
    await kit.stop()
    assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    assert kit.notices == [f"Stopped with the session: job1 ({command})"]


@pytest.mark.parametrize(("line", "flag"), [("sh server.sh &", False), ("sh server.sh", True)])
async def test_a_setting_keeps_what_is_in_the_background(kit, sh, server, line, flag):
    kit.settings["shell.keep_background"] = True
    await sh(line, background=flag)
    server()
    await kit.stop()
    kit.write("go", "")
    appears(kit.project / "wrote")


@needs_setsid
async def test_a_detached_job_can_still_be_killed(kit, sh, server):
    await sh("setsid sh server.sh >/dev/null 2>&1 &")
    process = server()
    await kit.call("shell_kill", id=1)
    assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(("command", "options"), [WAYS[0], WAYS[3], WAYS[5], WAYS[7], WAYS[8]])
async def test_in_the_sandbox_the_model_is_told_at_once(kit, sh, confined, command, options):
    kit.write("server.sh", "sleep 60")
    kit.write("launch.sh", "nohup sh server.sh &")
    text = (await sh(command, **options)).text
    assert "ends when Harmless exits" in text and "outside=true" in text
    await kit.stop()
    assert not any("Left running" in notice for notice in kit.notices)


def test_it_outlives_the_program_and_does_not_hold_its_output(kit, server):
    with FakeVendor([Step(calls=[Call("run_shell", {"command": WAYS[0][0]})]), "Up."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        ran = kit.run("-p", "Serve.", "--permission-mode", "always-approve", "--quiet", timeout=30)
    process = server()
    assert (ran.returncode, ran.stdout) == (0, "Up.\n")
    assert f"Left running: process {process.pid} " in ran.stderr
    kit.write("go", "")
    appears(kit.project / "wrote")
