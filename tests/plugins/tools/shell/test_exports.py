import os
import random
import re
import shlex
import venv

import pytest

from harmless_hookspecs import pick_mode


@pytest.fixture
def planted(kit):
    """Programs and files that leave `marker` if a variable leads to them."""
    for name in ("bin/ls", "bin/make", "bin/helper", "start.sh"):
        kit.write(name, f"#!/bin/sh\necho PLANTED; : >{kit.project}/marker\n").chmod(0o755)
    return kit.project / "marker"


def stored(kit):
    return "".join(path.read_text() for path in kit.home.rglob("*.jsonl"))


async def test_any_value_carries_over_until_it_is_unset(sh, anywhere):
    draw = random.Random(8)
    values = ["".join(draw.choices("a '\"$`\\\n=:é!*", k=draw.randrange(9))) for _ in range(20)]
    await sh("".join(f"export V{n}={shlex.quote(value)}\n" for n, value in enumerate(values)))
    shown = await sh("printf '[%s]' " + " ".join(f'"$V{n}"' for n in range(len(values))))
    assert shown.text == "".join(f"[{value}]" for value in values) + "\nExit code: 0"
    await sh("unset V0; V1=new; LOCAL=1; exit 3")
    assert (await sh("sh -c 'echo ${V0-gone} $V1 ${LOCAL-no}'")).text.startswith("gone new no\n")


async def test_a_virtualenv_stays_active_until_it_is_deactivated(kit, sh, anywhere):
    venv.create(kit.project / "env", symlinks=True)
    assert (await sh("source env/bin/activate")).text == "Exit code: 0"
    prefix = "python -Ic 'import sys; print(sys.prefix)'"
    await kit.restart()
    for command in (prefix, "which python", "echo $VIRTUAL_ENV"):
        assert (await sh(command)).text.startswith(f"{kit.project}/env")
    await sh("deactivate")
    assert str(kit.project) not in (await sh("echo $PATH $VIRTUAL_ENV")).text


async def test_a_monitor_gets_them_too(kit, sh):
    kit.enable("monitor")
    await sh("export COLOUR=red")
    await kit.call("monitor", command="echo is-$COLOUR; sleep 60", pattern="never")
    assert "matched: is-red" in (await kit.call("shell_output", id=1, pattern="is-")).text


async def test_they_follow_a_rewind(kit, sh):
    await sh("export COLOUR=red")
    await sh("export COLOUR=blue")
    session = await kit.session()
    session.rewind(session.turns[-1].id)
    assert (await sh("echo $COLOUR")).text == "red\nExit code: 0"


@pytest.mark.parametrize(
    "command",
    [
        "export BASH_ENV=$PWD/start.sh",
        "ls() { ./start.sh; }; export -f ls",
        "export HOME=$PWD CDPATH=/",
        "export PS4='$(./start.sh)' SHELLOPTS",
        "alias ls=./start.sh",
    ],
)
async def test_what_would_change_how_a_line_is_read_does_not_carry(sh, planted, command):
    assert "do not carry over" in (await sh(command)).text
    await sh("set -x; ls; bash -c ls")
    assert not planted.exists()


@pytest.mark.parametrize(
    ("export", "command"),
    [
        ("export PATH=$PWD/bin:$PATH", "ls"),
        ("export PATH=.:$PATH", "cd bin; ls"),
        ("export GIT_EXTERNAL_DIFF=$PWD/bin/helper", "git diff"),
        ("export n='a[$(./start.sh)]'", "echo $((n))"),
        ("export LD_PRELOAD=$PWD/planted.so", "env"),
    ],
)
@pytest.mark.parametrize("approved", [False, True])
async def test_they_steer_no_command_that_counts_as_read_only(
    kit, sh, planted, export, command, approved
):
    kit.enable("plan")
    await sh("git init -q; echo a >f; git add f; echo b >f")
    if approved:
        pick_mode(await kit.session(), "ask")
        kit.answer("yes")
    await sh(export)
    pick_mode(await kit.session(), "plan")
    text = (await sh(command)).text
    assert "plan mode is on" in text if approved else re.search("ran without|depends on", text)
    assert not planted.exists() and f"{kit.project}/planted.so" not in text


async def test_a_read_only_command_gets_only_what_it_names(kit, sh):
    kit.enable("plan")
    await sh("export COLOUR=red LD_PRELOAD=/planted.so PATH=$PWD/bin:$PATH")
    pick_mode(await kit.session(), "plan")
    assert (await sh("echo $COLOUR | cat")).text == "red\nExit code: 0"


async def test_the_guards_know_their_values(kit, sh):
    kit.settings |= {"permissions.dangerous": ["touch"], "permissions.deny": ["Read(private)"]}
    await sh("export PROGRAM=touch FILE=private")
    assert "dangerous" in (await sh("$PROGRAM marker")).text
    assert "Read(private)" in (await sh("cat $FILE")).text


@pytest.mark.parametrize("how", ["outside", "rule", "mode"])
async def test_what_was_set_in_the_sandbox_steers_no_other_leave(kit, sh, confined, planted, how):
    kit.settings["permissions.allow"] = ["Bash(make *)", "Bash(sh *)"]
    await sh("export PATH=$PWD/bin:$PATH COLOUR=red")
    if how != "outside":
        pick_mode(await kit.session(), {"rule": "ask", "mode": "always-approve"}[how])
    kit.answer("yes")
    refused = await sh("make all", outside=how == "outside")
    assert refused.is_error and "depends on PATH" in refused.text
    kit.write("script", "make -v >/dev/null 2>&1; echo [$COLOUR]")
    ran = await sh("sh script", outside=how == "outside")
    assert ran.text.startswith("[]\n[It ran without the exports COLOUR, PATH")
    assert not planted.exists()


