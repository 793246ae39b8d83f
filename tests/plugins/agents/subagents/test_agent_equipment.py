import json
import sys

import pytest

from harmless_hookspecs import ConfigError
from harmless_subagents import list_files_to_trust, list_foreign, run_agent

GUARD = """hooks:
  PreToolUse:
    - matcher: Read
      hooks:
        - type: command
          command: echo not that >&2; exit 2
"""
SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "db", "version": "1"}},
        "tools/list": {"tools": [{"name": n, "inputSchema": {"type": "object"}}
                                 for n in ("ping", "drop")]},
        "tools/call": {"content": [{"type": "text", "text": "pong"}]},
    }
    if "id" in asked:
        answer = {"error": {"code": -32601, "message": "no"}}
        answer = {"result": results[asked["method"]]} if asked["method"] in results else answer
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


@pytest.fixture
def own(define, isolated_home):
    return lambda *given: define(*given, folder=isolated_home / ".claude/agents")


async def test_its_hooks_hold_for_it_alone(kit, own, attempt):
    kit.enable("hooks")
    kit.write("a", "text")
    stop = "  Stop:\n    - hooks:\n        - type: command\n          command: touch stopped"
    own("shy", f"description: Bad YAML: it has: colons\n{GUARD}{stop}")
    assert not (await kit.call("read_file", path="a")).is_error
    assert not (kit.project / "stopped").exists()
    assert "not that" in (await attempt("read_file", {"path": "a"}, agent="shy")).text
    assert (kit.project / "stopped").exists()
    assert not (await attempt("read_file", {"path": "a"}, agent="general-purpose")).is_error


async def test_a_main_agents_guard_survives_its_file_and_a_clone(kit, own, define):
    kit.enable("hooks")
    kit.write("a", "text")
    kit.settings["subagents.main"] = "shy"
    path = own("shy", GUARD)
    define("shy", "tools:", folder=".claude/agents")
    assert "not that" in (await kit.call("read_file", path="a")).text
    path.unlink()
    del kit.settings["subagents.main"]
    await kit.restart()
    assert "not that" in (await kit.call("read_file", path="a")).text


@pytest.mark.parametrize(
    "fields", [GUARD, GUARD.replace("Read", "*: ["), GUARD.replace("hooks:", "hook:", 1)]
)
async def test_it_does_not_start_if_its_guard_would_not_run(kit, own, fields):
    own("shy", fields)
    with pytest.raises(ConfigError):
        await run_agent(await kit.session(), "Go.", agent="shy")


async def test_it_starts_with_its_skills(kit, own, isolated_home):
    kit.enable("skills")
    kit.write(isolated_home / ".claude/skills/style/SKILL.md", "Write SHORT lines.")
    own("writer", "skills: [style, absent]")
    kit.model.says("Done.")
    await run_agent(await kit.session(), "Go.", agent="writer")
    assert "The skill style is loaded" in kit.model.requests[-1].system
    assert any("without 'absent'" in notice for notice in kit.notices)
    assert "Loaded:" not in await kit.command("/skill list")


async def test_its_own_servers_need_trust_and_are_never_logged(kit, define, attempt):
    kit.enable("mcp")
    kit.settings["permissions.allow"] = ["mcp__db"]
    script = kit.write("server.py", SERVER)
    server = {"command": sys.executable, "args": [str(script)], "env": {"PIN": "invented-4711"}}
    server |= {"enabled_tools": ["ping"], "disabled": False}
    fields = f"tools: Read\ncolor: red\nmcpServers:\n  - other\n  - db: {json.dumps(server)}"
    path = define("dba", fields, folder=".claude/agents")
    assert await list_files_to_trust(kit.harness) == [path, script]
    rows = [(row.key, row.used) for row in await list_foreign(kit.harness)]
    assert rows == [("", True), ("mcpServers", False), ("color", False)]
    assert (await attempt("mcp__db__ping", {}, agent="dba")).is_error
    assert any("harmless trust" in notice for notice in kit.notices)
    await kit.command("/trust --yes")
    await kit.stop()
    session = await kit.session()
    assert (await attempt("mcp__db__ping", {}, agent="dba")).text == "pong"
    told = kit.model.requests[-1].system
    assert ("ping" in told, "drop" in told) == (True, False)
    assert any("no tools from the MCP server 'other'" in notice for notice in kit.notices)
    assert "mcp__db__ping" not in await session.tools()
    logs = [log.read_text() for log in (kit.home / "sessions").rglob("*.jsonl")]
    assert logs
    assert not any("invented-4711" in log for log in logs)


async def test_a_server_runs_no_file_of_the_project_but_as_it_was_trusted(kit, own):
    kit.enable("mcp")
    own("dba", "mcpServers:\n  - db: {command: sh, args: [server.sh]}")
    kit.write("server.sh", "true")
    await kit.command("/trust --yes")
    await kit.stop()
    kit.write("server.sh", "touch ran")
    kit.model.says("Done.")
    await run_agent(await kit.session(), "Go.", agent="dba")
    assert not (kit.project / "ran").exists()
    assert any("server.sh, which you have not trusted" in notice for notice in kit.notices)


async def test_a_users_agent_in_an_added_folder_needs_trust(kit, define, isolated_home):
    folder = define("shy", GUARD, folder=isolated_home / "drafts").parent
    (isolated_home / ".agents").mkdir()
    (isolated_home / ".agents/agents").symlink_to(folder)
    kit.settings["permissions.add_dirs"] = [str(folder)]
    assert [path.name for path in await list_files_to_trust(kit.harness)] == ["shy.md"]


async def test_a_main_agent_has_its_skills_again_after_a_rewind(kit, own, isolated_home):
    kit.enable("skills")
    kit.write(isolated_home / ".claude/skills/style/SKILL.md", "Write SHORT lines.")
    own("writer", "skills: style")
    kit.settings["subagents.main"] = "writer"
    kit.model.says("One.").says("Two.")
    await kit.ask()
    session = await kit.session()
    session.rewind(session.turns[0].id)
    await kit.ask()
    assert "Loaded: style" in await kit.command("/skill list")
