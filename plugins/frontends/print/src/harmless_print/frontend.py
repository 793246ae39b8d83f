"""Running the turn, and writing stdout in the format that was asked for."""

import time
from typing import Any, Literal

import msgspec

from harmless_hookspecs import (
    ONE_SHOT,
    ConfigError,
    Event,
    HarmlessError,
    Launch,
    Output,
    Record,
    Session,
    TurnEnded,
    TurnResult,
    TurnStarted,
    printable,
    replace,
    to_json,
)
from harmless_plumbing import Progress

from .piped import Piped


class PrintSettings(Record, frozen=True):
    format: Literal["text", "json", "stream-json"] = "text"
    quiet: bool = False


async def run(launch: Launch) -> int:
    printer = _Printer(launch)
    session, piped = None, Piped()
    try:
        await piped.read(printer.progress.say)
        prompt, more = (launch.prompt, piped.text) if launch.prompt else (piped.text, "")
        if not prompt:
            raise ConfigError('There is no prompt. Pipe one in, or give it: harmless -p "PROMPT"')
        session = await launch.open_session()
        session.state(ONE_SHOT).set(True)
        printer.watch(session)
        result = await _perform(session, prompt, more)
        # Closing first, so that the result is the last thing on stdout.
        await session.close()
        if piped.came_late():
            result = _without_input(result, "it came after the turn had started")
    except HarmlessError as error:
        result = TurnResult("failed", error=str(error), exit_code=error.exit_code)
    printer.conclude(session, result)
    return result.exit_code


async def _perform(session: Session, prompt: str, piped: str) -> TurnResult:
    if not prompt.startswith("/"):
        return await session.prompt(f"{prompt}\n\n{piped}" if piped else prompt)
    printed: list[str] = []
    turns: list[TurnResult] = []

    def hear(speaker: Session, event: Event) -> None:
        if isinstance(event, Output):
            printed.append(event.text)
        elif isinstance(event, TurnEnded) and speaker is session:
            turns.append(event.result)
        elif isinstance(event, TurnStarted) and speaker is session and piped and not turns:
            # A message of its own, or it would be taken for the command's arguments.
            session.post(piped, source="stdin")

    session.subscribe(hear)
    if (code := await session.run_command(prompt)) is None:
        return await session.prompt(prompt)
    if turns and not printed and turns[-1].exit_code == code:
        return turns[-1]
    result = TurnResult("failed" if code else "done", "\n".join(printed), exit_code=code)
    return _without_input(result, "this command takes none") if piped and not turns else result


def _without_input(result: TurnResult, why: str) -> TurnResult:
    if result.outcome != "done":
        return result
    error = (
        f"The input on stdin was not used: {why}. Save it in a file and name that in a prompt, "
        "or add </dev/null."
    )
    return replace(result, outcome="failed", error=error, exit_code=1)


class _Printer:
    def __init__(self, launch: Launch) -> None:
        settings = launch.harness.settings(PrintSettings)
        self._format = settings.format
        self._stdout = launch.stdout
        self.progress = Progress(launch.stderr, quiet=settings.quiet)
        self._began = time.monotonic()

    def watch(self, session: Session) -> None:
        def hear(speaker: Session, event: Event) -> None:
            self.progress(speaker, event)
            if self._format == "stream-json":
                fields = msgspec.to_builtins(event, enc_hook=str)
                self._stream(session, fields | {"session_id": speaker.id})

        if self._format == "stream-json":
            opening = {"type": "session_started", "session_id": session.id, "cwd": session.cwd}
            self._stream(session, opening)
        session.subscribe(hear)

    def conclude(self, session: Session | None, result: TurnResult) -> None:
        if self._format != "text":
            self._write(to_json(self._report(session, result)))
        elif result.text:
            text = result.text.removesuffix("\n")
            self._write(printable(text) if self._stdout.isatty() else text)
        self.progress.conclude(result)

    def _report(self, session: Session | None, result: TurnResult) -> dict[str, Any]:
        return {
            "type": "result",
            "outcome": result.outcome,
            "is_error": result.outcome != "done",
            "result": result.text,
            "error": result.error,
            "exit_code": result.exit_code,
            "session_id": session.id if session and session.transcript else None,
            "steps": result.steps,
            "duration_ms": round((time.monotonic() - self._began) * 1000),
            "usage": result.usage,
            "unapproved": result.unapproved,
            "denied": result.denied,
        }

    def _stream(self, session: Session, fields: dict[str, Any]) -> None:
        try:
            self._write(to_json(fields))
        except BrokenPipeError:
            session.abort()  # Nobody is reading, so nobody wants the rest.

    def _write(self, line: str) -> None:
        self._stdout.write(line + "\n")
        self._stdout.flush()
