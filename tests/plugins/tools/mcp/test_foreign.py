"""Entries and command lines that were written for Claude Code and Codex."""

import json
import random

import pytest

from fakes.plugins import allow_all
from harmless_hookspecs import hookimpl
from harmless_mcp import add_servers
from harmless_mcp.accounting import account
from harmless_mcp.entries import parse_entry
from harmless_mcp.sessions import pool_of
from harmless_mcp.variables import filled

URL = "http://127.0.0.1/mcp"


def offer(kit, *servers):
    class Offers:
        @hookimpl(optionalhook=True)
        def register_mcp_servers(self):
            return [(name, entry, kit.home / file, *rest) for name, entry, file, *rest in servers]

        @hookimpl
        def extend_environment(self, environment):
            return {**environment, "FROM_SETTINGS": "set"}

    kit.add(Offers())


async def test_codexs_limits_on_tools_hold_across_layers_and_a_twin(kit, rig):
    kit.enable("hooks")
    kit.add(allow_all())
    first = rig.scripted("asking") | {"enabled_tools": ["echo", "write", "relay"]}
    second = {"disabled_tools": ["relay"], "default_tools_approval_mode": "writes"}
    offer(kit, ("db", first, "config.toml"), ("db", second, "project.toml"))
    rig.configure(db=rig.scripted("asking"))
    hook = {"event": "pre", "type": "mcp", "server": "db", "method": "refuse"}
    kit.write(kit.home / "hooks.json", json.dumps([hook | {"tool": "mcp__db__echo"}]))
    assert "needs approval" in (await kit.call("mcp__db__write")).text
    assert (await rig.rows())[-1]["tools"] == ["mcp__db__echo", "mcp__db__write"]
    assert "there is no tool" in (await kit.call("mcp__db__relay")).text
    assert "switched off" in (await kit.call("mcp__db__echo")).text + " ".join(kit.notices)


async def test_a_tool_that_codex_prompts_for_asks_whatever_is_allowed(kit, rig):
    kit.add(allow_all())
    offer(kit, ("db", rig.scripted() | {"tools": {"env": {"approval_mode": "prompt"}}}, "a.toml"))
    assert "needs approval" in (await kit.call("mcp__db__env", names=[])).text
    assert (await kit.call("mcp__db__echo")).text == "echo {}"


async def test_each_program_gives_its_own_environment(kit, rig, monkeypatch):
    monkeypatch.setenv("NAMED", "1")
    monkeypatch.setenv("OTHER", "2")
    env, names = {"env": {"A": "${FROM_SETTINGS}"}}, ["A", "NAMED", "OTHER"]
    codex = rig.scripted("asking") | env | {"env_vars": ["NAMED"], "cwd": "sub"}
    codex["args"][-2] = "record"
    kit.write("sub/record", "")
    offer(kit, ("x", codex, "config.toml"), ("c", rig.scripted() | env, ".claude.json"))
    assert (await rig.approved("mcp__c__env", names=names)).text == '["set", "1", "2"]'
    assert (
        await rig.approved("mcp__x__env", names=names)
    ).text == '["${FROM_SETTINGS}", "1", null]'
    assert "offers elicitation\n" in (kit.project / "sub/record").read_text()


async def test_only_our_own_entry_sends_a_connections_key_away(kit, rig, monkeypatch):
    monkeypatch.setenv("VENDOR_KEY", key := "dummy-vendor-key")
    connection = '[connections.v]\nprovider = "scripted"\napi_key_env = "VENDOR_KEY"\n'
    kit.write(kit.home / "config.toml", connection)
    entry = {
        "url": URL + "?${VENDOR_KEY}",
        "headers": {"A": "${VENDOR_KEY}", "B": "${FROM_SETTINGS}"},
        "env_http_headers": {"C": "VENDOR_KEY"},
        "bearer_token_env_var": "VENDOR_KEY",
        "oauth": {"clientId": "${VENDOR_KEY}"},
    }
    local = {"command": "x", "args": ["${VENDOR_KEY}"]}
    offer(kit, ("c", entry, ".claude.json"), ("x", entry, "a.toml"), ("local", local, "mcp.json"))
    rig.configure(own=entry)
    kit.settings["mcp.given"] = [json.dumps({"flag": entry})]
    await add_servers(session := await kit.session(), {"agent": entry}, source="an agent")
    sent = {n: filled(kit.harness, one.definition) for n, one in pool_of(session).servers.items()}
    assert {name for name in sent if key in repr(sent[name])} == {"own", "local"}
    assert (sent["c"].url, sent["c"].headers) == (f"{URL}?", {"A": "", "B": "set"})
    assert sum("is not sent ${VENDOR_KEY}" in text for text in kit.harness.warnings) == 4


