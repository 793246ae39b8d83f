"""Hook files for Harmless, in its own format, Claude Code's and Codex's.

Every start loads a guard, so what runs hooks is imported only once there is one to run.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harmless_assets import CLAUDE_PROJECT_SETTINGS, Foreign, Hook, HookKind, HookReply, hook_prompt
from harmless_hookspecs import (
    Answer,
    Approval,
    Deny,
    Effect,
    Event,
    HarmlessError,
    Harness,
    HistoryChanged,
    MessageAdded,
    Notice,
    Opening,
    Place,
    Question,
    QuestionAsked,
    Reply,
    Run,
    Section,
    Session,
    Settings,
    ToolCall,
    ToolResult,
    TurnEnded,
    TurnStarted,
    UserMessage,
    Verdict,
    did_you_mean,
    hookimpl,
    when,
)
from harmless_permissions import protect

from . import values
from .active import admit, guard_scripts, hooks_for, stalled_guards
from .loading import find_hooks, read_hooks
from .matching import matches, warn_of_unknown_tools
from .state import AFTER_COMPACTION, CATALOGUE, PROGRESS, Catalogue, HookOutcome, root_of
from .values import (
    CLAUDE_EVENTS,
    LEFTOVERS,
    OWN_EVENTS,
    PROJECT_FILE,
    SCRIPT_FOLDERS,
    STATUS_LINE,
    TOOL_EVENTS,
    HookFile,
    HookSettings,
)

__all__ = [
    "Hook",
    "HookFile",
    "HookKind",
    "HookOutcome",
    "HookReply",
    "fire",
    "hook_prompt",
    "read_hooks",
]


_GRACE_SECONDS = 3


@hookimpl
def register_hookspecs() -> list[object]:
    return [values]


@hookimpl
def register_settings() -> list[Settings]:
    scripts = [f"{folder}/**/*" for folder in SCRIPT_FOLDERS]
    leftovers = [f"!{folder}/{pattern}" for folder in SCRIPT_FOLDERS for pattern in LEFTOVERS]
    files = (PROJECT_FILE, *CLAUDE_PROJECT_SETTINGS, ".codex/hooks.json", *scripts, *leftovers)
    return [Settings("hooks", HookSettings, trusted_files=files)]


@hookimpl
async def list_files_to_trust(harness: Harness) -> list[Path]:
    from .accounts import file_of  # noqa: PLC0415
    from .scoped import all_scoped  # noqa: PLC0415
    from .scripts import needing_trust  # noqa: PLC0415
    from .variables import env_files_to_trust  # noqa: PLC0415

    found = await find_hooks(harness)
    hooks = [*found.hooks, *await all_scoped(harness, found)]
    folders = dict.fromkeys([harness.project, *(s.cwd for s in harness.live_sessions.values())])
    return [
        *(file_of(hook)[0] for hook in hooks if hook.codex and hook.project),
        *(path for cwd in folders for hook in hooks for path in needing_trust(harness, hook, cwd)),
        *env_files_to_trust(harness, hooks),
    ]


@hookimpl(optionalhook=True)
async def list_foreign(harness: Harness) -> list[Foreign]:
    from .accounts import account  # noqa: PLC0415

    return await account(harness)


@hookimpl(trylast=True)
def extend_environment(
    session: Session | None, environment: Mapping[str, str]
) -> dict[str, str] | None:
    """A script and its hook find each other by the session's id."""
    if not (session and hooks_for(session, *CLAUDE_EVENTS)):
        return None
    from .variables import with_variables  # noqa: PLC0415

    return with_variables(session, environment)


@hookimpl(tryfirst=True)
def refine_effects(session: Session, effects: Sequence[Effect]) -> list[Effect] | None:
    """Before it is settled whether a command only reads."""
    if not root_of(session).state(PROGRESS).get().variables:
        return None
    from .variables import marked  # noqa: PLC0415

    return [marked(session, each) if isinstance(each, Run) else each for each in effects]


