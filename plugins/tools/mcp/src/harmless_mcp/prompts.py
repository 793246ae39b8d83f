"""A server's prompts, as commands."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    Session,
    ToolResult,
    UserMessage,
    did_you_mean,
    printable,
    replace,
)

from .content import render
from .names import public_names
from .server import Server
from .sessions import pool_of

if TYPE_CHECKING:
    from mcp_types import Prompt


def commands_of(server: Server) -> list[click.Command]:
    names = public_names(server.name, [prompt.name for prompt in server.prompts])
    return [_command(server, names[prompt.name], prompt) for prompt in server.prompts]


async def send(context: CommandContext, server: Server, name: str, words: Sequence[str]) -> int:
    """Fetch a prompt and run it as a turn. Its arguments are given in order."""
    session = context.require_session()
    content = await _fetch(session, server, name, words)
    return (await session.prompt(content.text, content.images)).exit_code


async def typed_early(session: Session, message: UserMessage) -> UserMessage:
    """What `/mcp__SERVER__PROMPT` stands for, when it was typed before it became a command."""
    try:
        command, *words = shlex.split(message.text[1:])
    except ValueError as error:
        raise ConfigError(f"The command's arguments cannot be read: {error}.") from None
    server_name, _, short = command.removeprefix("mcp__").partition("__")
    server = pool_of(session).find(server_name)
    await server.ready()
    names = public_names(server.name, [prompt.name for prompt in server.prompts])
    name = next((name for name, public in names.items() if public == command), short)
    content = await _fetch(session, server, name, words)
    return replace(message, text=content.text, images=(*content.images, *message.images))


async def _fetch(session: Session, server: Server, name: str, words: Sequence[str]) -> ToolResult:
    await server.ready()
    prompts = {prompt.name: prompt for prompt in server.prompts}
    if name not in prompts:
        raise ConfigError(
            f"{server.name} has no prompt {name!r}.{did_you_mean(name, prompts)} "
            f"Its prompts are: {printable(', '.join(prompts)) or 'none'}."
        )
    wanted = prompts[name].arguments or []
    if len(words) > len(wanted) or any(one.required for one in wanted[len(words) :]):
        raise ConfigError(
            f"The prompt {name} takes {_usage(prompts[name]) or 'no arguments'}. "
            "Put quotes around a value that has spaces."
        )
    arguments = {one.name: word for one, word in zip(wanted, words, strict=False)}
    answer = await server.use(session, lambda client: client.get_prompt(name, arguments))
    return render(message.content for message in answer.messages)


def _usage(prompt: "Prompt") -> str:
    wanted = prompt.arguments or []
    return printable(" ".join(one.name if one.required else f"[{one.name}]" for one in wanted))


def _command(server: Server, name: str, prompt: "Prompt") -> click.Command:
    @click.command(name, help=printable(prompt.description or f"A prompt of {server.name}."))
    @click.argument("words", nargs=-1, metavar=_usage(prompt))
    @click.pass_obj
    async def command(context: CommandContext, words: Sequence[str]) -> int:
        return await send(context, server, prompt.name, words)

    return command
