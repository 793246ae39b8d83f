"""Signing a connection in, by whichever way it has. One more account is one more connection."""

import asyncio
import re
from contextlib import suppress

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    Connection,
    HarmlessError,
    Harness,
    Question,
    printable,
    replace,
)

from .flows import Flow, Method, is_private, origin
from .keys import LONGEST_KEY
from .person import Cancelled, ask_secret, read_piped
from .report import known_name, status
from .store import Key, Login, Store
from .tokens import borrow
from .vendors import all_flows, flow_for


async def log_in(
    context: CommandContext,
    name: str,
    method: Method | None = None,
    *,
    save_as: str | None = None,
    accepted: bool = False,
) -> None:
    """Sign in, or store a key. Raises `HarmlessError`, having stored nothing, if that fails.

    `save_as` names a new connection like this one. `accepted` answers the vendor's notice.
    """
    harness = context.harness
    harness.require_valid_settings()
    connection = (await harness.connections())[await known_name(harness, name)]
    if save_as is not None:
        await _check_new_name(harness, save_as)
    if not origin(connection.base_url):
        raise ConfigError(f"Set connections.{name}.base_url to an http(s):// address first.")
    store, flow = Store(harness, save_as or name), await flow_for(harness, connection)
    held: dict[str, Key | Login]
    if method == "key" or (method is None and not (flow and flow.methods)):
        if not (method or flow) and (reason := await _elsewhere(harness, name, connection)):
            context.print(f"{reason} Without that, it takes an API key.")
        held = {"key": await _key(context, store.name, connection)}
    else:
        flow = await _usable(harness, name, connection, flow, method)
        await _show_notice(context, flow, accepted=accepted)
        try:
            held = {"login": await _login(context, store, flow, method)}
        except (Cancelled, ConfigError):
            raise
        except HarmlessError as error:
            again = f"harmless login {name}" + (f" --as {save_as}" if save_as else "")
            raise HarmlessError(f"{error} Nothing was stored. To retry: `{again}`.") from None
    if save_as:
        await _add_connection(context, save_as, name)
    await asyncio.to_thread(store.change, **held)
    await _confirm(context, store, is_key="key" in held)


async def _usable(
    harness: Harness, name: str, connection: Connection, flow: Flow | None, method: Method | None
) -> Flow:
    instead = f"For an API key, run `harmless auth set {name}`."
    if flow is None:
        reason = await _elsewhere(harness, name, connection) or f"{name} has no sign-in."
        raise ConfigError(f"{reason} {instead}")
    table = f"[auth.flows.{flow.name}]"
    needed = ("client_id", "authorize_url", "token_url", "redirect_uri")
    if missing := [field for field in needed if not getattr(flow, field)]:
        raise ConfigError(
            f"This sign-in needs an OAuth client that was issued to you: set {', '.join(missing)} "
            f"under {table}. {instead}"
        )
    if not all(is_private(flow.address(url)) for url in (flow.authorize_url, flow.token_url)):
        raise ConfigError(f"The addresses under {table} must start with https://.")
    if method and method not in flow.methods:
        raise ConfigError(f"{name} has no --{method}. It has --{', --'.join(flow.methods)}.")
    return flow


async def _elsewhere(harness: Harness, name: str, connection: Connection) -> str | None:
    """Why the vendor's sign-in does not serve a connection with another address."""
    for flow in (await all_flows(harness)).values():
        if flow.provider == connection.provider and flow.methods:
            return (
                f"{name} leads to {origin(connection.base_url)}, but this vendor's tokens go only "
                f"to {flow.api}. To sign in, set auth.flows.{flow.name}.api to the former."
            )
    return None


async def _show_notice(context: CommandContext, flow: Flow, *, accepted: bool) -> None:
    if flow.notice and accepted:
        context.print(flow.notice)
    elif flow.notice:
        answer = await context.ask(Question("Go on?", detail=flow.notice, person_only=True))
        if answer.by == "nobody":
            raise ConfigError(f"{flow.notice} To accept this, pass --yes. For a key, pass --key.")
        if not answer.accepted:
            raise Cancelled("To use an API key, pass --key.")


