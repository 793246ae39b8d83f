import asyncio
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from fakes.plugins import allow_all, file_tools, plugin
from harmless_checks import Check, find_checks, run_checks
from harmless_hookspecs import Allow, Deny, Note, Output
from harmless_shell import list_jobs, shell_directory

MAKE_TEST = "all:\n\ttrue\ntest: all\n\t./t.sh\n"
CASE = """\
import unittest
from calc import two
class Calc(unittest.TestCase):
    def test_two(self):
        self.assertEqual(two, 2)
"""


@pytest.fixture(autouse=True)
def _plugins(kit, tmp_path, monkeypatch):
    kit.enable("checks", "shell", "supervisor", "todo", "plan")
    kit.add(file_tools())
    stand_in = kit.write(tmp_path / "bin/pytest", '#!/bin/sh\necho "== 1 passed: $* =="\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{stand_in.parent}{os.pathsep}{os.environ['PATH']}")


async def run(kit, line):
    start = len(kit.events)
    code = await (await kit.session()).run_command(line)
    return code, "\n".join(e.text for e in kit.events[start:] if isinstance(e, Output))


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "[project]"}, []),
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, ["pytest"]),
        ({"tests/test_a.py": ""}, ["pytest -o pythonpath=."]),
        ({"test_a.py": CASE}, ["python3 -m unittest discover"]),
        ({"test_a.py": CASE, ".venv/bin/python": ""}, [".venv/bin/python -m unittest discover"]),
        ({"shop/tests.py": CASE, "manage.py": "import django"}, ["python3 manage.py test"]),
        ({"test.py": "print(1)"}, []),
        ({"test_a.py": CASE, "test_b.py": "def test_b(): ..."}, ["pytest -o pythonpath=."]),
        ({"test_a.py": CASE, "conftest.py": ""}, ["pytest -o pythonpath=."]),
        ({"test_a.py": CASE, "pytest.ini": ""}, ["pytest"]),
        ({"pytest.ini": "", ".venv/bin/pytest": ""}, [".venv/bin/pytest"]),
        ({"package.json": '\ufeff{"scripts":\r\n{"test": "jest"}}'}, ["npm test"]),
        ({"package.json": '{"scripts": {"test": "jest"}}', "yarn.lock": ""}, ["yarn test"]),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, []),
        ({"package.json": "[1"}, []),
        ({"package.json": "[1]"}, []),
        ({"Cargo.toml": "", "go.mod": ""}, ["cargo test", "go test ./..."]),
        ({"Makefile": MAKE_TEST.replace("\n", "\r\n")}, ["make test"]),
        ({"Makefile": "test := 1\n.PHONY: test\nlint check:\n\ttrue\n"}, ["make check"]),
        ({"Makefile": "test:\n\tgo test ./...\n", "go.mod": ""}, ["go test ./..."]),
    ],
)
async def test_discovery(kit, files, commands):
    for name, text in files.items():
        kit.write(name, text)
    found = json.loads(await kit.command("/test discover --json"))
    assert [check["command"] for check in found] == commands


@pytest.mark.parametrize(
    "names",
    [
        "calc.py tests.py",
        "calc.py tests/test_a.py",
        "calc.py tests/__init__.py tests/test_a.py tests/deep/er/test_b.py",
        "calc.py test/a_test.py shop/__init__.py shop/tests/__init__.py shop/tests/test_b.py",
        "src/calc.py tests/test_a.py",
    ],
)
async def test_a_real_unittest_runs_every_test_of_each_layout(kit, names):
    kit.add(allow_all())
    for name in names.split():
        is_test = "test" in name.rpartition("/")[2]
        kit.write(name, CASE if is_test else "two = 2\n")
    (result,) = await run_checks(await kit.session())
    assert (result.check.name, result.passed) == ("unittest", True), result.output
    ran = sum(map(int, re.findall(r"Ran (\d+) test", result.output)))
    assert ran == len(re.findall(r"test[^/ ]*\.py", names))


