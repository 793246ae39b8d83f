"""`harmless setup`, which may add a connection to a server of the user's own."""

from itertools import count
from urllib.parse import urlsplit

import click

import harmless_auth
from harmless_hookspecs import (
    NO,
    YES,
    Choice,
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    Provider,
    ProviderError,
    printable,
)

from .picking import (
    Readiness,
    Unanswered,
    current_model,
    facts,
    listed_models,
    pick,
    pick_model,
    readiness_of_all,
    save_default,
    typed,
)

_SIGN_IN = Choice("sign-in", "Sign in", note="with a subscription")
_KEY = Choice("key", "Enter an API key", note="of any vendor")
_SERVER = Choice("address", "Use my own server", note="any that is OpenAI-compatible")
_DEMO = Choice("demo", "Watch the demo", note="needs no key and no network")
PROVIDER = "openai-compat"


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
            lines = await _advice(harness, rows) if stop.by_nobody else "/setup starts this again."
            context.print(printable(lines))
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
        raise HarmlessError(await _advice(harness, rows))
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


async def _advice(harness: Harness, rows: list[Readiness]) -> str:
    if lines := [f"Found {row.connection}: {row.note}." for row in rows if row.state == "ready"]:
        lines.append("`harmless models` lists the models.")
    else:
        lines.append("No key, login or local server was found. Do one of these:")
        if variables := [row.key_variable for row in rows if row.key_variable]:
            lines.append(f"  Set a key in the environment, such as {' or '.join(variables[:2])}.")
        if "login" in await harness.commands():
            lines.append("  Sign in, or store a key: `harmless login CONNECTION`.")
        if any(row.connection == "ollama" for row in rows):
            lines.append("  Start Ollama, LM Studio, llama.cpp, MLX or vLLM.")
        lines.append(f"  Add [connections.NAME] to {harness.config_dir / 'config.toml'}.")
    return "\n".join([*lines, "`harmless model CONNECTION/MODEL` saves the default."])


async def add_server(context: CommandContext) -> str:
    """Returns the connection's name. If the user gives up, it is taken out again."""
    harness = context.harness
    question = "The address of your OpenAI-compatible server, such as 127.0.0.1:8080:"
    address = _base_url(await typed(context, question))
    known = await harness.connections()
    if same := [name for name, found in known.items() if found.base_url == address]:
        return same[0]
    names = ("server" if number == 1 else f"server-{number}" for number in count(1))
    name = next(name for name in names if name not in known)
    fields = {f"connections.{name}.provider": PROVIDER, f"connections.{name}.base_url": address}
    try:
        for key, value in fields.items():
            path = harness.save_setting(key, value)
        await _try_out(context, name)
    except BaseException:
        for key in (*fields, f"connections.{name}"):
            harness.save_setting(key, None)
        raise
    context.print(printable(f"Added the connection {name} to {path}."))
    return name


async def _try_out(context: CommandContext, name: str) -> None:
    try:
        await listed_models(context.harness, name)
    except HarmlessError as error:
        # A refusal of a request that had no key at all counts as a mistake in the settings.
        refused = isinstance(error, ProviderError) and error.kind == "auth"
        needs_key = refused or isinstance(error, ConfigError)
        if needs_key and "login" in await context.harness.commands():
            return await harmless_auth.log_in(context, name, "key")
        context.print(printable(context.harness.scrub(str(error))))
        if await pick(context, "Keep this address all the same?", (NO, YES)) == NO.key:
            raise HarmlessError("The server was not added.") from None


def _base_url(text: str) -> str:
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not text.isprintable() or " " in text:
        raise ConfigError("That is not an address. Give one like http://127.0.0.1:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ConfigError("Give the address with no password, ? or #. A key is asked for later.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"
