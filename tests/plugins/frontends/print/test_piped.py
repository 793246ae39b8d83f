import json
import os
import shlex
import subprocess

import pytest

from fakes.plugins import install_echo
from harmless_core.testing import COMMAND

HARMLESS = shlex.join(COMMAND)
# The waits are shortened, so that "slow" need not be.
HASTE = """
import asyncio, harmless_print.piped as piped
from harmless_hookspecs import *

piped._FIRST_WAIT = piped._NEXT_WAIT = 0.1

@tool(effects=[])
async def linger(session: Session) -> None:
    while not session.resolve("sent").exists():
        await asyncio.sleep(0.01)

register_tools = hookimpl(lambda: [linger])
"""


@pytest.fixture(autouse=True)
def _echo(kit):
    install_echo(kit)
    kit.write(kit.home / "plugins/haste.py", HASTE)


def shell(kit, line):
    command = ["bash", "-c", line]
    return subprocess.run(command, cwd=kit.project, capture_output=True, text=True, timeout=30)


def test_a_pipe_or_a_file_joins_the_prompt(kit):
    diff = " context\n+é\n"
    assert kit.run("-p", "review", input=f"\ufeff{diff}").stdout == f"echo 1: review\n\n{diff}"
    with kit.write("a.diff", diff).open() as file:
        assert kit.run("-p", "review", stdin=file).stdout == f"echo 1: review\n\n{diff}"
    assert kit.run("-p", "review", input="\n").stdout == "echo 1: review\n"


@pytest.mark.skipif(not os.path.exists("/proc/self/fd"), reason="Only Linux tells who writes.")
def test_a_slow_producer_is_waited_for(kit):
    producer = "until grep -qs Waiting err; do sleep 0.05; done; sleep 0.3; echo late"
    done = shell(kit, f"({producer}) | {HARMLESS} -p review 2>err")
    assert (done.returncode, done.stdout) == (0, "echo 1: review\n\nlate\n")


@pytest.mark.parametrize(("sent", "joined"), [(b"", ""), (b"some", "\n\nsome")])
def test_a_caller_that_keeps_stdin_open_is_not(kit, sent, joined):
    reading, writing = os.pipe()
    os.write(writing, sent)
    done = kit.run("-p", "hi", "--quiet", stdin=reading)
    os.close(reading)
    os.close(writing)
    assert (done.returncode, done.stdout) == (0, f"echo 1: hi{joined}\n")
    assert "stdin is open and was silent" in done.stderr


def test_nor_is_a_program_that_only_keeps_it_open(kit):
    done = shell(kit, f"exec 3< <(exec sleep 60); {HARMLESS} -p hi <&3; kill $!")
    assert done.stdout == "echo 1: hi\n"


@pytest.mark.timeout(30)
def test_input_that_comes_too_late_fails_the_run(kit):
    command = *COMMAND, "-p", "linger {}", "--output-format", "json"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=kit.project, **pipes) as run:
        while b"> linger" not in run.stderr.readline():
            assert run.poll() is None
        os.write(run.stdin.fileno(), b"late")
        kit.write("sent", "")
        result = json.loads(run.communicate()[0])
    assert run.returncode == result["exit_code"] == 1
    assert "stdin was not used" in result["error"]


def test_it_is_not_taken_for_a_commands_arguments(kit):
    kit.write(".harmless/commands/greet.md", "Greet [$ARGUMENTS]")
    done = kit.run("-p", "/greet Ada", "--output-format", "stream-json", input="the diff")
    said = [json.loads(line).get("message", {}).get("text") for line in done.stdout.splitlines()]
    assert [text for text in said if text] == ["the diff", "Greet [Ada]", "echo 2: Greet [Ada]"]
    unused = kit.run("-p", "/agent list", input="the diff")
    assert unused.returncode == 1 and "stdin was not used" in unused.stderr


@pytest.mark.parametrize(
    ("producer", "cause"), [("yes", "over 10 MB"), (r"printf 'a\0'", "binary")]
)
def test_what_cannot_be_sent_is_refused(kit, producer, cause):
    done = shell(kit, f"{producer} | {HARMLESS} -p review")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_with_p_as_a_switch_the_prompt_is_the_input_or_a_word(kit):
    assert kit.run("-p", input="why?\n").stdout == "echo 1: why?\n"
    assert kit.run("--print", "--output-format=text", input="why?").stdout == "echo 1: why?\n"
    assert kit.run("-p", "--quiet", "why?", input="a").stdout == "echo 1: why?\n\na\n"
    assert kit.run("-p", "- a list", input="").stdout == "echo 1: - a list\n"
    reading, writing = os.pipe()
    silent = kit.run("-p", stdin=reading)
    os.close(reading)
    os.close(writing)
    assert silent.returncode == 2 and "There is no prompt" in silent.stderr
