"""`harmless doctor`"""

from collections.abc import Awaitable, Sequence

import click

from harmless_hookspecs import CommandContext, HarmlessError, Model, columns, printable
from harmless_plumbing import json_option

from .examining import Result, describe, examine, results_of
from .probing import Abilities, ModelRecord, load_records, measure, probe
from .ranking import Candidate, memory, rank

_MOST_TRIED = 3

_WORDS = {True: "yes", False: "no", None: "?"}


@click.group(invoke_without_command=True)
@click.option("--deep", is_flag=True, help="Also try the model. This spends a few tokens.")
@json_option
@click.pass_context
def doctor(call: click.Context, deep: bool, as_json: bool) -> Awaitable[int] | None:
    """Check the installation, settings and connections, and say how to mend each fault."""
    if call.invoked_subcommand is None:
        return _examine(call.obj, deep, as_json)
    if deep or as_json:
        raise click.UsageError("Put options after the subcommand, which takes no --deep.")
    return None


@doctor.command()
@click.argument("models", nargs=-1)
@click.option("--runs", type=click.IntRange(1, 20), default=3, help="Requests after the warm-up.")
@json_option
@click.pass_obj
async def bench(context: CommandContext, models: tuple[str, ...], runs: int, as_json: bool) -> None:
    """Time the MODELS, or the one in use. This spends a few tokens."""
    harness = context.harness
    chosen = [await harness.find_model(name) for name in models] or [await _in_use(context)]
    for model in chosen:
        if not as_json:
            context.print(printable(f"Sending {model} {runs + 1} requests, which spends tokens."))
        await measure(harness, model, runs)
    records = load_records(harness)
    found = [records[str(model)] for model in chosen]
    context.show(found, _records_table(found), as_json=as_json)


@doctor.command("models")
@json_option
@click.pass_obj
def show_models(context: CommandContext, as_json: bool) -> None:
    """Show what earlier probes and benchmarks found."""
    records = list(load_records(context.harness).values())
    nothing = "No model has been tried. Run `harmless doctor --deep` or `harmless doctor bench`."
    context.show(records, _records_table(records) if records else nothing, as_json=as_json)


@doctor.command()
@json_option
@click.pass_obj
async def recommend(context: CommandContext, as_json: bool) -> None:
    """Rank the local servers' models for this machine."""
    ranked = await rank(context.harness)
    best = ranked[0].model if ranked[0].usable else None
    verdict = (
        f"The first choice is {best}. `harmless doctor autotune` tries it."
        if best
        else "None both fits and calls tools. Download a smaller model that calls tools."
    )
    heading = f"This machine has {_gibibytes(memory())} of memory, not counting a graphics card's."
    text = f"{heading}\n\n{_ranking_table(ranked)}\n\n{printable(verdict)}"
    context.show({"memory": memory(), "best": best, "models": ranked}, text, as_json=as_json)


@doctor.command()
@click.argument("verb", required=False, type=click.Choice(["apply"]), metavar="[apply]")
@json_option
@click.pass_obj
async def autotune(context: CommandContext, verb: str | None, as_json: bool) -> None:
    """Find the best local model that passes a probe. With `apply`, make it your default."""
    harness = context.harness
    model = await _best_proven(context, quiet=as_json)
    path = None
    text = f"{model} is the best that calls tools. `harmless doctor autotune apply` saves it."
    if verb:
        path = harness.save_setting("model", model)
        if context.session:
            await context.session.use(model)
        text = f"Saved {model} as the model in {path}."
        text += " This session uses it now." if context.session else ""
        if (source := harness.source_of("model")) != "user":
            text += f" Here, the {source} setting still outranks it."
    context.show({"model": model, "saved_in": path}, printable(text), as_json=as_json)


async def _examine(context: CommandContext, deep: bool, as_json: bool) -> int:
    results = await examine(context.harness, context.session)
    if deep:
        results += await _probe_in_use(context, quiet=as_json)
    healthy = all(result.level != "fault" for result in results)
    context.show({"ok": healthy, "findings": results}, describe(results), as_json=as_json)
    return 0 if healthy else 1


async def _probe_in_use(context: CommandContext, *, quiet: bool) -> list[Result]:
    try:
        model = await _in_use(context)
    except HarmlessError:
        return []  # The check of the model has said why.
    if not quiet:
        context.print(printable(f"Sending {model} up to 3 short requests, which spends tokens.\n"))
    return results_of(context.harness, "deep", await probe(context.harness, model))


async def _best_proven(context: CommandContext, *, quiet: bool) -> str:
    harness = context.harness
    for candidate in [model for model in await rank(harness) if model.usable][:_MOST_TRIED]:
        if not candidate.probed:
            if not quiet:
                context.print(printable(f"Trying {candidate.model}."))
            findings = await probe(harness, await harness.find_model(candidate.model))
            if faults := [finding for finding in findings if finding.level == "fault"]:
                if not quiet:
                    context.print(f"  {results_of(harness, '', faults)[0].text}")
                continue
        record = load_records(harness)[candidate.model]
        if record.abilities and record.abilities.tool_calls:
            return candidate.model
    raise HarmlessError(
        "No local model was found that fits and calls tools, so nothing was changed. "
        "See `harmless doctor recommend`."
    )


async def _in_use(context: CommandContext) -> Model:
    return await (context.session.model() if context.session else context.harness.find_model())


def _gibibytes(size: int | None) -> str:
    return f"{size / 2**30:.1f} GiB" if size else "?"


def _records_table(records: Sequence[ModelRecord]) -> str:
    rows = [
        ["MODEL", "STREAMS", "USAGE", "TOOLS", "WARM-UP", "FIRST", "TOTAL", "TOKENS/S", "UPDATED"]
    ]
    for record in records:
        can, speed = record.abilities or Abilities(), record.speed
        times = (speed.warm_up, speed.first_token, speed.total) if speed else (None,) * 3
        rows.append(
            [
                record.model,
                *(_WORDS[able] for able in (can.streaming, can.usage, can.tool_calls)),
                *("?" if seconds is None else f"{seconds:.2f} s" for seconds in times),
                str((speed and speed.tokens_per_second) or "?"),
                record.updated_at[:10],
            ]
        )
    return printable(columns(rows))


def _ranking_table(candidates: Sequence[Candidate]) -> str:
    rows = [["MODEL", "WEIGHTS", "FITS", "WINDOW", "TOOLS", "TOKENS/S"]]
    rows += [
        [
            model.model,
            _gibibytes(model.size),
            _WORDS[model.fits],
            str(model.window or "?"),
            _WORDS[model.tool_calls] + (" (probed)" if model.probed else ""),
            str(model.tokens_per_second or "?"),
        ]
        for model in candidates
    ]
    return printable(columns(rows))
