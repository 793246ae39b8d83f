"""Subprocesses for Harmless plugins, with limits and a clean end."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports

from .invocations import Invocation, Process

__all__ = [
    "Child",
    "Finished",
    "GitError",
    "GitFailed",
    "GitReader",
    "Group",
    "Invocation",
    "PipeReader",
    "Process",
    "find_program",
    "open_browser",
    "repository_root",
    "run",
    "run_git",
    "started",
]

if TYPE_CHECKING:
    from .browser import open_browser
    from .git import GitError, GitFailed, GitReader, repository_root, run_git
    from .groups import Group, find_program
    from .running import Finished, PipeReader, run
    from .streaming import Child, started
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "Child": ".streaming",
            "Finished": ".running",
            "GitError": ".git",
            "GitFailed": ".git",
            "GitReader": ".git",
            "Group": ".groups",
            "PipeReader": ".running",
            "find_program": ".groups",
            "open_browser": ".browser",
            "repository_root": ".git",
            "run": ".running",
            "run_git": ".git",
            "started": ".streaming",
        },
    )
