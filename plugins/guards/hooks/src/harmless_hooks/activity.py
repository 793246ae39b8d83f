"""Whether a hook that has been read may run, and what the user is told if not."""

from collections.abc import Iterable, Iterator, Sequence

from harmless_assets import Hook
from harmless_hookspecs import Harness, replace

from .values import OWN_EVENTS, UNSUPPORTED, UNTRUSTED, HookFile, HookSettings

UNREVIEWED = "it has not been reviewed in Codex as it stands, so at most its objections count"
_GUARDS_ONLY = "only the guards of this file run"
_MOST_NAMED = 10


def placed(
    harness: Harness,
    hooks: Iterable[Hook],
    source: HookFile,
    trusted: bool,
    *,
    scoped: bool = False,
) -> list[Hook]:
    """With what they get from the file that they stand in."""
    folders = {
        "CLAUDE_PROJECT_DIR": harness.project,
        "CLAUDE_PLUGIN_ROOT": source.root,
        "CLAUDE_PLUGIN_DATA": source.data,
    }
    environment = source.environment | {name: str(path) for name, path in folders.items() if path}
    each: Iterable[Hook] = (
        replace(hook, environment=environment, project=source.project, scoped=scoped)
        for hook in hooks
    )
    if not scoped:
        each = map(_always_guarding, each)
    if not trusted:
        each = (h if h.inactive else _untrusted(h) for h in each)
    return [only_guarding(hook, _GUARDS_ONLY) if source.guards_only else hook for hook in each]


def _always_guarding(hook: Hook) -> Hook:
    """Claude Code runs such a guard every time."""
    if hook.event != "PreToolUse" or not hook.fields.get("once"):
        return hook
    remark = f'{hook.remark} "once" is ignored for a guard that is not a skill\'s.'
    return replace(hook, fields=hook.fields | {"once": False}, remark=remark.strip())


def _untrusted(hook: Hook) -> Hook:
    guards = hook.event == "PreToolUse" and not hook.background
    return replace(hook, inactive=UNTRUSTED, asks=guards)


def only_guarding(hook: Hook, reason: str) -> Hook:
    if hook.event in ("PreToolUse", "pre") and not hook.background:
        return replace(hook, guards_only=True)
    return turned_off(hook, reason)


def turned_off(hook: Hook, reason: str) -> Hook:
    """By the user's choice, so nothing is asked or said."""
    return replace(hook, inactive=reason, asks=False, chosen=True)


def switched(harness: Harness, hook: Hook, off: str) -> Hook:
    """`off` is why Claude Code's settings turn hooks off."""
    if not harness.settings(HookSettings).enabled:
        return turned_off(hook, "the setting hooks.enabled is false")
    is_claudes = not (hook.event in OWN_EVENTS or hook.function or hook.codex)
    return turned_off(hook, off) if off and is_claudes else hook


def why_off(hook: Hook) -> str:
    """As the end of a sentence that has named its place."""
    problem = hook.inactive.removeprefix(hook.place).lstrip(": ")
    return problem if problem.endswith((".", "?")) else f"{problem}."


def notices(harness: Harness, hooks: Sequence[Hook]) -> Iterator[str]:
    hooks = [hook for hook in hooks if not hook.chosen]
    yield from (faults := list(dict.fromkeys(_faults(hooks))))[:_MOST_NAMED]
    if more := len(faults[_MOST_NAMED:]):
        yield f"`harmless hooks` names {more} more."
    if any(UNREVIEWED in (hook.inactive, hook.remark) for hook in hooks):
        yield "Of Codex's hooks that you have not reviewed in its /hooks, only guards run."
    if events := sorted({hook.event for hook in hooks if hook.inactive == UNSUPPORTED}):
        yield f"Harmless does not run hooks for {', '.join(events):.300}."
    untrusted = [hook for hook in hooks if hook.inactive == UNTRUSTED]
    asks = " Until then, calls that they might cover ask." * any(h.asks for h in untrusted)
    # Of a project with other things to trust, the kernel has told the user.
    if untrusted and (asks or not harness.trust.ignored):
        yield f"The project's hooks do not run: {UNTRUSTED} and start again.{asks}"


def _faults(hooks: Sequence[Hook]) -> Iterator[str]:
    for hook in hooks:
        if hook.inactive not in ("", UNSUPPORTED, UNTRUSTED, UNREVIEWED):
            asks = " Until it is mended, calls that it might cover ask." * hook.asks
            yield f"{hook.place}: a hook does not run: {why_off(hook)}{asks}"
        elif hook.remark not in ("", UNREVIEWED) and not hook.inactive:
            yield f"{hook.place}: {hook.remark}"
