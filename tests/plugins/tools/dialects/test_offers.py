import json

import pytest

from fakes.plugins import plugin
from fakes.vendors import Call, FakeVendor, Step
from harmless_dialects.offers import OFFERS
from harmless_hookspecs import Reply, Tool, ToolResult

CLAUDES = {"Bash", "Read", "Write", "Edit", "MultiEdit", "Grep", "Glob", "TodoWrite", "Agent"}
GPTS = {"exec_command", "write_stdin", "apply_patch", "update_plan"}
OURS = {"run_shell", "write_file", "replace", "todo_write"}
SAMPLES = {"string": "a.txt", "integer": 1, "boolean": False}


async def offered(kit):
    request = await (await kit.session()).next_request()
    return {spec.name for spec in request.tools}, request.system


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("claude-opus-4-7", CLAUDES),
        ("anthropic/Claude-Sonnet-4.5", CLAUDES),
        ("us.anthropic.claude-haiku-4-5-v1:0", CLAUDES),
        ("gpt-5.2-codex", GPTS),
        ("openai/o4-mini", GPTS),
        ("gpt-4o", OURS),
        ("qwen3-coder", OURS),
    ],
)
async def test_each_family_is_offered_its_own_tools_once(kit, model, expected):
    kit.settings["model"] = f"scripted/{model}"
    names, system = await offered(kit)
    assert names & (CLAUDES | GPTS | OURS) == expected
    assert "run_shell" not in system and "web_fetch" in system


async def test_settings_go_by_our_names(kit):
    kit.settings |= {"dialects.offer": "claude", "tools.disabled": ["run_shell"]}
    kit.settings |= {"tools.deferred": ["grep"], "tools.upfront": ["read_file"]}
    names, system = await offered(kit)
    assert names & (CLAUDES | {"read_file"}) == CLAUDES - {"Bash", "Grep"}
    assert "grep" in system
    assert "no tool 'run_shell'" in (await kit.call("Bash", command="true")).text


async def test_a_tool_that_a_plugin_replaces_is_sent_as_it_is(kit):
    kit.settings |= {"dialects.offer": "claude", "plugins.prefer": ["extra"]}
    kit.add(plugin(tools=[Tool("grep", "Mine.", lambda words: words, [], upfront=True)]))
    names, _ = await offered(kit)
    assert names & {"grep", "Grep"} == {"grep"}


def sample(schema):
    if schema["type"] == "object":
        return {key: sample(part) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [sample(schema["items"])]
    return schema["enum"][0] if "enum" in schema else SAMPLES[schema["type"]]


@pytest.mark.parametrize("offer", sum(OFFERS.values(), ()), ids=lambda offer: offer.spec.name)
async def test_every_argument_that_is_offered_is_one_of_the_tools(kit, offer):
    await kit.command("/mode explore")
    result = await kit.call(offer.spec.name, **sample(offer.spec.parameters))
    assert result.name == offer.spec.stands_for
    assert "no argument" not in result.text and "bad arguments" not in result.text


@pytest.mark.parametrize(
    ("name", "arguments", "seen"),
    [
        ("Bash", {"command": "echo hi"}, "hi"),
        ("Bash", {"command": "true"}, "Exit code: 0"),
        ("Bash", {"command": "echo hi; exit 3"}, "Exit code 3\nhi"),
        ("exec_command", {"cmd": "echo hi; exit 3"}, "Process exited with code 3\nOutput:\nhi"),
        ("shell", {"command": ["echo", "hi"]}, "Exit code: 0\nOutput:\nhi"),
    ],
)
async def test_the_model_sees_its_own_spelling_and_the_log_ours(kit, name, arguments, seen):
    logged = await kit.call(name, **arguments)
    assert logged.name == "run_shell" and logged.text.split("\n")[-1].startswith("Exit code: ")
    session = await kit.restart()
    kit.model.says("Again.")
    await kit.ask()
    _, reply, result, *_ = kit.model.requests[-1].messages
    assert (reply.calls[0].name, reply.calls[0].arguments) == (name, arguments)
    assert (result.name, result.text) == (name, seen)
    assert session.transcript[1].calls[0].name == "run_shell"


async def test_codexs_sessions_are_typed_into_and_polled(kit):
    kit.model.calls("exec_command", cmd="read a; echo got $a; sleep .7", tty=True)
    kit.model.calls("write_stdin", session_id=1, chars="tea\n", yield_time_ms=250)
    kit.model.calls("write_stdin", session_id=1, chars="").says("Done.").says("Done.")
    await kit.ask()
    texts = [m.text for m in kit.model.requests[-1].messages if isinstance(m, ToolResult)]
    assert texts[0].startswith("Process running with session ID 1\n")
    assert "job1" not in "".join(texts)
    assert "got tea" in "".join(texts[1:])
    assert texts[2].startswith("Process exited with code 0")


async def test_a_cd_in_exec_command_does_not_carry_over(kit):
    await kit.call("exec_command", cmd="cd sub")
    assert "a.txt" in (await kit.call("exec_command", cmd="ls")).text


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Bash", {"command": "touch n"}),
        ("exec_command", {"cmd": "touch n"}),
        ("exec_command", {"cmd": "touch n", "shell": "dash"}),
        ("shell", {"command": ["touch", "n"]}),
        ("Write", {"file_path": "n", "content": ""}),
        ("shell", {"command": ["apply_patch", "*** Begin Patch\n*** Add File: n\n*** End Patch"]}),
    ],
)
async def test_a_rule_holds_for_every_spelling(kit, name, arguments):
    kit.settings["permissions.deny"] = ["Bash(touch *)", "Edit(n)"]
    assert "denied" in (await kit.call(name, **arguments)).text


