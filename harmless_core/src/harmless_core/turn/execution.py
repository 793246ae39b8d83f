"""Running an approved call, and making a result of whatever comes of it."""

import asyncio
import concurrent.futures
import contextvars
import inspect
import os
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct

from harmless_hookspecs import (
    Effect,
    HarmlessError,
    Records,
    Run,
    Tool,
    ToolCall,
    ToolEnded,
    ToolError,
    ToolResult,
    ToolStarted,
    each_text,
    only_reads,
    replace,
    to_json,
)
from harmless_hookspecs.conversion import to_data

from ..journal import acting_as
from ..plugins.registry import Implementation
from .signature import signature_of

if TYPE_CHECKING:
    from ..sessions.session import Session
    from .quoting import Quotation

T = TypeVar("T")

CALL_UNDER_WAY = contextvars.ContextVar[tuple["Session", ToolCall]]("call_under_way")


class Job(Struct):
    call: ToolCall
    tool: Tool
    plugin: str
    arguments: dict[str, Any] = {}
    effects: tuple[Effect, ...] = ()
    paths: dict[str, str] = {}
    """Where each path that it declared led when it was judged."""
    started: bool = False
    quotation: "Quotation | None" = None
    """Set if `arguments` have real values where `call` has masks."""

    @property
    def may_overlap(self) -> bool:
        # Not even a command that only reads: its `cd` decides where the next one runs.
        reads = [only_reads(each) and not isinstance(each, Run | Records) for each in self.effects]
        return self.tool.concurrent or (bool(reads) and all(reads))

    async def apply(self, session: "Session", function: Callable[..., Any]) -> Any:
        """Call one of the tool's functions with the arguments that it names."""
        arguments = signature_of(function).select(self.arguments, session)
        if function is self.tool.run and not inspect.iscoroutinefunction(function):
            outcome = await _in_thread(lambda: function(**arguments))
        else:
            outcome = function(**arguments)
        return await outcome if inspect.isawaitable(outcome) else outcome


async def use(session: "Session", job: Job, part: str, work: Callable[[], Awaitable[T]]) -> T:
    """Run a tool's own code. However it fails, that is a `HarmlessError` for the model."""
    hooks, started = session.harness.hooks, time.perf_counter()
    try:
        with acting_as(job.plugin):
            return await (job.quotation.guard(work) if job.quotation else work())
    except HarmlessError:
        raise
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        raise ToolError(f"{error.strerror or error}{place}") from error
    except (Exception, SystemExit) as error:
        raise ToolError(hooks.report(job.plugin, f"{job.call.name} ({part})", error)) from error
    finally:
        hooks.charge(job.plugin, time.perf_counter() - started)


async def execute(session: "Session", job: Job) -> ToolResult:
    job.started = True
    session.emit(ToolStarted(job.call, job.effects))
    wrappers = session.harness.hooks.implementations("around_tool")
    token = CALL_UNDER_WAY.set((session, job.call))
    try:
        with session.room.held():
            return finish(session, job.call, await _wrapped(session, job, wrappers))
    finally:
        CALL_UNDER_WAY.reset(token)


def failure(error: Exception | str) -> ToolResult:
    return ToolResult(f"Error: {error}", is_error=True)


def finish(session: "Session", call: ToolCall, result: ToolResult) -> ToolResult:
    """Make a result fit to be logged and sent, and announce it."""
    scrub = session.harness.scrub
    text = session.room.fitted(scrub(result.text))
    result = replace(
        result, text=text, details=each_text(result.details, scrub), call_id=call.id, name=call.name
    )
    session.emit(ToolEnded(call, result))
    return result


async def _wrapped(session: "Session", job: Job, wrappers: Sequence[Implementation]) -> ToolResult:
    """Only a wrapper that calls `run` adds a level, which each wake-up must pass through."""
    hooks = session.harness.hooks
    results: list[ToolResult] = []

    async def run(start: int) -> ToolResult:
        results.append(await _wrapped(session, job, wrappers[start:]))
        return results[-1]

    arguments: dict[str, Any] = {"session": session, "call": job.call, "effects": job.effects}
    for inner, wrapper in enumerate(wrappers, 1):
        if wrapper.hook.when and not hooks.matters(wrapper.hook.when, arguments):
            continue
        given = arguments | {"run": partial(run, inner)}
        try:
            answer: ToolResult | None = await hooks.call(
                wrapper, given, ToolResult, "raise", due=True
            )
        except HarmlessError as error:
            return results[-1] if results else failure(f"the call did not run: {error}")
        if answer or results:
            return answer or results[-1]
    return await _run(session, job)


async def _run(session: "Session", job: Job) -> ToolResult:
    async def work() -> ToolResult:
        for written, judged in job.paths.items():
            if os.path.realpath(written) != judged:
                raise ToolError(f"{written} no longer leads where it did. Nothing ran. Try again.")
        outcome = await job.apply(session, job.tool.run)
        if isinstance(outcome, ToolResult):
            return replace(outcome, details=to_data(outcome.details))
        if outcome is None:
            return ToolResult("Done.")
        return ToolResult(outcome if isinstance(outcome, str) else to_json(outcome))

    try:
        return await use(session, job, "run", work)
    except HarmlessError as error:
        return failure(error)


async def _in_thread(function: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a tool that hangs after an abort cannot block the exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except (SystemExit, StopIteration) as error:
                # asyncio gives these two a meaning of its own.
                future.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await asyncio.wrap_future(future)
