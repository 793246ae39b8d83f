"""Which of the project's checks have run since the last edit, going by the record."""

from collections.abc import Iterator

from msgspec import Struct

from harmless_cmdline import Command, analyse
from harmless_hookspecs import Session, background_jobs

from .settings import SupervisorSettings
from .watch import Ran, Watch


class Check(Struct, frozen=True):
    command: str
    ran: Ran | None
    """Its latest run."""


async def checks_since_edit(session: Session, watch: Watch) -> list[Check]:
    named = await session.harness.hooks.collect("project_checks", session=session)
    own = session.harness.settings(SupervisorSettings).checks
    return [
        Check(command, next((r for r in reversed(watch.since_edit) if _covers(r, command)), None))
        for command in dict.fromkeys([*own, *(command for answer in named for command in answer)])
    ]


def report(session: Session, checks: list[Check]) -> tuple[str, bool]:
    """A line for the user, and whether every check passed."""
    jobs = {job.id: job.exit_code for job in background_jobs(session)}
    parts, passed = [], True
    for check in checks:
        if (ran := check.ran) is None:
            code = None
            parts.append(f"`{check.command}` did not run")
        else:
            code = jobs.get(ran.job or "", ran.exit_code)
            ending = "has not finished" if code is None else f"exited with {code}"
            # The whole line, since the exit code of `pytest | tail` is not pytest's.
            parts.append(f"`{' '.join(ran.run.command.split())}` {ending}")
        passed &= code == 0
    return f"Checks after the last edit: {'; '.join(dict.fromkeys(parts))}.", passed


def _covers(ran: Ran, check: str) -> bool:
    """Whether the line runs each program of the check, perhaps with more arguments."""
    found = list(_programs(ran.run.command, ran.run.cwd))
    wanted = _programs(check, ran.run.cwd)
    return all(any(words[: len(start)] == start for words in found) for start in wanted)


def _programs(line: str, cwd: str) -> Iterator[tuple[str, ...]]:
    return (_words(c) for c in analyse(line, cwd).commands if c.words and not c.launches)


def _words(command: Command) -> tuple[str, ...]:
    program, rest = command.program or command.words[0], command.words[1:]
    return rest[1:] if program.startswith("python") and rest[:1] == ("-m",) else (program, *rest)
