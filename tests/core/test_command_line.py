"""How a command line is read. No process is started."""

import random
import shlex
from importlib.metadata import entry_points

import click
import pytest

from fakes.plugins import plugin
from harmless_core import root_flags
from harmless_core.cli.arguments import Invocation, RootCommand
from harmless_core.cli.root import _understand
from harmless_core.commands import run_command
from harmless_hookspecs import CommandContext, ConfigError, Option, Record, Settings

ID = "11111111-2222-4333-8444-555555555555"


@pytest.fixture(autouse=True)
def _everything(kit):
    kit.settings.clear()
    kit.enable(*entry_points(group="harmless").names)


async def root(kit, line):
    argv = shlex.split(line) if isinstance(line, str) else line
    return RootCommand(kit.harness, await kit.harness.commands(), argv)


async def read(kit, line):
    """What the line asks for, and the settings that it gives."""
    command, config = await root(kit, line), kit.harness.config
    asked = command.read(has_terminal=True)
    await command.lay_flags({})
    rows = [row for row in config.in_force(()) if row.source == "flag"]
    for option in kit.harness.startup.flags:
        config.drop(option.flag)
    return asked, {".".join(row.key): row.value for row in rows if row.value != []}


def headless(prompt, **more):
    return Invocation(prompt=prompt, headless=True, **more)


ASKED = {
    "-p hi": headless("hi"),
    "hi -p": headless("hi"),
    "-p --quiet hi": headless("hi"),
    "-p": headless(None),
    "-p -": headless("-"),
    "-phi": headless("hi"),
    "--print=hi": headless("hi"),
    "-p review": headless("review"),
    "-p exec": headless("exec"),
    "-p '--force is broken'": headless("--force is broken"),
    "-p '- one\n- two'": headless("- one\n- two"),
    "-p --tools Read Edit -- --x": headless("--x"),
    "-p --add-dir . 'fix it'": headless("fix it"),
    "-cp hi": headless("hi", continues=True),
    "-pc hi": headless("hi", continues=True),
    "-p -r abc hi": headless("hi", continues=True, resume="abc"),
    f"-p hi -c --fork-session --session-id {ID}": headless(
        "hi", continues=True, fork=True, session_id=ID
    ),
    "-r": Invocation(prompt="/resume"),
    "--resume --plan": Invocation(prompt="/resume"),
    "exec review.": headless("review."),
    "-m a/b exec --ephemeral hi": headless("hi", stored=False),
    "exec resume --last hi": headless("hi", continues=True),
    "exec resume abc hi": headless("hi", continues=True, resume="abc"),
    "exec fork abc hi": headless("hi", continues=True, resume="abc", fork=True),
    "'fix it'": Invocation(prompt="fix it"),
    "-- review": Invocation(prompt="review"),
    "-c yes": Invocation(prompt="yes", continues=True),
    "chat hi": Invocation(chat=True, arguments=[], prompt="hi"),
    "--add-dir . undo --yes -p": Invocation("undo", arguments=["--yes", "-p"]),
    "--tools Read mcp list": Invocation("mcp", arguments=["list"]),
    "exec -h": Invocation(shows="--help-all"),
}
MODE, LEVEL = "permissions.mode", "sandbox.level"
SETTINGS = {
    "-p --max-turns 3 --max-budget-usd 2": {"max_steps": 3, "budget": 2},
    "-p --max-turns 3 --max-steps=4": {"max_steps": 4},
    "-p --permission-mode acceptEdits": {MODE: "accept-edits"},
    "-p --permission-mode bypassPermissions": {MODE: "always-approve"},
    "-p --permission-mode dontAsk": {MODE: "ask"},
    "-p --permission-mode plan": {"plan.start": True},
    "-p --permission-mode ask --dangerously-skip-permissions": {MODE: "ask"},
    "-p --allowed-tools 'Bash(git log *),Read Edit' Grep": {
        "permissions.allowed_tools": ["Bash(git log *)", "Read", "Edit", "Grep"]
    },
    "-p --system-prompt '\"a\" # b'": {"prompt.system": '"a" # b'},
    "-p --sandbox workspace-write": {LEVEL: "workspace-write"},
    "exec --sandbox workspace-write": {LEVEL: "workspace-write", MODE: "accept-edits"},
    "exec -s read-only": {LEVEL: "read-only", MODE: "ask"},
    "exec --yolo": {LEVEL: "off", MODE: "always-approve"},
    "-a never exec --full-auto --skip-git-repo-check": {MODE: "accept-edits"},
    "-c model_reasoning_effort='\"high\"' exec": {"effort": "high"},
}
REFUSED = {
    "sesions": "Did you mean 'sessions'?",
    "doctr --json": "Did you mean 'doctor'?",
    "update": "no command 'update'",
    "Status": "Did you mean 'status'?",
    "-c usge": "Did you mean 'usage'?",
    "frobnicate it": "put it in quotes",
    "--json session": "go after its name",
    "--json-schema {} 'fix it'": "goes with -p",
    "--no-session-persistence": "goes with -p",
    "-p -r": "needs a session",
    f"-p hi -c --session-id {ID}": "Add --fork-session",
    "-p hi --model": "needs a value",
    "-p hi --plan=no": "takes no value",
    "-p hi --allowedtools Read": "Did you mean '--allowedTools'?",
    "-p hi --bare": "--safe",
    "exec -p work hi": "no profile 'work'",
    "exec -c notify=x hi": "not 'notify'",
    "--config approval_policy=untrusted": "goes with -p",
    "exec resume": "--last",
    "-p hi --system-prompt-file absent": "absent cannot be read",
    '-p hi --settings \'{"env": {"A": "b"}}\'': "Export",
    "-p hi --settings '{,'": "not valid JSON",
    "-p hi --mcp-config '{\"a\": {}}'": 'needs a "command"',
}


