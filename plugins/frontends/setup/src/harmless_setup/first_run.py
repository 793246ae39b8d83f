"""`harmless setup`"""

from collections.abc import Iterator

import click

import harmless_auth
from harmless_hookspecs import Choice, CommandContext, HarmlessError, Harness, Provider, printable

from .asking import Unanswered, pick
from .own_server import PROVIDER, add_server
from .picking import current_model, facts, pick_model, save_default
from .readiness import Readiness, readiness_of_all

_SIGN_IN = Choice("sign-in", "Sign in", note="with a subscription")
_KEY = Choice("key", "Enter an API key", note="of any vendor")
_SERVER = Choice("address", "Use my own server", note="any that is OpenAI-compatible")
_DEMO = Choice("demo", "Watch the demo", note="needs no key and no network")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print what is found as JSON, and stop.")
@click.pass_obj
async def setup(context: CommandContext, as_json: bool) -> None:
    """Find or add a way to reach a model, and make it the default."""
    harness = context.harness
    harness.require_valid_settings()
    if as_json:
        context.show(await readiness_of_all(harness), "", as_json=True)
        return
    reference = None
    while reference is None:
        rows = await readiness_of_all(harness)
        try:
            way = await pick(
                context, "How should Harmless reach a model?", await _ways(harness, rows)
            )
        except Unanswered as stop:
            lines = (
                _advice(harness, rows, "login" in await harness.commands())
                if stop.by_nobody
                else ["/setup starts this again."]
            )
            context.print(printable("\n".join(lines)))
            return
        try:
            reference = await _follow(context, way, rows)
        except Unanswered:
            continue
        except HarmlessError as error:
            context.print(printable(harness.scrub(str(error))))
    chosen = await harness.find_model(reference)
    save_default(context, "model", str(chosen))
    if context.session:
        await context.session.use(str(chosen))
    then = "/model chooses another." if context.session else "Run `harmless` to start."
    context.print(printable(f"Using {chosen} ({facts(chosen.info)}).\n{then}"))


async def _ways(harness: Harness, rows: list[Readiness]) -> list[Choice]:
    commands = await harness.commands()
    providers = await harness.hooks.merge("register_providers", Provider, harness=harness)
    offered = {
        _SIGN_IN: any(row.sign_in for row in rows),
        _KEY: "login" in commands and any(row.key_variable for row in rows),
        _SERVER: PROVIDER in providers,
        _DEMO: "demo" in commands,
    }
    found = [row.as_choice() for row in rows if row.state == "ready"]
    # A connection may have the name of one of the other ways.
    ways = [Choice(f"use {c.key}", f"Use {c.label}", note=c.note) for c in found]
    if not (ways := ways + [way for way, available in offered.items() if available]):
        raise HarmlessError("\n".join(_advice(harness, rows, "login" in await harness.commands())))
    return ways


async def _follow(context: CommandContext, way: str, rows: list[Readiness]) -> str | None:
    """The model that this way leads to, if any."""
    if way == _DEMO.key:
        demo = (await context.harness.commands())["demo"]()
        with demo.make_context("demo", [], obj=context) as parsed:
            running = demo.invoke(parsed)
        await running
        return None
    current = await current_model(context)
    if way == _SERVER.key:
        name = await add_server(context)
    elif way == _SIGN_IN.key:
        vendors = [Choice(r.connection, r.connection, note=r.sign_in) for r in rows if r.sign_in]
        await harmless_auth.log_in(context, name := await pick(context, "Where?", vendors))
    elif way == _KEY.key:
        vendors = [
            Choice(r.connection, r.connection, note=r.key_variable) for r in rows if r.key_variable
        ]
        await harmless_auth.log_in(context, name := await pick(context, "Whose?", vendors), "key")
    else:
        name = way.removeprefix("use ")
    return await pick_model(context, name, current)


def _advice(harness: Harness, rows: list[Readiness], can_log_in: bool) -> Iterator[str]:
    if ready := [row for row in rows if row.state == "ready"]:
        yield from (f"Found {row.connection}: {row.note}." for row in ready)
        yield "`harmless models` lists the models."
    else:
        yield "No key, login or local server was found. Do one of these:"
        if variables := [row.key_variable for row in rows if row.key_variable]:
            yield f"  Set a key in the environment, such as {' or '.join(variables[:2])}."
        if can_log_in:
            yield "  Sign in, or store a key: `harmless login CONNECTION`."
        if any(row.connection == "ollama" for row in rows):
            yield "  Start Ollama, LM Studio, llama.cpp, MLX or vLLM."
        yield f"  Add [connections.NAME] to {harness.config_dir / 'config.toml'}."
    yield "`harmless model CONNECTION/MODEL` saves the default."
