"""`harmless demo`: a replayed model does the task fix-failing-test.

It is the real `harmless` command, between two test runs that it has no part in.
"""

import difflib
import os
import signal
import site
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from subprocess import STDOUT

import click

from harmless_hookspecs import CommandContext, HarmlessError
from harmless_plumbing import Verb
from harmless_process import started

from ..task import find_task

_TASK = "fix-failing-test"
_SCRIPT = Path(__file__).with_name("script.toml")
_PROMPT = "fix the failing test"

_OPENING = """\
The model in this demo is a replay of a script, so it needs no key and no network.
The loop and the tools are real. They work on a temporary copy of a small project.
"""
_CLOSING = """
To use a real model, run `harmless setup`. Then run `harmless` in your project. It asks before it
edits a file or runs a command, which the demo did not."""


class Stage:
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self.project = folder / "project"
        task = find_task(_TASK, folder)
        task.lay_out(self.project)
        self.originals = task.fixture.files
        self._environment = {
            name: value
            for name, value in environment.items()
            if not name.startswith(("HARMLESS_", "XDG_")) and name not in ("BASH_ENV", "ENV")
        } | {
            "HOME": str(folder),
            "HARMLESS_HOME": str(folder / "harmless"),
            # The script calls python3, which may be on no PATH.
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
            # With another HOME, Python would lose what `pip install --user` installed.
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONIOENCODING": "utf-8",
        }

    async def python(self, *arguments: str, show: Callable[[str], None]) -> int:
        """Run Python in the project, show each line of its output and return its exit code."""
        async with started(
            sys.executable, *arguments, cwd=self.project, env=self._environment, stderr=STDOUT
        ) as child:
            try:
                async for line in child.stdout:
                    show(line.decode(errors="replace").rstrip())
                return await child.wait()
            finally:
                if child.code is None:  # Harmless gets the time to end what it started.
                    child.kill(signal.SIGTERM)
                    await child.stdout.read()
                    await child.wait()


@click.command(cls=Verb)
async def demo(context: CommandContext) -> None:
    """Watch a failing test get fixed. Needs no key and no network."""
    say = context.print
    say(_OPENING)
    with tempfile.TemporaryDirectory(prefix="harmless-demo-") as folder:
        stage = Stage(Path(folder), context.harness.child_environment())
        say(f"Before: {await _run_tests(stage, should_pass=False)}\n")
        say(f'$ harmless -p "{_PROMPT}"')
        code = await stage.python(
            *("-P", "-m", "harmless_core", "--safe", "--permission-mode", "always-approve"),
            *("--model", "mock", "--mock-script", str(_SCRIPT), "-p", _PROMPT),
            show=lambda line: say(f"  {line}"),
        )
        if code:
            raise HarmlessError(f"The demo's turn ended with exit code {code}; the cause is above.")
        say("\n" + "".join(_diff(stage)))
        say(f"After: {await _run_tests(stage, should_pass=True)}")
    say(_CLOSING)


async def _run_tests(stage: Stage, *, should_pass: bool) -> str:
    lines: list[str] = []
    code = await stage.python("-I", "-B", "-m", "unittest", show=lines.append)
    ran = next((line.partition(" in ")[0] for line in lines if line.startswith("Ran ")), "")
    if not ran or (code == 0) != should_pass:
        expected = "pass after" if should_pass else "fail before"
        advice = "Reinstall Harmless, and if this happens again, report it as a bug."
        raise HarmlessError("\n".join([f"The tests did not {expected} the fix. {advice}", *lines]))
    return f"{ran}. {lines[-1]}"


def _diff(stage: Stage) -> Iterator[str]:
    for name, before in stage.originals.items():
        after = (stage.project / name).read_text()
        yield from difflib.unified_diff(
            before.splitlines(True), after.splitlines(True), f"a/{name}", f"b/{name}"
        )
