"""The variables that a command gets: the user's own, made fit for running with no person."""

import os
import sys
from functools import cache
from pathlib import Path

from harmless_hookspecs import Session, is_inside

from .login import with_login_path
from .settings import ShellSettings

# Git gives these to a shell, followed by the file's name.
_NO_EDITOR = (
    "echo 'No editor can open here. Pass the text (-m, -F), or let a command edit it, as in "
    'GIT_SEQUENCE_EDITOR="sed -i 2s/^pick/fixup/".\' >&2; false'
)
_DEFAULT_MESSAGE = (
    'accept() { case $1 in *MSG) sed "/-- >8 --/q" "$1" | git stripspace -s | grep -q . && return'
    f";; esac; {_NO_EDITOR}; }}; accept"
)
_UNATTENDED = {
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": _DEFAULT_MESSAGE,
    "GIT_SEQUENCE_EDITOR": _NO_EDITOR,
    "GIT_TERMINAL_PROMPT": "0",
    # Or `git status` would rewrite the index, and could get in the way of the user's own git.
    "GIT_OPTIONAL_LOCKS": "0",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "TERM": "dumb",
    # Or a script's output would wait in its buffer, and count as silence.
    "PYTHONUNBUFFERED": "1",
}
# These run a start-up file, send `cd` where no guard expects, or lead to the user's terminal.
_DROPPED = ("BASH_ENV", "ENV", "CDPATH", "OLDPWD", "GPG_TTY")
_INSTALLER_RECORDS = ("uv-receipt.toml", "pipx_metadata.json")


async def command_environment(session: Session, cwd: Path, *, tty: bool = False) -> dict[str, str]:
    environment = session.harness.child_environment(session)
    for name in _DROPPED:
        environment.pop(name, None)
    if _launcher_added_us(environment, session):
        _leave_our_virtualenv(environment)
    path = environment.get("PATH", os.defpath)
    environment["PATH"] = await with_login_path(session.harness, path)
    environment |= _UNATTENDED | ({"GIT_TERMINAL_PROMPT": "1"} if tty else {})
    passed = session.harness.settings(ShellSettings).pass_env
    kept = {name: os.environ[name] for name in passed if name in os.environ}
    return environment | kept | {"PWD": str(cwd)}


def _launcher_added_us(environment: dict[str, str], session: Session) -> bool:
    """A virtualenv that the user put on PATH stays, and so does the project's own."""
    if sys.prefix == sys.base_prefix:
        return False
    if _is_a_tools_own(sys.prefix):
        return True
    # `uv run` and `uvx` set UV for what they start.
    if "UV" not in environment:
        return False
    owner = Path(sys.prefix).parent.resolve()
    return not (is_inside(session.cwd, [owner]) and (owner / "pyproject.toml").is_file())


@cache
def _is_a_tools_own(prefix: str) -> bool:
    return any(os.path.exists(os.path.join(prefix, name)) for name in _INSTALLER_RECORDS)


def _leave_our_virtualenv(environment: dict[str, str]) -> None:
    ours = os.path.realpath(sys.prefix)
    folders = environment.get("PATH", os.defpath).split(os.pathsep)
    # Only the first mention is the launcher's. A second is the user's own activation.
    for folder in folders:
        if os.path.realpath(folder) == os.path.join(ours, "bin"):
            folders.remove(folder)
            break
    environment["PATH"] = os.pathsep.join(folders)
    environment.pop("UV_RUN_RECURSION_DEPTH", None)
    if (active := environment.get("VIRTUAL_ENV")) and os.path.realpath(active) == ours:
        del environment["VIRTUAL_ENV"]
        # The launcher overwrote the name of whichever one the user had activated.
        for folder in folders:
            if (Path(folder).parent / "pyvenv.cfg").is_file():
                environment["VIRTUAL_ENV"] = str(Path(folder).parent)
                break


def without_editor_scripts(output: str) -> str:
    """Git quotes the editor that failed, and ours are long."""
    return output.replace(_DEFAULT_MESSAGE, "none").replace(_NO_EDITOR, "none")