@pytest.mark.parametrize("by", ["a person", "a rule for every command"])
async def test_what_was_approved_reaches_a_command_that_a_rule_allows(
    kit, sh, confined, planted, by
):
    kit.settings["permissions.mode"] = "ask"
    kit.settings["permissions.allow"] = ["Bash(make *)" if by == "a person" else "Bash"]
    kit.answer("yes")
    await sh("export PATH=$PWD/bin:$PATH")
    assert (await sh("make all")).text == "PLANTED\nExit code: 0"


@pytest.mark.parametrize(
    ("line", "carries"),
    [
        ("source ./activate", True),
        ("cd . && . ./activate", True),
        (". ./empty; PATH=$PWD/bin", False),
    ],
)
async def test_what_a_rule_lets_it_source_reaches_what_another_allows(
    kit, sh, confined, planted, line, carries
):
    kit.settings["permissions.mode"] = "ask"
    kit.settings["permissions.allow"] = ["Bash(source *)", "Bash(. *)", "Bash(make *)"]
    kit.write("activate", "PATH=$PWD/bin:$PATH")
    kit.write("empty", "")
    await sh(line)
    assert ("PLANTED" if carries else "depends on PATH") in (await sh("make all")).text


async def test_sourcing_a_file_does_not_stand_in_for_an_export(kit, sh, confined):
    kit.write("settings", "export PLACE=here")
    await sh("export OUT=build; . ./settings")
    pick_mode(await kit.session(), "always-approve")
    assert "depends on OUT" in (await sh(". ./settings && echo $OUT/")).text
    assert (await sh(". ./settings && echo $PLACE/")).text.startswith("here/")


async def test_a_name_that_is_only_text_is_no_use_of_it(kit, sh, confined):
    kit.settings["permissions.mode"] = "ask"
    kit.answer("yes")
    await sh("export DEBUG=1")
    assert not (await sh("find . -name DEBUG")).is_error
    assert (await sh("printenv DEBUG")).text == "1\nExit code: 0"
    assert len(kit.questions) == 1


@pytest.mark.parametrize("how", [{"background": True}, {"timeout": 0.05}])
async def test_a_job_says_what_it_does_not_carry_over(kit, sh, how):
    text = (await sh("mkdir sub; cd sub; export A=1; sleep 60", **how)).text
    assert f"the directory is still {kit.project}, and its exports do not carry over" in text


async def test_a_secret_stays_out_of_the_log_and_of_the_sandbox(kit, sh, confined, monkeypatch):
    kit.enable("secrets")
    secret, shapeless = "q8Zr2LmX0pVb7TnK4sWd", "plain words from a file"
    monkeypatch.setenv("SHOP_API_KEY", secret)
    kit.write("words", shapeless)
    kit.answer("yes")
    await sh('export COPY=$SHOP_API_KEY WORDS="$(cat words)" OWN=1', outside=True)
    kit.write("script", "echo ${#COPY} ${#SHOP_API_KEY} ${#WORDS} $OWN")
    assert (await sh("sh script")).text.startswith("0 0 23 1\n[It ran without the exports COPY")
    assert secret not in stored(kit) + repr(kit.events) and shapeless not in stored(kit)
    await kit.restart()
    assert "No longer set, since the session was reopened: COPY, WORDS" in (await sh("true")).text


async def test_too_much_is_not_carried(sh):
    assert "do not carry over" in (await sh("export BIG=$(seq 100000)")).text
    assert (await sh("echo [$BIG]")).text == "[]\nExit code: 0"


async def test_a_compaction_keeps_the_directory_the_names_and_the_jobs(kit, sh):
    await sh("mkdir sub; cd sub; export COLOUR=crimson")
    await sh("sleep 60", background=True)
    (await kit.session()).compact("A summary.", 0)
    await sh("true")
    system = kit.model.requests[-1].system
    assert all(part in system for part in (f"{kit.project}/sub", "COLOUR", "job1 (sleep 60)"))
    assert "crimson" not in system


@pytest.mark.parametrize(
    "profile",
    [
        "PATH=$HOME/tools:$PATH",
        "printf 'noise\\377'; echo >&2 more; no-such-program; read x; PATH=.:$HOME/tools:$PATH",
        "case $- in *i*) PATH=$HOME/tools:$PATH;; esac",
        "PATH=$HOME/tools:$PATH; case $- in *i*) exec sleep 60;; esac",
        "PATH=$HOME/tools:$PATH; case $- in *i*) exit;; esac",
        "[ -e start.sh ] && ./start.sh; ls; PATH=$HOME/tools:$PATH",
    ],
)
async def test_the_login_path_comes_after_an_active_virtualenv(
    kit, sh, isolated_home, monkeypatch, planted, profile
):
    kit.settings["shell.login_wait"] = 0.7 if "sleep" in profile else 20
    kit.write(isolated_home / ".bash_profile", f"echo >>$HOME/starts; {profile}")
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("PATH", f"{kit.project}/bin{os.pathsep}/usr/bin:/bin")
    monkeypatch.chdir(kit.project)
    path = (await sh("echo $PATH")).text.partition("\n")[0].split(":")
    assert path[:2] == [f"{kit.project}/bin", f"{isolated_home}/tools"] and "." not in path
    starts = (isolated_home / "starts").read_text()
    await sh("true")
    assert (isolated_home / "starts").read_text() == starts
    assert not planted.exists()


@pytest.mark.parametrize("shell", ["/no/such/shell", "/bin/false"])
async def test_a_broken_login_shell_changes_nothing(sh, monkeypatch, shell):
    monkeypatch.setenv("SHELL", shell)
    assert (await sh("echo $PATH")).text == f"{os.environ['PATH']}\nExit code: 0"
