"""What came of each task, the file in which that is kept, and how it reads as text."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

import msgspec

from harmless_hookspecs import Harness, Usage, Value, counted, to_json
from harmless_plumbing import Shown

from .task import Task

Status = Literal["passed", "failed", "skipped", "error"]


class Checked(Value, frozen=True):
    name: str
    passed: bool
    problem: str = ""


class Result(Value, frozen=True):
    shown_as: ClassVar = {"session": "session_id"}
    task: str
    status: Status
    reason: str = ""
    """Why it was skipped, or why the turn ended early."""
    checks: tuple[Checked, ...] = ()
    steps: int = 0
    usage: Usage = Usage(cost=0)
    seconds: float = 0
    refused_calls: int = 0
    session: str | None = None


class Setup(Value, frozen=True):
    """What is being compared."""

    model: str
    effort: str | None
    plugins: tuple[str, ...]


class Totals(Value, frozen=True):
    passed: int
    failed: int
    skipped: int
    errors: int
    steps: int
    usage: Usage
    seconds: float


class Entry(Value, frozen=True):
    version: Literal[1]
    time: str
    source: str
    """The name of a bundled task, or the path of a file."""
    setup: Setup
    result: Result


def totals(results: Sequence[Result]) -> Totals:
    statuses = [result.status for result in results]
    return Totals(
        passed=statuses.count("passed"),
        failed=statuses.count("failed"),
        skipped=statuses.count("skipped"),
        errors=statuses.count("error"),
        steps=sum(result.steps for result in results),
        usage=sum((result.usage for result in results), Usage(cost=0)),
        seconds=round(sum(result.seconds for result in results), 2),
    )


def results_file(harness: Harness) -> Path:
    return harness.data_dir / "evals" / "results.jsonl"


def record(harness: Harness, entry: Entry) -> None:
    path = results_file(harness)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        # A line that was cut short must not take this one with it.
        start = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(start + to_json(entry).encode() + b"\n")


def recorded(harness: Harness) -> tuple[list[Entry], list[int]]:
    """The entries, oldest first, and the numbers of the lines that cannot be read."""
    path = results_file(harness)
    lines = path.read_text("utf-8-sig", "replace").split("\n") if path.exists() else []
    entries, damaged = [], []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                entries.append(msgspec.json.decode(line, type=Entry))
        except (ValueError, RecursionError):
            damaged.append(number)
    return entries, damaged


def result_lines(result: Result, width: int) -> str:
    head = f"{result.status:<8}{result.task:<{width}}"
    if result.session:
        head += f"  {_spending(result.steps, result.usage, result.seconds)}"
    notes = [result.reason] if result.reason else []
    if result.status == "failed":
        notes += [f"{check.name}: {check.problem}" for check in result.checks if not check.passed]
    if result.refused_calls:
        notes.append(f"Calls refused: {result.refused_calls}")
    return "\n".join([head.rstrip(), *(f"          {note}" for note in notes)])


def totals_line(total: Totals) -> str:
    tried = total.passed + total.failed + total.errors
    line = f"{total.passed} of {tried} passed"
    line += f", {total.skipped} skipped" if total.skipped else ""
    if total.steps:
        line += f": {_spending(total.steps, total.usage, total.seconds)}"
    return line


def task_list(tasks: Sequence[Task], *advice: str) -> Shown:
    rows = [
        {"name": t.name, "language": t.fixture.language, "about": t.fixture.about} for t in tasks
    ]
    width = max(len(task.name) for task in tasks)
    lines = [f"{row['name']:<{width}}  {row['language']:<10}  {row['about']}" for row in rows]
    return Shown(rows, [*lines, *advice])


def score(harness: Harness) -> Shown:
    entries, damaged = recorded(harness)
    latest: dict[Setup, dict[str, Entry]] = {}
    for entry in entries:
        latest.setdefault(entry.setup, {})[entry.source] = entry
    common = set.intersection(*(set(setup.plugins) for setup in latest)) if latest else set()
    width = max((len(entry.result.task) for entry in entries), default=0)
    scores, blocks = [], []
    for setup, by_source in latest.items():
        results = [by_source[source].result for source in sorted(by_source)]
        total = totals(results)
        scores.append({"setup": setup, "totals": total, "results": results})
        title = setup.model + (f", effort {setup.effort}" if setup.effort else "")
        if others := sorted(set(setup.plugins) - common):
            title += f", with {', '.join(others)}"
        rows = [f"  {result_lines(result, width).splitlines()[0]}" for result in results]
        blocks.append("\n".join([title, *rows, f"  {totals_line(total)}"]))
    blocks = blocks or ["No results yet. Try `/play fix-failing-test` or `harmless eval`."]
    if damaged:
        numbers = ", ".join(map(str, damaged[:20]))
        blocks.append(
            f"Skipped damaged lines of {results_file(harness)}: {numbers}. "
            "A newer Harmless may have written them."
        )
    data = {"version": 1, "scores": scores, "damaged_lines": damaged}
    return Shown(data, "\n\n".join(blocks))


def _spending(steps: int, usage: Usage, seconds: float) -> str:
    about = "~" if usage.estimated else ""
    cost = (
        "cost unknown" if usage.cost is None else f"{'~' * usage.price_estimated}${usage.cost:.4f}"
    )
    tokens = f"{about}{usage.input:,} tokens in, {about}{usage.output:,} out"
    return f"{counted(steps, 'step')}, {tokens}, {cost}, {seconds:.1f} s"
