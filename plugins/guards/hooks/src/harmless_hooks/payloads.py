"""What every hook in Claude Code's or Codex's format is told."""

from contextlib import suppress

from harmless_assets import Hook, Payload
from harmless_hookspecs import HarmlessError, Notice, Session
from harmless_permissions import claude_mode

from .state import PROGRESS, root_of


async def common_fields(session: Session, event: str) -> Payload:
    """As in Claude Code, the session named is never a subagent's."""
    root = root_of(session)
    fields: Payload = {
        "session_id": root.id,
        "cwd": str(session.cwd),
        "permission_mode": claude_mode(session),
        "hook_event_name": event,
    }
    with suppress(HarmlessError):
        fields["model"] = (await session.model()).name
    if session.parent:
        fields |= {"agent_id": session.id, "agent_type": session.state(PROGRESS).get().agent}
    return fields


def shown_to(session: Session, hook: Hook, payload: Payload) -> Payload:
    root = root_of(session)
    owners = {"transcript_path": root}
    if hook.event == "SubagentStop":
        owners["agent_transcript_path"] = session
    turn = root.state(PROGRESS).get().turn
    if not hook.codex:
        paths = {key: _transcript(owner) for key, owner in owners.items()}
        return paths | ({"prompt_id": turn} if turn else {}) | payload
    # Codex's hooks expect another format there, and must do without when it is null.
    shown: Payload = {**dict.fromkeys(owners), "turn_id": turn, **payload}
    if "tool_response" in payload:
        shown["tool_response"] = payload["tool_response"]["output"]
    return shown


def _transcript(session: Session) -> str:
    from .transcripts import transcript_of  # noqa: PLC0415

    try:
        return str(transcript_of(session))
    except OSError as error:
        session.emit(Notice(f"The transcript for hooks cannot be written: {error}"))
        return ""
