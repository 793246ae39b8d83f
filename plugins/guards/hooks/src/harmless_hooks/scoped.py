"""The `hooks:` of skills, commands and agents, which hold while those are in use."""

import io

from harmless_assets import Hook, ScopedHooks, SettingsFile
from harmless_hookspecs import Harness, replace

from .activity import placed, switched
from .loading import Found
from .parsing import Parser
from .values import HookFile


async def all_scoped(harness: Harness, found: Found) -> list[Hook]:
    """In use or not."""
    answers = await harness.hooks.lenient.collect("list_scoped_hook_files", harness=harness)
    each = (scoped for answer in answers for scoped in answer)
    return [h for scoped in each for h in read_scoped(harness, scoped, found.off)]


def read_scoped(harness: Harness, scoped: ScopedHooks, off: str) -> list[Hook]:
    file = SettingsFile(scoped.path, scoped.text, not scoped.project or _trusted(harness, scoped))
    hooks = Parser(file, {"hooks": scoped.hooks}, {}).settings_file()
    if scoped.agent:
        hooks = [replace(h, event="SubagentStop") if h.event == "Stop" else h for h in hooks]
    source = HookFile(
        scoped.path, scoped.project, guards_only=scoped.guards_only, environment=scoped.environment
    )
    return [
        switched(harness, hook, off)
        for hook in placed(harness, hooks, source, file.trusted, scoped=True)
    ]


def _trusted(harness: Harness, scoped: ScopedHooks) -> bool:
    """The bytes that are trusted must be those that the hooks were read from."""
    try:
        data = scoped.path.read_bytes()
    except OSError:
        return False
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()
    return text == scoped.text and harness.trust.covers(scoped.path, data)
