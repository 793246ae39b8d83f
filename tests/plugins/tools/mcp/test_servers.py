import asyncio
import json
import os
import random
import re
import signal
import subprocess
import time
from contextlib import suppress

import psutil

from fakes.plugins import allow_all
from harmless_hookspecs import Image, Reply, to_json
from harmless_mcp.names import public_names, server_name


async def test_a_call_waits_for_a_server_that_the_first_request_only_names(kit, rig):
    rig.configure(db=rig.scripted())
    result = await rig.approved("mcp__db__echo", text="hi", session="mine")
    assert result.text == 'echo {"text": "hi", "session": "mine"}'
    first, second = kit.model.requests
    assert "MCP servers: db." in first.system
    assert "mcp__db__echo" not in first.system
    assert "mcp__db__grow" in to_json(second.messages)


async def test_describe_tools_waits_too(kit, rig):
    rig.configure(db=rig.scripted())
    found = json.loads((await kit.call("describe_tools", query="echo")).text)
    assert found["name"] == "mcp__db__echo"
    assert found["parameters"]["properties"] == {"text": {"type": "string"}}


async def test_servers_start_after_a_request_are_shared_and_end_with_the_last_session(
    kit, rig, hasty
):
    rig.configure(db=rig.scripted())
    other = await kit.harness.new_session()
    assert [row["status"] for row in await rig.rows()] == ["idle"]
    kit.model.says("Hello.")
    await kit.ask()
    await rig.until(lambda: rig.pids)
    await other.close()
    assert not (await rig.approved("mcp__db__echo")).is_error
    assert len(rig.pids) == len(rig.alive) == 1
    await kit.stop()
    assert not rig.alive


async def test_a_read_only_hint_skips_no_question_and_plan_mode_refuses(kit, rig):
    kit.enable("plan")
    rig.configure(db=rig.scripted())
    assert "needs approval" in (await kit.call("mcp__db__echo")).text
    await kit.command("/plan")
    assert "plan mode is on" in (await rig.approved("mcp__db__echo")).text
    assert "call echo" not in rig.lines


async def test_a_server_may_keep_a_tool_for_a_person_or_its_own_page(kit, rig):
    kit.add(allow_all())
    rig.configure(db=rig.scripted("marked"))
    assert "needs approval" in (await kit.call("mcp__db__human")).text
    assert "there is no tool" in (await kit.call("mcp__db__button")).text
    for name in ("both", "odd"):
        assert (await kit.call(f"mcp__db__{name}")).text == f"{name} {{}}"


async def test_a_server_that_never_answers_delays_no_turn_and_is_ended(kit, rig, hasty):
    rig.configure(db=rig.scripted("mute"))
    kit.model.says("One.").says("Two.")
    await kit.ask()
    await rig.until(lambda: rig.pids)
    assert (await kit.ask()).outcome == "done"
    assert [row["status"] for row in await rig.rows()] == ["starting"]
    await kit.stop()
    assert not rig.alive


async def test_the_start_has_a_limit(kit, rig):
    kit.settings["mcp.start_timeout"] = 0.001
    rig.configure(db={"command": "sh", "args": ["-c", "cat > /dev/null"]})
    assert "did not start within 0.001 s" in (await kit.call("mcp__db__echo")).text


