import asyncio
import json
import re
from pathlib import Path

import click
import pytest

import harmless_core
from fakes.plugins import install_echo, plugin
from harmless_hookspecs import Output, Question

COMMAND_PLUGIN = """
import asyncio, click
from harmless_hookspecs import *

@click.command()
@click.argument("name")
@click.pass_obj
async def greet(context, name):
    '''Say hello.'''
    await asyncio.sleep(0)
    context.print(f"Hello, {name}, from {'a session' if context.session else 'a shell'}.")
    return 7 if name == "seven" else None

class Mine(Record, frozen=True):
    loud: bool = False

async def shout(launch):
    loud = launch.harness.settings(Mine).loud
    print(launch.prompt.upper() if loud else launch.prompt, file=launch.stdout)
    return 9

register_commands = hookimpl(lambda: [greet])
register_frontends = hookimpl(lambda: [Frontend("shout", shout, "interactive")])
register_settings = hookimpl(lambda: [Settings("mine", Mine)])
register_options = hookimpl(lambda: [Option("--loud", "mine.loud", "Be loud.")])
"""


@pytest.fixture
def echo(kit):
    install_echo(kit)
    return kit


@pytest.fixture
def mine(echo):
    echo.write(echo.home / "plugins/mine.py", COMMAND_PLUGIN)
    return echo


async def test_a_command_is_written_once_for_the_shell_and_for_sessions(mine):
    assert mine.run("greet", "you").stdout == "Hello, you, from a shell.\n"
    assert await mine.command("/greet 'you two'") == "Hello, you two, from a session."
    assert mine.run("-p", "/greet you").stdout == "Hello, you, from a session.\n"
    assert mine.run("greet", "seven").returncode == 7
    assert "Usage: /greet" in await mine.command("/greet --help")


async def test_a_line_that_is_no_command_is_left_to_the_caller_and_bad_usage_is_a_notice(mine):
    session = await mine.session()
    assert await session.run_command("/usr/bin/env is broken") is None
    assert await session.run_command("greet you") is None
    assert await session.run_command("/greet") == 2
    assert await session.run_command("/greet 'open") == 2
    assert "Missing argument 'NAME'. See `/greet --help`." in mine.notices[0]


async def test_a_command_that_waits_for_an_answer_blocks_no_turn(kit):
    @click.command()
    @click.pass_obj
    async def wait(context):
        await release.wait()
        context.print((await context.ask(Question("Name?", ()))).text)

    release = asyncio.Event()
    kit.add(plugin(register_commands=lambda: [wait]))
    kit.answer("Ada")
    kit.model.says("ok")
    command = asyncio.create_task((await kit.session()).run_command("/wait"))
    assert (await kit.ask()).text == "ok"
    release.set()
    await command
    assert kit.events_of(Output) == [Output("Ada")]


def test_plugins_add_frontends_flags_and_help(mine):
    done = mine.run("hello there", "--loud")
    assert (done.stdout, done.returncode) == ("HELLO THERE\n", 9)
    assert mine.run("-p", "hi").stdout == "echo 1: hi\n"
    assert mine.run("-p", "hi", "--frontend", "shout").stdout == "hi\n"
    assert re.search(r"--loud +Be loud.*greet +Say hello\.", mine.run("--help-all").stdout, re.S)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--modle", "x"], "--model"),
        (["-p"], "There is no prompt"),
        (["-p", " "], "The prompt is empty"),
        (["-p", "fix", "it"], "in quotes"),
        (["-p", "--model", "echo", "fix", "it"], "in quotes"),
        (["plugn", "list"], "Did you mean 'plugin'?"),
        (["plugn", "list", "--json"], "Did you mean 'plugin'?"),
        (["plugin", "list", "all"], "extra argument (all). See"),
        (["plugin", "lst"], "See `harmless plugin --help`"),
        (["-p", "hi", "--max-steps", "many"], "--max-steps: max_steps cannot be 'many'"),
        (["-p", "hi", "--budget", "-1"], "--budget"),
        (["-p", "hi", "--effort", "hgh"], "Did you mean 'high'?"),
        (["-p", "hi", "--model", "eco/x"], "Did you mean 'echo'?"),
        (["--model", "trusty", "chat", "--sesion", "x"], "No such option '--sesion'"),
        (["--model", "a/b", "confg", "--json"], "Did you mean 'config'?"),
        (["-p", "hi", "--frontend", "prnt"], "Did you mean 'print'?"),
        (["-p", "hi", "-c"], "no session to continue"),
        (["-p", "hi", "--resume", "abc"], "no session 'abc'"),
        (["-p", "hi", "--resume", ""], "empty id"),
        (["-p", "hi", "-c", "--resume", "abc"], "Use one of them"),
    ],
)
def test_bad_usage_exits_with_2_and_says_what_to_do(echo, arguments, words):
    done = echo.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_the_kernel_alone_prints_a_reply_and_says_what_is_missing(echo):
    installed = [
        p["name"]
        for p in json.loads(echo.run("plugin", "list", "--json").stdout)
        if p["source"] == "installed"
    ]
    echo.write(echo.home / "config.toml", f'model = "echo"\n[plugins]\ndisabled = {installed}')
    done = echo.run("-p", "hi")
    assert (done.returncode, done.stdout) == (0, "echo 1: hi\n")
    assert "No frontend plugin is loaded" in done.stderr
    assert "No interactive frontend" in echo.run().stderr
    assert not re.search(r"\bdemo\b", echo.run("--help").stdout)


def test_a_plugins_failure_leaves_a_scrubbed_traceback(echo, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "dummy-token-123456")
    done = echo.run("-p", "crash")
    report = Path(re.search(r"Plugin 'echo' failed in stream .* \(see (.+)\)", done.stderr)[1])
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "Traceback" in report.read_text()
    assert "bug near [masked:SOME_TOKEN]" in report.read_text()
    assert "dummy-token" not in done.stderr
    assert report.stat().st_mode & 0o777 == 0o600
    assert echo.run("-c", "-p", "again").stdout == "echo 2: again\n"


def test_a_home_that_cannot_be_used_is_named(echo, monkeypatch):
    monkeypatch.setenv("HARMLESS_HOME", str(echo.write("a-file", "")))
    done = echo.run("-p", "hi")
    assert done.returncode == 1
    assert "a-file" in done.stderr
    assert "Unexpected" not in done.stderr


def test_the_python_api_does_what_dash_p_does(echo):
    result = harmless_core.run("hi", echo.project, {"model": "echo/other"})
    assert (result.text, result.exit_code) == ("other 1: hi", 0)
    assert echo.run("-c", "-p", "more").stdout == "other 2: more\n"


def test_version(kit):
    assert kit.run("--version").stdout == f"harmless {harmless_core.__version__}\n"


async def test_an_apostrophe_in_a_slash_command_is_prose(kit):
    @click.command()
    @click.argument("words", nargs=-1)
    @click.pass_obj
    def say(context, words):
        context.print("|".join(words))

    kit.add(plugin(register_commands=lambda: [say]))
    assert await kit.command("/say what's 'it for' don't") == "what's|it for|don't"


def test_a_command_in_a_shell_knows_which_keys_to_mask(kit, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", "a-dummy-key")
    scrubbing = COMMAND_PLUGIN.replace("Hello, {name}", "{context.harness.scrub(name)}")
    kit.write(kit.home / "plugins/greet.py", scrubbing)
    assert kit.run("greet", "a-dummy-key").stdout.startswith("[masked:XAI_API_KEY]")
