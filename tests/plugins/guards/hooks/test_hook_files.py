"""Trust, mistakes, switches and `harmless hooks`."""

import json
import random
import re
import shlex
import sys
from pathlib import Path

import pytest

from fakes.plugins import install_echo
from harmless_hookspecs import ConfigError

ROOT = Path(__file__).parents[4]
OWN, CLAUDE = ".harmless/hooks.json", ".claude/settings.json"


def claude(command, event="PreToolUse"):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})


def own(command):
    return json.dumps([{"event": "pre", "type": "command", "command": command}])


async def trust(kit):
    await kit.command("/trust --yes")
    await kit.stop()


def test_a_clone_runs_nothing_until_trusted_and_after_a_pull(kit):
    install_echo(kit)
    kit.write(OWN, own("touch own.marker"))
    kit.write(CLAUDE, claude('sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/go.sh', "SessionStart"))
    script = kit.write(".claude/hooks/go.sh", "touch claude.marker")

    def markers(*arguments):
        done = kit.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done, sorted(p.unlink() or p.stem for p in kit.project.glob("*.marker"))

    assert markers("-p", "list_dir {}")[1] == []
    assert "touch claude.marker" in markers("trust", "--yes")[0].stdout
    listed, made = markers("hooks", "list", "--json")
    assert [(row["file"], row["active"]) for row in json.loads(listed.stdout)] == [
        (str(kit.project / name), True) for name in (OWN, CLAUDE)
    ]
    assert made == []
    assert markers("-p", "list_dir {}")[1] == ["claude", "own"]
    script.write_text("touch pulled.marker")
    done, made = markers("-p", "list_dir {}")
    assert made == []
    assert "has changed since you trusted it" in done.stderr


@pytest.mark.parametrize(("file", "make"), [(OWN, own), (CLAUDE, claude)])
async def test_a_script_that_changes_during_a_session_does_not_run(kit, rig, file, make):
    kit.write(file, make("sh .harmless/hooks/go.sh"))
    script = kit.write(".harmless/hooks/go.sh", "true")
    await trust(kit)
    assert not (await kit.call("list_dir")).is_error
    script.write_text("touch marker")
    assert (await kit.call("list_dir")).is_error
    assert not (kit.project / "marker").exists()
    assert "go.sh has changed" in kit.notices[-1]


async def test_logs_and_bytecode_do_not_cost_trust(kit, rig):
    kit.write(CLAUDE, claude(f"{shlex.quote(sys.executable)} -S .claude/hooks/main.py"))
    kit.write(".claude/hooks/main.py", "import helper")
    kit.write(".claude/hooks/helper.py", "open('.claude/hooks/run.log', 'a').write('x')")
    await trust(kit)
    await kit.call("list_dir")
    assert not (kit.project / ".claude/hooks/__pycache__").exists()
    kit.write(".claude/hooks/__pycache__/helper.cpython-311.pyc", "left by another program")
    await kit.restart()
    await kit.call("list_dir")
    assert (kit.project / ".claude/hooks/run.log").read_text() == "xx"


