"""One attempt at one task: an ordinary session in a temporary copy, and then the checks.

The agent's code runs in a confined process, and what it prints is compared here. So the expected
output is never within that code's reach, and no exit code alone can pass a check.
"""

import asyncio
import difflib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice, zip_longest
from pathlib import Path

from harmless_hookspecs import (
    ONE_SHOT,
    Event,
    Harness,
    Restrictions,
    Session,
    ToolEnded,
    TurnResult,
    Value,
    replace,
    require_plugin,
)
from harmless_process import Finished, run
from harmless_sandbox import enclosure, isolate

from . import BOUNDS, Bounds
from .results import Checked, Result, Status
from .task import BUNDLED, Check, Task

_SECONDS = 60
_MOST_OUTPUT = 1_000_000
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gh", ".config/gcloud"),
    *(".netrc", ".git-credentials", ".npmrc", ".pypirc", ".claude", ".codex", ".grok"),
)
Show = Callable[[str], None]
_MOST_BYTES = 100_000
_MOST_FILES = 10_000
_MOST_LINES = 300


class Copy(Value, frozen=True):
    harness: Harness
    task: Task
    folder: Path
    hidden: tuple[Path, ...]

    async def missing_toolchain(self) -> str | None:
        """A program can be on PATH and still not work, as a version manager's stand-in may."""
        for command in self.task.fixture.needs:
            if (await self._run(command)).code:
                return f"`{command}` does not work here"
        return None

    async def judge(self) -> tuple[Checked, ...]:
        return tuple([await self._check(check) for check in self.task.fixture.checks])

    async def _check(self, check: Check) -> Checked:
        problem = _problem(check, await self._run(check.run, check.input))
        return Checked(check.name, not problem, self.harness.scrub(problem)[:400])

    async def _run(self, command: str, text: str = "") -> Finished:
        variables = self.harness.child_environment().items()
        plain = {name: value for name, value in variables if self.harness.scrub(value) == value}
        with _temporary_folder() as scratch:
            walls = await enclosure(self.harness, [self.folder, scratch], self.hidden)
            return await run(
                *(*walls.prefix, "/bin/sh", "-c", command),
                env=plain | {"TMPDIR": str(scratch)},
                cwd=self.folder,
                input=text.encode(),
                timeout=_SECONDS,
                limit=_MOST_OUTPUT,
            )


@contextmanager
def temporary_copy(harness: Harness, task: Task) -> Iterator[Copy]:
    # Harmless's own folders hold keys, and the transcripts and results of earlier attempts.
    hidden = [BUNDLED, task.file, *harness.config_dirs, *harness.data_dirs]
    hidden += [Path.home() / name for name in _CREDENTIALS]
    real = {path.resolve() for path in hidden}
    outermost = sorted(path for path in real if real.isdisjoint(path.parents))
    with _temporary_folder() as parent:
        task.lay_out(parent / "project")
        yield Copy(harness, task, parent / "project", tuple(outermost))


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="harmless-eval-", ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


def _problem(check: Check, done: Finished) -> str:
    if done.timed_out:
        return f"it was still running after {_SECONDS} seconds"
    if done.overflowed:
        return "it printed over 1 MB"
    if done.code:
        said = " ".join(done.errors.decode(errors="replace").split())[-200:]
        return f"exit code {done.code}" + (f": {said}" if said else "")
    pairs = zip_longest(_lines(check.expect), _lines(done.output.decode(errors="replace")))
    for number, (wanted, got) in enumerate(pairs, 1):
        if wanted != got:
            return f"line {number}: expected {_quoted(wanted)}, got {_quoted(got)}"
    return ""


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().splitlines()]


def _quoted(line: str | None) -> str:
    return "nothing" if line is None else repr(line)


