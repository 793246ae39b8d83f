"""`login`, `logout` and `auth`."""

import asyncio
from typing import Any

import click

from harmless_core import ListingGroup
from harmless_hookspecs import Choice, CommandContext, ConfigError, Question, printable
from harmless_plumbing import json_option, stacked

from .report import Status, known_name, status, statuses
from .signin import log_in
from .store import Store, stored_names

_SOURCES = {"login": "login", "store": "stored key", "command": "command", None: "none"}
_METHODS = {
    "browser": "Sign in with a browser on this machine.",
    "device": "Enter a code on any device.",
    "paste": "Paste the browser's last address, or the code that it shows.",
    "borrow": "Read the token of the vendor's own CLI.",
    "key": "Store an API key instead.",
}
_as_option = click.option(
    "--as", "save_as", metavar="NAME", help="Add another account, as a new connection."
)
# Caught, since click would repeat a stray key in its error.
_no_key_argument = click.argument("extra", nargs=-1, metavar="")
_method_options = stacked(
    *(click.option(f"--{method}", is_flag=True, help=text) for method, text in _METHODS.items())
)


@click.command()
@click.argument("connection", required=False)
@_no_key_argument
@_method_options
@_as_option
@click.option("-y", "--yes", is_flag=True, help="Accept the notice about the vendor's terms.")
@click.pass_obj
async def login(
    context: CommandContext,
    /,
    connection: str | None,
    extra: tuple[str, ...],
    save_as: str | None,
    yes: bool,
    **flags: bool,
) -> None:
    """Sign in to a vendor, or store its key."""
    _refuse_key(extra)
    methods: list[Any] = [method for method in _METHODS if flags[method]]
    if len(methods) > 1:
        raise ConfigError(f"Choose one of --{', --'.join(methods)}.")
    if connection is None:
        rows = sorted(await statuses(context.harness), key=lambda row: not row.sign_in)
        labels = {row.connection: row.sign_in or "API key" for row in rows}
        connection = await _choose(context, "login", labels)
    await log_in(context, connection, *methods, save_as=save_as, accepted=yes)


@click.command()
@click.argument("connection", required=False)
@click.pass_obj
async def logout(context: CommandContext, connection: str | None) -> None:
    """Forget a connection's login."""
    harness = context.harness
    if connection is None:
        logins = {n: Store(harness, n).read_or_empty().login for n in stored_names(harness)}
        labels = {name: held.account for name, held in logins.items() if held}
        if not labels:
            context.print("No connection is signed in.")
            return
        connection = await _choose(context, "logout", labels)
    await _forget(context, connection, "login")


@click.group(cls=ListingGroup, default=["status"])
def auth() -> None:
    """Show, store and remove credentials."""


@auth.command("status")
@click.argument("connection", required=False)
@json_option
@click.pass_obj
async def show_status(context: CommandContext, connection: str | None, as_json: bool) -> None:
    """Show where each connection's credential comes from."""
    harness = context.harness
    rows = [await status(harness, connection)] if connection else await statuses(harness)
    known = [row for row in rows if row.source or row.problem]
    bare = [row for row in rows if row not in known]
    width = max((len(row.connection) for row in known), default=0)
    lines = [f"{row.connection:{width}}  {_described(row)}" for row in known]
    if bare:
        lines.append(f"No credential: {', '.join(row.connection for row in bare)}.")
    if not any(row.source for row in rows):
        lines.append("To sign in or store a key, run `harmless login`.")
    context.show([*known, *bare], printable("\n".join(lines)), as_json=as_json)


@auth.command("set")
@click.argument("connection")
@_no_key_argument
@_as_option
@click.pass_obj
async def set_key(
    context: CommandContext, connection: str, extra: tuple[str, ...], save_as: str | None
) -> None:
    """Store an API key, which is asked for or read from stdin."""
    _refuse_key(extra)
    await log_in(context, connection, "key", save_as=save_as)


@auth.command("clear")
@click.argument("connection")
@click.pass_obj
async def clear_key(context: CommandContext, connection: str) -> None:
    """Forget a stored API key."""
    await _forget(context, connection, "key")


def _refuse_key(extra: tuple[str, ...]) -> None:
    if extra:
        raise ConfigError(
            "Give only the connection's name: the key is asked for, or read from stdin. If you "
            "typed one, it was not stored, but may be in your history, so consider replacing it."
        )


async def _choose(context: CommandContext, verb: str, labels: dict[str, str]) -> str:
    if len(labels) == 1:
        return next(iter(labels))
    choices = tuple(Choice(name, f"{name}: {label}".rstrip(": ")) for name, label in labels.items())
    answer = await context.ask(Question("Which connection?", choices, person_only=True))
    if not answer.choice:
        raise ConfigError(f"Run `harmless {verb} CONNECTION`, with one of: {', '.join(labels)}.")
    return answer.choice.key


async def _forget(context: CommandContext, name: str, what: str) -> None:
    """Also for a connection that has since left the settings."""
    harness = context.harness
    if name not in stored_names(harness):
        await known_name(harness, name)
    before = await asyncio.to_thread(Store(harness, name).change, **{what: None})
    had = getattr(before, what)
    context.print(f"Forgot the {what} of {name}." if had else f"No {what} is stored for {name}.")
    if name in await harness.connections() and (row := await status(harness, name)).source:
        context.print(printable(f"It now uses: {_described(row)}"))


def _described(row: Status) -> str:
    parts = [_SOURCES.get(row.source, ""), row.place, row.account]
    if row.expires_at:
        parts.append(f"{'renews by itself, next by' if row.renews else 'until'} {row.expires_at}")
    return ", ".join(filter(None, parts)) + (f". {row.problem}" if row.problem else "")