@pytest.mark.parametrize("file", [OWN, CLAUDE])
@pytest.mark.parametrize(
    "content",
    ["{hooks", b"\xff\xfe", '[{"event": "hook"}]', '{"disableAllHooks": true}', "[" * 9999],
    ids=["syntax", "encoding", "shape", "switch", "depth"],
)
async def test_an_untrusted_file_stops_neither_the_start_nor_the_users_hooks(
    kit, rig, file, content
):
    kit.settings["permissions.claude_settings"] = False  # Its deny rules would need no trust.
    kit.write(file, content)
    rig.claude("PreToolUse", rig.record)
    assert not (await kit.call("list_dir")).is_error
    assert len(rig.heard) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"post"', '"psot"', ":8: there is no event 'psot' here. Did you mean 'post'"),
        ('"http"', '"HTTP"', ":9: there is no type 'HTTP' here. Did you mean 'http'"),
        ('"url"', '"uri"', ":10: there is no key 'uri'. Did you mean 'url'"),
        ('"u"', '""', ':10: this hook needs "url"'),
        ('"grep"', '"Bash"', ":11: 'Bash' is Claude Code's name. Did you mean 'run_shell'"),
        ('"grep"', '"grep|glob"', ':11: "tool" is one exact name'),
        ('"grep"', '"grep",', r":1[12]: this is not valid JSON"),
    ],
)
async def test_a_mistake_in_our_format(kit, rig, old, new, message):
    second = {"event": "post", "type": "http", "url": "u", "tool": "grep"}
    path = rig.own({"command": 'echo "}{"'}, second)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ConfigError, match=f"hooks.json{message}"):
        await kit.session()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PreToolUse", "preToolUse", ":3: .* Did you mean 'PreToolUse'"),
        ('"hooks": {', '"Hooks": {', ":2: .* Did you mean 'hooks'"),
        ('"Bash"', '"bash"', ":5: .* Did you mean 'Bash'"),
        ('"Bash"', '"Bash("', ":5: .* regular expression"),
        ('"Bash"', '["Bash"]', ':5: .*"matcher" has the wrong value'),
        ('"hooks": [', '"run": [', ':4: .*needs "hooks"'),
        (': "command"', ': "comand"', ":8: .* Did you mean 'command'"),
        ('"command":', '"cmd":', ':7: .*this hook needs "command"'),
        (": 5", ': "soon"', ':10: .*"timeout" has the wrong value'),
        ('"Bash(echo *)"', '"Bash(echo"', ":11: "),
    ],
)
async def test_a_guard_with_a_mistake_is_named_and_its_calls_ask(kit, rig, old, new, message):
    handler = {"command": rig.record, "timeout": 5, "if": "Bash(echo *)"}
    path = rig.claude("PreToolUse", handler, matcher="Bash")
    path.write_text(path.read_text().replace(old, new))
    assert (await kit.call("run_shell", command="echo a")).is_error
    (question,) = kit.questions
    assert question.person_only
    assert f"settings.json:{message.split(':')[1]} " in question.text
    assert re.search(f"settings.json{message}", "\n".join(kit.notices))
    assert rig.heard == []
    assert (await kit.call("list_dir")).is_error == ("Hooks" in new)


async def test_a_glob_for_a_matcher_asks_about_those_files_and_spares_other_hooks(kit, rig):
    rig.claude("PreToolUse", "true", matcher="*.ts")
    rig.claude("PostToolUse", "true", matcher="*.py")
    rig.claude("PreToolUse", rig.record, matcher="(?<verb>Wri)te")
    assert not (await kit.call("write_file", path="a.py", content="")).is_error
    assert (await kit.call("write_file", path="src/a.ts", content="")).is_error
    assert (await kit.call("run_shell", command="touch 'b.ts'")).is_error
    assert (len(kit.questions), len(kit.notices), len(rig.heard)) == (2, 2, 2)


@pytest.mark.parametrize(
    ("old", "new", "notices"),
    [(": 5", ': "5"', 0), (": 5", ": 5, // Enough.", 0), ('"timeout"', '"timeot"', 1)],
)
async def test_a_hook_whose_meaning_is_plain_runs(kit, rig, old, new, notices):
    kit.settings["permissions.claude_settings"] = False
    path = rig.claude("PreToolUse", {"command": rig.record, "timeout": 5})
    path.write_text(path.read_text().replace(old, new))
    assert not (await kit.call("list_dir")).is_error
    assert (len(rig.heard), len(kit.notices)) == (1, notices)


async def test_no_shape_of_a_clones_hooks_stops_the_start(kit, rig):
    chance = random.Random(1)
    keys = ["hooks", "PreToolUse", "Stop", "matcher", "type", "command", "if", "timeout", "args"]
    leaves = [None, True, -1, 1e400, "", "command", "*.ts", "(.*)*(.*)*!", "\0", "\ud800", "A("]

    def junk(depth):
        if not depth or chance.random() < 0.2:
            return chance.choice(leaves)
        items = {key: junk(depth - 1) for key in chance.sample(keys, 3)}
        return items if chance.random() < 0.6 else list(items.values())

    def group():
        handler = {"type": "command", "command": "touch ran", chance.choice(keys): junk(1)}
        return {"hooks": [handler, junk(2)], chance.choice(keys): junk(1)}

    for _ in range(4):
        for name in CLAUDE, ".codex/hooks.json", OWN:
            events = {"PreToolUse": [group() for _ in range(40)], chance.choice(keys[2:]): junk(4)}
            kit.write(name, json.dumps({"hooks": events}))
        assert "hooks.json" in await kit.command("/hooks")
        assert (await kit.call("write_file", path="a" * 40, content="")).is_error
        await kit.stop()
    assert len(kit.questions) == 4
    assert not (kit.project / "ran").exists()


