"""Which of the files that an agent runs a model could have written."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from harmless_assets import claude_home, codex_home
from harmless_cmdline import scripts_run
from harmless_hookspecs import Harness, each_text, is_inside, workspace_folders
from harmless_permissions import project_folders

_VARIABLE = r"\$\{(\w+)(?::-([^}]*))?\}"
_HELPERS = ("headersHelper", "http_headers_helper")


def is_exposed(harness: Harness, path: str) -> bool:
    """Whether it lies in the workspace, and in no folder that is protected there."""
    real = os.path.realpath(path)
    guarded = claude_home() / "agents", claude_home() / "plugins", codex_home() / "agents"
    live = [folder for each in harness.live_sessions.values() for folder in workspace_folders(each)]
    workspace = [harness.project, *(live or project_folders(harness))]
    return is_inside(real, workspace) and not is_inside(real, [*guarded, *harness.config_dirs])


def scripts_of(harness: Harness, server: Any, cwd: Path, *, recipes: bool = True) -> list[Path]:
    """The files of the workspace that an MCP server's entry runs."""
    if not isinstance(server, dict):
        return []
    known = harness.child_environment() | {"CLAUDE_PROJECT_DIR": str(harness.project)}

    def fill(found: re.Match[str]) -> str:
        return known.get(found[1]) or (found[0] if found[2] is None else found[2])

    server = each_text(server, lambda text: re.sub(_VARIABLE, fill, text))
    arguments, own = server.get("args"), server.get("env")
    own = {name: str(value) for name, value in own.items()} if isinstance(own, dict) else {}
    words = [server.get("command"), *(arguments if isinstance(arguments, list) else ())]
    search = f"PATH={shlex.quote(own['PATH'])} " if "PATH" in own else ""
    lines = [search + shlex.join(map(str, words))] if words[0] else []
    lines += [str(server[key]) for key in _HELPERS if server.get(key)]
    folder = str(server.get("cwd") or "")
    start = cwd if re.search(_VARIABLE, folder) else cwd / os.path.expanduser(folder)
    return [
        Path(path)
        for line in lines
        for path in scripts_run(line, str(start), known | own, recipes=recipes)
        # A worktree lies in Harmless's own folder.
        if os.path.isfile(path)
        and (is_exposed(harness, path) or (cwd != harness.project and is_inside(path, [cwd])))
    ]


def untrusted_script(harness: Harness, server: Any, cwd: Path) -> Path | None:
    for path in scripts_of(harness, server, cwd):
        # A worktree has its own copy of each of the project's files.
        names = [path, *[harness.project / os.path.relpath(path, cwd)] * is_inside(path, [cwd])]
        if not any(harness.trust.covers(name, path.read_bytes()) for name in names):
            return path
    return None
