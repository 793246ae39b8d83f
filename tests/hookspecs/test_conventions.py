"""The bundled commands agree with each other."""

from importlib.metadata import entry_points

import click
import pytest

SPELLINGS = {"--yes": ["-y", "--yes"], "--json": ["--json"], "--dry-run": ["--dry-run"]}


def walk(path, command):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from walk(f"{path} {name}", command.get_command(context, name))


@pytest.fixture(scope="module")
def commands():
    points = entry_points(group="harmless.commands")
    return dict(found for point in points for found in walk(point.name, point.load()))


def options(commands):
    for path, command in commands.items():
        yield from ((path, one) for one in command.params if isinstance(one, click.Option))


def test_whatever_lists_or_shows_takes_json(commands):
    showing = {path for path, found in commands.items() if found.name in ("list", "show", "status")}
    assert {"plugin list", "team row list"} <= showing
    assert showing - {path for path, one in options(commands) if "--json" in one.opts} == set()


def test_common_flags_are_spelled_alike(commands):
    odd = [
        (path, one.opts)
        for path, one in options(commands)
        for flag in SPELLINGS.keys() & one.opts
        if one.opts != SPELLINGS[flag] or not one.is_flag
    ]
    assert odd == []


UNKNOWN = """agent show, context show, crew status, identity show, machine show, mcp remove,
memory show, path diff, plugin disable, profile show, reflect keep, schedule remove, session show,
skill show, task status, team seat, workflow run"""


async def test_a_name_that_does_not_exist_is_bad_usage(kit):
    kit.enable(*entry_points(group="harmless").names)
    session = await kit.session()
    lines = [" ".join(line.split()) for line in UNKNOWN.split(",")]
    codes = {line: await session.run_command(f"/{line} absent") for line in lines}
    assert codes == dict.fromkeys(lines, 2)
    assert not any("--help" in notice for notice in kit.notices)


async def test_a_group_alone_lists_and_takes_the_listings_flags(kit):
    kit.enable("subagents")
    assert await kit.command("/agent") == await kit.command("/agent list")
    assert await kit.command("/agent --json") == await kit.command("/agent list --json")
    assert "With no command, it runs `list`." in await kit.command("/agent --help")


def test_each_command_and_flag_has_help(commands):
    assert [path for path, command in commands.items() if not command.help] == []
    bare = [(path, one.opts) for path, one in options(commands) if not (one.help or one.hidden)]
    assert bare == []


@pytest.mark.parametrize(("plugin", "command"), [("team", "team"), ("machines", "machine")])
async def test_plugins_of_one_package_each_have_their_own_commands(kit, plugin, command):
    kit.enable(plugin)
    assert {"team", "machine"} & set(await kit.harness.commands()) == {command}