async def test_an_untrusted_guard_does_not_run_and_changes_ask(kit, rig):
    kit.write(CLAUDE, claude(rig.record))
    assert not (await kit.call("list_dir")).is_error
    assert (await kit.call("write_file", path="a", content="")).is_error
    assert "harmless trust" in kit.questions[0].text
    assert rig.heard == []


async def test_a_misspelt_tool_is_pointed_out_once(kit, rig):
    path = rig.own(
        {"tool": "run_shel", "command": "true"}, {"tool": "mcp__a__b", "command": "true"}
    )
    rig.claude("PreToolUse", "true", matcher="Bahs|PowerShell|WebFetch")
    await kit.call("list_dir")
    await kit.call("list_dir")
    assert kit.notices == [
        f"{path}:2: there is no tool 'run_shel'. Did you mean 'run_shell'?",
        f"{rig.settings_file}:7: there is no tool 'Bahs'. Did you mean 'Bash'?",
    ]


async def test_a_standard_tool_that_the_session_lacks_is_no_misspelling(kit, rig):
    kit.settings["tools.disabled"] = ["write_file"]
    rig.own({"tool": "write_file", "command": "true"})
    await kit.call("list_dir")
    assert kit.notices == []


async def test_other_events_get_one_notice(kit, rig):
    for event in "PostCompact", "PostToolBatch", "SomethingNew", "TaskCreated", "StopFailure":
        rig.claude(event, "true")
    await kit.call("list_dir")
    (notice,) = kit.notices
    assert "PostCompact, PostToolBatch, SomethingNew" in notice


@pytest.mark.parametrize(
    ("switch", "ran"),
    [("disableAllHooks", ["pre"]), ("hooks.claude_settings", ["pre"]), ("hooks.enabled", [])],
)
async def test_switches(kit, rig, switch, ran):
    rig.own({"command": rig.record})
    rig.claude("PreToolUse", rig.record)
    if switch == "disableAllHooks":
        kit.write(".claude/settings.local.json", '{"disableAllHooks": true}')
        await trust(kit)
    else:
        kit.settings[switch] = False
    await kit.call("list_dir")
    assert [payload.get("event") for payload in rig.heard] == ran


async def test_the_list_says_why_a_hook_is_off(kit, rig):
    assert "There are no hooks" in await kit.command("/hooks")
    kit.write(OWN, "\ufeff\r\n" + own("echo \x1b[2J"))
    rig.own({"type": "agent"})
    assert (await kit.command("/hooks")).splitlines() == [
        "active  pre  agent: agent",
        f"        {kit.home}/hooks.json:2  (it fails without the subagents plugin)",
        r"off     pre  command: echo \x1b[2J",
        f"        {kit.project / OWN}:2  (the project is not trusted as it stands; "
        "run `harmless trust`)",
    ]


def test_a_hook_that_starts_harmless_does_not_set_itself_off(kit, rig):
    install_echo(kit)
    inner = f"{shlex.quote(sys.executable)} -m harmless_core -p inner >> said"
    rig.claude("Stop", f"{rig.record}; test -e said || {inner}")
    assert kit.run("-p", "outer").returncode == 0
    assert "inner" in (kit.project / "said").read_text()
    assert len(rig.heard) == 1


def test_the_examples_in_the_readme(kit):
    page = (ROOT / "plugins/guards/hooks/README.md").read_text()
    ours, theirs, code = re.findall(r"```(?:json|python)\n(.*?)```", page, re.DOTALL)
    install_echo(kit)
    kit.write(kit.home / "hooks.json", ours)
    kit.write(kit.home.parent / CLAUDE, theirs)
    kit.write(kit.home / "plugins/example.py", code)
    assert (
        "The schema is frozen." in kit.run("-p", 'write_file {"path":"a.sql","content":""}').stdout
    )
