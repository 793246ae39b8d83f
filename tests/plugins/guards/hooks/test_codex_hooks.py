"""Hooks that were written for Codex."""

import json
import subprocess

import pytest

# As Codex 0.177 stores them when the user accepts `cat >> heard; echo Marker.` for each event.
ACCEPTED = {
    "session_start": "sha256:ccfe40a64c008490ceea96ced2dd2fb81559cf28a97fbfcbc7690883910c91cd",
    "post_tool_use": "sha256:9ab13767cd98c38572716f4b2da2f4ebaf8394ea1ece2b383953afb1cd32220e",
}


def codex(kit, event, command, *, matcher=None, top=None):
    path = (top or kit.home.parent) / ".codex/hooks.json"
    data = json.loads(path.read_text()) if path.exists() else {"hooks": {}}
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    data["hooks"].setdefault(event, []).append(group)
    return kit.write(path, json.dumps(data, indent=2))


def configure(kit, text):
    kit.write(kit.home.parent / ".codex/config.toml", text)


async def test_edits_are_shown_as_patches_and_reads_as_commands(kit, rig):
    codex(kit, "PreToolUse", rig.record, matcher="^(Bash|Edit)$")
    await kit.call("write_file", path="a.txt", content="one\n")
    await kit.call("read_file", path="a.txt")
    await kit.call("replace", path="a.txt", old_string="one", new_string="two")
    await kit.call("run_shell", command="true")
    patch = "*** Begin Patch\n*** {} File: a.txt\n{}\n*** End Patch".format
    assert [(p["tool_name"], p["tool_input"]["command"]) for p in rig.heard] == [
        ("apply_patch", patch("Add", "+one")),
        ("Bash", "cat a.txt"),
        ("apply_patch", patch("Update", "@@\n-one\n+two")),
        ("Bash", "true"),
    ]
    assert all(p["turn_id"] and p["model"] and p["transcript_path"] is None for p in rig.heard)


async def test_a_guard_in_the_config_denies_and_cannot_allow(kit, rig):
    kit.settings["permissions.mode"] = "ask"
    deny, allow = (rig.specific(permissionDecision=word) for word in ("deny", "allow"))
    command = json.dumps(f"grep -q forbidden && {deny} || {allow}")
    hook = f'{{type = "command", command = {command}}}'
    configure(kit, f"[[hooks.PreToolUse]]\nhooks = [{hook}]")
    assert "blocked" in (await kit.call("run_shell", command="touch forbidden")).text
    assert "needs approval" in (await kit.call("run_shell", command="touch a")).text


@pytest.mark.parametrize("accepted", [True, False])
async def test_other_hooks_run_once_they_are_accepted_there(kit, rig, accepted):
    kit.settings["hooks.codex_personal"] = True
    path = codex(kit, "SessionStart", "cat >> heard; echo Marker.")
    codex(kit, "PostToolUse", "cat >> heard; echo Marker.", matcher="Bash")
    table = '[hooks.state."{}:{}:0:0"]\ntrusted_hash = "{}"\n'.format
    configure(kit, "".join(table(path, k, v if accepted else "x") for k, v in ACCEPTED.items()))
    await kit.call("run_shell", command="echo out; exit 3")
    assert ("Marker." in rig.sent, len(kit.notices)) == (accepted, not accepted)
    if accepted:
        last = json.loads((kit.project / "heard").read_text().splitlines()[-1])
        assert last["tool_response"].startswith("out")


@pytest.mark.parametrize(
    "switch",
    ['[hooks.state."{}:pre_tool_use:1:0"]\nenabled = false', "[features]\nhooks = false"],
)
async def test_one_that_is_switched_off_there_stays_off(kit, rig, switch):
    codex(kit, "PreToolUse", "true")
    configure(kit, switch.format(codex(kit, "PreToolUse", "exit 2")))
    assert not (await kit.call("run_shell", command="true")).is_error
    rows = (await kit.harness.hooks.collect("list_foreign", harness=kit.harness))[0]
    assert (rows[-1].key, rows[-1].used) == ("hooks.PreToolUse[1][0]", False)
    assert "switched off" in rows[-1].why


async def test_a_projects_need_trust_with_their_scripts(kit, rig):
    kit.write("tools/vet.sh", "echo Vetted. >&2; exit 2")
    command = 'sh "$(git rev-parse --show-toplevel)/tools/vet.sh"'
    codex(kit, "PreToolUse", command, matcher="Bash", top=kit.project)
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)
    assert "harmless trust" in (await kit.call("run_shell", command="true")).text
    assert "tools/vet.sh" in await kit.command("/trust --yes")
    await kit.restart()
    assert "Vetted." in (await kit.call("run_shell", command="true")).text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hooks.json", '{"PreToolUse": []}'),
        ("config.toml", "[[hooks.PreToolUse]"),
        ("hooks.json", b"\xff"),
    ],
)
async def test_a_file_that_cannot_be_read_is_named_and_calls_ask(kit, rig, name, content):
    kit.write(kit.home.parent / ".codex" / name, content)
    assert (await kit.call("write_file", path="a", content="")).is_error
    assert name in kit.questions[0].text
    assert any(name in notice for notice in kit.notices)