async def test_what_each_line_asks_for(kit):
    assert {line: (await read(kit, line))[0] for line in ASKED} == ASKED


async def test_what_each_flag_sets(kit):
    assert {line: (await read(kit, line))[1] for line in SETTINGS} == SETTINGS


async def test_what_is_refused_says_what_to_do(kit):
    for line, words in REFUSED.items():
        with pytest.raises(ConfigError) as caught:
            await read(kit, line)
        assert words in str(caught.value), line


async def test_the_prompt_may_stand_anywhere_among_the_flags(kit):
    parts = ["-p", "'fix it'", "-c", "-m a/b", "--verbose", "--max-turns=2", "--add-dir ."]
    expected, shuffler = await read(kit, " ".join(parts)), random.Random(1)
    assert expected[0].prompt == "fix it"
    for _ in range(40):
        shuffler.shuffle(parts)
        assert await read(kit, " ".join(parts)) == expected, parts


async def test_a_plugins_own_flag_outranks_one_that_was_borrowed(kit):
    class Mine(Record, frozen=True):
        tools: str = ""
        debug: bool = False
        turns: int = 0

    options = [Option("--tools", "mine.tools", "?"), Option("--debug", "mine.debug", "?")]
    options.append(Option("--max-turns", "mine.turns", "?"))
    settings = [Settings("mine", Mine)]
    kit.add(plugin(register_settings=lambda: settings, register_options=lambda: options))
    _, given = await read(kit, "--tools saw --debug --max-turns 2")
    assert given == {"mine.tools": "saw", "mine.debug": True, "mine.turns": 2}


async def test_help_fits_a_screen_and_leaves_nothing_beyond_finding(kit):
    kit.add(plugin(register_commands=lambda: [click.Command("strangers")]))
    command = await root(kit, "")
    short, whole = [await command.help(everything=each) for each in (False, True)]
    assert len(short.splitlines()) <= 60
    assert max(map(len, short.splitlines())) <= 80
    assert set(command.commands) <= set(short.replace(",", " ").split())
    flags = {name for flag in root_flags(kit.harness) for name in flag.opts}
    assert {"--allowedTools", "-o", "--plain"} <= flags <= set(whole.replace(",", " ").split())


async def test_h_is_help_for_every_command_and_verb(kit):
    for name, load in (await kit.harness.commands()).items():
        for verb in ([], *([each] for each in getattr(load(), "commands", ()))):
            printed = []
            context = CommandContext(kit.harness, None, printed.append, None)
            assert await run_command(load(), name, [*verb, "-h"], context) == 0
            assert printed[0].startswith(" ".join(["Usage:", name, *verb]))


async def test_codex_settings_mean_what_its_flags_do(kit):
    kit.enable("print", "permissions", "sandbox")
    line = "exec -c approval_policy=never -c sandbox_mode='workspace-write' --fallback-model x hi"
    await _understand(kit.harness, line.split(), has_terminal=False)
    laid = {held.key: held.value for held in kit.harness.restrictions().settings}
    assert (laid["permissions.mode"], laid["sandbox.level"]) == ("accept-edits", "workspace-write")
    assert "--fallback-model is not used" in kit.harness.warnings[-1]


@pytest.mark.parametrize("line", ["exec -s read-only {} hi", "{} exec -s read-only hi"])
async def test_a_flag_outranks_a_codex_setting(kit, line):
    kit.enable("print", "permissions", "sandbox")
    words = line.format("--config sandbox_mode=danger-full-access").split()
    await _understand(kit.harness, words, has_terminal=False)
    laid = {held.key: held.value for held in kit.harness.restrictions().settings}
    assert (laid["permissions.mode"], laid["sandbox.level"]) == ("ask", "read-only")
