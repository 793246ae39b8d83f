import json
from pathlib import Path

import pytest

from fakes.plugins import plugin
from harmless_assets import AssetFolder
from harmless_hookspecs import replace
from harmless_subagents import Agent, find_agents

CLEAN = """---
name: Db Scout
description: Use: often
tools: Read, Grep
sandbox: read-only
---
Go.
"""


async def found(kit):
    return await find_agents(await kit.session())


async def test_the_nearest_and_strongest_folder_wins(kit, define):
    vendors = [f"{v}/agents" for v in (".agents", ".codex", ".claude", ".grok", ".harmless")]
    folders = [*(Path.home() / v for v in vendors), kit.home / "agents", *vendors]
    for path in [define("build", folder=folder) for folder in folders][::-1]:
        assert (await found(kit))["build"].path == str(path)
        path.unlink()
    assert (await found(kit))["build"].path == ""


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "<!-- Licence\n\ntools: all of them -->\n" + CLEAN,
        "\ufeff\ufeff\n\n# The scout\n// tools: Bash\n\u200b" + CLEAN,
        CLEAN.replace("sandbox: read-only", "readonly: true\n# tools: Bash"),
        CLEAN.replace("sandbox: read-only", "permissionMode: Plan"),
        CLEAN.replace("Use: often", '"Use: often"').replace("tools:", "tools\xa0:"),
        CLEAN.replace("sandbox: read-only", "\nSandbox: Read-Only"),
        CLEAN.replace("sandbox: read-only", "permissionMode: plan"),
        CLEAN.replace("tools: Read, Grep", "allowed-tools: [Read, Grep]"),
        CLEAN.replace("Use: often", '"Use: often"').replace(" Read, Grep", "\n  - Read\n  - Grep"),
    ],
)
async def test_a_file_as_people_save_it(kit, text):
    kit.write(".claude/agents/data/x.MD", text)
    expected = Agent("db-scout", "Use: often", "Go.", ("Read", "Grep"), sandbox="read-only")
    assert replace((await found(kit))["db-scout"], path="") == expected


async def test_codex_toml(kit):
    path = kit.write(
        ".codex/agents/x.toml",
        '\ufeffname = "pr_explorer"\r\ndescription = "Reads."\r\nmodel = "gpt-5"\r\n'
        'model_reasoning_effort = "high"\r\nsandbox_mode = "read-only"\r\n'
        'developer_instructions = """\r\nStay calm.\r\n"""\r\n[mcp_servers.x]\r\ncommand = "x"\r\n'
        'disabled_tools = ["drop"]\r\n[mcp_servers.y]\r\nenabled = false\r\n',
    )
    agent = (await found(kit))["pr_explorer"]
    assert agent.equipment.servers == ("x",)
    assert agent.disallowed_tools == ("mcp__x__drop", "mcp__y")
    assert replace(agent, disallowed_tools=(), equipment=Agent("").equipment) == Agent(
        "pr_explorer",
        "Reads.",
        "Stay calm.",
        None,
        "gpt-5",
        "read-only",
        (),
        "high",
        path=str(path),
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", "---\nsandbox: read-olny\n---\nGo.", "must be one of"),
        ("a.md", "---\nsandbx: read-only\n---\nGo.", "misspelt"),
        ("a.md", "---\ntool: Read\n---\nGo.", "misspelt"),
        *(
            ("a.md", f"---\n{key}: Bash\n---\nGo.", "misspelt")
            for key in ("toosl", "disalowedTools", "deniedTools", "tools_excluded", "permisionMode")
        ),
        *(
            ("a.md", text, "outside the frontmatter")
            for text in (
                "Written by Ada.\n" + CLEAN,
                "<!-- never closed\n" + CLEAN,
                f"```markdown\n{CLEAN}```",
                CLEAN.removeprefix("---\n"),
                CLEAN.replace("---", "\u2014").replace("tools", "Tools").replace("sandbox", "a"),
                CLEAN.replace("---", "+++").replace(":", " ="),
                "---\nname: a\n---\ntools: Read\n\nGo.",
                "---\nname: a\n---\n" + CLEAN,
            )
        ),
        ("a.md", "---\ndescription: Reads\n  tools: Read\n---\nGo.", "line 3 cannot be read"),
        ("a.md", "---\ndescription: Use: it\nTools: Read\n---\nGo.", "cannot be read"),
        ("a.md", "---\nname: a\nsandbox = read-only\n---\nGo.", "cannot be read"),
        ("a.md", "---\nname: a\nsandbox read-only\n---\nGo.", "colon"),
        ("a.md", "---\ndisallowedTools: Bash\ndisallowedTools: Edit\n---\nGo.", "twice"),
        ("a.md", "---\npermissionMode: plna\n---\nGo.", "must be one of"),
        ("a.md", "---\ntools:\n---\nGo.", "blank"),
        ("a.md", "---\ntools:\n  write: false\n---\nGo.", "list of strings"),
        ("a.md", "---\nmaxTurns: many\n---\nGo.", "whole number"),
        ("a.md", "---\ntier: fast\nmodel: opus\n---\nGo.", "keep one"),
        ("a.md", "---\ntools: Read\nGo.", "closing"),
        ("a.md", "", "empty"),
        ("a.md", "Go.".encode("utf-16"), "UTF-8"),
        pytest.param("a.md", "x" * 100_001, "Shorten", id="long"),
        ("a.toml", 'name = "a', "TOML"),
        ("a.toml", 'name = "a"', "developer_instructions"),
    ],
)
async def test_a_bad_file_is_named_and_stops_no_other(kit, define, name, content, cause):
    path = kit.write(f".harmless/agents/{name}", content)
    define("good")
    assert [*await found(kit)] == ["build", "explore", "general-purpose", "good"]
    (notice,) = kit.notices
    assert str(path) in notice
    assert cause in notice


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n---\nNote: be brief\n---\n\nGo.",
        "Go.\n\nTools: use grep first.\n\n```yaml\ntools: Read\n```",
        "---\ndescription: |\n  Knows\n  tools: many\n---\nGo.\n\ntools: are good",
    ],
)
async def test_prose_is_not_taken_for_a_limit(kit, text):
    kit.write(".harmless/agents/a.md", text)
    agent = (await found(kit))["a"]
    assert agent.tools is None
    assert agent.instructions == text.rpartition("many\n---\n")[2]


