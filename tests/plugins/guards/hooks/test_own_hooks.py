"""Hooks in Harmless's format, and the ways to add to them."""

import asyncio
import json

import pytest

from fakes.plugins import plugin
from harmless_hooks import Hook, HookFile, HookKind, HookReply, hook_prompt
from harmless_hookspecs import ConfigError, hookimpl


def extension(**hooks):
    return plugin(**{name: hookimpl(optionalhook=True)(f) for name, f in hooks.items()})


async def write(kit):
    return await kit.call("write_file", path="a.txt", content="new")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo out; echo err >&2; exit 1", "blocked it: err"),
        ("echo out; exit 7", "blocked it: out"),
        ("./missing.sh", "No such file"),
        ("echo BLOCK", "gave no reason"),
        (r"printf 'checking\r\nBlock: too big\r\n'", "blocked it: too big"),
        (r"printf '\xef\xbb\xbfblock\r\n'", "gave no reason"),
        ("""echo '{"decision":"block","reason":"no"}'""", "blocked it: no"),
        ("head -c 5000000 /dev/zero", "printed more than"),
    ],
)
async def test_pre_blocks_and_later_hooks_do_not_run(kit, rig, command, reason):
    rig.own({"command": command}, {"command": rig.record})
    assert reason in (await write(kit)).text
    assert not (kit.project / "a.txt").exists()
    assert rig.heard == []


@pytest.mark.parametrize("reply", ["blocked nothing", "allow", '{"decision":"allow"}'])
async def test_other_replies_neither_block_nor_skip_the_question(kit, rig, reply):
    kit.settings["permissions.mode"] = "ask"
    rig.own({"command": f"echo '{reply}'"})
    kit.answer("yes")
    assert not (await write(kit)).is_error
    assert len(kit.questions) == 1


