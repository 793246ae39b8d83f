"""What a hook is, and the points at which other plugins add to them."""

# mypy: disable-error-code="empty-body"

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

from harmless_hookspecs import Harness, Session, Value, hookspec

Payload = dict[str, Any]

OWN_EVENTS = ("pre", "post")
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
CLAUDE_EVENTS = (
    *TOOL_EVENTS,
    *("UserPromptSubmit", "Stop", "SessionStart", "SessionEnd"),
    *("SubagentStart", "SubagentStop", "PreCompact", "Notification"),
)
SUPPLIERS = {"mcp": "the mcp plugin", "agent": "the subagents plugin"}


class Hook(Value, frozen=True):
    event: str
    """`pre`, `post` or one of Claude Code's. It settles the payload and how replies are read."""
    function: Callable[..., Any] | None = None
    """Gets those of the payload's keys that it names, and `session`. It may be async."""
    matcher: str = ""
    """For `pre` and `post`, a tool's exact name. Empty matches everything."""
    kind: str = "function"
    fields: dict[str, Any] = {}
    """What the file says for the kind, such as `command`. For `mcp`: server, tool, input."""
    condition: str = ""
    """A permission rule that the call must match."""
    timeout: float = 60
    background: bool = False
    wakes: bool = False
    """If it objects from the background, the model is sent back to work."""
    place: str = "a plugin"
    environment: dict[str, str] = {}
    project: bool = False
    inactive: str = ""
    """Why it does not run."""

    @property
    def action(self) -> str:
        """What it does, for people."""
        if self.function:
            return getattr(self.function, "__qualname__", repr(self.function))
        words = [self.fields.get(key) for key in ("command", "url", "server", "tool", "prompt")]
        return " ".join(map(str, filter(None, [*words, *self.fields.get("args", ())]))) or self.kind


class HookReply(Value, frozen=True):
    """What a hook said, in the terms of a command."""

    text: str = ""
    code: int = 0
    error: str = ""


class HookKind(Value, frozen=True):
    """A `type` that hook files may name."""

    name: str
    run: Callable[[Session, Hook, Payload], Awaitable[HookReply]]
    """Raises to fail. It is cancelled at the hook's timeout."""
    required: tuple[str, ...] = ()
    """The fields, each of them text, that a hook of this kind must have."""


class HookFile(Value, frozen=True):
    """A file in either format. It need not exist."""

    path: Path
    project: bool
    """Then it counts only if `harness.trusts` it, so list it in `trusted_files`."""
    root: Path | None = None
    """CLAUDE_PLUGIN_ROOT"""
    data: Path | None = None
    """CLAUDE_PLUGIN_DATA, which is made before a command runs."""
    text: str | None = None
    """The hooks, if they are only a part of the file. Trust is still that of the whole file."""


class Specifications:
    """Each `register_*` is called when a session opens. Raising stops it from opening."""

    @staticmethod
    @hookspec
    def register_hook_kinds(harness: Harness) -> Iterable[HookKind]:
        """Add ways to run a hook, such as `mcp` and `agent`."""

    @staticmethod
    @hookspec
    def register_hook_files(harness: Harness) -> Iterable[HookFile]:
        """Add hook files. Their hooks come before the user's."""

    @staticmethod
    @hookspec
    def register_hooks(harness: Harness) -> Iterable[Hook]:
        """Add hooks written in Python. They come before those of any file."""
