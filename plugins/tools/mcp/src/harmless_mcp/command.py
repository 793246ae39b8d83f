"""`harmless mcp` and `/mcp`."""

import asyncio
import json
import shlex
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from harmless_assets import read_settings_file
from harmless_core import ListingGroup, write_private
from harmless_hookspecs import CommandContext, ConfigError, Harness, Session, printable
from harmless_plumbing import json_option

from . import prompts
from .definitions import (
    PROJECT_FILES,
    USER_FILE,
    Definition,
    Entry,
    entries_of,
    filled,
    parse_entry,
    server_name,
)
from .pool import Pool
from .sessions import pool_of

_PROJECT = click.option("--project", is_flag=True, help="In the project's file, not your own.")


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


@mcp.command()
@click.argument("name")
@click.argument("target", nargs=-1, required=True, metavar="URL | -- COMMAND [ARG]...")
@click.option("-e", "--env", multiple=True, metavar="NAME=VALUE", help="For a command.")
@click.option("-H", "--header", multiple=True, metavar="'NAME: VALUE'", help="For a URL.")
@_PROJECT
@click.pass_obj
def add(
    context: CommandContext,
    name: str,
    target: Sequence[str],
    env: Sequence[str],
    header: Sequence[str],
    project: bool,
) -> None:
    """Add a server: a URL, or a command to run."""
    entry: dict[str, Any]
    if "://" in target[0]:
        if env or target[1:]:
            raise ConfigError("A URL takes no arguments and no --env. Use --header.")
        entry = {"type": "http", "url": target[0], "headers": _pairs(header, ":")}
    else:
        if header:
            raise ConfigError("A command takes no --header. Use --env.")
        entry = {"command": target[0], "args": list(target[1:]), "env": _pairs(env, "=")}
    entry = {key: value for key, value in entry.items() if value}
    path = _add_entry(context.harness, name, entry, project=project)
    trust = " Run `harmless trust` to let it start." if project else ""
    context.print(f"Added {name} to {path}.{trust}{_restart(context)}")


@mcp.command()
@click.argument("name")
@_PROJECT
@click.pass_obj
def remove(context: CommandContext, name: str, project: bool) -> None:
    """Remove a server."""
    path = _remove_entry(context.harness, name, project=project)
    trust = " The file has changed, so run `harmless trust`." if project else ""
    context.print(f"Removed {name} from {path}.{trust}{_restart(context)}")


@mcp.command()
@click.argument("name")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
@click.pass_obj
async def login(context: CommandContext, name: str, no_browser: bool) -> None:
    """Log in to a remote server with OAuth."""
    entry = await _remote_entry(context, name)
    from .login import log_in  # noqa: PLC0415

    asked = await log_in(context, name, entry, browser=not no_browser)
    context.print(f"Logged in to {name}." if asked else f"{name} asks for no login.")


@mcp.command()
@click.argument("name")
@click.pass_obj
async def logout(context: CommandContext, name: str) -> None:
    """Forget a remote server's tokens."""
    entry = await _remote_entry(context, name)
    from .oauth import token_file  # noqa: PLC0415

    token_file(context.harness, entry.url).unlink(missing_ok=True)
    context.print(f"Logged out of {name}.{_restart(context)}")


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


def _restart(context: CommandContext) -> str:
    return " It takes effect when Harmless next starts." if context.session else ""


def _pairs(texts: Sequence[str], mark: str) -> dict[str, str]:
    parts = [text.partition(mark) for text in texts]
    if not all(name.strip() and found for name, found, _ in parts):
        raise ConfigError(f"Write each as NAME{mark}VALUE.")
    return {name.strip(): value.strip() for name, _, value in parts}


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


def _add_entry(harness: Harness, name: str, entry: dict[str, Any], *, project: bool) -> Path:
    if server_name(name) != name:
        raise ConfigError(
            f"A server's name is up to 40 letters, digits, - and single _. Try {server_name(name)}."
        )
    try:
        parse_entry(entry)
    except ValueError as error:
        raise ConfigError(f"{name} cannot be added: {error}") from None
    path = _files(harness, project)[0]
    data = _load(harness, path) or {"mcpServers": {}}
    entries = entries_of(data, path)
    if name in map(server_name, entries):
        raise ConfigError(f"{path} already has {name}. Remove it first, or choose another name.")
    entries[name] = entry
    _save(path, data)
    return path


def _remove_entry(harness: Harness, name: str, *, project: bool) -> Path:
    paths = _files(harness, project)
    for path in paths:
        data = _load(harness, path)
        entries = entries_of(data, path)
        for written in entries:
            if name in (written, server_name(written)):
                del entries[written]
                _save(path, data)
                return path
    hint = "" if project else " For one of the project's, add --project."
    raise ConfigError(f"There is no server {name!r} in {' or '.join(map(str, paths))}.{hint}")


def _files(harness: Harness, project: bool) -> list[Path]:
    if not project:
        return [harness.config_dir / USER_FILE]
    if not harness.has_project:
        raise ConfigError("This is a chat with no project. Leave out --project.")
    paths = [harness.project / name for name in reversed(PROJECT_FILES)]
    for path in paths:
        if not path.resolve().is_relative_to(harness.project.resolve()):
            raise ConfigError(f"{path} is a link that leads out of the project. Edit it yourself.")
    return paths


def _load(harness: Harness, path: Path) -> Any:
    # Read as the user's own, so that a file which cannot be read is never taken for a missing one.
    file = read_settings_file(harness, path, project=False)
    return file.json() if file else {}


def _save(path: Path, data: Any) -> None:
    write_private(path, (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode())
