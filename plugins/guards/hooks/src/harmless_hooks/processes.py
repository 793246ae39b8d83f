"""Command hooks. The payload is data on standard input, and never part of the command."""

import re
import shlex
import shutil
from pathlib import Path

from harmless_assets import Hook, HookReply, Payload
from harmless_hookspecs import HarmlessError, Session, to_json
from harmless_process import run

LARGEST_REPLY = 4_000_000


async def run_command(session: Session, hook: Hook, payload: Payload) -> HookReply:
    if data := hook.environment.get("CLAUDE_PLUGIN_DATA"):
        Path(data).mkdir(parents=True, exist_ok=True)
    done = await run(
        *_argv(hook),
        cwd=session.cwd,
        env=_environment(session, hook),
        input=to_json(payload).encode() + b"\n",
        limit=LARGEST_REPLY,
        stop_at_limit=False,  # Its exit code may still block the call.
        leave_running=True,
    )
    if done.overflowed and not done.code:
        raise HarmlessError(f"it printed more than {LARGEST_REPLY:,} bytes")
    text, error = (data.decode("utf-8-sig", "replace") for data in (done.output, done.errors))
    return HookReply(text, done.code, error)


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


def _environment(session: Session, hook: Hook) -> dict[str, str]:
    harness = session.harness
    return {
        **harness.child_environment(),
        **hook.environment,
        "HARMLESS_PROJECT_DIR": str(harness.project),
        # A hook that starts Harmless must not set itself off again.
        "HARMLESS_HOOKS_ENABLED": "false",
        # Trust does not cover __pycache__, so Python must not load code from there.
        "PYTHONPYCACHEPREFIX": str(harness.data_dir / "hooks" / "pycache"),
    }
