"""No block that a reader would type or save goes untested.

A TOML block is loaded as settings, and each command in a typed block is parsed, with no word here.
A typed block must also be followed by a test with `@recipe`, or be named below.
"""

import importlib
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import click
import pytest

from fakes.pages import BLOCKS, ROOT, blocks_at
from fakes.reader import FOLLOWED, calls
from harmless_cmdline import analyse
from harmless_core import Harness
from harmless_core.cli.arguments import RootCommand
from harmless_core.commands import find_commands
from harmless_hookspecs import ConfigError
from harmless_tui.commands import BUILT_IN

RUN_ELSEWHERE = {
    "tutorial": "e2e/test_tutorial.py",
    "tools/executables": "plugins/tools/executables/test_executable_plugins.py",
}
NOT_RUN = {
    "README: python3 -m venv": "It installs from a package index, as .ci/run does.",
    "development: pip install": "It installs from a package index, as `tox -e package` does.",
    "agents/temporal: worker": "It needs a Temporal server, which `tox -e cluster` has.",
    "agents/temporal: task start": "It needs a Temporal server, which `tox -e cluster` has.",
    "assistant/daemon: ANTHROPIC_API_KEY": "It is a file of the reader's own keys.",
    "assistant/google": "It signs in to Google in a browser.",
    "delivery/evals: play score": "Two more rounds of every task are slow, and a test runs one.",
    "frontends/server: serve [--host": "It is a synopsis.",
    "libs/harbor": "It needs Docker and a data set. `tox -e harbor` runs trials.",
    "providers/auth": "It signs in to vendors in a browser.",
    "providers/azure": "It signs in to Azure.",
    "providers/bedrock": "It signs in to AWS.",
    "providers/vertex": "It signs in to Google Cloud.",
    "tools/computer": "It only starts Harmless on an X server, which the plugin's tests have.",
}
NOT_SETTINGS = ("plugins: [project]", "delivery/evals: [[checks]]", "providers/mock: [[reply]]")

TYPED = [block for block in BLOCKS if block.is_typed]
SETTINGS = [
    block
    for block in BLOCKS
    if block.language == "toml" and not any(block in blocks_at(place) for place in NOT_SETTINGS)
]


def test_each_typed_block_is_followed_or_has_a_reason():
    for file in Path(__file__).parent.glob("test_*.py"):
        importlib.import_module(f"e2e.recipes.{file.stem}")
    places = [*FOLLOWED, *RUN_ELSEWHERE, *NOT_RUN]
    assert [place for place in (*places, *NOT_SETTINGS) if not blocks_at(place)] == []
    assert [place for place in NOT_RUN if len(blocks_at(place)) > 1] == []
    assert all((ROOT / "tests" / file).exists() for file in RUN_ELSEWHERE.values())
    known = {block for place in places for block in blocks_at(place)}
    assert [str(block) for block in TYPED if block not in known] == []


def commands_in(block):
    """The words after each `harmless` or `/`."""
    if block.text.startswith("#!") or "<<" in block.text:
        lines = [block.text]
    else:
        lines = [re.sub(r"\[(--[\w-]+) \w+\]", r"\1 1", line) for line in block.lines]
    for line in lines:
        if re.match(r"/[\w-]+(?: |$)", line):
            if (words := shlex.split(line[1:]))[0] not in BUILT_IN:
                yield words
            continue
        subprocess.run(["bash", "-n"], input=line, text=True, check=True)
        for command in analyse(line, "/").commands:
            if command.program == "harmless":
                yield command.words[1:]


async def parse(harness, words):
    root = RootCommand(harness, await find_commands(harness), words)
    asked = root.read(has_terminal=True)
    if asked.command:
        command, rest = root.commands[asked.command](), list(asked.arguments)
        while isinstance(command, click.Group):
            context = click.Context(command)
            if not command.parse_args(context, rest) and not context._protected_args:
                return
            _, command, rest = command.resolve_command(
                context, context._protected_args + context.args
            )
        command.make_context(asked.command, rest)


async def test_the_real_commands_take_every_line(kit):
    async def complaint(words):
        try:
            await parse(harness, list(words))
        except click.exceptions.Exit:  # It asks for help.
            return None
        except (ConfigError, click.UsageError) as error:
            return f"{shlex.join(words)}: {error}"

    async with Harness(kit.project, home=kit.home) as harness:
        wrong = ["shipp pr", "--modle x", "ship push --force", "team row shut 1", "task status"]
        assert all([await complaint(line.split()) for line in wrong])
        found = [await complaint(words) for block in TYPED for words in commands_in(block)]
    assert len(found) > 100
    assert list(filter(None, found)) == []


async def complaints(kit, settings):
    kit.write(kit.home / "config.toml", settings)
    try:
        async with Harness(kit.project, home=kit.home) as harness:
            harness.config.require_valid()
            return harness.warnings
    except ConfigError as error:
        return [str(error)]


@pytest.mark.parametrize("block", SETTINGS, ids=str)
async def test_settings_load_with_no_complaint(kit, block):
    assert await complaints(kit, block.text) == []


@pytest.mark.parametrize("wrong", ["ship.timeot = 1", "nothing.here = 1", 'ship.timeout = "a"'])
async def test_wrong_settings_would_be_noticed(kit, wrong):
    assert await complaints(kit, wrong)


def test_the_sample_task_fails_until_its_patch_is_applied(reader):
    (block,) = blocks_at("delivery/evals: [[checks]]")
    reader.kit.write("greet.toml", block.text)
    reader.run("harmless eval greet.toml", "greets by name", code=1)
    task = tomllib.loads(block.text)
    (patch,) = task["patch"]
    mended = task["files"][patch["path"]].replace(patch["old"], patch["new"])
    reader.model.then(
        calls("read_file", path="greet.py"), calls("write_file", path="greet.py", content=mended)
    )
    reader.run("harmless eval greet.toml", "1 of 1 passed")


def test_the_sample_entry_points_are_the_groups_that_are_read():
    (block,) = blocks_at("plugins: [project]")
    ours = (tomllib.loads(path.read_text()) for path in ROOT.glob("plugins/*/*/pyproject.toml"))
    groups = {group for each in ours for group in each["project"].get("entry-points", {})}
    assert set(tomllib.loads(block.text)["project"]["entry-points"]) <= groups
