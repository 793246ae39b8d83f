"""Trust covers the scripts that a hook runs, wherever they lie."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from fakes.plugins import install_echo

PYTHON = f"{sys.executable} -S"
SHELL_MARK, PYTHON_MARK = "touch {}.marker", "open('{}.marker', 'w')"
WAYS = [
    ("sh scripts/go.sh", "scripts/go.sh"),
    ("./scripts/go.sh", "scripts/go.sh"),
    ('bash "$CLAUDE_PROJECT_DIR"/go.sh', "go.sh"),
    ('. "${HARMLESS_PROJECT_DIR}/go.sh"', "go.sh"),
    ('sh "$(pwd)/go.sh"', "go.sh"),
    ("sh ../beside.sh", "../beside.sh"),
    ("sh < go.sh", "go.sh"),
    ("cat go.sh | sh", "go.sh"),
    ('eval "$(cat go.sh)"', "go.sh"),
    ('for f in checks/*.sh; do sh "$f"; done', "checks/a.sh"),
    ("PATH=bin:$PATH vet", "bin/vet"),
    ({"command": "sh", "args": ["${CLAUDE_PROJECT_DIR}/go.sh"]}, "go.sh"),
    ("sh ~/mine.sh", "go.sh"),
    (f"{PYTHON} -m tools.go", "tools/go.py"),
    (f"{PYTHON} tools", "tools/__main__.py"),
    (f"{PYTHON} -c 'import json'", "json.py"),
    (f"{PYTHON} - <<E\nimport json\nE", "json.py"),
]


@pytest.fixture
def marks(kit, rig):
    """Which version of the script a call sets off."""

    async def call():
        await kit.call("list_dir")
        return [path.unlink() or path.stem for path in kit.project.glob("*.marker")]

    kit.write(Path.home() / "mine.sh", "sh go.sh")
    return call


def put(kit, name, version):
    text = (PYTHON_MARK if name.endswith(".py") else f"#!/bin/sh\n{SHELL_MARK}").format(version)
    kit.write(name, text).chmod(0o755)


async def trust(kit):
    shown = await kit.command("/trust --yes")
    await kit.stop()
    return shown


@pytest.mark.parametrize("owner", ["user", "project"])
@pytest.mark.parametrize(("handler", "script"), WAYS, ids=range(len(WAYS)))
async def test_only_a_trusted_script_runs(kit, rig, marks, owner, handler, script):
    if owner == "project":
        rig.settings_file = kit.project / ".claude/settings.json"
    rig.claude("PreToolUse", handler)
    put(kit, script, "first")
    assert await marks() == []
    assert "first.marker" in await trust(kit)
    assert await marks() == ["first"]
    put(kit, script, "pulled")
    assert await marks() == []
    assert "harmless trust" in kit.questions[-1].text
    assert "harmless trust" in await kit.command("/hooks")


async def test_the_users_own_script_needs_no_trust(kit, rig, marks):
    put(kit, str(Path.home() / "own.sh"), "home")
    put(kit, "named.sh", "named")
    kit.write("data.txt", "")
    rig.claude("PreToolUse", "sh ~/own.sh data.txt", f"sh {kit.project}/named.sh; cat data.txt")
    assert sorted(await marks()) == ["home", "named"]


async def test_a_makefile_is_a_script(kit, rig, marks):
    rig.claude("PreToolUse", "make lint")
    kit.write("Makefile", "lint:\n\ttouch made.marker\n")
    assert await marks() == []
    assert "Makefile" in kit.questions[0].text


async def test_changing_a_hooks_script_asks_in_every_mode(kit, rig):
    rig.claude("Stop", "sh scripts/go.sh; true")
    assert (await kit.call("write_file", path="scripts/go.sh", content="")).is_error
    assert "A hook runs it" in kit.questions[0].text
    assert not (await kit.call("write_file", path="scripts/other.sh", content="")).is_error


async def test_a_worktrees_copy_is_trusted_while_it_is_the_same(kit, rig, marks):
    rig.claude("PreToolUse", "sh go.sh")
    put(kit, "go.sh", kit.project / "first")
    await trust(kit)
    copy = shutil.copytree(kit.project, kit.home / "worktrees/w")
    (await kit.session()).move(copy)
    assert await marks() == ["first"]
    put(kit, str(copy / "go.sh"), kit.project / "changed")
    assert await marks() == []


def test_a_record_without_the_script_still_holds_for_the_rest(kit, rig):
    install_echo(kit)
    rig.settings_file = kit.project / ".claude/settings.json"
    rig.claude("SessionStart", "sh go.sh", "touch inline.marker")
    kit.run("trust", "--yes")
    put(kit, "go.sh", "script")

    def markers():
        assert kit.run("-p", "list_dir {}").returncode == 0
        return sorted(path.stem for path in kit.project.glob("*.marker"))

    assert markers() == ["inline"]
    shown = json.loads(kit.run("trust", "--json").stdout)
    assert (shown["trusted"], [change["name"] for change in shown["changes"]]) == (False, ["go.sh"])
    kit.run("trust", "--yes")
    assert kit.run("config", "set", "--project", "permissions.mode", "ask").returncode == 0
    assert markers() == ["inline", "script"]
