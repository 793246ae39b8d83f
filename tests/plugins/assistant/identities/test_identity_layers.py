import json

import pytest

from harmless_hookspecs import ConfigError
from harmless_identities import workspace
from harmless_styles.choosing import all_styles


def skill(text):
    return f"---\ndescription: {text}\n---\n{text}\n"


async def system_prompt(session):
    return (await session.next_request()).system


async def test_with_no_identity_the_request_is_as_if_there_were_no_plugin(kit):
    kit.enable("prompt", "skills", "read")
    before = await (await kit.session()).next_request()
    await kit.stop()
    kit.enable("identities")
    after = await (await kit.session()).next_request()
    assert (after.system, after.tools) == (before.system, before.tools)
    assert workspace(kit.harness) == kit.project


async def test_persona_memory_and_sessions_are_an_identitys_own(kit, people):
    kit.enable("memory")
    personal, developer = await people.session("personal"), await people.session("developer")
    assert await personal.run_command("/remember --global The dentist is on Tuesday") == 0
    kit.model.says("Hello.")
    await personal.prompt("Hello.")
    assert kit.model.requests[0].system.startswith("You are the user's personal assistant")
    assert "dentist" in (await people.call(personal, "memory_search", query="dentist")).text
    assert "Tuesday" not in (await people.call(developer, "memory_search", query="dentist")).text
    assert "senior engineer" in await system_prompt(developer)
    assert "senior engineer" not in await system_prompt(await developer.child())
    for other in developer.harness, kit.harness:
        with pytest.raises(ConfigError):
            other.read_session(personal.id)


@pytest.mark.parametrize("remote", [False, True])
async def test_shared_skills_and_agents_show_through_and_own_ones_lie_on_top(kit, people, remote):
    kit.enable("skills", "subagents", "instructions")
    kit.write(kit.home.parent / "AGENTS.md", "Answer in French.")
    kit.write(kit.home / "skills/both/SKILL.md", skill("shared both"))
    kit.write(kit.home / "skills/common/SKILL.md", skill("shared common"))
    kit.write(people.folder("personal") / "skills/both/SKILL.md", skill("own both"))
    kit.write(people.folder("developer") / "skills/theirs/SKILL.md", skill("not ours"))
    kit.write(people.folder("personal") / "agents/scout.md", skill("You scout."))
    session = await people.session("personal", remote=remote)
    prompt = await system_prompt(session)
    assert all(text in prompt for text in ("own both", "shared common", "Answer in French."))
    assert not any(text in prompt for text in ("shared both", "not ours"))
    for name in "both", "common", "dev-loop", "pulse", "publish":
        assert (await people.call(session, "skill", name=name)).text.startswith("Loaded")
    from harmless_subagents.finding import named_agent

    assert (await named_agent(session, "scout")).name == "scout"


async def test_servers_programs_styles_and_bundles_are_layered(kit, people):
    from harmless_mcp.definitions import find_definitions, in_use

    kit.enable("mcp", "executables", "styles", "bundles")
    for label, top in ("shared", kit.home), ("own", people.folder("personal")):
        servers = {name: {"command": label} for name in ("both", label)}
        kit.write(top / "mcp.json", json.dumps({"mcpServers": servers}))
        kit.write(top / f"plugins/{label}-bundle/output-styles/b.md", "Text.")
        for name in "both", label:
            kit.write(top / f"output-styles/{name}.md", label)
            spec = json.dumps({"name": name, "tools": [{"name": "go", "description": label}]})
            kit.write(top / f"plugins/{name}", f"#!/bin/sh\necho '{spec}'\n").chmod(0o755)
    expected = {"both": "own", "own": "own", "shared": "shared"}
    harness = await people.open("personal")
    servers = in_use(await find_definitions(harness))
    assert {name: server.entry.command for name, server in servers.items()} == expected
    styles = await all_styles(harness)
    assert {name: styles[name].text for name in expected} == expected
    assert {"shared-bundle:b", "own-bundle:b"} <= styles.keys()
    for top in kit.home, people.folder("personal"):
        (top / "mcp.json").unlink()
    tools = await (await harness.new_session()).tools()
    assert {name: tools[f"{name}__go"].description for name in expected} == expected


async def test_the_users_deny_rules_and_hooks_bind_an_identity(kit, people):
    kit.enable("hooks")
    kit.write(kit.home / "config.toml", '[permissions]\ndeny = ["Read(secret.txt)"]\n')
    own = '[permissions]\ndeny = ["Read(own.txt)"]\nallow = ["Read(secret.txt)"]\n'
    kit.write(people.folder("personal") / "config.toml", own)
    hook = {"matcher": "Write", "hooks": [{"type": "command", "command": "echo no >&2; exit 2"}]}
    kit.write(kit.home / "hooks.json", json.dumps({"hooks": {"PreToolUse": [hook]}}))
    session = await people.session("personal")
    for name, denied in ("secret.txt", True), ("own.txt", True), ("plain.txt", False):
        kit.write(name, "text")
        assert (await people.call(session, "read_file", path=name)).is_error == denied
    assert (await people.call(session, "write_file", path="new.txt", content="x")).is_error
    assert not (kit.project / "new.txt").exists()


async def test_a_shared_key_serves_until_an_identity_has_its_own(kit, people):
    from harmless_auth.store import Key, Store

    kit.enable("auth")
    Store(kit.harness, "vendor").change(key=Key("https://vendor.invalid", "shared-key-123456"))
    personal, developer = await people.open("personal"), await people.open("developer")
    Store(personal, "vendor").change(key=Key("https://vendor.invalid", "personal-key-123456"))
    keys = [Store(one, "vendor").read().key.secret for one in (kit.harness, personal, developer)]
    assert keys == ["shared-key-123456", "personal-key-123456", "shared-key-123456"]
    with pytest.raises(ConfigError, match="shared by all your identities"):
        Store(developer, "vendor").change(key=None)
    Store(personal, "vendor").change(key=None)
    assert Store(personal, "vendor").read().key.secret == "shared-key-123456"


@pytest.mark.parametrize(("flag", "used"), [(None, "scripted/deep"), ("scripted/x", "scripted/x")])
async def test_the_tier_picks_the_model_unless_a_flag_does(kit, people, flag, used):
    kit.enable("router")
    del kit.settings["model"]
    kit.settings |= {"model": flag} if flag else {}
    config = 'model = "scripted/usual"\n[router.tiers]\nreasoning = "scripted/deep"\n'
    kit.write(kit.home / "config.toml", config)
    assert str(await (await people.session("developer")).model()) == used
    assert str(await (await people.session("personal")).model()) == (flag or "scripted/usual")


async def test_work_for_one_identity_does_not_run_as_another(kit, people):
    restrictions = (await people.session("personal")).hand_over()
    people.opened.append(other := await kit.harness.reopen(kit.project, restrictions))
    with pytest.raises(ConfigError, match="--identity personal"):
        await other.new_session()


async def test_the_model_is_told_which_notes_reach_a_remote_surface(kit, people):
    kit.enable("memory")
    local = await people.session("personal")
    assert "with the scope global" in await system_prompt(local)
    assert "with the scope global" not in await system_prompt(await kit.session())
    await people.call(local, "memory_remember", title="Tea", body="Green.", scope="global")
    remote = await people.session("personal", remote=True)
    assert "Tea" in (await people.call(remote, "memory_search", query="green")).text