async def test_the_payload_is_data_and_keys_are_withheld(kit, rig, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy-key-1234567890")
    kit.settings["connections.scripted.api_key_env"] = "MY_KEY"
    path = "$(touch marker) `touch marker`'\".txt"
    kit.write(path, "dummy-key-1234567890")
    rig.own({"command": rig.record}, {"event": "post", "command": f"{rig.record}; env > env"})
    await kit.call("read_file", path=path)
    before, after = rig.heard
    assert before == {
        "event": "pre",
        "tool": "read_file",
        "arguments": {"path": path},
        "result": None,
    }
    assert after["result"] == kit.results[0].text
    assert "dummy-key" not in after["result"] + (kit.project / "env").read_text()
    assert not (kit.project / "marker").exists()


async def test_post_replacements_chain_past_a_failure(kit, rig):
    commands = [r"printf 'Replace: one\ntwo\n'", "echo 'replace: no'; exit 1", rig.record]
    commands.append(rig.says(replace="three"))
    rig.own(*({"event": "post", "command": command} for command in commands))
    assert (await write(kit)).text == "three"
    assert rig.heard[0]["result"] == "one\ntwo"
    assert "hooks.json:7) failed" in kit.notices[0]


async def test_pre_hears_of_neither_denied_calls_nor_search_hits_nor_other_tools(kit, rig):
    kit.settings["permissions.deny"] = ["Edit(a.txt)"]
    rig.own({"command": rig.record}, {"tool": "run_shell", "command": "false"})
    kit.write("b.txt", "needle")
    assert (await write(kit)).is_error
    assert "b.txt" in (await kit.call("grep", pattern="needle")).text
    assert [payload["tool"] for payload in rig.heard] == ["grep"]


async def test_a_timeout_kills_all_that_the_hook_started(kit, rig):
    rig.own({"command": "sleep 60 & echo $! > pid; wait", "timeout": 0.5})
    assert "stopped after 0.5 s" in (await write(kit)).text
    await rig.until(lambda: rig.has_ended("pid"))


@pytest.mark.parametrize("event", ["pre", "post", "PreToolUse", "UserPromptSubmit", "Stop"])
async def test_an_abort_kills_it_too(kit, rig, event):
    command = "sleep 60 & echo $! > p; mv p pid; wait"
    rig.own({"event": event, "command": command}) if event.islower() else rig.claude(event, command)
    kit.model.calls("list_dir").says("Done.")
    turn = asyncio.create_task(kit.ask())
    await rig.until((kit.project / "pid").exists)
    (await kit.session()).abort()
    await asyncio.wait([turn], timeout=30)  # Well before the sleep would end by itself.
    assert turn.result().outcome == "aborted"
    await rig.until(lambda: rig.has_ended("pid"))


async def test_no_post_hook_starts_after_an_abort(kit, rig):
    rig.own({"event": "post", "command": rig.record})
    kit.model.calls("run_shell", command="touch began; sleep 60")
    turn = asyncio.create_task(kit.ask())
    await rig.until((kit.project / "began").exists)
    (await kit.session()).abort()
    assert (await turn).outcome == "aborted"
    assert rig.heard == []


async def test_a_hook_may_ignore_a_large_payload_and_leave_something_running(kit, rig):
    rig.own({"command": "(sleep 1; touch late) & true", "timeout": 0.9})
    assert not (await kit.call("write_file", path="a.txt", content="x" * 500_000)).is_error
    await rig.until((kit.project / "late").exists)


@pytest.mark.parametrize(
    ("status", "reply", "blocked"),
    [(200, "", False), (204, "", False), (200, "block: no", True), (500, "", True)],
)
async def test_http(kit, rig, server, status, reply, blocked):
    server.status, server.reply = status, reply
    rig.own({"type": "http", "url": server.url})
    assert (await write(kit)).is_error == blocked
    assert server.requests[0][1]["arguments"]["path"] == "a.txt"


async def test_a_prompt_hook_asks_the_model_without_tools(kit, rig):
    rig.own({"type": "prompt", "prompt": "Is it tidy?"})
    kit.model.calls("list_dir").says('```json\n{"decision":"block","reason":"untidy"}\n```')
    kit.model.says("Done.")
    await kit.ask()
    assert "untidy" in kit.results[0].text
    asked = kit.model.requests[1]
    assert "Is it tidy?" in asked.messages[0].text
    assert '"tool": "list_dir"' in asked.messages[0].text
    assert not asked.tools


async def test_functions_come_first_trigger_no_hooks_and_cannot_change_arguments(kit, rig):
    async def vet(session, arguments):
        arguments["path"] = "other.txt"
        await session.call("list_dir", {})

    hooks = [Hook("pre", vet), Hook("post", lambda tool, result: f"{tool}: {len(result) > 0}")]
    kit.add(extension(register_hooks=lambda: hooks))
    rig.own({"event": "post", "command": rig.record})
    await write(kit)
    assert [(p["arguments"]["path"], p["result"]) for p in rig.heard] == [
        ("a.txt", "write_file: True")
    ]


async def test_a_turn_that_a_hook_sets_off_later_has_its_hooks(kit, rig):
    async def later(session):
        await rig.until(lambda: not session.busy)
        await session.call("list_dir", {})

    tasks = []
    start = Hook("Stop", lambda session: tasks.append(asyncio.create_task(later(session))))
    kit.add(extension(register_hooks=lambda: [start]))
    rig.own({"command": rig.record})
    kit.model.says("Done.")
    await kit.ask()
    await tasks[0]
    assert [payload["tool"] for payload in rig.heard] == ["list_dir"]


async def test_a_function_that_raises_blocks(kit, rig):
    kit.add(extension(register_hooks=lambda: [Hook("pre", lambda: 1 / 0)]))
    assert "ZeroDivisionError" in (await write(kit)).text
    assert not (kit.project / "a.txt").exists()


@pytest.mark.parametrize("offer", [[Hook("Pre", print)], [print], Hook("pre", print)])
async def test_a_plugins_mistake_stops_the_session(kit, rig, offer):
    kit.add(extension(register_hooks=lambda: offer))
    with pytest.raises(ConfigError, match=r"Did you mean 'pre'|list of Hook"):
        await kit.session()


async def test_a_missing_kind_fails_by_the_rule_of_its_format(kit, rig):
    rig.own({"type": "mcp", "tool": "write_file", "server": "s", "method": "m"})
    rig.claude("PreToolUse", {"type": "agent", "prompt": "Check."}, matcher="LS")
    assert "need the mcp plugin" in (await write(kit)).text
    assert (await kit.call("list_dir")).is_error
    assert "need the subagents plugin" in kit.questions[0].text


async def test_a_plugin_adds_kinds(kit, rig):
    async def mcp(session, hook, payload):
        return HookReply(f"replace: {hook.fields['server']}.{hook.fields['tool']}")

    async def agent(session, hook, payload):
        child = await session.child()
        return HookReply((await child.prompt(hook_prompt(hook, payload))).text)

    kinds = [HookKind("mcp", mcp), HookKind("agent", agent)]
    kit.add(extension(register_hook_kinds=lambda: kinds))
    rig.own({"event": "post", "type": "mcp", "server": "s", "method": "m"})
    rig.claude("PreToolUse", {"type": "agent", "prompt": "Vet $ARGUMENTS"}, matcher="Write")
    kit.model.calls("write_file", path="a.txt", content="")
    kit.model.calls("write_file", path="by-hook.txt", content="").says('{"ok":false,"reason":"no"}')
    kit.model.calls("list_dir").says("Done.")
    await kit.ask()
    assert [path.name for path in kit.project.iterdir()] == ["by-hook.txt"]
    assert kit.results[-1].text == "s.m"


async def test_a_plugin_adds_a_file_with_its_folders(kit, rig):
    root, data = kit.home / "a $(touch marker) kit", kit.home / "kit-data"
    kit.write(root / "run.sh", 'echo "$1" >> "$CLAUDE_PLUGIN_DATA/$1"').chmod(0o755)
    handlers = [
        {"type": "command", "command": '"${CLAUDE_PLUGIN_ROOT}/run.sh" shell'},
        {"type": "command", "command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/run.sh", "a;b"]},
        {"type": "command", "command": "touch '${CLAUDE_PLUGIN_DATA}/quoted'"},
    ]
    content = {"description": "A kit", "hooks": {"PreToolUse": [{"hooks": handlers}]}}
    path = kit.write(root / "hooks/hooks.json", json.dumps(content))
    kit.add(extension(register_hook_files=lambda: [HookFile(path, False, root, data)]))
    await kit.call("list_dir")
    assert sorted(path.name for path in data.iterdir()) == ["a;b", "quoted", "shell"]
    assert not (kit.project / "marker").exists()