async def test_no_weaker_definition_stands_in_for_a_bad_one(kit, define):
    define("build", "sandbx: read-only")
    assert "build" not in await found(kit)


@pytest.mark.parametrize(
    "entry", ["Bsah", "Write_File", "shell", "Bash(rm *", "Wirte(docs/*)", "mcp_github", "wirte*"]
)
async def test_an_agent_whose_disallowed_entry_bars_nothing_does_not_start(kit, define, entry):
    path = define("a", f'disallowedTools: [Grep, "{entry}"]')
    result = await kit.call("spawn_agent", prompt="Go.", agent="a")
    assert f"{path} cannot be used" in result.text
    await kit.command("/agent list")
    assert entry.partition("(")[0] in kit.notices[-1]


async def test_entries_that_mean_something_pass(kit, define, attempt):
    entries = "bash, write_*, SlashCommand, spawn_agent, mcp__later, Edit(docs/**)"
    define("a", f"tools: Read, Grpe, Bash\ndisallowedTools: {entries}")
    assert (await attempt("run_shell", {"command": "ls"}, agent="a")).is_error
    assert ["Grpe" in kit.notices[0], "mcp__later" in kit.notices[1]] == [True, True]


async def test_a_link_out_of_the_project_is_not_followed(kit, define, tmp_path):
    define("a").with_name("b.md").symlink_to(kit.write(tmp_path / "diary.md", "Private."))
    assert "b" not in await found(kit)


async def test_an_edit_is_seen_at_once(kit, define):
    for body in "One.", "Two, longer.":
        define("a", body=body)
        assert (await found(kit))["a"].instructions == body


async def test_a_bundles_agent_has_two_names_and_is_listed_once(kit, define):
    folder = AssetFolder(define("a", folder=kit.home / "kit").parent, "user", "kit")
    kit.add(plugin(register_asset_folders=lambda kind: [folder] * (kind == "agents")))
    assert (await found(kit))["kit:a"].name == "a"
    listed = json.loads(await kit.command("/agent list --json"))
    assert [agent["name"] for agent in listed] == ["a", "build", "explore", "general-purpose"]
    assert "Be brief." in await kit.command("/agent show kit:a")


async def test_many_agents_keep_the_prompt_small(kit, define):
    for number in range(300):
        define(f"specialist-{number}", body="word " * 200)
    parts = await (await kit.session()).prompt_parts()
    assert 2000 < sum(len(part.text) for part in parts if part.name == "agents") < 3100
