"""What becomes of each hook, for `harmless hooks` and `harmless doctor`."""

from pathlib import Path

from harmless_assets import Foreign, Hook, HookKind, claude_settings
from harmless_hookspecs import Harness

from .activity import why_off
from .loading import find_hooks, hook_kinds
from .scoped import all_scoped
from .scripts import untrusted_script
from .values import OWN_EVENTS, STATUS_LINE, SUPPLIERS, HookSettings


async def survey(harness: Harness) -> list[tuple[Hook, str]]:
    """Each hook, and what keeps it from doing all that it says."""
    found, kinds = await find_hooks(harness), await hook_kinds(harness)
    hooks = [*found.hooks, *await all_scoped(harness, found)]
    return [(hook, _problem(harness, hook, kinds)) for hook in hooks]


async def account(harness: Harness) -> list[Foreign]:
    theirs = (
        pair for pair in await survey(harness) if pair[0].event not in (*OWN_EVENTS, STATUS_LINE)
    )
    unread = [] if harness.settings(HookSettings).claude_settings else claude_settings(harness)
    why = "hooks.claude_settings is false"
    return [
        *(_as_foreign(hook, problem) for hook, problem in theirs if not hook.function),
        *(Foreign(file.path, "hooks", False, why) for file in unread if '"hooks"' in file.text),
    ]


def _as_foreign(hook: Hook, problem: str) -> Foreign:
    file, _ = file_of(hook)
    key = "".join([f"hooks.{hook.event}".rstrip("."), *(f"[{number}]" for number in hook.index)])
    key = f"{key} {hook.matcher}".rstrip()
    runs = f"Runs `{' '.join(hook.action.split()):.80}`{' while in use' * hook.scoped}."
    return Foreign(file, key, not hook.inactive, problem or runs)


def file_of(hook: Hook) -> tuple[Path, int | None]:
    file, _, line = hook.place.rpartition(":")
    return (Path(file), int(line)) if line.isdigit() else (Path(hook.place), None)


def _problem(harness: Harness, hook: Hook, kinds: dict[str, HookKind]) -> str:
    if hook.asks:
        return f"{why_off(hook)} Calls that it might cover ask"
    if hook.inactive:
        return why_off(hook).rstrip(".")
    if script := untrusted_script(harness, hook, harness.project):
        return f"it fails until you trust {script}; run `harmless trust`"
    if hook.kind in SUPPLIERS and hook.kind not in kinds:
        return f"it fails without {SUPPLIERS[hook.kind]}"
    return hook.remark or "only its objections count" * hook.guards_only
