"""`harmless eval` and `/play`: running tasks one after another, and reporting on them."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import click

from harmless_hookspecs import CommandContext, ConfigError, Harness, Restrictions, printable
from harmless_plumbing import Shown, Verb
from harmless_sandbox import enclosure

from .results import (
    Entry,
    Result,
    Setup,
    record,
    result_lines,
    score,
    task_list,
    totals,
    totals_line,
)
from .task import BUNDLED, Task, bundled_tasks, find_task
from .trial import attempt, require_guards, verify

_SECONDS = 600

_model = click.option("--model", metavar="CONNECTION/MODEL", help="The model to try.")
_STEPS = 40


@click.command("eval", cls=Verb)
@click.argument("words", nargs=-1, metavar="[NAME|FILE]...")
@_model
@click.option(
    "--max-steps", type=click.IntRange(1), metavar="N", help="Requests for each task (40)."
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=_SECONDS,
    metavar="SECONDS",
    help=f"Time for each task ({_SECONDS}).",
)
@click.option("--list", "listing", is_flag=True, help="Name the tasks, and run none.")
@click.option(
    "--verify", is_flag=True, help="With no model: does each fail untouched, and pass patched?"
)
async def evaluate(
    context: CommandContext,
    words: tuple[str, ...],
    model: str | None,
    max_steps: int | None,
    timeout: int,
    listing: bool,
    verify: bool,
    as_json: bool,
) -> Shown:
    """Score a model on small coding tasks, or with no name on all of them."""
    tasks = choose(context, words)
    if listing:
        return task_list(tasks)
    if verify:
        return await verify_tasks(context, tasks, as_json=as_json)
    return await run_tasks(
        context, tasks, model=model, steps=max_steps, seconds=timeout, as_json=as_json
    )


@click.command(cls=Verb)
@click.argument("word", required=False, metavar="[NAME|FILE|score]")
@_model
async def play(
    context: CommandContext, word: str | None, model: str | None, as_json: bool
) -> Shown:
    """Watch the model do a task in a temporary copy.

    With no name, list the tasks. `score` compares the results so far.
    """
    if word is None:
        advice = "\nWatch one with `/play NAME`. `/play score` shows the results."
        return task_list(choose(context, []), advice)
    if word.lower() == "score":
        return score(context.harness)
    tasks = choose(context, [word])
    return await run_tasks(
        context, tasks, model=model, steps=None, seconds=_SECONDS, as_json=as_json, narrate=True
    )


def choose(context: CommandContext, words: Sequence[str]) -> list[Task]:
    start = context.session.cwd if context.session else context.harness.project
    return [find_task(word, start) for word in words] or bundled_tasks()


async def run_tasks(
    context: CommandContext,
    tasks: Sequence[Task],
    *,
    model: str | None,
    steps: int | None,
    seconds: float,
    as_json: bool,
    narrate: bool = False,
) -> Shown:
    harness = context.harness
    backend = await _sandbox(harness)
    restrictions, setup = await _setup(context, model, steps)
    budget = restrictions.setting("budget")

    def say(text: str) -> None:
        if not as_json:
            context.print(printable(harness.scrub(text)))

    say(f"{setup.model}, in a temporary copy under {backend}.")
    width = max(len(task.name) for task in tasks)
    results: list[Result] = []
    for task in tasks:
        spent = totals(results).usage.cost
        if stop := _reason_to_stop(results, budget):
            result = Result(task.name, "error", f"Not run: {stop}.")
        else:
            if budget is not None:
                restrictions = restrictions.with_setting("budget", budget - (spent or 0))
            if narrate:
                say(f"\n{task.fixture.prompt.strip()}\n")
            result = await attempt(harness, task, restrictions, seconds, say if narrate else None)
        if result.status in ("passed", "failed"):
            source = task.name if task.file.parent == BUNDLED else str(task.file)
            now = datetime.now(UTC).isoformat(timespec="seconds")
            record(harness, Entry(1, now, source, setup, result))
        results.append(result)
        say(result_lines(result, width))
    facts = {"model": setup.model, "effort": setup.effort, "plugins": setup.plugins}
    return _conclude(results, facts | {"sandbox": backend, "hidden": True})


async def verify_tasks(context: CommandContext, tasks: Sequence[Task], *, as_json: bool) -> Shown:
    await _sandbox(context.harness)
    width = max(len(task.name) for task in tasks)
    results = []
    for task in tasks:
        results.append(await verify(context.harness, task))
        if not as_json:
            context.print(printable(result_lines(results[-1], width)))
    return _conclude(results, {})


def _conclude(results: Sequence[Result], facts: Mapping[str, object]) -> Shown:
    total = totals(results)
    ok = total.passed > 0 and not (total.failed or total.errors)
    data = {"version": 1, "ok": ok, **facts, "totals": total, "results": results}
    return Shown(data, "\n" + totals_line(total), 0 if ok else 1)


async def _sandbox(harness: Harness) -> str:
    harness.require_valid_settings()
    require_guards(harness)
    try:
        walls = await enclosure(harness, [])
    except ConfigError as error:
        cause = str(error).partition(" Mend that")[0]  # Its advice is to go without.
        raise ConfigError(f"{cause} Mend that: tasks run a model's code, and need it.") from None
    return walls.backend


async def _setup(
    context: CommandContext, model: str | None, steps: int | None
) -> tuple[Restrictions, Setup]:
    harness, session = context.harness, context.session
    chosen = str(await (session.model() if session and not model else harness.find_model(model)))
    restrictions = harness.restrictions().with_setting("model", chosen)
    steps = steps or restrictions.setting("max_steps") or _STEPS
    restrictions = restrictions.with_setting("max_steps", steps)
    if session and session.effort:
        restrictions = restrictions.with_setting("effort", session.effort)
    # A project's own plugins do not load in a copy.
    plugins = [p.name for p in harness.plugins if p.status == "loaded" and p.source != "project"]
    return restrictions, Setup(chosen, restrictions.setting("effort"), tuple(sorted(plugins)))


def _reason_to_stop(results: Sequence[Result], budget: float | None) -> str | None:
    spent = totals(results).usage.cost
    if budget is not None and spent is None:
        return "the budget cannot be kept, because the model's price is unknown"
    if budget is not None and spent is not None and spent >= budget:
        return f"the budget of ${budget:g} is spent"
    if any(result.status == "error" and not result.usage.input for result in results):
        return "the model did not answer"
    return None
