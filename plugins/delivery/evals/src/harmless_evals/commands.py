"""`harmless eval`, `/play` and `harmless demo`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from . import report, suite
from .demo.performance import perform

_SECONDS = 600

_model = click.option("--model", metavar="CONNECTION/MODEL", help="The model to try.")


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
    tasks = suite.choose(context, words)
    if listing:
        return report.task_list(tasks)
    if verify:
        return await suite.verify_tasks(context, tasks, as_json=as_json)
    return await suite.run_tasks(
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
        return report.task_list(suite.choose(context, []), advice)
    if word.lower() == "score":
        return report.score(context.harness)
    tasks = suite.choose(context, [word])
    return await suite.run_tasks(
        context, tasks, model=model, steps=None, seconds=_SECONDS, as_json=as_json, narrate=True
    )


@click.command(cls=Verb)
async def demo(context: CommandContext) -> None:
    """Watch a failing test get fixed. Needs no key and no network."""
    await perform(context)
