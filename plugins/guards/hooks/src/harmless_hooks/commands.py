"""Hooks that are commands."""

import asyncio
import re
import shlex
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import PIPE

from harmless_assets import Hook, HookReply, Payload
from harmless_hookspecs import HarmlessError, Session, to_json
from harmless_process import Group, PipeReader

from .kinds import LARGEST_REPLY
from .state import root_of

_DETACHES = rb'\s*\{[^{}]*"async"\s*:\s*true[^{}]*\}'
# The far side of `> >(tee log)` writes a moment after the shell's exit.
_LATE_OUTPUT_SECONDS = 0.2


async def run_command(
    session: Session, hook: Hook, payload: Payload, detach: Callable[[], None] | None = None
) -> HookReply:
    """The payload is data on standard input, and never part of the command.

    `detach` is called if it starts by printing `{"async": true}`.
    """
    if data := hook.environment.get("CLAUDE_PLUGIN_DATA"):
        Path(data).mkdir(parents=True, exist_ok=True)
    output, errors = bytearray(), bytearray()

    def hear_output(data: bytes) -> None:
        nonlocal detach
        output.extend(data[: LARGEST_REPLY + 1 - len(output)])
        if detach and (opening := re.match(_DETACHES, output[:500])):
            del output[: opening.end()]
            detach()
            detach = None

    def hear_errors(data: bytes) -> None:
        errors.extend(data)
        del errors[:-LARGEST_REPLY]

    group = Group(_argv(hook), session.cwd, environment_of(session, hook), PIPE, PIPE)
    code = await _attend(group, to_json(payload).encode() + b"\n", hear_output, hear_errors)
    if len(output) > LARGEST_REPLY and not code:  # Any other exit code may still block the call.
        raise HarmlessError(f"it printed more than {LARGEST_REPLY:,} bytes")
    text, error = (data.decode("utf-8-sig", "replace") for data in (output, errors))
    return HookReply(text, code, error)


async def _attend(group: Group, given: bytes, *listeners: Callable[[bytes], None]) -> int:
    """What the command started is spared only if it exits by itself."""
    leader = group.leader
    assert leader.stdin and leader.stdout and leader.stderr
    with ExitStack() as pipes:
        try:
            readers = list(map(PipeReader, (leader.stdout, leader.stderr), listeners))
            for reader in readers:
                pipes.callback(reader.finish)
            loop = asyncio.get_running_loop()
            stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, leader.stdin)
            pipes.callback(lambda: stdin.abort() if stdin.get_write_buffer_size() else None)
            stdin.write(given)
            stdin.write_eof()
            await group.exited.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LATE_OUTPUT_SECONDS):
                    for reader in readers:
                        await reader.closed.wait()
        except BaseException:
            group.signal()
            await group.collect()
            raise
    return leader.returncode


def command_words(hook: Hook, folders: dict[str, str]) -> list[str]:
    """The program and its arguments, if the hook gives them apart and so needs no shell."""
    words = (hook.fields["command"], *hook.fields["args"]) if "args" in hook.fields else ()
    return [_filled(word, folders) for word in words]


def _filled(text: str, folders: dict[str, str]) -> str:
    return re.sub(r"\$\{(\w+)\}", lambda found: folders.get(found[1], found[0]), text)


def _argv(hook: Hook) -> list[str]:
    if words := command_words(hook, hook.environment):
        return words
    if (shell := hook.fields.get("shell", "bash")) != "bash":
        raise HarmlessError(f"it needs the shell {shell!r}, and hooks run in bash")
    # Any other folder name could be read as code, so the shell takes it from the environment.
    plain = {name: path for name, path in hook.environment.items() if shlex.quote(path) == path}
    return [shutil.which("bash") or "/bin/sh", "-c", _filled(hook.fields["command"], plain)]


def environment_of(session: Session, hook: Hook) -> dict[str, str]:
    harness = session.harness
    return {
        **harness.child_environment(),
        **hook.environment,
        "CLAUDE_CODE_SESSION_ID": root_of(session).id,
        "HARMLESS_PROJECT_DIR": str(harness.project),
        # A hook that starts Harmless must not set itself off again.
        "HARMLESS_HOOKS_ENABLED": "false",
        # Trust does not cover __pycache__, so Python must not load code from there.
        "PYTHONPYCACHEPREFIX": str(harness.data_dir / "hooks" / "pycache"),
    }
