"""Writing stdout in the format that was asked for."""

import json
import time
import uuid
from typing import Any

import msgspec

from harmless_hookspecs import (
    Event,
    Launch,
    MessageAdded,
    Reply,
    RequestStarted,
    Session,
    ToolEnded,
    TurnResult,
    Usage,
    printable,
    to_json,
)
from harmless_plumbing import Progress

from . import claude_json, codex_json
from .settings import PrintSettings

UNFIT = "The reply does not fit the JSON Schema"

_LINES_OF_A_RESULT = 20
_SUBTYPES = {
    "Stopped at the step limit": "error_max_turns",
    "Stopped at the budget": "error_max_budget_usd",
    UNFIT: "error_max_structured_output_retries",
}


def compact(value: Any) -> str:
    """With no spaces, for the scripts that grep for '"type":"result"'."""
    return json.dumps(json.loads(to_json(value)), separators=(",", ":"))


class Printer:
    def __init__(self, launch: Launch) -> None:
        self._settings = settings = launch.harness.settings(PrintSettings)
        self._format, self._stdout = settings.format, launch.stdout
        self.progress = Progress(launch.stderr, quiet=settings.quiet)
        self._session: Session | None = None
        self._held: list[dict[str, Any]] = []
        self._began = self._asked = time.monotonic()
        self._waited, self._spent_before = 0.0, 0
        self._stop_reason: str | None = None
        self._has_messages = self._format == "stream-json" or (
            self._format == "json" and settings.verbose
        )
        self._has_events = self._format == "stream-json" and not settings.verbose

    async def watch(self, session: Session) -> None:
        self._session, self._spent_before = session, len(session.spending)
        self._messages = claude_json.Messages(session, self._settings)
        self._items = codex_json.Items()
        if self._has_events:
            self._line({"type": "session_started", "session_id": session.id, "cwd": session.cwd})
        if self._has_messages:
            self._line(await claude_json.opening(session, with_servers=self._settings.verbose))
        if self._format == "codex-json":
            self._line({"type": "thread.started", "thread_id": session.id})
        session.subscribe(self._hear)

    def conclude(self, result: TurnResult, *, is_structured: bool = False) -> None:
        if self._format == "codex-json":
            self._write("\n".join(map(compact, codex_json.ending(result))))
        elif self._format != "text":
            report = self._report(result)
            if is_structured:
                report["structured_output"] = msgspec.json.decode(result.text)
            is_list = self._format == "json" and self._has_messages
            self._write(compact([*self._held, report] if is_list else report))
        elif result.text:
            text = result.text.removesuffix("\n")
            self._write(printable(text) if self._stdout.isatty() else text)
        self.progress.conclude(result)
        self._held, self._began, self._waited = [], time.monotonic(), 0

    def _hear(self, speaker: Session, event: Event) -> None:
        self.progress(speaker, event)
        is_own = speaker is self._session
        match event:
            case RequestStarted() if is_own:
                self._asked = time.monotonic()
            case MessageAdded(Reply() as reply) if is_own:
                self._waited += time.monotonic() - self._asked
                self._stop_reason = claude_json.stop_reason(reply)
            case ToolEnded(_, result) if self._settings.verbose and self._format == "text":
                for line in [] if result.is_error else result.text.split("\n")[:_LINES_OF_A_RESULT]:
                    self.progress.say(f"  {line}")
        if self._has_events:
            self._line(msgspec.to_builtins(event, enc_hook=str) | {"session_id": speaker.id})
        for fields in self._messages.lines(speaker, event) if self._has_messages else ():
            self._line(fields)
        for fields in self._items.lines(event) if self._format == "codex-json" and is_own else ():
            self._line(fields)

    def _report(self, result: TurnResult) -> dict[str, Any]:
        session, error = self._session, result.error or ""
        spending = session.spending[self._spent_before :] if session else ()
        failures = (name for start, name in _SUBTYPES.items() if error.startswith(start))
        is_done = result.outcome == "done"
        return {
            "type": "result",
            "subtype": "success" if is_done else next(failures, "error_during_execution"),
            "outcome": result.outcome,
            "is_error": not is_done,
            "result": result.text,
            "error": result.error,
            "exit_code": result.exit_code,
            "session_id": session.id if session and session.transcript else None,
            "steps": result.steps,
            "duration_ms": round((time.monotonic() - self._began) * 1000),
            "usage": msgspec.to_builtins(result.usage) | claude_json.tokens(result.usage),
            "unapproved": result.unapproved,
            "denied": result.denied,
            "num_turns": result.steps,
            "total_cost_usd": sum((spend.usage for spend in spending), Usage(cost=0)).cost,
            "modelUsage": claude_json.by_model(spending),
            "permission_denials": [*map(claude_json.denial, (*result.unapproved, *result.denied))],
            "stop_reason": self._stop_reason,
            "duration_api_ms": round(self._waited * 1000),
            "uuid": str(uuid.uuid4()),
        } | ({"errors": [error]} if error else {})

    def _line(self, fields: dict[str, Any]) -> None:
        if self._format == "json":
            self._held.append(fields)
            return
        try:
            self._write(compact(fields))
        except BrokenPipeError:
            assert self._session
            self._session.abort()  # Nobody is reading, so nobody wants the rest.

    def _write(self, line: str) -> None:
        self._stdout.write(line + "\n")
        self._stdout.flush()