async def test_hooks_and_undo_see_one_tool(kit):
    kit.enable("hooks", "undo")
    hook = {"type": "command", "command": f"cat >> {kit.home}/heard"}
    hooks = {"PreToolUse": [{"matcher": "Write", "hooks": [hook]}]}
    kit.write(kit.home / "hooks.json", json.dumps({"hooks": hooks}))
    await kit.call("create_file", filePath="n", text="new")
    heard = json.loads((kit.home / "heard").read_text())["tool_input"]
    assert heard == {"file_path": str(kit.project / "n"), "content": "new"}
    await kit.command("/undo --yes")
    assert not (kit.project / "n").exists()


def test_a_change_of_model_in_mid_session_works_with_strict_vendors(kit):
    script = [
        Step("Looking.", [Call("Read", {"file_path": "a.txt"})], reasoning="Hm."),
        "Read.",
        Step(calls=[Call("exec_command", {"cmd": "cat sub/b.txt"})], reasoning="Hm."),
        "Ran.",
        "Back.",
    ]
    with FakeVendor(script) as vendor:
        tables = (
            f'[connections.{name}]\nprovider = "{provider}"\nbase_url = "{vendor.url}"\n'
            for name, provider in (("a", "anthropic"), ("o", "openai"))
        )
        kit.write(kit.home / "config.toml", "".join(tables))
        said = [
            kit.run("-p", "Go.", "--permission-mode", "always-approve", "--model", *more).stdout
            for more in (
                ["a/claude-opus-4-7"],
                ["o/gpt-5.2", "-c"],
                ["a/claude-opus-4-7", "-c"],
            )
        ]
    assert said == ["Read.\n", "Ran.\n", "Back.\n"] and vendor.refusals == []
    last = json.dumps(vendor.bodies[-1]["messages"])
    assert '"name": "Read", "input": {"file_path": "a.txt"}' in last and "signature" in last
    assert "Process exited with code 0" in last


@pytest.mark.parametrize("provider", ["openai", "openai-compat"])
async def test_a_vendor_takes_back_arguments_that_were_repaired(kit, provider):
    kit.enable(provider)
    del kit.settings["model"]
    texts = {
        "apply_patch": "*** Begin Patch\n*** Add File: n\n+x\n*** End Patch",
        "Write": '{"file_path": "m", "content": "a\nb"}',
        "call_tool": json.dumps('{"name": "list_dir"}'),
    }
    with FakeVendor([Step(calls=[Call(*each) for each in texts.items()]), "Done."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config(provider))
        assert (await kit.ask()).text == "Done."
    assert [result.is_error for result in kit.results] == [False] * 3


async def test_a_compaction_offers_the_new_models_tools(kit):
    kit.settings["model"] = "scripted/claude"
    await kit.call("Read", file_path="a.txt")
    session = await kit.session()
    await session.use("scripted/gpt-5")
    session.compact("Read a file.", 3)
    assert (await offered(kit))[0] >= GPTS
    assert next(m for m in session.messages if isinstance(m, Reply)).calls[0].name == "Read"


async def test_a_trajectory_calls_the_tools_that_it_defines(kit):
    kit.enable("sessions")
    kit.settings["model"] = "scripted/claude"
    await kit.call("Read", file_path="a.txt")
    made = json.loads(await kit.command("/export - --format atif"))
    defined = {tool["function"]["name"]: tool for tool in made["agent"]["tool_definitions"]}
    [call] = [call for step in made["steps"] for call in step.get("tool_calls", ())]
    assert defined[call["function_name"]]["function"].keys() == {
        "name",
        "description",
        "parameters",
    }
    assert call["extra"]["translated_to"] == {"name": "read_file", "arguments": {"path": "a.txt"}}
