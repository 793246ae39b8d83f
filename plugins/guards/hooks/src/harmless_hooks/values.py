"""The `[hooks]` table, the events, and the points at which other plugins add hooks.

Each `register_*` is called when a session opens. Raising stops it from opening.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from pathlib import Path

from harmless_assets import Hook, HookKind, ScopedHooks
from harmless_hookspecs import Harness, Record, Session, Value, hookspec

PROJECT_FILE = ".harmless/hooks.json"
CODEX_MANAGED = Path("/etc/codex")
SCRIPT_FOLDERS = (".claude/hooks", ".codex/hooks", ".harmless/hooks")
# What scripts write beside themselves. Hooks never load this bytecode: see `commands`.
LEFTOVERS = ("**/__pycache__/*", "**/*.log", "**/*.jsonl", "logs/**/*.json", "logs/**/*.txt")
OWN_EVENTS = ("pre", "post")
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest")
CLAUDE_EVENTS = (
    *TOOL_EVENTS,
    *("UserPromptSubmit", "Stop", "SessionStart", "SessionEnd"),
    *("SubagentStart", "SubagentStop", "PreCompact", "Notification"),
)
STATUS_LINE = "StatusLine"
"""No event of a file's. A plugin adds its command with `register_hooks`."""
UNTRUSTED = "the project is not trusted as it stands; run `harmless trust`"
UNSUPPORTED = "Harmless does not have this event"
SUPPLIERS = {"mcp": "the mcp plugin", "agent": "the subagents plugin"}


class HookSettings(Record, frozen=True):
    enabled: bool = True
    claude_settings: bool = True
    codex: bool = True
    codex_personal: bool = False
    """Whether the user's own hooks for Codex run when they are no guards."""
    settings_json: str = ""
    """What `--settings` gives."""


class HookFile(Value, frozen=True):
    """A file in either format. It need not exist. If it is not the project's, it is protected."""

    path: Path
    project: bool
    """Then it counts only if `harness.trust.covers` it, so list it in `trusted_files`."""
    root: Path | None = None
    """CLAUDE_PLUGIN_ROOT"""
    data: Path | None = None
    """CLAUDE_PLUGIN_DATA, which is made before a command runs."""
    text: str | None = None
    """The hooks, if they are only a part of the file. Trust is still that of the whole file."""
    guards_only: bool = False
    """Only its `PreToolUse` hooks run, and only their objections count."""
    environment: dict[str, str] = {}
    """More variables for its commands."""
    untrusted: bool = False
    """Its hooks do not run, even if trust covers this one file."""
    problem: str = ""
    """Why hooks that it may have held cannot be read. Calls then ask."""


@hookspec
def register_hook_kinds(harness: Harness) -> Iterable[HookKind]:
    """Add ways to run a hook, such as `mcp` and `agent`."""


@hookspec
def register_hook_files(harness: Harness) -> Iterable[HookFile]:
    """Add hook files. Their hooks come before the user's."""


@hookspec
def register_hooks(harness: Harness) -> Iterable[Hook]:
    """Add hooks written in Python. They come before those of any file."""


@hookspec
def list_scoped_hooks(session: Session) -> Iterable[ScopedHooks] | None:
    """Give the `hooks:` of the skills, commands and agent that the session has in use.

    They run while they are listed, for its children too. It is asked often, and cannot wait.
    """


@hookspec
def list_scoped_hook_files(harness: Harness) -> Iterable[ScopedHooks] | None:
    """Give all such `hooks:`, in use or not, for `harmless trust` and `harmless hooks`."""
