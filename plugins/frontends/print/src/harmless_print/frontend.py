"""Running the turn, or one for each line of a stream."""

import os
from pathlib import Path

from harmless_hookspecs import (
    ONE_SHOT,
    ConfigError,
    Event,
    HarmlessError,
    Launch,
    Notice,
    Output,
    Session,
    TurnEnded,
    TurnResult,
    TurnStarted,
    UserMessage,
    replace,
)
from harmless_plumbing import attach_mentions

from .piped import Piped
from .printer import UNFIT, Printer, compact
from .prompts import streamed_prompts
from .schemas import SCHEMA, Schema
from .settings import PrintSettings

_NO_PROMPT = (
    'There is no prompt. Pipe one in, or give it: harmless -p "PROMPT". After a flag that takes '
    "a list, put -- before it."
)


async def run(launch: Launch) -> int:
    work = _Run(launch)
    try:
        await work.go()
    except HarmlessError as error:
        work.conclude(TurnResult("failed", error=str(error), exit_code=error.exit_code))
    return work.exit_code


class _Run:
    def __init__(self, launch: Launch) -> None:
        self.exit_code = 0
        self._launch, self._printer = launch, Printer(launch)
        self._settings = launch.harness.settings(PrintSettings)
        self._schema: Schema | None = None
        self._reply_file: _ReplyFile | None = None

    async def go(self) -> None:
        settings = self._settings
        self._schema = None if settings.schema is None else Schema(settings.schema)
        if (settings.partial or settings.replay) and settings.format != "stream-json":
            flag = "--include-partial-messages" if settings.partial else "--replay-user-messages"
            raise ConfigError(f"{flag} goes with --output-format stream-json.")
        if settings.reply_file and (settings.reply_file, settings.format) != (
            "/dev/stdout",
            "text",
        ):
            self._reply_file = _ReplyFile(settings.reply_file)
        await (self._one_turn() if settings.input == "text" else self._turn_by_turn())

    async def _one_turn(self) -> None:
        given, piped = self._launch.prompt, Piped()
        await piped.read(self._printer.progress.say)
        prompt, more = (given, piped.text) if given else (piped.text, "")
        if not prompt:
            raise ConfigError(_NO_PROMPT)
        session = await self._open()
        is_typed = bool(given) and not self._launch.prompt_was_piped
        result = await _perform(session, prompt, more, is_typed=is_typed)
        # Closing first, so that the result is the last thing on stdout.
        await session.close()
        if piped.came_late():
            result = _without_input(result, "it came after the turn had started")
        self.conclude(result)

    async def _turn_by_turn(self) -> None:
        if self._launch.prompt:
            raise ConfigError("With --input-format stream-json, every prompt goes on stdin.")
        session = None
        async for message in streamed_prompts():
            session = session or await self._open()
            if message.images:
                result = await _prompt(session, message, "", is_typed=False)
            else:
                result = await _perform(session, message.text, "", is_typed=False)
            self.conclude(result)
            if result.outcome == "aborted":
                break
        if session is None:
            raise ConfigError("stdin ended with no prompt on it.")

    async def _open(self) -> Session:
        session = await self._launch.open_session()
        session.state(ONE_SHOT).set(True)
        session.state(SCHEMA).set(self._schema)
        await self._printer.watch(session)
        return session

    def conclude(self, result: TurnResult) -> None:
        is_structured = False
        if (schema := self._schema) and result.outcome == "done":
            schema.corrections = 0
            try:
                result = replace(result, text=compact(schema.value_in(result.text)))
                is_structured = True
            except ValueError as error:
                result = _failed(result, f"{UNFIT}: {error}. Simplify it, or try another model.")
        if schema and not is_structured:  # Whoever reads the reply counts on its shape.
            result = replace(result, text="")
        has_run = result.steps or result.outcome == "done"
        if has_run and self._reply_file and (problem := self._reply_file.save(result.text)):
            result = _failed(result, problem)
        self._printer.conclude(result, is_structured=is_structured)
        self.exit_code = result.exit_code or self.exit_code


class _ReplyFile:
    def __init__(self, path: str) -> None:
        self._path, self._real = Path(path), os.path.realpath(path)
        if self._path.is_dir() or not self._path.parent.is_dir():
            raise ConfigError(f"The reply cannot be saved as {path}. Name a file in a folder.")
        if self._path.exists() and os.path.samestat(self._path.stat(), os.fstat(1)):
            raise ConfigError(f"The reply is on stdout already. Leave out -o {path}.")

    def save(self, text: str) -> str | None:
        """Returns what went wrong."""
        # A link that the model made would have this write reach where the model cannot.
        if os.path.realpath(self._path) != self._real:
            return f"The reply was not saved, because {self._path} now leads somewhere else."
        try:
            self._path.write_text(text, "utf-8", "replace")
        except OSError as error:
            return f"The reply was not saved in {self._path}: {error.strerror}."
        return None


async def _prompt(
    session: Session, message: UserMessage, piped: str, *, is_typed: bool
) -> TurnResult:
    """A prompt from a pipe, or of several lines, may be a stranger's, and approves nothing."""
    is_users = is_typed and "\n" not in message.text.strip()
    attached = await attach_mentions(session, message.text, lambda _: is_users)
    await attached.post(session)
    for receipt in attached.receipts:
        session.emit(Notice(receipt, "info"))
    for failure in attached.failures:
        session.emit(Notice(failure))
    text = f"{message.text}\n\n{piped}" if piped else message.text
    return await session.prompt(text, [*message.images, *attached.images])


async def _perform(session: Session, prompt: str, piped: str, *, is_typed: bool) -> TurnResult:
    if not prompt.startswith("/"):
        return await _prompt(session, UserMessage(prompt), piped, is_typed=is_typed)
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
        return await _prompt(session, UserMessage(prompt), "", is_typed=is_typed)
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
    return _failed(result, error)


def _failed(result: TurnResult, error: str) -> TurnResult:
    return replace(result, outcome="failed", error=error, exit_code=1)