async def attempt(
    harness: Harness, task: Task, restrictions: Restrictions, seconds: float, show: Show | None
) -> Result:
    with temporary_copy(harness, task) as copy:
        if missing := await copy.missing_toolchain():
            return Result(task.name, "skipped", missing)
        before = snapshot(copy.folder) if show else {}
        # It is closed before the checks, so that no job of the agent's runs beside them.
        async with await harness.reopen(copy.folder, restrictions) as inner:
            session = await _open(inner, copy)
            if show:
                session.subscribe(lambda _, event: _narrate(event, show))
            start = time.monotonic()
            turn = await _work(session, task.fixture.prompt, seconds)
            elapsed, usage = round(time.monotonic() - start, 2), session.usage
        if show:
            show(f"\n{turn.text}\n\n{changes(before, snapshot(copy.folder))}")
        checks = await copy.judge()
    status: Status = "error" if turn.outcome == "failed" else "failed"
    return Result(
        task.name,
        "passed" if all(check.passed for check in checks) else status,
        harness.scrub(turn.error or ""),
        checks,
        turn.steps,
        usage,
        elapsed,
        len(turn.denied) + len(turn.unapproved),
        session.id,
    )


async def verify(harness: Harness, task: Task) -> Result:
    """Whether the task itself is sound: it fails untouched, and passes with its patch."""
    with temporary_copy(harness, task) as copy:
        if missing := await copy.missing_toolchain():
            return Result(task.name, "skipped", missing)
        if all(check.passed for check in await copy.judge()):
            return Result(task.name, "failed", "It passes untouched.")
    with temporary_copy(harness, task) as copy:
        task.apply_patch(copy.folder)
        checks = await copy.judge()
    if all(check.passed for check in checks):
        return Result(task.name, "passed", checks=checks)
    reason = "It fails with its patch." if task.fixture.patch else "It has no patch."
    return Result(task.name, "failed", reason, checks)


def require_guards(harness: Harness) -> None:
    for name in ("sandbox", "evals"):
        require_plugin(harness, name)


async def _open(harness: Harness, copy: Copy) -> Session:
    require_guards(harness)
    session = await harness.new_session()
    session.title = f"eval: {copy.task.name}"
    session.state(ONE_SHOT).set(True)
    isolate(session, copy.hidden)
    session.state(BOUNDS).set(Bounds(str(copy.folder), tuple(map(str, copy.hidden))))
    return session


async def _work(session: Session, prompt: str, seconds: float) -> TurnResult:
    timer = asyncio.get_running_loop().call_later(seconds, session.abort)
    try:
        turn = await session.prompt(prompt)
    finally:
        timer.cancel()
    if turn.outcome == "aborted":
        return replace(turn, error=f"Stopped at the limit of {seconds:g} seconds.")
    if turn.outcome == "limit" and turn.error:  # The rest is advice to resume.
        return replace(turn, error=turn.error.partition(" Resume")[0])
    return turn


def _narrate(event: Event, show: Show) -> None:
    if isinstance(event, ToolEnded):
        first = next((v for v in event.call.arguments.values() if isinstance(v, str)), "")
        mark = "  (failed)" if event.result.is_error else ""
        show(f"  > {event.call.name} {' '.join(first.split())[:80]}{mark}")


def snapshot(folder: Path) -> dict[str, str]:
    """The small text files. A link is passed over, since the agent chose where it leads."""
    texts = {}
    paths = (Path(place, name) for place, _, names in os.walk(folder) for name in names)
    for path in islice(paths, _MOST_FILES):
        name = path.relative_to(folder)
        with suppress(OSError, UnicodeDecodeError):
            plain = not path.is_symlink() and path.is_file() and ".git" not in name.parts
            if plain and path.stat().st_size <= _MOST_BYTES:
                texts[str(name)] = path.read_text("utf-8")
    return texts


def changes(before: dict[str, str], after: dict[str, str]) -> str:
    lines: list[str] = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name, "").splitlines(), after.get(name, "").splitlines()
        lines += difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm="")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"... and {len(lines) - _MOST_LINES:,} more lines"]
    return "\n".join(lines or ["No file changed."]) + "\n"