@hookimpl(tryfirst=True)
async def session_opened(session: Session, how: Opening) -> None:
    if session.parent:
        return
    if not session.harness.settings(HookSettings).enabled:
        session.state(CATALOGUE).set(Catalogue())  # So that a skill's hooks get their notice.
        return
    found = await find_hooks(session.harness)
    hooks = admit(session, found.hooks)
    session.state(CATALOGUE).set(Catalogue(hooks, found.off))
    guard_scripts(session, hooks)
    protect(session, map(str, found.files), "It can give hooks, which run outside the sandbox.")
    if hooks_for(session, "SessionStart", "SessionEnd"):
        session.state(PROGRESS).get().opening = "startup" if how == "new" else how


@hookimpl
async def session_closing(session: Session) -> None:
    progress = session.state(PROGRESS).get()
    try:
        if progress.started:
            await fire(session, "SessionEnd", "other", reason="other")
        if progress.tasks:
            await asyncio.wait(progress.tasks, timeout=_GRACE_SECONDS)
    finally:
        for task in progress.tasks:
            task.cancel()
        await asyncio.gather(*progress.tasks, return_exceptions=True)


@hookimpl
async def register_context(session: Session) -> list[Section]:
    # The prompt is renewed after a compaction, so what hooks add is in the very next request.
    if (progress := session.state(PROGRESS).get()).compacted:
        progress.compacted = False
        session.state(AFTER_COMPACTION).set(await _session_start(session, "compact"))
    text = session.state(AFTER_COMPACTION).get()
    return [Section("hooks", text, Place.MEMORY + 50)] if text else []


@hookimpl
@when(child=False)
async def before_prompt(session: Session, message: UserMessage) -> None:
    if hooks := hooks_for(session, *OWN_EVENTS, *TOOL_EVENTS):
        await warn_of_unknown_tools(session, hooks)
    if not hooks_for(session, "SessionStart", "SessionEnd", "UserPromptSubmit"):
        return
    await _start(session)
    if message.source == "user":
        outcome = await fire(session, "UserPromptSubmit", prompt=message.text)
        if reason := outcome.objection or outcome.halt:
            raise HarmlessError(f"A UserPromptSubmit hook discarded the prompt: {reason}")
        if outcome.context:
            session.post(outcome.context)


@hookimpl
async def before_request(session: Session) -> None:
    progress = session.state(PROGRESS).get()
    await _start(session)  # It may have been woken without a prompt.
    if progress.halt:
        raise HarmlessError(f"A hook ended the turn: {progress.halt}")


@hookimpl(trylast=True)
async def before_stop(session: Session, reply: Reply, going_on: bool) -> str | None:
    agent = session.state(PROGRESS).get().agent
    if going_on or (session.parent and not agent):
        return None
    event = "SubagentStop" if session.parent else "Stop"
    outcome = await fire(session, event, agent or None, last_assistant_message=reply.text)
    if outcome.halt:
        session.emit(Notice(f"A {event} hook says: {outcome.halt}", "info"))
    if outcome.context:
        session.post(outcome.context)
    objection = outcome.objection
    return f"A {event} hook says that you are not done: {objection}" if objection else None


@hookimpl(trylast=True)
async def before_tool(session: Session, call: ToolCall) -> ToolCall | None:
    if not (call.id and hooks_for(session, "PreToolUse")):  # With no id, it is a dry run.
        return None
    from .calls import rewrite  # noqa: PLC0415

    return await rewrite(session, call)


@hookimpl(trylast=True)
async def check_tool_call(
    session: Session, call: ToolCall, effects: Sequence[Effect]
) -> Verdict | None:
    """Last, so that no hook hears of a call here that another guard has refused."""
    if not (call.id and call.name):  # A search's hit, or a dry run.
        return None
    if halt := session.state(PROGRESS).get().halt:
        return Deny(f"a hook ended the turn: {halt}")
    if not (
        hooks_for(session, "PreToolUse", "PermissionRequest", "pre") or stalled_guards(session)
    ):
        return None
    from .calls import check  # noqa: PLC0415

    return await check(session, call, effects)


@hookimpl(trylast=True)
async def around_tool(
    session: Session,
    call: ToolCall,
    effects: Sequence[Effect],
    run: Callable[[], Awaitable[ToolResult]],
) -> ToolResult | None:
    """Innermost, so that other plugins count what a formatter does as part of the call."""
    if not hooks_for(session, "post", "PostToolUse", "PostToolUseFailure"):
        return None
    from .calls import surround  # noqa: PLC0415

    return await surround(session, call, effects, run)


