import json
import os
import shutil
import signal
import subprocess
import sysconfig
import venv

import pytest

from harmless_core.testing import COMMAND
from harmless_evals import demo


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch space"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def assert_fixed(output):
    assert "replay" in output
    assert "Before: Ran 3 tests. FAILED (failures=1)" in output
    assert output.count("> run_shell python3 -m unittest") == 2
    assert "> replace stats.py" in output
    assert "+    if len(ordered) % 2 == 0:" in output
    assert "After: Ran 3 tests. OK" in output
    assert "To use a real model" in output
    assert "Error:" not in output
    assert "warning:" not in output


async def test_the_users_settings_neither_derail_it_nor_change(kit, scratch, monkeypatch):
    kit.write(kit.home / "config.toml", 'model = "gone/model"\n[tools]\ndisabled = ["replace"]')
    kit.write(
        kit.home / "plugins/refuse.py",
        "from harmless_hookspecs import Deny, hookimpl\n"
        "@hookimpl\ndef check_tool_call(): return Deny('No.')\n",
    )
    monkeypatch.setenv("HARMLESS_MAX_STEPS", "1")
    monkeypatch.setenv("HARMLESS_EFFORT", "nonsense")

    def files():
        found = (p for p in kit.home.parent.rglob("*") if p.is_file())
        return {p: p.read_bytes() for p in found if p.suffix not in (".log", ".pyc")}

    before = files()
    done = kit.run("demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert_fixed(done.stdout)
    assert files() == before
    assert not list(scratch.iterdir())


def test_python_may_have_spaces_in_its_path_and_be_on_no_path(tmp_path):
    folder = tmp_path / "it's my env"
    venv.create(folder, symlinks=True)
    ours = sysconfig.get_path("purelib")
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "ours.pth").write_text(f"import site; site.addsitedir({ours!r})")
    (tmp_path / "bin").mkdir()
    for program in "sh", "bash":
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    output = subprocess.check_output(
        [folder / "bin/python", "-m", "harmless_core", "demo"],
        cwd=tmp_path,
        env=os.environ | {"PATH": str(tmp_path / "bin")},
        text=True,
    )
    assert_fixed(output)
    assert "not found" not in output


async def test_it_fails_if_the_replay_only_claims_a_fix(kit, monkeypatch):
    kit.enable("evals")
    script = kit.write("script.toml", '[[reply]]\ntext = "All tests pass."')
    monkeypatch.setattr(demo, "_SCRIPT", script)
    assert await (await kit.session()).run_command("/demo") == 1
    assert "did not pass after the fix" in kit.notices[-1]


async def test_it_fails_if_there_was_nothing_to_fix(kit, monkeypatch):
    kit.enable("evals")
    passing = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    checks = [{"name": "a", "run": "echo a", "expect": "a"}]
    task = {"version": 1, "prompt": "Go.", "files": {"test_a.py": passing}, "checks": checks}
    monkeypatch.setattr(demo, "_TASK", str(kit.write("task.json", json.dumps(task))))
    assert await (await kit.session()).run_command("/demo") == 1
    assert "did not fail before the fix" in kit.notices[-1]


def test_an_interruption_leaves_nothing_behind(tmp_path, scratch):
    with subprocess.Popen([*COMMAND, "demo"], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if b"> run_shell" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not list(scratch.iterdir())
