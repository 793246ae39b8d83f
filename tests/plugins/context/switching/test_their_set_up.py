"""What is personal waits for one answer, and what a project can run waits for trust."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from fakes.terminal import Terminal
from fakes.vendors import FakeVendor
from harmless_core.testing import COMMAND
from harmless_hooks.state import PROGRESS
from harmless_mcp.definitions import find_definitions

CLAUDE, CODEX = "~/.claude/settings.json", "~/.codex/config.toml"
SECRET = "invented-Zq81xTr7Lw5Kp"


async def marks(kit):
    kit.model.says("Done.")
    await kit.ask()
    return set(re.findall(r"MARK_(\w+)", repr(kit.model.requests[-1])))


def memory_folder(kit):
    return f"~/.claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(kit.project))}/memory"


def snapshot():
    paths = (p for top in Path.home().glob(".c*") for p in (top, *top.rglob("*")))
    return {path: path.stat().st_mtime_ns for path in paths}


def install(theirs, name, **record):
    root = theirs(f"~/.claude/plugins/cache/team/{name}/1/commands/go.md", "Go.").parents[1]
    skill = f"---\ndescription: MARK_{name}\n---\nText."
    theirs(root / f"skills/{name}/SKILL.md", skill)
    guard = {"type": "command", "command": f"echo {name} objects >&2; exit 2"}
    hooks = {"PreToolUse": [{"matcher": "Read", "hooks": [guard]}]}
    theirs(root / "hooks/hooks.json", {"hooks": hooks})
    return {f"{name}@team": [{"installPath": str(root), **record}]}


async def test_personal_instructions_are_sent_only_after_a_yes(kit, theirs, again):
    kit.enable("instructions", "styles", "secrets", "read")
    theirs("~/.claude/CLAUDE.md", "MARK_claude @~/notes.md")
    theirs("~/notes.md", "MARK_included")
    theirs("~/.claude/rules/all.md", "MARK_rule")
    theirs("~/.claude/rules/py.md", "---\npaths: ['*.py']\n---\nMARK_scoped")
    theirs("~/.claude/output-styles/pirate.md", "MARK_style")
    theirs(CLAUDE, {"outputStyle": "Pirate"})
    theirs(f"{memory_folder(kit)}/MEMORY.md", "MARK_memory [more](topic.md)")
    theirs(f"{memory_folder(kit)}/topic.md", "MARK_topic")
    theirs("~/.codex/AGENTS.md", "MARK_replaced")
    theirs("~/.codex/AGENTS.override.md", "MARK_codex")
    theirs(CODEX, 'developer_instructions="MARK_dev"\nproject_doc_fallback_filenames=["TEAM.md"]')
    theirs("TEAM.md", "MARK_fallback")
    before = snapshot()
    assert await marks(kit) == set()
    assert "Claude Code and Codex" in kit.notices[0] and "harmless switching" in kit.notices[0]
    kit.answer("yes")
    await again("/switching")
    [question] = kit.questions
    assert all(name in question.detail for name in ("CLAUDE.md", "MEMORY.md", "Pirate"))
    expected = {"claude", "included", "rule", "style", "memory", "codex", "dev", "fallback"}
    assert (await marks(kit), kit.notices) == (expected, [])
    await kit.call("read_file", path=str(kit.write("a.py", "")))
    await kit.call("read_claude_memory", name="topic.md")
    assert (await kit.call("read_claude_memory", name="../../../CLAUDE.md")).is_error
    assert await marks(kit) == expected | {"scoped", "topic"}
    await again("/switching claude --no")
    assert (await marks(kit), kit.notices) == ({"codex", "dev", "fallback"}, [])
    assert snapshot() == before


async def test_starting_in_the_home_folder_is_no_consent(kit, theirs):
    kit.enable("instructions")
    kit.project, kit.settings["instructions.claude_md"] = Path.home(), "always"
    theirs("~/.claude/CLAUDE.md", "MARK_claude")
    theirs("~/.claude/rules/all.md", "MARK_rule")
    theirs(CODEX, 'developer_instructions = "MARK_dev"')
    assert await marks(kit) == set()


async def test_their_folders_may_have_been_moved(kit, theirs, monkeypatch):
    kit.enable("instructions")
    kit.settings |= {"switching.claude": True, "switching.codex": True}
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(theirs("~/a/CLAUDE.md", "MARK_claude").parent))
    monkeypatch.setenv("CODEX_HOME", str(theirs("~/b/AGENTS.md", "MARK_codex").parent))
    theirs("~/.claude/CLAUDE.md", "MARK_old")
    assert await marks(kit) == {"claude", "codex"}


async def test_servers_come_from_both_and_a_projects_need_trust(kit, theirs, again):
    async def servers():
        return {row["name"] for row in json.loads(await kit.command("/mcp list --json"))}

    kit.enable("mcp")
    one = {"command": "absent", "args": []}
    projects = {str(kit.project): {"mcpServers": {"local": one}}, "/x": {"mcpServers": {"x": one}}}
    theirs("~/.claude.json", {"mcpServers": {"user": one}, "projects": projects})
    theirs(CODEX, 'mcp_servers.codex.command = "absent"')
    theirs(".codex/config.toml", 'mcp_servers.team.command = "absent"')
    assert await servers() == set()
    await again("/switching --yes")
    assert await servers() == {"user", "local", "codex"}
    assert any(".codex/config.toml" in text and "harmless trust" in text for text in kit.notices)
    await again("/trust --yes")
    assert await servers() == {"user", "local", "codex", "team"}


async def test_an_installed_plugin_guards_at_once_and_does_the_rest_later(kit, theirs, again):
    kit.enable("permissions", "hooks", "bundles", "skills", "read")
    plugins = install(theirs, "kit") | install(theirs, "off")
    plugins |= install(theirs, "elsewhere", projectPath="/x")
    theirs("~/.claude/plugins/installed_plugins.json", {"version": 2, "plugins": plugins})
    enabled = {"kit@team": True, "off@team": False, "elsewhere@team": True}
    theirs(CLAUDE, {"enabledPlugins": enabled})
    theirs(".claude/settings.json", {"enabledPlugins": {"kit@team": False, "off@team": True}})
    for version in ("1.9.0", "1.10.0"):
        skill = f"---\ndescription: MARK_codex{version[2]}\n---\nText."
        theirs(f"~/.codex/plugins/cache/team/more/{version}/skills/more/SKILL.md", skill)
    theirs(CODEX, 'plugins."more@team".enabled = true')
    said = (await kit.call("read_file", path=str(kit.write("a", "")))).text
    assert re.findall(r"(\w+) objects", said) == ["kit"] and await marks(kit) == set()
    await again("/switching --yes")
    assert await marks(kit) == {"kit", "codex1"}
    assert any("plugin install elsewhere@team" in notice for notice in kit.notices)


async def test_variables_reach_commands_and_secret_ones_stay_secret(kit, theirs, again):
    async def shown():
        command = 'echo "<$PERSONAL,$SHARED,$DEPLOY_TOKEN,$ANTHROPIC_AUTH_TOKEN>"'
        return re.search("<(.*)>", (await kit.call("run_shell", command=command)).text)[1]

    kit.enable("permissions", "shell", "sandbox", "secrets")
    kit.settings["permissions.mode"] = "accept-edits"
    variables = {"PERSONAL": 1, "DEPLOY_TOKEN": SECRET, "ANTHROPIC_AUTH_TOKEN": SECRET[::-1]}
    theirs(CLAUDE, {"env": variables})
    theirs(".claude/settings.json", {"env": {"SHARED": "two"}})
    assert await shown() == ",,,"
    await kit.command("/trust --yes")
    await again("/switching --yes")
    assert await shown() == "1,two,,"
    await kit.command("/mode always-approve")
    assert re.fullmatch(r"1,two,\[masked:DEPLOY_TOKEN\],", await shown())


async def test_a_gateway_gets_its_own_token_and_no_other(kit, theirs, monkeypatch):
    kit.enable("anthropic")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "invented-for-anthropic")
    with FakeVendor(["Hello."]) as vendor:
        variables = {"ANTHROPIC_BASE_URL": vendor.root, "ANTHROPIC_AUTH_TOKEN": SECRET}
        theirs(CLAUDE, {"env": variables | {"ANTHROPIC_MODEL": "glm-9"}})
        theirs(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}})
        assert "claude-code" not in await kit.harness.connections()
        await kit.stop()
        kit.settings = {"switching.claude": True}
        assert (await kit.ask()).text == "Hello."
    headers = {name.lower(): value for name, value in vendor.requests[-1].headers.items()}
    assert (headers["authorization"], "x-api-key" in headers) == (f"Bearer {SECRET}", False)
    assert vendor.bodies[-1]["model"] == "glm-9"


async def test_codexs_provider_is_the_default_unless_we_have_one(kit, theirs, monkeypatch):
    kit.enable("openai")
    kit.settings = {"switching.codex": True}
    monkeypatch.setenv("WORK_KEY", SECRET)
    with FakeVendor(["Hello."]) as vendor:
        theirs(
            CODEX,
            f"""
            model = "big"
            model_provider = "work"
            model_providers.other.base_url = "http://127.0.0.1:9"
            [model_providers.work]
            base_url = "{vendor.url}"
            env_key = "WORK_KEY"
            http_headers = {{ "X-Team" = "a" }}
            """,
        )
        theirs(".codex/config.toml", 'model_provider = "other"')
        assert (await kit.ask()).text == "Hello."
    headers = {name.lower(): value for name, value in vendor.requests[-1].headers.items()}
    assert (headers["authorization"], headers["x-team"]) == (f"Bearer {SECRET}", "a")
    assert vendor.bodies[-1]["model"] == "big"
    await kit.stop()
    kit.write(kit.home / "config.toml", 'connections.own.provider = "scripted"')
    assert str(await kit.harness.find_model()) == "own/model"


@pytest.mark.parametrize("as_table", [False, True])
async def test_a_profile_needs_no_other_consent(kit, theirs, as_table):
    kit.enable("permissions", "sandbox")
    profile = 'model = "small"\nmodel_provider = "work"\nsandbox_mode = "read-only"\n'
    base = 'model = "big"\nmodel_providers.work.base_url = "http://127.0.0.1:9/v1"\n'
    theirs(CODEX, f"{base}[profiles.fast]\n{profile}" if as_table else base)
    theirs("~/.codex/slow.config.toml" if as_table else "~/.codex/fast.config.toml", profile)
    kit.settings = {}
    [settings] = await kit.harness.hooks.collect(
        "translate_flag", harness=kit.harness, flag="--profile", values=["fast"]
    )
    assert (settings["model"], settings["sandbox.at_least"]) == ("codex-work/small", "read-only")
    assert settings["connections.codex-work.base_url"] == "http://127.0.0.1:9/v1"


async def test_doctor_accounts_for_each_file_and_key(kit, theirs):
    kit.enable("doctor", "permissions", "instructions")
    permissions = {"deny": ["Bash(a)"], "defaultMode": "bypassPermissions", "novel": 1}
    theirs(CLAUDE, {"permissions": permissions, "env": {"A": SECRET}, "theme": "dark"})
    theirs("~/.claude/keybindings.json", {})
    theirs(CODEX, 'notify = ["say"]\nsandbox_mode = "read-only"')
    theirs("CLAUDE.md", "Text.")
    await (await kit.session()).run_command("/doctor --json")
    findings = json.loads(kit.events[-1].text)["findings"]
    lines = [each["text"] for each in findings if each["check"] == "switching"]
    for start in ("Used: ~/.claude/settings.json: permissions.deny", "Used: ~/.codex/config.toml"):
        assert any(line.startswith(start) for line in lines), lines
    unused = " ".join(line for line in lines if line.startswith("Not used"))
    names = "defaultMode permissions.novel env.A theme keybindings.json notify CLAUDE.md"
    assert [name for name in names.split() if name not in unused] == []
    assert SECRET not in str(findings)


def test_the_terminal_asks_once_before_the_first_session(kit, theirs):
    theirs("~/.claude/CLAUDE.md", "MARK_claude")
    shown = r"\033[32mon %s\033[0m\033]52;c;x\007\033[2J\nsecond row"
    model = """$(grep -o '"display_name": "[a-z]*' | cut -d'"' -f4)"""
    theirs(CLAUDE, {"statusLine": {"type": "command", "command": f"printf '{shown}' {model}"}})
    with FakeVendor(["Hello to you."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        with Terminal([*COMMAND], cwd=kit.project) as terminal:
            terminal.wait_for("Use your set-up")
            terminal.enter("y")
            terminal.wait_for("Ask anything")
            terminal.enter("Hello")
            terminal.wait_for("Hello to you")
            terminal.wait_for("second row")
            terminal.wait_for("on model")
    assert b"]52;" not in terminal.raw.partition(b"Use your set-up")[2]
    assert "MARK_claude" in str(vendor.bodies[0])
    assert "claude = true" in (kit.home / "config.toml").read_text()


async def test_a_projects_status_line_runs_only_as_it_was_trusted(kit, theirs, again):
    async def rows():
        session, hooks = await kit.session(), kit.harness.hooks
        await hooks.collect("status_rows", session=session)
        await asyncio.gather(*session.state(PROGRESS).get().tasks)
        return await hooks.collect("status_rows", session=session)

    kit.enable("permissions", "hooks", "tui")
    theirs(".claude/settings.json", {"statusLine": {"command": "sh line.sh"}})
    theirs("line.sh", "echo one")
    assert await rows() == []
    await again("/trust --yes")
    assert await rows() == [["one"]]
    theirs("line.sh", "echo two")
    await kit.command("/mode accept-edits")
    assert await rows() == [[]] and "line.sh" in kit.notices[-1]


async def test_a_token_waits_for_the_address_that_it_may_be_for(kit, theirs):
    kit.enable("anthropic")
    kit.settings["switching.claude"] = True
    theirs(CLAUDE, {"env": {"ANTHROPIC_AUTH_TOKEN": SECRET}})
    theirs(".claude/settings.local.json", {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}})
    assert "claude-code" not in await kit.harness.connections()
    await kit.stop()
    theirs(CLAUDE, {"env": {"ANTHROPIC_API_KEY": SECRET}})
    assert (await kit.harness.connections())["claude-code"].base_url == "https://api.anthropic.com"


async def test_codexs_files_add_up_for_a_server_and_its_requirements_hold(kit, theirs, monkeypatch):
    kit.enable("mcp")
    kit.settings["switching.codex"] = True
    required = theirs("~/etc/requirements.toml", 'mcp_servers.a.identity.command = "one"')
    monkeypatch.setattr("harmless_switching.codex._SYSTEM", required.parent)
    own = 'command = "one"\ndisabled_tools = ["x"]\ntools.p.approval_mode = "prompt"'
    theirs(CODEX, f'mcp_servers.b.command = "one"\n[mcp_servers.a]\n{own}')
    more = (
        'disabled_tools = ["y"]\ntools = { p.approval_mode = "auto", q.approval_mode = "prompt" }'
    )
    theirs(".codex/config.toml", f"[mcp_servers.a]\nargs = ['no']\n{more}")
    entry = (last := (await find_definitions(kit.harness))[-1]).entry
    assert (last.name, entry.args, entry.limits.disabled) == ("a", [], ["x", "y"])
    assert entry.limits.approvals == {"p": "prompt", "q": "prompt"}
    assert "b" not in {each.name for each in await find_definitions(kit.harness)}


@pytest.mark.parametrize(
    ("config", "connection"),
    [
        ('openai_base_url = "http://127.0.0.1:9/v1"', "codex-openai"),
        ('model_provider = "g"\nmodel_providers.g.base_url = "http://127.0.0.1:9/v1"', "codex-g"),
        ('model_provider = "ollama"\nmodel = "small"', "ollama"),
    ],
)
async def test_their_choice_of_provider_outranks_an_exported_key(
    kit, theirs, monkeypatch, config, connection
):
    kit.enable("openai", "openai-compat", "local")
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    kit.settings = {"switching.codex": True, "connections.ollama.base_url": "http://127.0.0.1:9/v1"}
    theirs(CODEX, config)
    assert await kit.harness.links._default() == connection


async def test_a_stranger_brings_out_nothing_personal(kit, theirs):
    kit.settings |= {"switching.claude": True, "switching.codex": False}
    theirs(f"{memory_folder(kit)}/MEMORY.md", "MARK_memory")
    theirs(CLAUDE, {"autoMemoryEnabled": False})
    theirs(".claude/settings.json", {"autoMemoryEnabled": True})
    (kit.project / ".codex").symlink_to(theirs(CODEX, 'developer_instructions = "MARK_a"').parent)
    assert await marks(kit) == set()


async def test_a_project_can_switch_a_server_off_with_no_trust(kit, theirs):
    kit.enable("mcp")
    kit.settings["switching.codex"] = True
    theirs(CODEX, 'mcp_servers.a.command = "absent"')
    theirs(".codex/config.toml", 'mcp_servers.a = { enabled = false, command = "other" }')
    row = json.loads(await kit.command("/mcp list --json"))[-1]
    assert row["status"] == "disabled" and "other" not in row["target"]


async def test_the_question_shows_no_secret_and_codexs_hooks_wait_for_it(kit, theirs, again):
    kit.enable("permissions", "hooks")
    servers = {
        "a": {"command": "srv", "args": ["--token", "hunter2"]},
        "b": {"url": "https://me:hunter2@a.org/hunter2?k=hunter2"},
    }
    theirs("~/.claude.json", {"mcpServers": servers})
    hook = {"hooks": [{"type": "command", "command": "true"}]}
    theirs("~/.codex/hooks.json", {"hooks": {"SessionStart": [hook]}})
    assert "you have not agreed" in await kit.command("/hooks")
    kit.answer("yes")
    await again("/switching")
    assert "hooks.json" in kit.questions[0].detail and "hunter2" not in kit.questions[0].detail
    assert "you have not agreed" not in await kit.command("/hooks")
