"""What hooks give to the session's shell commands, by way of CLAUDE_ENV_FILE."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from harmless_assets import Hook
from harmless_cmdline import analyse
from harmless_core import write_private
from harmless_hookspecs import (
    HarmlessError,
    Harness,
    Run,
    Session,
    is_inside,
    one_line,
    replace,
)
from harmless_process import run

from .assignments import mask_if_secret, new_folders, reach_of, read_plainly, within_reach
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


def marked(session: Session, command: Run) -> Run:
    """With a folder of the workspace on the PATH, `ls` may be any program."""
    changes = root_of(session).state(PROGRESS).get().variables
    added = [f for name, old, new in changes if name == "PATH" for f in new_folders(old, new or "")]
    if not (folders := within_reach(added, reach_of(session))):
        return command
    line = analyse(command.command, command.cwd)
    accesses = (*line.redirects, *(access for each in line.commands for access in each.accesses))
    written = [access.path for access in accesses if access.kind == "write"]
    steered = any(
        is_inside(path, [folder]) or is_inside(folder, [path])
        for folder in folders
        for path in written
    ) or any(
        os.path.lexists(os.path.join(each.cwd or command.cwd, folder, each.words[0]))
        or _is_script(each.words[0])
        or not (each.cwd or os.path.isabs(folder))
        for folder in folders
        for each in line.commands
        if each.words and "/" not in each.words[0]
    )
    return replace(command, steered=command.steered or steered)


def _is_script(program: str) -> bool:
    """Such as egrep, which looks for other programs on the PATH."""
    with suppress(OSError), open(shutil.which(program) or os.devnull, "rb") as file:
        return file.read(2) == b"#!"
    return False


def env_files_to_trust(harness: Harness, hooks: Iterable[Hook]) -> list[Path]:
    """What hooks have put in such a file, and its scripts. `harmless trust` cannot foresee them."""
    found = []
    for copy in (_copy_for(harness, hook) for hook in hooks if hook.event == "SessionStart"):
        with suppress(OSError):
            scripts = copy.with_suffix(".scripts").read_bytes().split(b"\0")
            found += [copy, *(Path(os.fsdecode(name)) for name in scripts if name)]
    return found


def _copy_for(harness: Harness, hook: Hook) -> Path:
    name = _digest(f"{hook.action} {hook.environment.get('CLAUDE_PLUGIN_ROOT')}")[:12]
    return harness.data_dir / "hooks" / "env-files" / harness.project_key / f"{name}.sh"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


async def _take(session: Session, hook: Hook, file: Path) -> None:
    text = file.read_text("utf-8-sig", "replace")
    before = environment_of(session, hook) | {"PWD": str(session.cwd)}
    after, left = read_plainly(session, text, before)
    if left and _is_trusted(session, hook, text):
        file.write_text(text, "utf-8")  # Just what was checked.
        shell = shutil.which("bash") or "/bin/sh"
        done = await run(shell, "-c", _SOURCE, file, cwd=session.cwd, env=before)
        before, after = map(_parsed, done.output.partition(b"\0\0")[::2])
        if not after or b"syntax error" in done.errors or b"unexpected EOF" in done.errors:
            raise HarmlessError("its CLAUDE_ENV_FILE is no script that bash can run to its end.")
    elif left:
        session.harness.warn(
            f"Of the CLAUDE_ENV_FILE of the hook at {hook.place}, these are left out, since they "
            f"could run code: {one_line(', '.join(dict.fromkeys(left)), 300)}. "
            "To take them, run `harmless trust` and start again."
        )
    for name in hook.environment:  # Commands do not have these, unless the file passes them on.
        if re.search(rf"\b{re.escape(name)}=", text):
            before.pop(name, None)
    for name in before | after:
        if before.get(name) != after.get(name) and name not in _THE_SHELLS_OWN:
            mask_if_secret(session, name, after.get(name, ""))
            session.state(PROGRESS).get().variables.append(
                (name, before.get(name), after.get(name))
            )


def _is_trusted(session: Session, hook: Hook, text: str) -> bool:
    """If not, `harmless trust` will show it, without its secrets."""
    harness, copy = session.harness, _copy_for(session.harness, hook)
    lasting = text.replace(root_of(session).id, "$CLAUDE_CODE_SESSION_ID")
    shown = f"# CLAUDE_ENV_FILE, sha256 {_digest(lasting)}\n{harness.scrub(lasting)}".encode()
    as_hook = replace(hook, fields={"command": text})
    write_private(copy, shown)
    scripts = needing_trust(harness, as_hook, session.cwd)
    write_private(copy.with_suffix(".scripts"), b"\0".join(map(os.fsencode, scripts)))
    return harness.trust.covers(copy, shown) and not untrusted_script(harness, as_hook, session.cwd)


def _parsed(listing: bytes) -> dict[str, str]:
    return dict(os.fsdecode(item).partition("=")[::2] for item in listing.split(b"\0") if item)
