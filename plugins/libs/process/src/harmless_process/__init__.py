"""Subprocesses for Harmless plugins, with limits and a clean end."""

from .browser import open_browser
from .git import GitError, GitFailed, GitReader, repository_root, run_git
from .groups import Group, find_program
from .invocations import Invocation, Process
from .running import Finished, PipeReader, run
from .streaming import Child, started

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
