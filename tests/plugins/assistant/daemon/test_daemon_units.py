"""The files for systemd and launchd."""

import os
import plistlib
import subprocess
import sys

import pytest

from fakes.counterparts import counterpart
from harmless_daemon.command import _flags_before_daemon, launch_of, launchd_unit, systemd_unit
from harmless_hookspecs import ConfigError, replace

AWKWARD = 'a b%h$HOME"<&>--é\\'
KEY = "dummy-key-0123456789"


@pytest.fixture(autouse=True)
def _daemon(kit, monkeypatch):
    kit.enable("daemon")
    kit.project = kit.write(f"{AWKWARD}/file", "").parent
    for name in ("HARMLESS_API_TOKEN", "TELEGRAM_BOT_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, KEY)


def test_systemd_accepts_the_unit(kit, tmp_path):
    analyze = counterpart("systemd-analyze", "apt install systemd")
    unit = tmp_path / "harmless.service"
    unit.write_text(systemd_unit(launch_of(kit.harness, ["--deny", AWKWARD], [])))
    command = [analyze, "verify", "--man=no", "--recursive-errors=no", str(unit)]
    environment = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}  # Prints the unit as it was read.
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    assert f"{unit}:" not in done.stderr.replace(f"Failed to open {unit}:", "")
    assert f"WorkingDirectory: {kit.project}\n" in done.stdout
    assert f"Environment: HARMLESS_HOME={kit.home}\n" in done.stdout


def test_the_unit_keeps_the_flags_and_no_key(kit):
    done = kit.run("--deny", AWKWARD, "daemon", "--without", "server", "unit", "SystemD")
    assert done.returncode == 0, done.stderr
    quoted = r'"--deny" "a b%%h$$HOME\"<&>--é\\" "daemon" "--without=server"'
    assert f'ExecStart="{sys.executable}" "-P" "-m" "harmless_core" {quoted}\n' in done.stdout
    assert f"EnvironmentFile=-{kit.home}/daemon.env\n" in done.stdout
    assert KEY not in done.stdout


async def test_the_plist_parses_and_holds_no_key(kit):
    text = await kit.command("/daemon unit launchd --without telegram")
    fields = plistlib.loads(text.encode())
    assert fields["ProgramArguments"][-3:] == ["harmless_core", "daemon", "--without=telegram"]
    assert fields["WorkingDirectory"] == str(kit.project)
    assert fields["ExitTimeOut"] > 20
    assert KEY not in text


@pytest.mark.parametrize(("keys", "seen"), [(None, ""), ("LATE='x y'\n", "x y")])
def test_the_plists_command_reads_the_file_of_keys(kit, keys, seen):
    if keys:
        kit.write(kit.home / "daemon.env", keys)
    echo = ("sh", "-c", 'printf "%s|%s" "$LATE" "$0"', AWKWARD)
    launch = replace(launch_of(kit.harness, [], []), command=echo)
    command = plistlib.loads(launchd_unit(launch).encode())["ProgramArguments"]
    assert subprocess.check_output(command, text=True) == f"{seen}|{AWKWARD}"


@pytest.mark.parametrize(("flag", "error"), [(KEY, "holds a key"), ("a\nUser=x", "cannot hold")])
def test_what_a_unit_must_not_hold_is_refused(kit, flag, error):
    kit.harness.add_secret("KEY", KEY)
    with pytest.raises(ConfigError, match=error) as refused:
        launch_of(kit.harness, ["--deny", flag], [])
    assert KEY not in str(refused.value)


def test_a_flag_may_have_the_commands_name_as_its_value():
    words = ["--identity", "daemon", "daemon", "unit", "systemd", "--without", "daemon"]
    assert _flags_before_daemon(words) == ["--identity", "daemon"]
