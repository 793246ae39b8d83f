import os
import subprocess
import sys

import psutil
import pytest

from harmless_hookspecs import Run, ToolStarted, replace
from harmless_shell import posix


async def test_both_streams_come_in_order_with_the_exit_code_last(sh):
    result = await sh("echo one; echo two >&2; echo three")
    assert result.text == "one\ntwo\nthree\nExit code: 0"
    assert (result.is_error, result.details) == (False, {"exit_code": 0})


@pytest.mark.parametrize(
    ("command", "code"),
    [("false", 1), ("exit 7", 7), ("no-such-program", 127), ("kill -9 $$", 137), ("echo '", 2)],
)
async def test_a_failure_is_flagged_and_the_next_call_works(sh, command, code):
    result = await sh(command)
    assert result.text.endswith(f"Exit code: {code}")
    assert (result.is_error, result.details) == (True, {"exit_code": code})
    assert (await sh("echo fine")).text == "fine\nExit code: 0"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat <<'END'\nit's $HOME\nEND", "it's $HOME"),
        ("echo a # comment", "a"),
        ('echo "$# [$1]"', "0 []"),
        ("exec echo replaced", "replaced"),
        ("trap 'echo bye' EXIT; echo hi", "hi\nbye"),
        ("set -x; true", "++ true"),
        ("yes | head -1", "y"),
        ("exec 9>lock; wc -c <lock | tr -d ' '", "0"),
        ("echo slow > >(sleep 0.01; cat)", "slow"),
        ("[[ é == é ]] && echo bash", "bash"),
    ],
)
async def test_a_command_behaves_as_in_any_bash(sh, command, output):
    assert (await sh(command)).text == f"{output}\nExit code: 0"


@pytest.mark.parametrize(
    ("command", "cause"),
    [(" \n", "empty"), ("echo \0", "NUL"), ("echo \ud800", "Unicode"), ("#" * 3_000_000, "long")],
    ids=["empty", "nul", "surrogate", "huge"],
)
async def test_an_impossible_command_is_refused_with_the_cause(kit, sh, command, cause):
    result = await sh(command)
    assert result.is_error and cause in result.text
    assert kit.notices == []


async def test_plain_sh_serves_when_there_is_no_bash(kit, sh, monkeypatch):
    monkeypatch.setattr(posix.shutil, "which", lambda *_, **__: None)
    monkeypatch.setattr(posix, "_shell", posix._shell.__wrapped__)
    result = await sh("echo $0; mkdir sub; cd sub; exit 3")
    assert result.text == f"sh\n[The directory is now {kit.project}/sub]\nExit code: 3"


async def test_a_call_declares_its_line_its_directory_and_the_network(kit, sh):
    await sh("mkdir sub; cd sub")
    await sh("true", network=True)
    assert kit.events_of(ToolStarted)[-1].effects == (
        Run("true", str(kit.project / "sub"), True, confinable=True, network=True),
    )


async def test_a_command_does_not_run_unapproved(kit, sh):
    kit.settings["permissions.mode"] = "ask"
    assert "needs approval" in (await sh("touch made")).text
    assert not (kit.project / "made").exists()


async def test_a_directory_can_be_given_for_one_call(kit, sh):
    kit.write("sub/deeper/a", "")
    assert (await sh("pwd; cd deeper", cwd="sub")).text == f"{kit.project}/sub\nExit code: 0"
    assert (await sh("pwd")).text == f"{kit.project}\nExit code: 0"
    assert "not a folder" in (await sh("touch made", cwd="missing")).text


async def test_output_is_cut_to_fit_a_small_window(kit, sh):
    kit.model.info = replace(kit.model.info, context_window=8000)
    text = (await sh("seq 3000")).text.replace(str((await kit.session()).folder), "")
    assert len(text) < 3100 and "The whole output is in" in text and "\n3000\n" in text


async def test_commands_leave_no_descriptors_or_children_behind(sh):
    await sh("true")
    me = psutil.Process()
    before = me.num_fds(), me.children()
    for command in ["true", "exit 1", "seq 100000", "#" * 3_000_000] * 3:
        await sh(command)
    assert (me.num_fds(), me.children()) == before


@pytest.mark.parametrize(
    "command",
    [
        "git commit --allow-empty",
        "touch f; git add f; git commit -v",
        "git tag -a v",
        "git rebase -i --root",
    ],
)
async def test_an_editor_fails_at_once_with_a_hint(sh, monkeypatch, command):
    for name in ("EDITOR", "VISUAL", "GIT_EDITOR"):
        monkeypatch.setenv(name, "sleep 60 #")
    await sh("git init -q; git config sequence.editor 'sleep 60 #'; git commit --allow-empty -m a")
    result = await sh(command, timeout=20)
    assert result.is_error and "No editor can open here" in result.text


@pytest.mark.parametrize(
    ("verb", "subject"), [("rebase", "c"), ("merge", "Merge"), ("cherry-pick", "b")]
)
async def test_git_goes_on_with_its_default_message(sh, verb, subject):
    await sh(
        "git init -qb main; echo a >f; git add f; git commit -qm a; git checkout -qb side;"
        "echo b >f; git commit -qam b; git checkout -q main; echo c >f; git commit -qam c;"
        f"git {verb} side; git add f"
    )
    assert not (await sh(f"git {verb} --continue")).is_error
    assert (await sh("git log -1 --format=%s")).text.split()[0] == subject


async def test_no_pager_opens(sh, monkeypatch):
    monkeypatch.setenv("PAGER", "sleep 60")
    await sh("git init -q; git config core.pager 'sleep 60'; git commit --allow-empty -m first")
    result = await sh("git -p log --format=%s; echo paged | $PAGER", timeout=20)
    assert result.text == "first\npaged\nExit code: 0"


AT_A_TERMINAL = """
import asyncio, fcntl, sys, termios
from harmless_core import Harness

async def main():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    open("/dev/tty").close()
    settings = {"permissions.mode": "always-approve"}
    async with Harness(only=["shell", "permissions"], settings=settings) as harness:
        session = await harness.new_session()
        command = 'read a; echo "stdin=[$a]"; read b </dev/tty; echo "tty=[$b]"'
        print((await session.call("run_shell", {"command": command, "timeout": 10})).text)
        await session.call("run_shell", {"command": command, "background": True})
        print((await session.call("shell_output", {"id": "job1", "timeout": 10})).text)
    print("left:", input())

asyncio.run(main())
"""


def test_no_command_gets_the_users_keystrokes(tmp_path):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"typed\n")
    try:
        printed = subprocess.check_output(
            [sys.executable, "-c", AT_A_TERMINAL],
            stdin=terminal,
            cwd=tmp_path,
            start_new_session=True,
            text=True,
            timeout=60,
        )
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert printed.count("stdin=[]") == printed.count("tty=[]") == 2
    assert printed.endswith("left: typed\n")
