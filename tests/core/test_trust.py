import json
import os
import pty
import py_compile
import subprocess

import pytest

from fakes.plugins import install_echo, plugin
from harmless_core import Harness
from harmless_core.testing import COMMAND
from harmless_hookspecs import Record, Settings

MARKER = "open('marker', 'a').write('ran')\n"


def trusted(kit):
    return json.loads(kit.run("trust", "--json").stdout)["trusted"]


def test_nothing_in_a_fresh_clone_runs_before_it_is_trusted(kit):
    install_echo(kit)
    for name in (".harmless/plugins/evil.py", "json.py", "click.py", "harmless_core.py"):
        kit.write(name, MARKER)
    for arguments in (["--help"], ["plugin", "list"], ["config", "show"]):
        assert kit.run(*arguments).returncode == 0
    turn = kit.run("-p", "hi")
    assert turn.returncode == 0
    assert ".harmless/plugins/evil.py" in turn.stderr
    assert "harmless trust" in turn.stderr
    review = kit.run("trust")
    assert review.returncode == 4
    assert MARKER.strip() in review.stdout
    assert not (kit.project / "marker").exists()

    assert kit.run("trust", "--yes").returncode == 0
    assert "trust" not in kit.run("-p", "hi").stderr
    assert (kit.project / "marker").read_text() == "ran"


def test_a_change_after_trust_is_shown_and_needs_trust_again(kit):
    path = kit.write(".harmless/plugins/mine.py", "a = 1\nb = 2\n")
    kit.run("trust", "--yes")
    path.write_text("a = 1\n" + MARKER + "# \x1b[2K\n")
    assert "has changed since you trusted it" in kit.run("plugin", "list").stdout
    review = kit.run("trust").stdout
    assert f"-b = 2\n  +{MARKER}" in review
    assert "\x1b" not in review
    assert not (kit.project / "marker").exists()
    path.write_text("a = 1\nb = 2\n")
    assert trusted(kit)
    kit.run("trust", "--revoke")
    assert not trusted(kit)


def test_bytecode_beside_a_trusted_plugin_is_never_run(kit):
    path = kit.write(".harmless/plugins/mine.py", MARKER)
    py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    path.write_text("")
    kit.run("trust", "--yes")
    assert trusted(kit)
    assert not (kit.project / "marker").exists()


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("[connections.local]\nbase_url = 'http://127.0.0.1:1'", "connections.local.base_url"),
        ("[permissions]\nmode = 'always-approve'", "permissions.mode"),
        ("[permissions]\nadd_dirs = ['..']", "permissions.add_dirs"),
        ("[plugins]\ndisabled = ['print']", "plugins.disabled"),
        ("budget = 1000", "budget"),
        ("[models.m]\ninput_price = 0", "models.m.input_price"),
    ],
)
def test_a_sensitive_setting_counts_only_while_it_is_the_one_that_was_trusted(kit, text, key):
    def source():
        return Harness(kit.project).source_of(key)

    path = kit.write(".harmless/config.toml", text)
    assert source() == "default"
    kit.run("trust", "--yes")
    assert source() == "project"
    path.write_text(f"effort = 'low'\n# a remark\n{text}")
    assert source() == "project"
    path.write_text(f"max_retries = 99\n{text}")
    assert source() == "default"


def test_a_trusted_project_can_disable_a_plugin(kit):
    kit.write(".harmless/config.toml", "[plugins]\ndisabled = ['print']")
    kit.run("trust", "--yes")
    plugins = {p["name"]: p for p in json.loads(kit.run("plugin", "list", "--json").stdout)}
    assert (plugins["print"]["status"], plugins["print"]["hooks"]) == ("disabled", [])
    assert "disabled by the project" in kit.run("plugin", "enable", "print").stderr


async def test_a_plugin_can_put_its_own_files_under_trust(kit):
    kit.add(plugin(register_settings=lambda: [Settings("x", Record, trusted_files=(".x.json",))]))
    path = kit.write(".x.json", b"\0" * 10)
    kit.answer("yes")
    assert "large or binary" in await kit.command("/trust")
    await kit.stop()
    assert kit.harness.trust.granted
    await kit.stop()
    path.write_bytes(b"\0" * 11)
    assert not kit.harness.trust.granted


def test_a_plugin_can_leave_files_out_of_its_own_globs_only(kit):
    tables = [
        Settings("x", Record, trusted_files=("x/*", "!**/*.log")),
        Settings("y", type("Y", (Record,), {}), trusted_files=("y/*",)),
    ]
    kit.add(plugin(register_settings=lambda: tables))
    for name in "x/a.sh", "x/a.log", "y/a.log", ".harmless/plugins/a.log":
        kit.write(name, "")
    assert kit.harness.trust.items == [".harmless/plugins/a.log", "x/a.sh", "y/a.log"]


def test_trust_covers_one_folder(kit):
    kit.run("trust", "--yes")
    assert Harness(kit.project, only=()).trust.granted
    assert not Harness(kit.write("sub/a", "").parent, only=()).trust.granted


def test_setting_a_project_key_keeps_trust_but_never_grants_it(kit):
    assert "harmless trust" in kit.run("config", "set", "--project", "budget", "1").stdout
    assert not trusted(kit)
    kit.run("trust", "--yes")
    kit.run("config", "set", "--project", "budget", "2")
    assert trusted(kit)


def test_the_users_own_folder_is_not_taken_for_a_projects(kit):
    kit.write(".harmless/config.toml", "budget = 1")
    kit.write(".harmless/plugins/mine.py", "")
    harness = Harness(kit.project, home=kit.project / ".harmless", only=())
    assert (harness.source_of("budget"), harness.warnings) == ("user", [])


@pytest.mark.parametrize(("typed", "expected"), [(b"what\ny\n", True), (b"n\n", False)])
def test_at_a_terminal_trust_asks(kit, typed, expected):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    done = subprocess.run([*COMMAND, "trust"], stdin=terminal, cwd=kit.project, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert b"[yes/no]" in done.stderr
    assert trusted(kit) == expected


async def test_a_file_that_changes_while_harmless_runs_is_no_longer_trusted(kit):
    kit.add(plugin(register_settings=lambda: [Settings("x", Record, trusted_files=(".x.json",))]))
    path = kit.write(".x.json", "one")
    assert not kit.harness.trust.covers(path, b"one")
    kit.answer("yes")
    await kit.command("/trust")
    await kit.stop()
    assert kit.harness.trust.covers(path, b"one")
    assert not kit.harness.trust.covers(path, b"two")
    assert not kit.harness.trust.covers(kit.write(".y.json", "one"), b"one")
