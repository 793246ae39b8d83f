import json

import pytest


@pytest.mark.parametrize("file", [".mcp.json", ".harmless/mcp.json"])
async def test_a_projects_server_starts_only_once_trusted(kit, rig, file):
    rig.configure(file, db=rig.scripted())
    assert [row["status"] for row in await rig.rows("--check")] == ["untrusted"]
    assert "there is no tool" in (await kit.call("mcp__db__echo")).text
    assert not rig.lines
    assert "mcp_server.py" in await kit.command("/trust --yes")
    await kit.restart()
    kit.model.expect_new_prefix()
    assert (await rig.approved("mcp__db__echo")).text == "echo {}"


async def test_an_untrusted_entry_does_not_replace_the_users(kit, rig):
    rig.configure(db=rig.scripted())
    rig.configure(".mcp.json", db=rig.scripted("odd"))
    assert (await rig.approved("mcp__db__echo")).text == "echo {}"
    await kit.command("/trust --yes")
    await kit.restart()
    assert [row["status"] for row in await rig.rows()] == ["replaced", "idle"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"url": "127.0.0.1/mcp"}, "must start with http://"),
        ({"command": "x", "disabled_tools": "drop"}, "$.disabled_tools"),
        ({"command": "x", "tools": {"a": {"approval_mode": "ask"}}}, "$.tools.a.approval_mode"),
        ({"command": "x", "environment_id": "far"}, "another machine"),
        ({"Command": "x"}, "needs a \"command\", not 'Command'"),
        ({"command": "x", "args": "-v"}, "$.args"),
        ({"type": "ws", "url": "ws://127.0.0.1"}, "not 'ws'"),
        ("x", "Expected `object`"),
    ],
)
async def test_a_bad_entry_is_named_and_the_rest_are_used(kit, rig, entry, words):
    rig.configure(bad=entry, good=rig.scripted())
    assert [row["status"] for row in await rig.rows()] == ["invalid", "idle"]
    (warning,) = kit.harness.warnings
    assert "'bad'" in warning
    assert words in warning


async def test_a_file_with_a_mark_crlf_and_no_wrapper_is_read(kit, rig):
    text = json.dumps({"db": rig.scripted()}, indent=1).replace("\n", "\r\n")
    kit.write(kit.home / "mcp.json", f"\ufeff{text}\r\n\r\n")
    assert [(row["name"], row["status"]) for row in await rig.rows()] == [("db", "idle")]


async def test_a_bundles_server_is_used(kit, rig):
    kit.enable("bundles")
    kit.write(kit.home / "plugins/notes/plugin.json", '{"name": "notes"}')
    rig.configure(kit.home / "plugins/notes/mcp.json", db=rig.scripted())
    assert (await rig.approved("mcp__plugin_notes_db__echo")).text == "echo {}"


async def test_variables_are_filled_in_and_keys_are_kept_back(kit, rig, monkeypatch):
    monkeypatch.setenv("VENDOR_KEY", "dummy-vendor-key")
    monkeypatch.setenv("DB_TOKEN", "dummy-db-token")
    connection = '[connections.v]\nprovider = "scripted"\napi_key_env = "VENDOR_KEY"\n'
    kit.write(kit.home / "config.toml", connection)
    env = {"A": "${NOT_SET:-dev}", "B": "${NOT_SET}", "C": "${DB_TOKEN}"}
    rig.configure(db=rig.scripted() | {"env": env})
    result = await rig.approved("mcp__db__env", names=["A", "B", "C", "VENDOR_KEY"])
    assert json.loads(result.text) == ["dev", "${NOT_SET}", "[masked:DB_TOKEN]", None]
    assert any("${NOT_SET}, which is not set" in notice for notice in kit.notices)


async def test_add_and_remove_keep_the_rest_of_the_file(kit, rig):
    path = kit.write(kit.home / "mcp.json", '{"note": 1, "mcpServers": {}}')
    await kit.command("/mcp add db -e A=b=c -- serve --stdio")
    await kit.command("/mcp add wiki http://127.0.0.1/mcp -H 'X-Team: a'")
    assert await (await kit.session()).run_command("/mcp add db other") == 2
    db = {"command": "serve", "args": ["--stdio"], "env": {"A": "b=c"}}
    wiki = {"type": "http", "url": "http://127.0.0.1/mcp", "headers": {"X-Team": "a"}}
    assert json.loads(path.read_text()) == {"note": 1, "mcpServers": {"db": db, "wiki": wiki}}
    await kit.command("/mcp remove db")
    assert json.loads(path.read_text()) == {"note": 1, "mcpServers": {"wiki": wiki}}


async def test_a_broken_file_is_reported_and_never_overwritten(kit, rig):
    path = kit.write(kit.home / "mcp.json", "{\n,")
    assert await (await kit.session()).run_command("/mcp add db serve") == 2
    assert "mcp.json:2" in kit.harness.warnings[0]
    assert path.read_text() == "{\n,"
