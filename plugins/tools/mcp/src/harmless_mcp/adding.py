"""`mcp add`, `add-json` and `remove`, with the flags of Claude Code and Codex."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from harmless_assets import SettingsFile, read_settings_file
from harmless_core import write_private
from harmless_hookspecs import CommandContext, ConfigError, Harness, Question
from harmless_plumbing import inline_or_named, stacked

from .definitions import PROJECT_FILES, USER_FILE, Definition, entries_of, local_file
from .entries import Entry, parse_entry, type_of_address
from .names import server_name
from .policy import read_policy
from .variables import filled

_FURTHER = {"env": re.compile(r"(?!-)[^\s=/]+="), "header": re.compile(r"(?!-)[^\s:/]+:(?!//)")}
"""What a further value looks like, for the flags that Claude Code lets have several."""

_scope_options = stacked(
    click.option(
        "-s",
        "--scope",
        type=click.Choice(["user", "local", "project"]),
        help="Yours everywhere (the default), yours in this project, or the project's.",
    ),
    click.option("--project", is_flag=True, help="The same as --scope project."),
)
client_secret_option = click.option(
    "--client-secret", is_flag=True, help="Ask for the client's secret, or take MCP_CLIENT_SECRET."
)
registration_option = click.option(
    "--oauth-client-registration",
    "registration",
    type=click.Choice(["auto", "cimd", "dcr"], case_sensitive=False),
    default="auto",
    help="For a login: use mcp.client_metadata_url (cimd), or register (dcr).",
)


class _Add(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`-e A=1 B=2` is two flags, and a command's first unknown flag starts its own words."""
        options = {
            flag: one
            for one in self.get_params(ctx)
            if isinstance(one, click.Option)
            for flag in one.opts
        }
        flags: list[str] = []
        words: list[str] = []
        left = list(args)
        while left and left[0] != "--":
            word = left.pop(0)
            flag, joined = (word.split("=")[0], "=" in word) if word[:2] == "--" else (word, False)
            if option := options.get(flag):
                takes = not (option.is_flag or joined)
                if takes and not left:
                    raise click.BadOptionUsage(flag, f"Option {flag!r} requires an argument.")
                flags += [word, left.pop(0)] if takes else [word]
            elif not word.startswith("-"):
                words.append(word)
            elif words[1:] and "://" not in words[1]:
                left = ["--", word, *left]
            else:
                flags.append(word)
                option = options.get(flag := word[:2])  # As in -eA=1.
            further = option and _FURTHER.get(option.name or "")
            while left and further and further.match(left[0]):
                flags += [flag, left.pop(0)]
        return super().parse_args(ctx, [*flags, "--", *words, *left[1:]])


@click.command(cls=_Add)
@click.argument("name")
@click.argument("target", nargs=-1, metavar="URL | [--] COMMAND [ARG]...")
@click.option("-e", "--env", multiple=True, metavar="NAME=VALUE", help="For a command.")
@click.option("-H", "--header", multiple=True, metavar="'NAME: VALUE'", help="For a URL.")
@_scope_options
@click.option(
    "-t",
    "--transport",
    type=click.Choice(["stdio", "http", "streamable-http", "sse"], case_sensitive=False),
    help="By default it follows from the command or the URL.",
)
@click.option("--url", metavar="URL", help="The URL, as a flag.")
@click.option("--bearer-token-env-var", metavar="NAME", help="The variable that holds a token.")
@click.option("--client-id", "--oauth-client-id", metavar="ID", help="An OAuth client of yours.")
@client_secret_option
@click.option("--oauth-client-secret", metavar="SECRET", help="The client's secret, as a flag.")
@click.option("--callback-port", type=int, metavar="PORT", help="The client's fixed port.")
@click.option("--oauth-resource", metavar="URL", help="The resource to ask a token for.")
@registration_option
@click.pass_obj
async def add(context: CommandContext, /, name: str, target: Sequence[str], **flags: Any) -> None:
    """Add a server: a URL, or a command to run."""
    target = [flags["url"], *target] if flags["url"] else target
    if not target:
        raise ConfigError(f"Give a URL or a command after the name {name!r}.")
    oauth = {"clientId": flags["client_id"], "callbackPort": flags["callback_port"]}
    remote = {
        "headers": {name: text.strip() for name, text in _pairs(flags["header"], ":").items()},
        "bearer_token_env_var": flags["bearer_token_env_var"],
        "oauth": {key: value for key, value in oauth.items() if value},
        "oauth_resource": flags["oauth_resource"],
    }
    kind = flags["transport"] or ("" if "://" in target[0] or flags["url"] else "stdio")
    entry: dict[str, Any]
    if kind == "stdio":
        if "://" in target[0]:
            raise ConfigError("A URL needs --transport http or sse, or none.")
        if any(remote.values()):
            raise ConfigError("A command takes no --header, token or OAuth client. Use --env.")
        entry = {"command": target[0], "args": list(target[1:]), "env": _pairs(flags["env"], "=")}
    else:
        if flags["env"] or target[1:]:
            raise ConfigError("A URL takes no arguments and no --env. Use --header.")
        entry = {"type": kind or _type_of(target[0]), "url": target[0], **remote}
    await _add(context, name, {key: value for key, value in entry.items() if value}, flags)


@click.command("add-json")
@click.argument("name")
@click.argument("text", metavar="JSON|FILE")
@_scope_options
@client_secret_option
@click.pass_obj
async def add_json(context: CommandContext, /, name: str, text: str, **flags: Any) -> None:
    """Add a server by its entry, as in mcpServers."""
    entry = SettingsFile(Path("The entry"), inline_or_named(text), True).foreign_json()
    await _add(context, name, entry, flags)


