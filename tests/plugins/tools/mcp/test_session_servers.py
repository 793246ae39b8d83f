"""Which sessions have which servers, and when they start."""

import subprocess
import sys

import pytest

from harmless_hookspecs import Attended, ConfigError
from harmless_mcp import add_servers, wait_for_servers
from harmless_mcp.sessions import pool_of


async def test_a_sessions_own_server_is_shared_with_its_children_alone(kit, rig):
    session, other = await kit.session(), await kit.harness.new_session()
    entry = rig.scripted() | {"env": {"A": "${HOME}"}}
    await add_servers(session, {"my editor": entry}, source="the editor", literal=True)
    assert (await rig.approved("mcp__my_editor__env", names=["A"])).text == '["${HOME}"]'
    assert [(row["source"], row["status"]) for row in await rig.rows()] == [
        ("the editor", "connected")
    ]
    child = await session.child()
    kit.answer("yes")
    assert (await child.call("mcp__my_editor__echo", {})).text == "echo {}"
    await child.close()
    assert len(rig.pids) == len(rig.alive) == 1
    assert "there is no tool" in (await other.call("mcp__my_editor__echo", {})).text
    await session.close()
    assert not rig.alive


async def test_a_child_shares_the_files_servers_and_may_have_one_to_itself(kit, rig):
    rig.configure(db=rig.scripted())
    session = await kit.session()
    child = await session.child()
    await add_servers(child, {"extra": rig.scripted()}, source="an agent")
    await wait_for_servers(child)
    assert {"mcp__db__echo", "mcp__extra__echo"} <= (await child.tools()).keys()
    assert "mcp__extra__echo" not in await session.tools()
    await child.close()
    assert (await rig.approved("mcp__db__echo")).text == "echo {}"
    assert (len(rig.pids), len(rig.alive)) == (2, 1)
    assert "MCP" not in (await (await session.child(tools=[])).next_request()).system


async def test_a_server_added_again_ends_the_earlier_one(kit, rig):
    rig.configure(db=rig.scripted("mute"))
    session = await kit.session()
    for mode in ("plain", "1"):
        await add_servers(session, {"db": rig.scripted(mode)}, source="the editor")
        await wait_for_servers(session)
    assert [row["status"] for row in await rig.rows()] == ["replaced", "replaced", "connected"]
    assert rig.alive == rig.pids[1:]
    assert "mcp__db__echo" not in await session.tools()


async def test_a_limit_on_tools_holds_for_a_sessions_own_server_of_that_name(kit, rig):
    rig.configure(db={"command": "x", "disabled_tools": ["drop"]})
    session = await kit.session()
    await add_servers(session, {"db": {"command": "y"}}, source="an agent")
    assert [pool_of(session).find("db").allows(tool) for tool in ("drop", "echo")] == [False, True]


@pytest.mark.parametrize("second", [{"b": {}}, {"a_": {"command": "x"}}])
async def test_one_bad_entry_adds_none(kit, rig, second):
    with pytest.raises(ConfigError, match="from the editor"):
        await add_servers(await kit.session(), {"a": rig.scripted()} | second, source="the editor")
    assert await rig.rows() == []


async def test_unused_keys_that_no_file_accounts_for_are_named(kit, rig):
    kit.settings["mcp.given"] = ['{"a": {"command": "x", "odd": 1}}']
    await add_servers(await kit.session(), {"b": {"command": "x", "new": 1}}, source="an agent")
    assert kit.harness.warnings == [
        "Harmless does not use odd of the MCP server 'a'.",
        "Harmless does not use new of the MCP server 'b'.",
    ]


async def test_servers_start_while_a_person_types(kit, rig, hasty):
    rig.configure(db=rig.scripted())
    (await kit.session()).emit(Attended())
    await rig.until(lambda: rig.pids)
    assert not kit.model.requests


async def test_a_chat_has_the_users_servers_and_not_the_projects(kit, rig):
    rig.configure(mine=rig.scripted())
    rig.configure(".mcp.json", theirs=rig.scripted())
    await kit.command("/trust --yes")
    kit.enable("permissions")
    kit.settings["permissions.allow"] = ["mcp__mine"]
    await kit.stop()
    chat = await kit.harness.reopen(None)
    try:
        session = await chat.new_session()
        assert (await session.call("mcp__mine__echo", {})).text == "echo {}"
        assert "there is no tool" in (await session.call("mcp__theirs__echo", {})).text
        assert await session.run_command("/mcp add --project db serve") == 2
    finally:
        await chat.close()


DOCTOR = """
import asyncio, pathlib, sys
from harmless_core import Harness

async def main():
    only, settings = ["mcp", "doctor", "mock"], {"model": "mock"}
    async with Harness(pathlib.Path.cwd(), only=only, settings=settings) as harness:
        session = await harness.new_session()
        session.subscribe(lambda _, event: print(event))
        await session.run_command("/doctor")
        print((await session.next_request()).system)
    print("SDK:", "mcp" in sys.modules)

asyncio.run(main())
"""


def test_doctor_and_the_first_request_need_no_server_and_no_sdk(kit, rig):
    rig.configure(db=rig.scripted())
    printed = subprocess.check_output([sys.executable, "-c", DOCTOR], cwd=kit.project, text=True)
    assert "One opens" in printed
    assert "MCP servers: db." in printed
    assert "SDK: False" in printed
    assert not rig.lines
