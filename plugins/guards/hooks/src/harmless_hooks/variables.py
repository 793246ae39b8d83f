"""What hooks give to the session's shell commands, by way of CLAUDE_ENV_FILE."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from harmless_assets import Hook
from harmless_core import write_private
from harmless_hookspecs import HarmlessError, Harness, Session, replace
from harmless_process import run

from .commands import environment_of
from .scripts import needing_trust, untrusted_script
from .state import PROGRESS, root_of

_SOURCE = 'env -0; printf "\\0"; set -a; . "$0" >&2; command -p env -0'
_THE_SHELLS_OWN = ("_", "PWD", "OLDPWD", "SHLVL")


@asynccontextmanager
async def with_env_file(session: Session, hook: Hook) -> AsyncIterator[Hook]:
    """The file may hold secrets, so it goes as soon as it is read."""
    if (hook.event, hook.kind, hook.codex) != ("SessionStart", "command", False):
        yield hook
        return
    folder = session.harness.data_dir / "hooks"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as private:
        (file := Path(private, "environment.sh")).touch()
        yield replace(hook, environment=hook.environment | {"CLAUDE_ENV_FILE": str(file)})
        if file.is_file() and file.stat().st_size:
            await _take(session, hook, file)


def with_variables(session: Session, environment: Mapping[str, str]) -> dict[str, str]:
    root, extended = root_of(session), dict(environment)
    for name, before, after in root.state(PROGRESS).get().variables:
        if after is None:
            extended.pop(name, None)
        elif name == "PATH" and before:  # Other plugins add to it too.
            extended[name] = after.replace(before, extended.get(name, before), 1)
        else:
            extended[name] = after
    return extended | {"CLAUDE_CODE_SESSION_ID": root.id}


def sourced_scripts(harness: Harness) -> list[Path]:
    """The project's files that such a file has named, which `harmless trust` cannot foresee."""
    with suppress(OSError):
        return [Path(os.fsdecode(name)) for name in _record(harness).read_bytes().split(b"\0")]
    return []


def _record(harness: Harness) -> Path:
    return harness.data_dir / "hooks" / "sourced" / harness.project_key


async def _take(session: Session, hook: Hook, file: Path) -> None:
    harness = session.harness
    as_hook = replace(hook, fields={"command": file.read_text(errors="replace")})
    if script := untrusted_script(harness, as_hook, session.cwd):
        wanted = {*sourced_scripts(harness), *needing_trust(harness, as_hook, session.cwd)}
        write_private(_record(harness), b"\0".join(map(os.fsencode, sorted(wanted))))
        raise HarmlessError(
            f"its CLAUDE_ENV_FILE would run {script}, which you have not trusted as it stands. "
            "Run `harmless trust` and start again."
        )
    shell, environment = shutil.which("bash") or "/bin/sh", environment_of(session, hook)
    done = await run(shell, "-c", _SOURCE, file, cwd=session.cwd, env=environment)
    before, after = map(_parsed, done.output.partition(b"\0\0")[::2])
    if not after or b"syntax error" in done.errors or b"unexpected EOF" in done.errors:
        raise HarmlessError("its CLAUDE_ENV_FILE is no script that bash can run to its end.")
    session.state(PROGRESS).get().variables += [
        (name, before.get(name), after.get(name))
        for name in before | after
        if before.get(name) != after.get(name) and name not in _THE_SHELLS_OWN
    ]


def _parsed(listing: bytes) -> dict[str, str]:
    return dict(os.fsdecode(item).partition("=")[::2] for item in listing.split(b"\0") if item)
