import os
import shutil
import sys
from pathlib import Path

import click
import pytest

from fakes.terminal import TAB, Terminal, ctrl
from harmless_hookspecs import hookimpl
from harmless_manual.completing import complete


async def words(kit, line):
    return [word for word, _ in await complete(kit.harness, f"harmless {line}")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--perm", ["--permission-mode"]),
        ("--permission-mode a", ["ask", "accept-edits", "auto", "always-approve"]),
        ("--permission-mode=au", ["--permission-mode=auto"]),
        ("--model scr", ["scripted/"]),
        ("--model x/y -c con", ["config"]),
        ("config s", ["set", "show"]),
        ("config show --j", ["--json"]),
        ("models ", ["scripted"]),
        ("plugin disable man", ["manual"]),
        ("help secu", ["security"]),
        ("completion ", ["bash", "zsh", "fish"]),
        ("-p 'fix the con", []),
        ("--add-dir ", []),
    ],
)
async def test_what_comes_next(kit, line, expected):
    kit.enable("manual", "permissions")
    assert await words(kit, line) == expected


async def test_sessions_and_the_models_that_they_used(kit):
    kit.enable("sessions")
    kit.model.says("Hi.")
    await kit.ask("Two\nlines \x1b[2J")
    session = await kit.session()
    assert await complete(kit.harness, "harmless --resume ") == [(session.id, r"Two lines \x1b[2J")]
    assert await words(kit, "session show ") == [session.id]
    assert await words(kit, "--model scripted/m") == ["scripted/model"]


async def test_a_plugins_own_values_and_none_that_a_shell_would_obey(kit):
    @click.command()
    @click.argument("model", shell_complete=lambda *_: ["fine", "$(touch x)", "a b"])
    def greet(model): ...

    class Greeter:
        @hookimpl
        def register_commands(self):
            return [greet]

    kit.add(Greeter())
    assert await words(kit, "greet ") == ["fine"]


def test_a_projects_plugin_runs_only_once_it_is_trusted(kit):
    kit.write(
        ".harmless/plugins/own.py",
        "import click, harmless_hookspecs\nopen('ran', 'w')\n"
        "@harmless_hookspecs.hookimpl\ndef register_commands(): return [click.Command('zebra')]\n",
    )
    asking = ("completion", "bash", "--line=harmless zeb")
    assert kit.run(*asking).stdout == ""
    assert not (kit.project / "ran").exists()
    kit.run("trust", "--yes")
    assert kit.run(*asking).stdout == "zebra\t\n"


SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(harmless completion bash)"'),
    "zsh": (["-f"], 'autoload compinit; compinit -u -D; eval "$(harmless completion zsh)"'),
    "fish": (["--no-config"], "harmless completion fish | source"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(kit, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed.")
    flags, setup = SHELLS[shell]
    kit.write("replies.json", "")
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with Terminal([shell, *flags], cwd=kit.project, columns=160, env=env) as terminal:
        terminal.enter(f"{setup}; echo REA''DY")
        terminal.wait_for("READY")
        for typed, completed in [
            ("plugin disa", "plugin disable X"),
            ("--permission-mode=acc", "--permission-mode=accept-edits X"),
            ("--model anthr", "--model anthropic/X"),
            ("--mock-script repl", "--mock-script replies.json X"),
        ]:
            terminal.press(f"harmless {typed}", TAB)
            terminal.wait_for(completed.removesuffix("X").strip())
            terminal.press("X")
            terminal.wait_for(f"harmless {completed}")
            terminal.press(ctrl("u"))


async def test_only_the_command_that_is_completed_is_loaded(kit, monkeypatch):
    kit.enable("manual", "sessions")
    loader, loaded = type((await kit.harness.commands())["config"]), []
    load = loader.__call__
    monkeypatch.setattr(loader, "__call__", lambda self: loaded.append(load(self)) or loaded[-1])
    offered = dict(await complete(kit.harness, "harmless "))
    assert offered["rename"] == "Name this session."
    assert loaded == []
    assert await words(kit, "config s") == ["set", "show"]
    assert [command.name for command in loaded] == ["config"]