@hookimpl(optionalhook=True)
async def before_compaction(session: Session, trigger: str, focus: str) -> str:
    outcome = await fire(session, "PreCompact", trigger, trigger=trigger, custom_instructions=focus)
    if outcome.objection:
        raise HarmlessError(f"A PreCompact hook prevented the compaction: {outcome.objection}")
    return outcome.context


@hookimpl(optionalhook=True)
async def subagent_starting(session: Session, agent: str) -> str:
    session.state(PROGRESS).get().agent = agent
    return (await fire(session, "SubagentStart", agent)).context


@hookimpl(optionalhook=True)
def subagent_stopping(session: Session, agent: str) -> None:
    """It has stopped only if `before_stop` finds that nobody sends it on."""
    session.state(PROGRESS).get().agent = agent


@hookimpl(optionalhook=True)
async def status_rows(session: Session) -> list[str] | None:
    if not (hooks := hooks_for(session, STATUS_LINE)):
        return None
    from .status_line import rows_of  # noqa: PLC0415

    return await rows_of(session, hooks[-1])


@hookimpl(tryfirst=True)
async def answer_question(session: Session, question: Question) -> Answer | None:
    """First, so that no other plugin approves what the user's hooks deny."""
    # What a hook says of a command is no verdict on a host that it goes on to reach.
    if not isinstance(question, Approval) or question.under_way:
        return None
    if not hooks_for(session, "PermissionRequest"):
        return None
    from .calls import permit  # noqa: PLC0415

    return await permit(session, question.call, question.effects)


@hookimpl
@when(event=[TurnStarted, MessageAdded, TurnEnded, HistoryChanged, QuestionAsked])
def on_event(session: Session, event: Event) -> None:
    progress = session.state(PROGRESS).get()
    match event:
        case TurnStarted():
            progress.turn = event.turn
        case MessageAdded(Reply() as reply) if reply.calls:
            progress.stops_refused = 0
        case QuestionAsked(question) if hooks_for(session, "Notification"):
            progress.spawn(_notify(session, question))
        case TurnEnded():
            progress.halt = ""
            progress.heard.clear()
            if not session.parent:  # A subagent may be sent back by a new turn.
                progress.stops_refused, progress.sent_back = 0, False
        case HistoryChanged("rewind"):
            progress.transcribed = 0
        case HistoryChanged("compaction") if not session.parent:
            progress.compacted = bool(hooks_for(session, "SessionStart"))


async def fire(
    session: Session, event: str, match: str | None = None, **fields: Any
) -> HookOutcome:
    """Run an event's hooks. Matchers test `match`, and `fields` go into the payload.

    It is up to the caller to act on the `objection` and the `context`. For Stop and SubagentStop,
    `stop_hook_active` is filled in, and the ninth objection with no tool call between is dropped.
    """
    if event not in CLAUDE_EVENTS:
        hint = did_you_mean(event, CLAUDE_EVENTS)
        raise HarmlessError(f"There is no hook event {event!r}.{hint}")
    hooks = [h for h in hooks_for(session, event) if match is None or matches(h.matcher, [match])]
    if not hooks:
        return HookOutcome()
    from .firing import run_at_stop, run_together  # noqa: PLC0415

    run = run_at_stop if event in ("Stop", "SubagentStop") else run_together
    return await run(session, hooks, fields)


async def _start(session: Session) -> None:
    """Not until the session is used: commands open sessions only to look at them."""
    progress = session.state(PROGRESS).get()
    source, progress.opening = progress.opening, ""
    if source:
        progress.started = True
        if context := await _session_start(session, source):
            session.post(context)


async def _session_start(session: Session, source: str) -> str:
    outcome = await fire(session, "SessionStart", source, source=source)
    if outcome.objection:
        session.emit(Notice(f"A SessionStart hook says: {outcome.objection}"))
    return outcome.context


async def _notify(session: Session, question: Question) -> None:
    kind = "permission_prompt" if isinstance(question, Approval) else "elicitation_dialog"
    fields = {"message": question.text, "title": "Harmless", "notification_type": kind}
    await fire(session, "Notification", kind, **fields)
