import json

import click
import pytest

from harmless_core.commands import run_command
from harmless_hookspecs import CommandContext, ConfigError
from harmless_plumbing import Shown, Verb


@click.command(cls=Verb)
@click.argument("colour", type=click.Choice(["red"]))
@click.option("--fail", is_flag=True)
async def paint(
    context: CommandContext, coats: int, colour: str, walls: tuple[str, ...], fail: bool
) -> Shown:
    return Shown([coats, colour, walls], walls, int(fail))


@click.command(cls=Verb)
def greet(context: CommandContext, name: str | None) -> None:
    context.print(f"Hello {name}")


async def run(kit, command, *words):
    printed = []
    session = await kit.session()
    context = CommandContext(session.harness, None, printed.append, session.ask)
    return await run_command(command, command.name, words, context), "\n".join(printed)


async def test_arguments_follow_the_signature(kit):
    code, text = await run(kit, paint, "2", "red", "north", "south", "--json", "--fail")
    assert (code, json.loads(text)) == (1, [2, "red", ["north", "south"]])
    assert await run(kit, greet) == (0, "Hello None")
    with pytest.raises(ConfigError, match="Missing argument 'COATS'"):
        await run(kit, paint)


async def test_lines_are_safe_for_a_terminal(kit):
    assert await run(kit, paint, "2", "red", "a\x1b[2J", "b") == (0, "a\\x1b[2J\nb")
    assert await run(kit, paint, "2", "red") == (0, "There are none.")


async def test_a_command_that_shows_no_data_has_no_json(kit):
    with pytest.raises(ConfigError, match="--json"):
        await run(kit, greet, "--json")


def test_a_flag_without_its_option_is_not_taken_for_an_argument():
    def careless(context: CommandContext, force: bool) -> None: ...

    with pytest.raises(TypeError, match="force"):
        click.command(cls=Verb)(careless)
