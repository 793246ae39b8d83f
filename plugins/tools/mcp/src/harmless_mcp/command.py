"""`harmless mcp` and `/mcp`."""

import asyncio
import shlex
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, ConfigError, Harness, Session, printable
from harmless_plumbing import json_option

from . import prompts
from .adding import (
    add,
    add_json,
    ask_for_secret,
    client_secret_option,
    keep_secret,
    registration_option,
    remove,
)
from .definitions import Definition
from .entries import Entry
from .pool import Pool
from .sessions import pool_of
from .variables import filled


@click.group(cls=ListingGroup)
def mcp() -> None:
    """List, add and remove MCP servers."""


@mcp.command("list")
@click.option("--check", is_flag=True, help="Start each trusted server, to see that it works.")
@json_option
@click.pass_obj
async def list_servers(context: CommandContext, check: bool, as_json: bool) -> int:
    """List the servers, their files and their state."""
    harness = context.harness
    told = len(harness.warnings)
    rows = await survey(harness, context.session, start=check)
    lines = list(map(_lines, rows)) or ["There are no MCP servers. See `harmless mcp add --help`."]
    problems = [row["problem"] for row in rows if row["problem"]]
    lines += [text for text in harness.warnings[told:] if not text.endswith(tuple(problems))]
    context.show(rows, printable("\n".join(lines)), as_json=as_json)
    return int(check and any(row["status"] in ("failed", "invalid") for row in rows))


for _command in (add, add_json, remove):
    mcp.add_command(_command)


@mcp.command()
@click.argument("name")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
@click.option("--scopes", default="", metavar="SCOPE,SCOPE", help="Ask for these as well.")
@client_secret_option
@registration_option
@click.pass_obj
async def login(
    context: CommandContext,
    name: str,
    no_browser: bool,
    scopes: str,
    client_secret: bool,
    registration: str,
) -> None:
    """Log in to a remote server with OAuth."""
    entry = await _remote_entry(context, name)
    from .login import Login  # noqa: PLC0415

    if client_secret:
        await keep_secret(context, entry, await ask_for_secret(context, entry))
    asked = await Login(
        context.harness,
        name,
        entry,
        context.print,
        browser=not no_browser,
        more_scopes=scopes.replace(",", " ").split(),
        registration=registration,
    ).run()
    context.print(f"Logged in to {name}." if asked else f"{name} asks for no login.")


@mcp.command()
@click.argument("name")
@click.pass_obj
async def logout(context: CommandContext, name: str) -> None:
    """Forget a remote server's tokens."""
    entry = await _remote_entry(context, name)
    from .oauth import Tokens  # noqa: PLC0415

    Tokens(context.harness, entry.url).forget(entry.oauth.client_id)
    context.print(f"Logged out of {name}.")


@mcp.command()
@click.argument("server")
@click.argument("name")
@click.argument("arguments", nargs=-1)
@click.pass_obj
async def prompt(context: CommandContext, server: str, name: str, arguments: Sequence[str]) -> int:
    """Send one of a server's prompts to the model."""
    found = pool_of(context.require_session()).find(server)
    return await prompts.send(context, found, name, arguments)


async def _remote_entry(context: CommandContext, name: str) -> Entry:
    pool = await Pool.read(context.harness)
    if context.session:
        pool |= pool_of(context.session)
    definition = pool.find(name).definition
    if definition.entry.type == "stdio":
        raise ConfigError(f"{name} is a local command, which has no login. Give it an `env`.")
    await asyncio.to_thread(import_module, ".login", __package__)
    return filled(context.harness, definition)


async def survey(harness: Harness, session: Session | None, *, start: bool) -> list[dict[str, Any]]:
    """A row for each server of the session, or else of the files."""
    pool = pool_of(session) if session else await Pool.read(harness)
    try:
        if start:
            tries = (server.ready() for server in pool.servers.values())
            await asyncio.gather(*tries, return_exceptions=True)
        return [_row(harness, pool, one) for one in pool.definitions]
    finally:
        if not session:
            await pool.close()


def _row(harness: Harness, pool: Pool, definition: Definition) -> dict[str, Any]:
    entry, scrub = definition.entry, harness.scrub
    server = pool.servers.get(definition.name)
    server = server if server and server.definition is definition else None
    command = shlex.join([entry.command, *entry.args]) if entry.command else ""
    return {
        "name": definition.name,
        "status": server.status if server else definition.status or "replaced",
        "type": entry.type,
        "target": scrub(command if entry.type == "stdio" else entry.url),
        "source": definition.source,
        "tools": [tool.name for tool in server.tools] if server else [],
        "prompts": [one.name for one in server.prompts] if server else [],
        "problem": scrub(server.problem if server else definition.problem),
    }


def _lines(row: dict[str, Any]) -> str:
    details = [
        row["source"],
        row["tools"] and f"tools: {len(row['tools'])}",
        row["prompts"] and f"prompts: {', '.join(row['prompts'])}",
        row["status"] == "untrusted" and "Run `harmless trust` to let it start.",
        *row["problem"].splitlines(),
    ]
    heading = f"{row['status']:<10} {row['name']}  {row['target']}"
    return f"\n{'':<11}".join([heading, *filter(None, details)])