@click.command()
@click.argument("name")
@_scope_options
@click.pass_obj
def remove(context: CommandContext, name: str, scope: str | None, project: bool) -> None:
    """Remove a server."""
    harness, scope = context.harness, _scope(scope, project)
    scopes = [scope] if scope else ["local", "user"] if harness.has_project else ["user"]
    for path in [path for one in scopes for path in _files(harness, one)]:
        data = _load(harness, path)
        entries = entries_of(data, path)
        for written in entries:
            if name in (written, server_name(written)):
                del entries[written]
                _save(path, data)
                trust = " The file has changed, so run `harmless trust`." * (scope == "project")
                context.print(f"Removed {name} from {path}.{trust}{_restart(context)}")
                return
    hint = " For one of the project's, add --project." * (scope != "project")
    raise ConfigError(
        f"There is no {' or '.join(scopes)} server {name!r} of Harmless's own.{hint} "
        "`harmless mcp list` shows each one's file."
    )


async def ask_for_secret(context: CommandContext, entry: Entry) -> str:
    if not entry.oauth.client_id:
        raise ConfigError("A client's secret needs a server that was added with --client-id.")
    question = Question("The client's secret:", (), person_only=True, secret=True)
    secret = os.environ.get("MCP_CLIENT_SECRET") or (await context.ask(question)).text
    if not secret.strip():
        raise ConfigError("No secret was given. Type it when asked, or set MCP_CLIENT_SECRET.")
    return secret.strip()


async def keep_secret(context: CommandContext, entry: Entry, secret: str) -> None:
    """Beside the tokens, so that it is in no file that gets shared."""
    await asyncio.to_thread(import_module, ".oauth", __package__)
    from .oauth import Tokens  # noqa: PLC0415

    Tokens(context.harness, entry.url).keep_secret(entry.oauth.client_id, secret)


async def _add(context: CommandContext, name: str, written: Any, flags: dict[str, Any]) -> None:
    harness, scope = context.harness, _scope(flags["scope"], flags["project"]) or "user"
    if server_name(name) != name:
        raise ConfigError(
            f"A server's name is up to 40 letters, digits, - and single _. Try {server_name(name)}."
        )
    path = _files(harness, scope)[0]
    try:
        definition = Definition(name, str(path), parse_entry(written), own=True)
    except ValueError as error:
        raise ConfigError(f"{name} cannot be added: {error}") from None
    secret = flags.get("oauth_client_secret") or _take_secret(written, definition.entry)
    if flags["client_secret"] or (secret and not definition.entry.oauth.client_id):
        secret = await ask_for_secret(context, definition.entry)
    data = _load(harness, path) or {"mcpServers": {}}
    entries = entries_of(data, path)
    if name in map(server_name, entries):
        raise ConfigError(f"{path} already has {name}. Remove it first, or choose another name.")
    entries[name] = written
    if secret:
        await keep_secret(context, filled(harness, definition), secret)
    _save(path, data)
    context.print(f"Added {name} to {path}.{_next_step(context, definition, scope, flags)}")


def _take_secret(written: Any, entry: Entry) -> str:
    """Out of the entry, unless it only names a variable."""
    secret = entry.oauth.client_secret
    if not secret or re.fullmatch(r"\$\{\w+\}", secret):
        return ""
    for key in ("clientSecret", "client_secret"):
        written["oauth"].pop(key, None)
    return secret


def _next_step(context: CommandContext, one: Definition, scope: str, flags: dict[str, Any]) -> str:
    (judged,) = read_policy(context.harness).applied(context.harness, [one])
    if judged.status:
        return f" It will not start. {judged.problem}"
    step = " Run `harmless trust` to let it start." * (scope == "project")
    if one.entry.url and not (one.entry.headers or one.entry.token_variable):
        how = flags.get("registration", "auto")
        flag = f" --oauth-client-registration {how}" * (how != "auto")
        login = context.harness.hint(f"harmless mcp login {one.name}")
        step += f" If it has a login, run `{login}{flag}`."
    return step + _restart(context)


def _type_of(url: str) -> str:
    try:
        return type_of_address(url)
    except ValueError as error:
        raise ConfigError(f"{url} is not an address: {error}.") from None


def _scope(scope: str | None, project: bool) -> str | None:
    if project and scope not in (None, "project"):
        raise ConfigError(f"Give either --project or --scope {scope}.")
    return "project" if project else scope


def _restart(context: CommandContext) -> str:
    return " It takes effect when Harmless next starts." if context.session else ""


def _pairs(texts: Sequence[str], mark: str) -> dict[str, str]:
    parts = [text.partition(mark) for text in texts]
    if not all(name.strip() and found for name, found, _ in parts):
        raise ConfigError(f"Write each as NAME{mark}VALUE. Put -- before a command with flags.")
    return {name.strip(): value for name, _, value in parts}


def _files(harness: Harness, scope: str) -> list[Path]:
    if scope == "user":
        return [harness.config_dir / USER_FILE]
    if not harness.has_project:
        raise ConfigError("This is a chat with no project. Leave out --project and --scope.")
    if scope == "local":
        return [local_file(harness)]
    paths = [harness.project / name for name in reversed(PROJECT_FILES)]
    for path in paths:
        if not path.resolve().is_relative_to(harness.project.resolve()):
            raise ConfigError(f"{path} is a link that leads out of the project. Edit it yourself.")
    return paths


def _load(harness: Harness, path: Path) -> Any:
    # Read as the user's own, so that a file which cannot be read is never taken for a missing one,
    # and as strict JSON, since saving it would lose its comments.
    file = read_settings_file(harness, path, project=False)
    return file.json() if file else {}


def _save(path: Path, data: Any) -> None:
    write_private(path, (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode())
