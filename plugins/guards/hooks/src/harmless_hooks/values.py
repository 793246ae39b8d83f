"""The `[hooks]` table, the events, and the points at which other plugins add hooks.

Each `register_*` is called when a session opens. Raising stops it from opening.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from pathlib import Path

from harmless_assets import Hook, HookKind
from harmless_hookspecs import Harness, Record, Value, hookspec

PROJECT_FILE = ".harmless/hooks.json"
SCRIPT_FOLDERS = (".claude/hooks", ".harmless/hooks")
# What scripts write beside themselves. Hooks never load this bytecode: see `kinds`.
LEFTOVERS = ("**/__pycache__/*", "**/*.log", "**/*.jsonl", "logs/**/*.json", "logs/**/*.txt")
OWN_EVENTS = ("pre", "post")
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
CLAUDE_EVENTS = (
    *TOOL_EVENTS,
    *("UserPromptSubmit", "Stop", "SessionStart", "SessionEnd"),
    *("SubagentStart", "SubagentStop", "PreCompact", "Notification"),
)
SUPPLIERS = {"mcp": "the mcp plugin", "agent": "the subagents plugin"}


class HookSettings(Record, frozen=True):
    enabled: bool = True
    claude_settings: bool = True
    settings_json: str = ""
    """What `--settings` gives."""


class HookFile(Value, frozen=True):
    """A file in either format. It need not exist."""

    path: Path
    project: bool
    """Then it counts only if `harness.trust.covers` it, so list it in `trusted_files`."""
    root: Path | None = None
    """CLAUDE_PLUGIN_ROOT"""
    data: Path | None = None
    """CLAUDE_PLUGIN_DATA, which is made before a command runs."""
    text: str | None = None
    """The hooks, if they are only a part of the file. Trust is still that of the whole file."""


@hookspec
def register_hook_kinds(harness: Harness) -> Iterable[HookKind]:
    """Add ways to run a hook, such as `mcp` and `agent`."""


@hookspec
def register_hook_files(harness: Harness) -> Iterable[HookFile]:
    """Add hook files. Their hooks come before the user's."""


@hookspec
def register_hooks(harness: Harness) -> Iterable[Hook]:
    """Add hooks written in Python. They come before those of any file."""