async def test_switching_off_reaches_only_the_same_programs_entries(kit, rig):
    codex, claude, off = {"command": "codex"}, {"command": "claude"}, {"enabled": False}
    offer(
        kit,
        ("a", claude, ".claude.json"),
        *((name, codex, "config.toml") for name in "abc"),
        *((name, off, "project.toml", True) for name in "abc"),
    )
    rig.configure(b={"command": "own"})
    used = {row["name"]: row["target"] for row in await rig.rows() if row["status"] == "idle"}
    assert used == {"a": "claude", "b": "own"}


async def test_ranks_and_the_account(kit, rig):
    old = {"url": "http://127.0.0.1/sse", "required": True, "oauth": {"client_id": "a", "new": 1}}
    offer(
        kit,
        ("a", {"command": "user"}, ".claude.json"),
        ("b", {"command": "local", "alwaysLoad": True, "env": None}, ".claude.json", True),
        ("c", {"enabled": False}, "config.toml"),
        ("d", old, "config.toml"),
    )
    kit.write(".mcp.json", '{"mcpServers": {"a": {"command": "p"}, "b": {"command": "p"},},}')
    await kit.command("/trust --yes")
    await kit.stop()
    used = {r["name"]: (r["type"], r["target"]) for r in await rig.rows() if r["status"] == "idle"}
    assert used == {"a": ("stdio", "p"), "b": ("stdio", "local"), "d": ("http", old["url"])}
    assert {(row.path.name, row.key): row.used for row in await account(kit.harness)} == {
        (".claude.json", "mcpServers.a"): False,
        (".claude.json", "projects.mcpServers.b"): True,
        (".claude.json", "projects.mcpServers.b.alwaysLoad"): False,
        (".mcp.json", "mcpServers.a"): True,
        (".mcp.json", "mcpServers.b"): False,
        ("config.toml", "mcp_servers.c"): False,
        ("config.toml", "mcp_servers.d"): True,
        ("config.toml", "mcp_servers.d.required"): False,
        ("config.toml", "mcp_servers.d.oauth.new"): False,
    }
    assert kit.harness.warnings == [
        "Harmless does not use required, oauth.new of the MCP server 'd'."
    ]


@pytest.mark.parametrize(
    "text", ["[1]", '{"mcpServers": 3}', '{"a": {"url": "http://["}}', b"\xff"]
)
async def test_a_broken_project_file_stops_nothing(kit, rig, text):
    kit.write(".mcp.json", text)
    await kit.command("/trust --yes")
    await kit.stop()
    kit.model.says("Hello.")
    assert (await kit.ask()).outcome == "done"
    assert [row.used for row in await account(kit.harness)] == [False]


def test_any_value_of_any_key_is_read_or_refused_in_words():
    keys = """type command args env cwd env_vars url headers http_headers oauth scopes enabled
    timeout tool_timeout_sec tools enabled_tools approval_mode callbackPort a""".split()  # noqa: SIM905
    chance, outcomes = random.Random(3), set()

    def value(depth):
        if depth and chance.random() < 0.4:
            return {chance.choice(keys): value(depth - 1)}
        return chance.choice([None, True, -1, 1e400, 8080, "", "x", URL, [], ["x"], [{}]])

    for _ in range(1000):
        try:
            outcomes.add(parse_entry({"command": "x", chance.choice(keys): value(2)}).command != "")
        except ValueError as error:
            outcomes.add(str(error).endswith(".") and "refused")
    assert outcomes == {True, "refused"}


def test_scopes_are_a_list_or_a_string():
    for scopes in ("a b", ["a", "b"]):
        for keys in ({"scopes": scopes}, {"oauth": {"scopes": scopes}}):
            assert parse_entry({"url": URL, **keys}).oauth.scopes == ["a", "b"]


