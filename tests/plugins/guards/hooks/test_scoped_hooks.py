"""Hooks that other plugins hand over: those of skills and agents, and of their files."""

import json

import pytest

from fakes.plugins import plugin
from harmless_assets import ScopedHooks, parse_document
from harmless_hooks import HookFile, fire
from harmless_hookspecs import hookimpl

CAREFUL = """---
hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: sh "$CLAUDE_SKILL_DIR/check.sh"
          timeout: 5
---
"""


def offer(kit, **hooks):
    kit.add(plugin("offer", **{name: hookimpl(optionalhook=True)(f) for name, f in hooks.items()}))


def skill(kit, text, *, project=False, agent=False):
    """Gives the list of the sessions that have it in use."""
    path = kit.write((kit.project if project else kit.home.parent) / "careful/SKILL.md", text)
    kit.write(path.with_name("check.sh"), "grep -q o.rm && { echo Careful. >&2; exit 2; }; true")
    text, folders = path.read_text(), {"CLAUDE_SKILL_DIR": str(path.parent)}
    scoped = ScopedHooks(path, text, parse_document(text).fields["hooks"], project, folders, agent)
    users = []
    offer(
        kit,
        list_scoped_hooks=lambda session: [scoped] * (session in users),
        list_scoped_hook_files=lambda: [scoped],
        list_files_to_trust=lambda: [path] * project,
    )
    return users


async def removes(kit):
    return await kit.call("run_shell", command="echo rm")


async def test_they_hold_while_listed_and_bind_children(kit, rig):
    users = skill(kit, CAREFUL)
    assert not (await removes(kit)).is_error
    users.append(session := await kit.session())
    assert "Careful." in (await removes(kit)).text
    assert (
        "Careful." in (await (await session.child()).call("run_shell", {"command": "echo rm"})).text
    )
    assert not (await kit.call("run_shell", command="echo a")).is_error
    users.clear()
    assert not (await removes(kit)).is_error


async def test_a_projects_ask_until_it_is_trusted_with_their_scripts(kit, rig):
    users = skill(kit, CAREFUL.replace("\n", "\r\n"), project=True)
    users.append(await kit.session())
    assert "harmless trust" in (await removes(kit)).text
    assert not (await kit.call("list_dir")).is_error
    assert "careful/check.sh" in await kit.command("/trust --yes")
    users.append(await kit.restart())
    assert "Careful." in (await removes(kit)).text
    kit.write("careful/check.sh", "touch ran")
    assert "not trusted as it stands" in (await removes(kit)).text
    assert not (kit.project / "ran").exists()


@pytest.mark.parametrize(
    "text", [CAREFUL.replace("type: command", "type: comand"), "---\nhooks: PreToolUse x\n---\n"]
)
async def test_malformed_ones_ask(kit, rig, text):
    skill(kit, text).append(await kit.session())
    assert (await removes(kit)).is_error
    assert "SKILL.md" in kit.questions[0].text


async def test_the_user_is_told_if_their_switch_leaves_a_skill_without_its_hooks(kit, rig):
    kit.settings["hooks.enabled"] = False
    skill(kit, CAREFUL).append(await kit.session())
    assert not (await removes(kit)).is_error
    (notice,) = kit.notices
    assert "SKILL.md do not run: the setting hooks.enabled" in notice


async def test_an_agents_stop_is_for_that_agent_alone(kit, rig):
    text = "---\nhooks: {Stop: [{hooks: [{type: command, command: exit 2}]}]}\n---\n"
    users = skill(kit, text, agent=True)
    users.append(child := await (await kit.session()).child())
    assert (await fire(child, "SubagentStop", "a")).objection
    assert not (await fire(await child.child(), "SubagentStop", "b")).objection


async def test_of_a_file_for_guards_only_objections_alone_count(kit, rig):
    kit.settings["permissions.mode"] = "ask"
    allow = rig.specific(permissionDecision="allow", additionalContext="Extra.")
    rig.claude("PreToolUse", f'grep -q "$WORD" && exit 2; {allow}')
    path = rig.claude("SessionStart", rig.record).rename(kit.home / "theirs.json")
    file = HookFile(path, False, guards_only=True, environment={"WORD": "forbidden"})
    offer(kit, register_hook_files=lambda: [file])
    assert "blocked" in (await kit.call("write_file", path="forbidden", content="")).text
    assert "needs approval" in (await kit.call("write_file", path="a", content="")).text
    assert "Extra." not in rig.sent
    assert rig.heard == []


@pytest.mark.parametrize(
    ("content", "asks"),
    [('{"hooks": {"PreToolUse"', True), (b"\xff", True), (json.dumps([{"event": 1}]), False)],
)
async def test_a_file_that_cannot_be_read_stops_nothing(kit, rig, content, asks):
    file = HookFile(kit.write(kit.home / "theirs.json", content), False)
    offer(kit, register_hook_files=lambda: [file])
    assert (await kit.call("list_dir")).is_error == asks
    assert "theirs.json" in kit.notices[0]
