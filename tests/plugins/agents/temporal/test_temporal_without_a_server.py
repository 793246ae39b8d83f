import socket
import subprocess
import sys

import pytest

from harmless_hookspecs import ConfigError, HarmlessError, Restrictions
from harmless_tasks import find_runner, queue_task
from harmless_temporal.payloads import limits_of, narrowed


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("tasks", "temporal")
    kit.settings["tasks.runner"] = "temporal"


async def test_there_is_no_default_server(kit):
    with pytest.raises(ConfigError, match=r"config set temporal\.address"):
        await (await find_runner(kit.harness)).tasks()


async def test_a_server_that_is_down_is_named(kit):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        kit.settings["temporal.address"] = address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(HarmlessError, match=f"Could not reach Temporal at {address}"):
            await (await find_runner(kit.harness)).tasks()


async def test_a_bad_url_is_refused_before_anything_is_sent(kit):
    with pytest.raises(ConfigError, match="not a git URL"):
        await queue_task(kit.harness, "Go", repository="ext::true", commit="main")


def test_finding_the_runners_does_not_import_the_sdk():
    code = "import sys, harmless_temporal.runner; sys.exit('temporalio' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def restrictions(settings):
    made = Restrictions()
    for key, value in settings.items():
        made = made.with_setting(key, value)
    return made


@pytest.mark.parametrize(
    ("key", "worker", "task", "expected"),
    [
        ("budget", 2, 5, 2),
        ("budget", 2, 0, 0),
        ("budget", 0, 1, 0),
        ("max_steps", None, 9, 9),
        ("max_steps", 3, None, 3),
        ("permissions.deny", ["Bash"], ["Edit"], ["Bash", "Edit"]),
        ("permissions.allow", None, ["Bash"], None),
        ("permissions.mode", "ask", "always-approve", "ask"),
        ("plan.start", True, False, True),
        ("plan.start", False, True, True),
    ],
)
def test_a_task_only_tightens_its_workers_settings(key, worker, task, expected):
    limits = limits_of(restrictions({key: task}))
    assert narrowed(restrictions({key: worker}), limits).setting(key) == expected
