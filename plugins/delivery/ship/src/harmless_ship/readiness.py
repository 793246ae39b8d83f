"""Whether a change is ready to ship, and the record of each commit made or tested here."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from harmless_checks import find_checks, run_checks
from harmless_core import NewerFormat
from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    Session,
    Value,
    counted,
    printable,
)
from harmless_plumbing import JsonFile

from .gate import agreed, unapproved
from .hazards import EXEMPT, Hazard, scan_staged, scan_unpushed, scan_work_tree
from .repository import Change, Repository, unpushed

Tests = Literal["passed", "failed", "not run"]
Part = Literal["work tree", "staged", "unpushed"]
EVERYTHING: tuple[Part, ...] = ("work tree", "staged", "unpushed")
_MOST_LISTED = 20


class ShipRecord(Value, frozen=True):
    commit: str
    branch: str
    tests: Tests
    """Of a work tree that held this commit and nothing else."""
    at: str
    version: Literal[1] = 1


def record_path(harness: Harness, commit: str) -> Path:
    return harness.data_dir / "ship" / harness.project_key / f"{commit}.json"


def save_record(harness: Harness, commit: str, branch: str, tests: Tests) -> Path:
    record = ShipRecord(commit, branch, tests, datetime.now(UTC).isoformat(timespec="seconds"))
    file = JsonFile(record_path(harness, commit), ShipRecord)
    try:
        file.read(on_damage=harness.log)
        file.write(record)
    except NewerFormat as error:
        harness.warn(str(error))
    return file.path


def recorded_tests(harness: Harness, commit: str) -> Tests:
    advice = "It is ignored, and --tests replaces it."
    try:
        if record := JsonFile(record_path(harness, commit), ShipRecord, advice=advice).read():
            return record.tests
    except ConfigError as error:
        harness.warn(str(error))
    return "not run"


class Readiness(Value, frozen=True):
    verdict: Literal["ready", "needs review", "blocked"]
    branch: str
    head: str
    remote: str
    base: str
    unpushed: int
    behind: int
    changes: tuple[Change, ...]
    tests: Tests
    checks: tuple[str, ...]
    blockers: tuple[str, ...]
    warnings: tuple[str, ...]
    hazards: tuple[Hazard, ...]
    record: str | None


async def assess(
    repository: Repository,
    parts: Sequence[Part] = EVERYTHING,
    *,
    tests: bool = False,
    yes: bool = False,
    remote: str | None = None,
) -> Readiness:
    harness = repository.session.harness
    branch, head = await repository.branch(), await repository.resolve("HEAD")
    remote = await repository.remote(branch, remote)
    # First, because what the tests leave behind would be committed too.
    outcome, checks = await _run_tests(repository.session, yes) if tests else ("not run", ())
    base, changes = await repository.base(remote), await repository.changes()
    if head and not changes:
        if outcome != "not run":
            save_record(harness, head, branch, outcome)
        outcome = recorded_tests(harness, head)
    hazards = await scan_work_tree(repository) if changes and "work tree" in parts else []
    if "staged" in parts and any(change.staged for change in changes):
        hazards += [found for found in await scan_staged(repository) if found not in hazards]
    ahead = await repository.count(*unpushed(remote)) if head else 0
    if ahead and "unpushed" in parts:
        hazards += await scan_unpushed(repository, remote)
    there = head and await repository.resolve(f"refs/remotes/{remote}/{branch}")
    behind = await repository.count(f"HEAD..{there}") if there else 0

    blockers = [f"{change.path} is not merged" for change in changes if change.unmerged]
    if operation := await repository.unfinished():
        blockers.append(f"a {operation} is under way: finish or abort it with git")
    elif not branch:
        blockers.append("HEAD is on no branch: make one with `git switch -c NAME`")
    if outcome == "failed":
        blockers.append("the tests failed: mend them, and give --tests again")
    blockers += map(str, hazards)
    doubts = {
        f"{counted(len(changes), 'file')} not committed": changes,
        f"{branch} is the base branch": branch and branch == base,
        f"{counted(behind, 'commit')} behind {remote}/{branch}": behind,
        "no remote to push to": not remote,
    }
    warnings = tuple(text for text, holds in doubts.items() if holds)
    settled = outcome == "passed" and not warnings
    record = record_path(harness, head)
    return Readiness(
        verdict="blocked" if blockers else "ready" if settled else "needs review",
        branch=branch,
        head=head,
        remote=remote,
        base=base,
        unpushed=ahead,
        behind=behind,
        changes=changes,
        tests=outcome,
        checks=checks,
        blockers=tuple(blockers),
        warnings=warnings,
        hazards=tuple(hazards),
        record=str(record) if record.exists() else None,
    )


async def _run_tests(session: Session, yes: bool) -> tuple[Tests, tuple[str, ...]]:
    if not (checks := await find_checks(session)):
        raise HarmlessError("--tests found no tests to run. See `/test discover`.")
    with agreed(*(check.command for check in checks if yes)):
        results = await run_checks(session, checks)
    if refused := next((result for result in results if result.refused), None):
        if refused.unapproved:
            raise unapproved(refused.check.command, yes)
        raise HarmlessError(printable(refused.summary))
    summaries = tuple(result.summary for result in results)
    return "passed" if all(result.passed for result in results) else "failed", summaries


def stop_at(blockers: Sequence[object], hazards: Sequence[Hazard], undone: str) -> None:
    if blockers:
        lines = [f"Nothing was {undone}:", *bullets(blockers), *_advice(hazards)]
        raise HarmlessError(printable("\n".join(lines)))


def describe(state: Readiness) -> str:
    staged = sum(change.staged for change in state.changes)
    lines = [
        f"{state.verdict.capitalize()}: {state.branch or 'no branch'}",
        f"Changes: {counted(len(state.changes), 'file')}, {staged} staged",
        *bullets([f"{change.status} {change.path}" for change in state.changes], ""),
        f"To push: {counted(state.unpushed, 'commit')}",
        f"Tests: {state.tests}{' (--tests runs them)' * (state.tests == 'not run')}",
        *bullets(state.checks),
    ]
    for title, items in ("Blockers:", state.blockers), ("Warnings:", state.warnings):
        lines += [title, *bullets(items)] if items else []
    return printable("\n".join([*lines, *_advice(state.hazards)]))


def _advice(hazards: Sequence[Hazard]) -> list[str]:
    lines = [f"Take it out. If it belongs, put {EXEMPT} on its line or the file in ship.unscanned."]
    if any(hazard.commit for hazard in hazards):
        lines.append("A push sends every commit, so rewrite the one that is named.")
    return lines if hazards else []


def bullets(items: Sequence[object], mark: str = "- ") -> list[str]:
    lines = [f"  {mark}{item}".replace("\n", "\\n") for item in items[:_MOST_LISTED]]
    return lines + [f"  and {len(items) - len(lines)} more"] * (len(items) > len(lines))
