"""The files that a command hook runs, and whether the user has trusted them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from harmless_assets import Hook, repository
from harmless_cmdline import scripts_run
from harmless_hookspecs import HarmlessError, Harness, Session, is_inside
from harmless_permissions import protect

from .commands import command_words
from .state import PROGRESS
from .values import LEFTOVERS, SCRIPT_FOLDERS

_NOWHERE = "/dev/null/project"
_INSTALLED = r"/(?:node_modules|\.?venv|\.tox|site-packages)/"


def needing_trust(harness: Harness, hook: Hook, cwd: Path) -> list[Path]:
    """All that a project's hook runs. Of the user's own, what the project has a say in."""
    found = _run_by(hook, cwd, harness.project, recipes=True)
    if not hook.project:
        anywhere = set(_run_by(hook, _NOWHERE, _NOWHERE, recipes=True))
        found = [path for path in found if path not in anywhere]
    return [
        Path(path)
        for path in found
        if os.path.isfile(path) and not _is_the_users(harness, path, cwd)
    ]


def untrusted_script(harness: Harness, hook: Hook, cwd: Path) -> Path | None:
    for path in needing_trust(harness, hook, cwd):
        # A worktree has its own copy of each of the project's files.
        names = [path, *[harness.project / os.path.relpath(path, cwd)] * is_inside(path, [cwd])]
        content = path.read_bytes()
        if not any(harness.trust.covers(name, content) for name in dict.fromkeys(names)):
            return path
    return None


def require_trusted_scripts(session: Session, hook: Hook) -> None:
    """A pull or an edit may have changed a script since the start."""
    harness = session.harness
    for path in _in_script_folders(harness) if hook.project else ():
        if not harness.trust.covers(path, path.read_bytes()):
            raise HarmlessError(
                f"{path} has changed since the project was trusted, so the hook did not run. "
                "Run `harmless trust` and start again."
            )
    if script := untrusted_script(harness, hook, session.cwd):
        raise HarmlessError(
            f"it would run {script}, which you have not trusted as it stands, so it did not run. "
            "Run `harmless trust` and start again."
        )


def protect_scripts(session: Session, hooks: Iterable[Hook]) -> None:
    """Hooks run outside the sandbox. Files that ordinary work rewrites are left to trust."""
    project, done = session.harness.project, session.state(PROGRESS).get().protected
    if not (hooks := [hook for hook in hooks if not hook.inactive and hook not in done]):
        return
    done += hooks
    paths = [
        path
        for hook in hooks
        for path in _run_by(hook, session.cwd, project, recipes=False)
        if not (re.search(_INSTALLED, path) or os.path.isdir(path) or path.startswith("/dev/"))
    ]
    protect(session, paths, "A hook runs it, outside the sandbox.")


def _run_by(hook: Hook, cwd: Path | str, project: Path | str, *, recipes: bool) -> list[str]:
    if hook.kind != "command":
        return []
    folders = dict.fromkeys(("CLAUDE_PROJECT_DIR", "HARMLESS_PROJECT_DIR"), str(project))
    variables = hook.environment | folders | {"PWD": str(cwd)}
    words = command_words(hook, variables)
    line = shlex.join(words) if words else hook.fields["command"]
    # This is how Codex's hooks find their project.
    top = project if project == _NOWHERE else repository(Path(cwd))
    variables["TOP"], line = str(top), line.replace("$(git rev-parse --show-toplevel)", "${TOP}")
    return scripts_run(line, str(cwd), variables, recipes=recipes)


def _is_the_users(harness: Harness, path: str, cwd: Path) -> bool:
    """In Harmless's own folders, but not in a worktree there; or an installed program."""
    for folder in (*harness.config_dirs, *harness.data_dirs):
        if is_inside(path, [folder]):
            return not (is_inside(cwd, [folder]) and is_inside(path, [cwd]))
    if is_inside(path, [cwd, harness.project]):
        return False
    if is_inside(path, ["/usr", "/bin"]) or not os.access(path, os.R_OK):
        return True
    with open(path, "rb") as file:
        return b"\0" in file.read(64)


def _in_script_folders(harness: Harness) -> Iterator[Path]:
    data = harness.data_dirs[0]
    for folder in (harness.project / name for name in SCRIPT_FOLDERS):
        scripts = {path for path in folder.glob("**/*") if path.is_file()}
        scripts -= {path for pattern in LEFTOVERS for path in folder.glob(pattern)}
        for path in sorted(scripts):
            is_data = data.is_relative_to(harness.project) and path.is_relative_to(data)
            if not (is_data or folder == harness.config_dirs[0] / "hooks"):
                yield path