@pytest.mark.parametrize(("file", "missing"), [("pytest.ini", "pytest"), ("Cargo.toml", "cargo")])
async def test_a_missing_program_is_named_and_not_handed_to_the_model(
    kit, tmp_path, monkeypatch, file, missing
):
    kit.add(allow_all())
    bare = kit.write(tmp_path / "bare/python3", f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    bare.chmod(0o755)
    for name in ("bash", "sh", "env"):
        (bare.parent / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(bare.parent))
    kit.write(file, "")
    code, text = await run(kit, "/fix")
    assert (code, kit.model.requests) == (1, [])
    assert f"did not run: {missing} is not installed. Install it" in text


@pytest.mark.parametrize("key", ["checks.commands", "supervisor.checks"])
async def test_configured_commands_replace_discovery(kit, key):
    kit.write("go.mod", "")
    kit.settings[key] = ["./a.sh"]
    assert await find_checks(await kit.session()) == [Check("./a.sh", "./a.sh")]


async def test_an_untrusted_project_names_no_command(kit):
    kit.write(".harmless/config.toml", '[checks]\ncommands = ["touch ran"]\n')
    assert (await run(kit, "/test"))[0] == 1
    assert "No tests were found" in kit.notices[-1]


async def test_every_check_runs_and_a_failure_shows_its_end(kit):
    kit.add(allow_all())
    kit.settings["checks.commands"] = ["seq 9000; exit 3", "echo '2 passed'"]
    failed, passed = await run_checks(await kit.session())
    assert (failed.passed, failed.exit_code, failed.refused) == (False, 3, False)
    assert failed.output.endswith("8999\n9000")
    assert len(failed.output) < 6100
    assert (passed.passed, passed.summary) == (True, "echo '2 passed' passed: 2 passed")
    assert (await run(kit, "/test run"))[0] == 1
    assert (await run(kit, "/test run nothing"))[0] == 2


@pytest.mark.parametrize(("how", "code"), [("nobody", 4), ("no", 1), ("rule", 1)])
async def test_a_refused_check_never_passes(kit, how, code):
    kit.settings["checks.commands"] = ["touch ran"]
    kit.add(plugin(check_tool_call=lambda: Deny("no") if how == "rule" else None))
    kit.answer(*["no"] * (how == "no"))
    found, text = await run(kit, "/test --json")
    (result,) = json.loads(text)
    assert (found, result["passed"], result["refused"]) == (code, False, True)
    assert not (kit.project / "ran").exists()


@pytest.mark.parametrize("limit", ["checks.timeout", "shell.total_limit"])
async def test_a_check_that_is_stopped_never_passes(kit, limit):
    kit.add(allow_all())
    kit.settings[limit] = 0.1
    session = await kit.session()
    (result,) = await run_checks(session, [Check("slow", "trap 'exit 0' TERM; sleep 30 & wait")])
    assert (result.passed, result.timed_out, result.refused) == (False, True, False)
    assert limit in result.summary
    assert not any(job.running for job in list_jobs(session))


async def test_a_check_outlasts_the_shells_wait_and_leaves_nothing_running(kit):
    kit.add(allow_all())
    kit.settings["shell.wait"] = 0.01
    session = await kit.session()
    (result,) = await run_checks(session, [Check("a", "sleep 30 & sleep 0.05; echo hi")])
    assert (result.passed, result.output) == (True, "hi")
    assert not any(job.running for job in list_jobs(session))


async def test_cancelling_runs_no_further_check(kit):
    kit.add(allow_all())
    checks = [Check("a", "touch began; sleep 30"), Check("b", "touch second")]
    task = asyncio.create_task(run_checks(await kit.session(), checks))
    while not (kit.project / "began").exists():
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not (kit.project / "second").exists()


async def test_checks_start_at_the_root_and_do_not_move_the_shell(kit):
    kit.add(allow_all())
    kit.write("sub/a", "")
    session = await kit.session()
    await run_checks(session, [Check("a", "cd sub # a remark")])
    assert shell_directory(session) == kit.project
    await session.call("run_shell", {"command": "cd sub"})
    (result,) = await run_checks(session, [Check("a", "pwd")])
    assert (result.output, shell_directory(session)) == (str(kit.project), kit.project / "sub")


@pytest.mark.parametrize(
    ("changed", "commands"),
    [
        (["README.md"], []),
        (["calc.py"], ["pytest ./tests/unit/test_calc.py"]),
        (["tests/test_$(x) y.py"], ["pytest './tests/test_$(x) y.py'"]),
        (["calc.py", "util.py"], ["pytest"]),
        (["pkg/a.go"], ["go test ./pkg"]),
        (["data.csv"], ["pytest", "go test ./..."]),
    ],
)
@pytest.mark.parametrize("git", [True, False])
async def test_smart_runs_what_the_changes_bear_on(kit, changed, commands, git):
    kit.add(plugin(check_tool_call=lambda call: Deny("no") if call.name == "run_shell" else None))
    for name in ("pytest.ini", "go.mod", "tests/unit/test_calc.py", "pkg/a_test.go"):
        kit.write(name, "")
    if git:
        line = "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm a"
        subprocess.run(["sh", "-c", line], cwd=kit.project, check=True)
    for name in changed:
        kit.answer("yes")
        await (await kit.session()).call("poke", {"path": name})
    results = json.loads((await run(kit, "/test smart --json"))[1])
    assert [result["check"]["command"] for result in results] == commands


@pytest.mark.parametrize(
    ("settings", "used", "edited", "reminded"),
    [
        ({"checks.commands": ["pytest"]}, False, "a.py", True),
        ({"checks.commands": ["pytest"]}, False, None, False),
        ({"checks.commands": ["pytest"], "checks.remind": "never"}, True, "a.py", False),
        ({}, False, "a.py", False),
        ({}, True, "a.py", True),
        ({}, True, "a.js", False),
        ({"checks.remind": "always"}, False, "a.py", True),
    ],
)
async def test_the_supervisor_expects_the_same_checks(kit, settings, used, edited, reminded):
    kit.add(allow_all())
    kit.settings |= settings
    kit.write("test_a.py", "")
    if used:
        assert "1 passed" in await kit.command("/test")
    if edited:
        kit.model.calls("poke", path=edited)
    kit.model.says("Done.").calls("run_shell", command="pytest -q").says("Tested.")
    assert (await kit.ask()).text == ("Tested." if reminded else "Done.")
    assert ("Checks after the last edit: `pytest -q` exited with 0." in kit.notices) == reminded


@pytest.mark.parametrize("key", ["checks.commands", "supervisor.checks"])
async def test_fix_goes_on_until_green_with_no_reminder(kit, key):
    kit.add(allow_all())
    kit.settings[key] = ["cat a.py; grep -q right a.py"]
    kit.write("a.py", "broken")
    kit.model.calls("poke", path="a.py", text="wrong").says("Done.")
    kit.model.calls("poke", path="a.py", text="right").says("Done.")
    assert (await kit.command("/fix look at a.py")).endswith("The checks pass after 2 rounds.")
    first, second = (turn.prompt for turn in (await kit.session()).turns)
    assert ("broken" in first, "look at a.py" in first, "\nwrong" in second) == (True,) * 3
    assert not any(isinstance(m, Note) for m in kit.model.requests[-1].messages)
    assert "nothing to fix" in await kit.command("/fix")


async def test_fix_is_bounded_and_does_not_take_the_models_word(kit):
    kit.add(allow_all())
    kit.settings["checks.commands"] = ["false"]
    kit.model.says("All pass.").says("All pass.")
    code, text = await run(kit, "/fix --max 2 --json")
    assert (code, json.loads(text)["rounds"], json.loads(text)["passed"]) == (3, 2, False)
    assert (await run(kit, "/fix --max 0"))[0] == 2


@pytest.mark.parametrize(("allowed", "requests"), [("nothing", 0), ("run_shell", 2)])
async def test_fix_stops_when_nobody_can_approve(kit, allowed, requests):
    kit.settings["checks.commands"] = ["false"]
    kit.add(plugin(check_tool_call=lambda call: Allow() if call.name == allowed else None))
    kit.model.calls("poke", path="a.py").says("I could not.")
    assert (await run(kit, "/fix"))[0] == 4
    assert len(kit.model.requests) == requests


def test_a_real_pytest_from_a_shell(kit, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"].partition(os.pathsep)[2])
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    kit.write(".venv/bin/pytest", f'#!/bin/sh\nexec "{sys.executable}" -P -m pytest "$@"\n').chmod(
        0o755
    )
    kit.write("calc.py", "two = 3\n")
    kit.write("tests/test_calc.py", "from calc import two\ndef test_two():\n    assert two == 2\n")
    done = kit.run("--allow", "Bash(.venv/bin/pytest *)", "test", "run")
    assert done.returncode == 1, done.stdout + done.stderr
    assert "pytest failed with exit code 1: 1 failed" in done.stdout