async def test_a_limit_that_passes_as_a_server_starts_ends_its_children(
    kit, rig, monkeypatch, hasty
):
    kit.settings["mcp.start_timeout"] = limit = 0.3
    script = "sleep 30 & echo $! > part; mv part pid; wait"
    rig.configure(db={"command": "sh", "args": ["-c", script]})

    class Slow(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            time.sleep(limit)  # The loop stands still, as it may on a busy machine.

    def ended():
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(int((kit.project / "pid").read_text())).status() == "zombie"
        return True

    monkeypatch.setattr(subprocess, "Popen", Slow)
    assert "did not start within" in (await kit.call("mcp__db__echo")).text
    await kit.stop()
    async with asyncio.timeout(10):
        await rig.until(ended)


async def test_a_server_that_cannot_start_says_why(kit, rig):
    crash = {"command": "sh", "args": ["-c", "echo no database >&2"]}
    rig.configure(gone={"command": "no-such-program"}, crash=crash)
    assert "no-such-program: No such file" in (await kit.call("mcp__gone__echo")).text
    assert "stderr ends:\nno database" in (await kit.call("mcp__crash__echo")).text
    assert any("server gone cannot be started" in notice for notice in kit.notices)


async def test_a_call_that_hangs_is_cancelled_at_its_limit(kit, rig):
    kit.settings["mcp.call_timeout"] = 0.3
    rig.configure(db=rig.scripted())
    assert "did not answer within 0.3 s" in (await rig.approved("mcp__db__hang")).text
    await rig.until(lambda: "cancelled" in rig.lines)


async def test_an_abort_cancels_the_call_and_keeps_the_server(kit, rig):
    rig.configure(db=rig.scripted())
    kit.answer("yes")
    kit.model.calls("mcp__db__hang")
    turn = asyncio.create_task(kit.ask())
    await rig.until(lambda: "call hang" in rig.lines)
    (await kit.session()).abort()
    await turn
    await rig.until(lambda: "cancelled" in rig.lines)
    assert (await rig.approved("mcp__db__echo")).text == "echo {}"
    assert len(rig.pids) == 1


async def test_a_server_that_dies_comes_back_and_no_call_is_repeated(kit, rig):
    rig.configure(db=rig.scripted())
    result = await rig.approved("mcp__db__die")
    assert result.is_error
    assert "out of memory\nThe call was not repeated" in result.text
    assert (await rig.approved("mcp__db__echo")).text == "echo {}"
    os.kill(rig.pids[-1], signal.SIGKILL)
    while (await rig.rows())[0]["status"] != "failed":
        await asyncio.sleep(0.01)
    assert (await rig.approved("mcp__db__echo")).text == "echo {}"
    assert [line for line in rig.lines if "call" in line] == ["call die", "call echo", "call echo"]


async def test_floods_errors_and_images_are_bounded(kit, rig):
    rig.configure(db=rig.scripted())
    flood = await rig.approved("mcp__db__noisy")
    assert " characters left out. They start in line 1 of " in flood.text
    failed = await rig.approved("mcp__db__fail")
    assert (failed.text, failed.is_error) == ("Error: no such row", True)
    pictures = await rig.approved("mcp__db__pictures")
    assert pictures.images == (Image("image/png", "AAAA"), Image("image/png", "A" * 5_000_004))
    assert "image/heic of 3 bytes is left out" in pictures.text
    assert len((await rig.approved("mcp__db__die")).text) < 2300
    assert len(rig.pids) == 1


async def test_a_changed_list_is_followed(kit, rig):
    rig.configure(db=rig.scripted())
    await rig.approved("mcp__db__grow")
    while "mcp__db__grown" not in await (await kit.session()).tools():
        await asyncio.sleep(0.01)
    assert (await rig.approved("mcp__db__grown")).text == "grown {}"


async def test_odd_names_are_mapped_and_unusable_tools_are_named(kit, rig):
    rig.configure(db=rig.scripted("odd"))
    (row,) = await rig.rows("--check")
    reached = [(await rig.approved(name)).text.split()[0] for name in row["tools"]]
    assert reached == ["a.b", "a_b", "c.d", "x" * 90]
    assert row["tools"][1:3] == ["mcp__db__a_b", "mcp__db__c_d"]
    assert re.findall(r"The tool '(\w+)'", " ".join(kit.notices)) == ["a_b", "bad", "bare"]


def test_names_are_valid_distinct_and_independent_of_order():
    chance = random.Random(7)

    def word():
        return "".join(chance.choices("a._é /", k=chance.choice([1, 2, 3, 90])))

    for _ in range(200):
        server, written = server_name(word()), sorted({word() for _ in range(20)})
        names = public_names(server, written)
        assert "__" not in server
        assert names == public_names(server, written[::-1])
        assert len(set(names.values())) == len(written)
        assert all(re.fullmatch("[A-Za-z0-9_-]{1,64}", name) for name in names.values())


async def test_200_tools_add_little_to_a_request(kit, rig):
    rig.configure(db=rig.scripted("200"))
    kit.model.then(Reply("Hello."))
    assert len((await rig.rows("--check"))[0]["tools"]) == 200
    await kit.ask()
    assert "mcp__db__* (200 tools)" in kit.model.requests[0].system
    assert len(kit.model.requests[0].system) < 500
    listed = await kit.call("describe_tools", names=["mcp__db__*"])
    assert len(listed.text.splitlines()) == 200


async def test_a_hook_calls_a_server(kit, rig):
    kit.enable("hooks")
    rig.configure(db=rig.scripted())
    hook = {"event": "pre", "type": "mcp", "server": "db", "method": "vet"}
    kit.write(kit.home / "hooks.json", json.dumps([hook]))
    assert "mcp__db__echo is not wanted" in (await rig.approved("mcp__db__echo")).text
    assert "call echo" not in rig.lines


async def test_a_hook_in_claude_codes_format_fills_in_its_input(kit, rig):
    kit.enable("hooks")
    rig.configure(db=rig.scripted())
    hook = {"type": "mcp_tool", "server": "db", "tool": "echo", "input": {"text": "<${prompt}>"}}
    hooks = {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}
    kit.write(kit.home / "hooks.json", json.dumps(hooks))
    kit.model.says("Hello.")
    await kit.ask("Hi")
    assert "<Hi>" in to_json(kit.model.requests[0].messages)