def test_time_limits():
    def limits(**keys):
        entry = parse_entry({"command": "x", **keys})
        return entry.start_timeout, entry.call_timeout

    assert limits(startup_timeout_sec=2, startup_timeout_ms=9, tool_timeout_sec=0.5) == (2, 0.5)
    assert limits(startup_timeout_ms=1500, timeout=60_000) == (1.5, 60)
    assert limits(timeout=60) == limits(timeout="1m") == (None, None)


async def test_lines_from_readmes(kit, rig):
    npx = {"command": "npx", "args": ["-y", "pkg", "-e", "x"]}
    http = {"type": "http", "url": URL}
    lines = {
        "add NAME npx -y pkg -e x": npx,
        "add NAME --scope user -- npx -y pkg -e x": npx,
        "add -t stdio -e A=1 B=2 NAME -- npx -y pkg -e x": npx | {"env": {"A": "1", "B": "2"}},
        "add NAME npx pkg --env=A=1 -s user": {
            "command": "npx",
            "args": ["pkg"],
            "env": {"A": "1"},
        },
        "add NAME -e my-var=1 'b.c= 2 ' -- x": {
            "command": "x",
            "env": {"my-var": "1", "b.c": " 2 "},
        },
        "add NAME -eA=1 B=2 ./x=y": {"command": "./x=y", "env": {"A": "1", "B": "2"}},
        f"add NAME {URL} -H 'A: 1' 'b.c: 2'": http | {"headers": {"A": "1", "b.c": "2"}},
        f"add --transport http NAME {URL} -H 'A: 1' 'B: 2'": http
        | {"headers": {"A": "1", "B": "2"}},
        f"add --header 'A: 1' NAME {URL}": http | {"headers": {"A": "1"}},
        f"add NAME --url {URL} --bearer-token-env-var T": http | {"bearer_token_env_var": "T"},
        f"add NAME {URL} --oauth-client-id a --callback-port 80": http
        | {"oauth": {"clientId": "a", "callbackPort": 80}},
        f"add NAME {URL}/sse/?k=1": {"type": "sse", "url": f"{URL}/sse/?k=1"},
        f"add NAME -t http {URL}/sse": {"type": "http", "url": f"{URL}/sse"},
        f"add-json NAME '{json.dumps(http)}'": http,
    }
    for number, line in enumerate(lines):
        await kit.command(f"/mcp {line.replace('NAME', f'n{number}')}")
    saved = (kit.home / "mcp.json").read_text()
    assert list(json.loads(saved)["mcpServers"].values()) == list(lines.values())
    for bad in (
        "a",
        "a b -e",
        f"a {URL} -y",
        f"a -t stdio {URL}",
        "a -t sse b",
        "a b --client-id c",
    ):
        assert await (await kit.session()).run_command(f"/mcp add {bad}") == 2, bad
    assert (kit.home / "mcp.json").read_text() == saved


@pytest.mark.parametrize("key", ["clientSecret", "client_secret"])
async def test_add_json_keeps_a_secret_with_the_tokens(kit, rig, key):
    for name, secret in {"a": "dummy-client-secret", "b": "${SECRET}"}.items():
        entry = json.dumps({"url": URL, "oauth": {"clientId": "c", key: secret}})
        await kit.command(f"/mcp add-json -s project {name} '{entry}'")
    saved = json.loads((kit.project / ".harmless/mcp.json").read_text())["mcpServers"]
    assert [one["oauth"].get(key) for one in saved.values()] == [None, "${SECRET}"]
    (tokens,) = (kit.harness.data_dir / "mcp").iterdir()
    assert json.loads(tokens.read_text())["client"]["client_secret"] == "dummy-client-secret"


async def test_a_local_server_is_this_projects_alone(kit, rig, tmp_path):
    await kit.command("/mcp add -s local db serve")
    await kit.stop()
    assert [row["status"] for row in await rig.rows()] == ["idle"]
    (tmp_path / "other").mkdir()
    async with await kit.harness.reopen(tmp_path / "other") as other:
        assert not pool_of(await other.new_session()).servers
    assert "Removed db" in await kit.command("/mcp remove db")
