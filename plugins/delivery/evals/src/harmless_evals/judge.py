"""A task's temporary copy, and the checks that are run on it.

The agent's code runs in a confined process, and what it prints is compared here. So the expected
output is never within that code's reach, and no exit code alone can pass a check.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from harmless_hookspecs import Harness, Value
from harmless_process import Finished, run
from harmless_sandbox import enclosure

from .results import Checked
from .task import BUNDLED, Check, Task

_SECONDS = 60
_MOST_OUTPUT = 1_000_000
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gh", ".config/gcloud"),
    *(".netrc", ".git-credentials", ".npmrc", ".pypirc", ".claude", ".codex", ".grok"),
)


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