async def _login(context: CommandContext, store: Store, flow: Flow, method: Method | None) -> Login:
    lent = Login(flow.name, origin(flow.api), borrowed=True)
    if method == "borrow":
        borrow(context.harness, store.name, flow, lent)
        return lent
    if method is None and await _agrees_to_borrow(context, store.name, flow, lent):
        return lent
    # These import authlib, which is slow.
    from .browser import PortBusy, by_browser  # noqa: PLC0415
    from .device import by_device  # noqa: PLC0415
    from .issuer import Refused  # noqa: PLC0415

    login = Login(flow.name, origin(flow.api), client_id=flow.client_id)
    login = replace(login, token_url=flow.address(flow.token_url))
    earlier = store.read_or_empty().login
    if flow.issues_client and earlier and earlier.token_url == login.token_url:
        login = replace(login, client_id=earlier.client_id)
    if (method := method or flow.methods[0]) == "device":
        return await by_device(context, flow, login)
    try:
        return await by_browser(context, flow, login, listen=method == "browser")
    except PortBusy as busy:
        context.print(f"{busy} Going on without it.")
    if flow.device:
        try:
            return await by_device(context, flow, login)
        except Refused as error:
            if error.status != 404:
                raise
    return await by_browser(context, flow, login, listen=False)


async def _agrees_to_borrow(context: CommandContext, name: str, flow: Flow, lent: Login) -> bool:
    if not (other := flow.other_program):
        return False
    try:
        account = borrow(context.harness, name, flow, lent).account
    except HarmlessError:
        return False
    question = Question(
        f"The {other.title} is signed in{account and f' as {account}'}. Use its token?",
        detail=f"Harmless would read {other.path} for each request, and never change it. "
        f"The token lasts for as long as `{other.program}` keeps it fresh.",
        person_only=True,
    )
    return (await context.ask(question)).accepted


async def _key(context: CommandContext, name: str, connection: Connection) -> Key:
    address = origin(connection.base_url)
    key = await ask_secret(context, f"The API key for {name}, at {address} (hidden):")
    if key is None and not (key := await read_piped(context)):
        raise ConfigError(f"No key was given. Pipe it in: `harmless auth set {name} < FILE`.")
    if not key:
        raise Cancelled
    if len(key) > LONGEST_KEY or " " in key or not (key.isascii() and key.isprintable()):
        raise ConfigError(
            f"That was not stored: a key is one word of up to {LONGEST_KEY:,} ASCII characters. "
            "Copy it again, with nothing around it."
        )
    return Key(address, key)


async def _confirm(context: CommandContext, store: Store, *, is_key: bool) -> None:
    name, row = store.name, await status(context.harness, store.name)
    if not is_key:
        context.print(f"Signed in to {name}{row.account and f' as {printable(row.account)}'}.")
    else:
        context.print(f"Stored the key for {name} in {store.path}.")
        if row.source == "login":
            logout = context.harness.hint(f"`harmless logout {name}`")
            context.print(f"The login comes first. To use the key, run {logout}.")
        elif row.source == "environment":
            context.print(f"{row.place} comes first, for as long as it is set.")
    with suppress(HarmlessError):
        session = context.session
        model = await (session.model() if session else context.harness.find_model())
        if model.connection != name:
            picks = not context.in_shell and "backend" in await context.harness.commands()
            how = f"/backend {name}" if picks else f"--model {name}"
            context.print(f"The model is still {model}. To use this connection: {how}")


async def _check_new_name(harness: Harness, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][\w-]{0,63}", name, re.ASCII):
        raise ConfigError("A name starts with a letter, and has up to 64 letters, digits, - and _.")
    # Some file systems would give names that differ in case the same file.
    for taken in await harness.connections():
        if taken.lower() == name.lower():
            raise ConfigError(
                f"{taken} exists. Run `harmless login {taken}`, or pick another name."
            )


async def _add_connection(context: CommandContext, name: str, like: str) -> None:
    harness = context.harness
    connection, default = (await harness.connections())[like], await _guessed_default(harness)
    # With a variable of its own, it never falls back on the first account's key.
    fields: dict[str, object] = {
        "provider": connection.provider,
        "api_key_env": f"{name.upper().replace('-', '_')}_API_KEY",
    }
    for field in ("base_url", "default_model", "context_window", "idle_timeout"):
        if like != connection.provider or _is_set(harness, f"connections.{like}.{field}"):
            fields[field] = getattr(connection, field)
    fields |= {f"options.{key}": value for key, value in connection.options.items()}
    for key, value in fields.items():
        if value is not None:
            path = harness.save_setting(f"connections.{name}.{key}", value)
    context.print(f"Added the connection {name} to {path}.")
    if default and default != await _guessed_default(harness):
        harness.save_setting("model", default)
        context.print(f"Set model = {default!r} there, so that it stays the default.")


def _is_set(harness: Harness, key: str) -> bool:
    return harness.source_of(key) != "default"


async def _guessed_default(harness: Harness) -> str | None:
    with suppress(HarmlessError):
        if not _is_set(harness, "model"):
            return (await harness.find_model()).connection
    return None
