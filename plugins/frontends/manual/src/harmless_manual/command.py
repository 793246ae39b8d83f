"""`harmless help` and `harmless completion`"""

from importlib.resources import files

import click

from harmless_hookspecs import CommandContext, to_json
from harmless_plumbing import Verb

from .completing import complete
from .display import display
from .pages import find_parts, index, page


@click.command("help", cls=Verb)
async def help_command(context: CommandContext, topic: tuple[str, ...], as_json: bool) -> None:
    """Show the manual's page on a guide, a plugin or a command.

    With no TOPIC, list the pages.
    """
    commands, name = await context.harness.commands(), " ".join(topic)
    if as_json and not topic:
        parts = find_parts(commands)
        rows = [{"topic": p.topic, "kind": p.kind, "summary": p.summary()} for p in parts]
        context.print(to_json(rows, indent=2))
        return
    if topic[1:] and topic[0] in commands:
        name = topic[0]
    text = page(name, commands) if topic else index(commands)
    if context.terminal and not as_json:
        await display(text, context.terminal)
    else:
        context.show({"topic": name, "text": text}, text, as_json=as_json)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.option("--line", hidden=True)
@click.pass_obj
async def completion(context: CommandContext, shell: str, line: str | None) -> None:
    """Print a script that makes Tab complete in your shell.

    \b
    In ~/.bashrc:                   eval "$(harmless completion bash)"
    In ~/.zshrc, after compinit:    eval "$(harmless completion zsh)"
    In ~/.config/fish/config.fish:  harmless completion fish | source
    """
    if line is None:
        context.print(files(__package__).joinpath(f"scripts/complete.{shell}").read_text().rstrip())
        return
    for word, about in await complete(context.harness, line):
        context.print(f"{word}\t{about}")
