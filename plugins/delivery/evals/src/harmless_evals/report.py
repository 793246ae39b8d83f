"""Results as text."""

from collections.abc import Sequence

from harmless_hookspecs import Harness, Usage, counted
from harmless_plumbing import Shown

from .results import Entry, Result, Setup, Totals, recorded, results_file, totals
from .task import Task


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
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
    tokens = f"{about}{usage.input:,} tokens in, {about}{usage.output:,} out"
    return f"{counted(steps, 'step')}, {tokens}, {cost}, {seconds:.1f} s"
