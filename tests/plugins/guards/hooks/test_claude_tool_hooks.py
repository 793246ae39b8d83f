"""PreToolUse and PostToolUse."""

import random
import sys

import pytest

from fakes.plugins import plugin, poke
from harmless_hooks.views import own_arguments, whole_view
from harmless_hookspecs import Fetch, Run, ToolCall, ToolError, Write, hookimpl, replace, tool

PATCH = """*** Begin Patch
*** Add File: new.txt
+fresh
*** Update File: old.txt
-before
+after
*** Delete File: gone.txt
*** End Patch"""


async def write(kit, path="a.txt"):
    return await kit.call("write_file", path=path, content="new")


async def test_what_hooks_are_shown(kit, rig):
    kit.settings["permissions.mode"] = "accept-edits"
    rig.claude("PreToolUse", rig.record)
    rig.claude("PostToolUse", rig.record, matcher="*")
    rig.claude("PostToolUseFailure", rig.record)
    await write(kit)
    kit.answer("yes")
    await kit.call("run_shell", command="echo hi", timeout=1.5, background=False)
    await kit.call("read_file", path="missing")
    session, file = await kit.session(), str(kit.project / "a.txt")
    first, written, bash, ran, _, failed = rig.heard
    assert first == {
        "session_id": session.id,
        "transcript_path": str(session.folder / f"hooks/{session.id}.jsonl"),
        "prompt_id": session.turns[0].id,
        "model": "model",
        "cwd": str(kit.project),
        "permission_mode": "acceptEdits",
        "hook_event_name": "PreToolUse",
        "tool_name": "Write",
        "tool_input": {"file_path": file, "content": "new"},
        "tool_use_id": "call_1",
    }
    assert written["tool_response"]["filePath"] == file
    assert bash["tool_input"] == {"command": "echo hi", "timeout": 1500, "run_in_background": False}
    assert (ran["tool_name"], ran["tool_response"]["stdout"]) == ("Bash", "hi")
    assert (failed["hook_event_name"], failed["error"]) == (
        "PostToolUseFailure",
        kit.results[2].text,
    )


async def test_a_hook_sees_a_read_without_its_numbers_and_every_edit_of_a_call(kit, rig):
    kit.settings["permissions.mode"] = "accept-edits"
    rig.claude("PostToolUse", rig.record, matcher="Read|MultiEdit")
    kit.write("f", "a\n1\tb\n")
    edits = [{"old_string": old, "new_string": old.upper()} for old in "ab"]
    await kit.call("read_file", path="f")
    await kit.call("replace", path="f", edits=edits)
    read, edit = rig.heard
    assert read["tool_response"]["file"]["content"] == "a\n1\tb\n"
    assert (edit["tool_name"], edit["tool_input"]["new_string"]) == ("Edit", "A\nB")
    assert own_arguments("replace", edit["tool_input"]).keys() == {"path", "edits"}


@pytest.mark.parametrize(
    ("matcher", "fires"),
    [("Edit, Write", True), ("write_file", True), ("rit.", True), ("Writ", False), ("^E", False)],
)
async def test_matchers(kit, rig, matcher, fires):
    rig.claude("PreToolUse", "exit 2", matcher=matcher)
    assert (await write(kit)).is_error == fires


async def test_each_way_to_block(kit, rig):
    allow = rig.specific(permissionDecision="allow")
    rig.claude(
        "PreToolUse",
        f"{allow}; echo first >&2; exit 2",
        rig.says(decision="block", reason="second"),
        rig.specific(permissionDecision="deny", permissionDecisionReason="third") + "; exit 1",
        allow,
    )
    assert (await write(kit)).text.endswith("first\nsecond\nthird")
    assert not (kit.project / "a.txt").exists()


@pytest.mark.parametrize(
    "handler",
    [
        "./missing.sh",
        "kill -9 $$",
        f"{sys.executable} -S -c 'import missing_module'",
        {"command": "true", "shell": "powershell"},
        "echo '{broken'",
        """echo '{"hookSpecificOutput":{"permissionDecision":"deny"}}'""",
        {"command": "sleep 9; exit 2", "timeout": 0.05},
        {"command": "no-such-program", "args": []},
    ],
)
async def test_a_hook_that_gives_no_verdict_asks_a_person(kit, rig, handler):
    rig.claude("PreToolUse", handler, rig.specific(permissionDecision="allow"))
    assert (await write(kit)).is_error
    assert not (kit.project / "a.txt").exists()
    assert kit.questions[0].person_only
    assert "settings.json:7) failed" in kit.questions[0].text
    kit.answer("yes")
    assert not (await write(kit)).is_error


@pytest.mark.parametrize("command", ["grep -q secret && exit 2", "echo Take care. >&2; exit 1"])
async def test_a_hook_that_runs_and_exits_with_1_is_only_reported(kit, rig, command):
    rig.claude("PreToolUse", command)
    assert not (await write(kit)).is_error
    assert "settings.json:7) failed" in kit.notices[0]


async def test_allowing_a_command_does_not_allow_its_hosts(kit, rig):
    kit.settings["permissions.mode"] = "ask"
    rig.claude("PreToolUse", f"{rig.record}; {rig.specific(permissionDecision='allow')}")
    call = ToolCall("1", "run_shell", {"command": "make"})
    with pytest.raises(ToolError, match="needs approval"):
        await (await kit.session()).authorise([Fetch("a.test")], call=call)
    assert rig.heard == []


async def test_explain_runs_no_hook(kit, rig):
    rig.claude("PreToolUse", rig.record)
    assert "allow" in await kit.command("""/permissions explain 'list_dir({"path": "."})'""")
    assert rig.heard == []


async def test_allow_skips_the_question_but_no_rule(kit, rig):
    kit.settings |= {"permissions.mode": "ask", "permissions.deny": ["Edit(denied)"]}
    kit.settings["permissions.ask"] = ["Edit(asked)"]
    rig.claude("PreToolUse", rig.says(decision="approve"))
    for name in "free", "denied", "asked":
        await write(kit, name)
    assert [path.name for path in kit.project.iterdir()] == ["free"]
    assert [question.call.arguments["path"] for question in kit.questions] == ["asked"]


async def test_ask_outranks_the_mode_and_notifies(kit, rig):
    rig.claude(
        "PreToolUse", rig.specific(permissionDecision="ask", permissionDecisionReason="Sure?")
    )
    rig.claude("Notification", rig.record, matcher="permission_prompt")
    assert (await write(kit)).is_error
    await kit.stop()
    assert "Sure?" in kit.questions[0].text == rig.heard[0]["message"]


async def test_updated_input_is_mapped_back_and_allowed(kit, rig):
    kit.settings["permissions.mode"] = "ask"
    updated = {"command": "touch made", "timeout": 9000, "description": "Make it"}
    rig.claude("PreToolUse", rig.specific(permissionDecision="allow", updatedInput=updated))
    rig.own({"command": rig.record})
    await kit.call("run_shell", command="touch other")
    assert rig.heard[0]["arguments"] == {"command": "touch made", "timeout": 9}
    assert [path.name for path in kit.project.iterdir()] == ["made"]


async def test_rules_judge_the_rewritten_call(kit, rig):
    kit.settings["permissions.deny"] = ["Edit(denied)"]
    updated = {"file_path": str(kit.project / "denied"), "content": ""}
    rig.claude("PreToolUse", rig.specific(permissionDecision="allow", updatedInput=updated))
    assert "denied" in (await write(kit)).text
    assert list(kit.project.iterdir()) == []


@pytest.mark.parametrize("by", ["hook", "plugin"])
async def test_an_allow_does_not_cover_what_another_rewrote(kit, rig, by):
    kit.settings["permissions.mode"] = "ask"
    rig.claude("PreToolUse", f"grep -q a.txt && {rig.specific(permissionDecision='allow')}; true")
    if by == "hook":
        rig.claude("PreToolUse", rig.specific(updatedInput={"file_path": "b", "content": ""}))
    else:
        arguments = {"path": "b", "content": ""}
        late = hookimpl(trylast=True)(lambda call: replace(call, arguments=arguments))
        kit.add(plugin("zebra", before_tool=late))
    assert (await write(kit)).is_error
    assert kit.questions[0].call.arguments["path"] == "b"


async def test_a_formatter_gets_each_file_of_a_patch_and_of_a_strangers_tool(kit, rig):
    kit.add(plugin(tools=[poke]))
    kit.write("old.txt", "before\n")
    kit.write("gone.txt", "")
    rig.claude("PostToolUse", rig.record, matcher="Edit|Write")
    await kit.call("apply_patch", patch=PATCH)
    await kit.call(
        "apply_patch", hunks=[{"path": "old.txt", "old_string": "af", "new_string": "la"}]
    )
    await kit.call("poke", path="poked.txt")
    fields = ("file_path", "old_string", "new_string", "content")
    assert [(p["tool_name"], *map(p["tool_input"].get, fields)) for p in rig.heard] == [
        ("Write", f"{kit.project}/new.txt", None, None, "fresh"),
        ("Edit", f"{kit.project}/old.txt", "before", "after", None),
        ("Edit", f"{kit.project}/old.txt", "af", "la", None),
        ("Write", f"{kit.project}/poked.txt", None, None, ""),
    ]


async def test_a_protected_file_is_safe_from_each_tool_and_through_a_link(kit, rig):
    kit.add(plugin(tools=[poke]))
    kit.write("old.txt", "before\n")
    protected = kit.write("gone.txt", "kept")
    (kit.project / "link").symlink_to(protected)
    check = """! grep -q '"file_path": "[^"]*gone.txt"' || exit 2"""
    rig.claude("PreToolUse", check, matcher="Edit|Write")
    await kit.call("apply_patch", patch=PATCH)
    for path in "gone.txt", "link":
        await kit.call("poke", path=path)
        await write(kit, path)
    assert all("hook blocked it" in result.text for result in kit.results)
    assert protected.read_text() == "kept"
    assert not (await kit.call("poke", path="old.txt")).is_error


async def test_an_allow_for_files_must_cover_all_that_a_call_does(kit, rig):
    @tool(effects=[Write("ok.txt"), Run("touch x")])
    def both():
        """Write and run."""

    @tool(effects=[Write("ok.txt"), Write("other.txt")])
    def two():
        """Write two files."""

    kit.add(plugin(tools=[poke, both, two]))
    kit.settings["permissions.mode"] = "ask"
    allow = {"command": rig.specific(permissionDecision="allow"), "if": "Edit(ok.txt)"}
    rig.claude("PreToolUse", allow, matcher="Edit|Write")
    await kit.call("poke", path="ok.txt")
    await kit.call("both")
    await kit.call("two")
    assert [result.is_error for result in kit.results] == [False, True, True]


async def test_a_rewrite_that_cannot_be_applied_refuses_the_call(kit, rig):
    kit.add(plugin(tools=[poke]))
    rig.claude("PreToolUse", rig.specific(updatedInput={"file_path": "b"}), matcher="Write")
    assert "cannot be done" in (await kit.call("poke", path="a")).text


async def test_if(kit, rig):
    rig.claude("PreToolUse", {"command": "exit 2", "if": "Bash(touch *)"})
    rig.claude("PreToolUse", {"command": "exit 2", "if": "Edit(*.lock)"})
    for command in "echo touch", "true && touch a":
        await kit.call("run_shell", command=command)
    await write(kit, "a.txt")
    await write(kit, "a.lock")
    assert [result.is_error for result in kit.results] == [False, True, False, True]


async def test_handlers_run_together_and_a_repeated_one_once(kit, rig):
    meet = "touch {}; until test -e {}; do sleep 0.01; done"
    pair = [{"command": meet.format(*names), "timeout": 5} for names in ("ab", "ba")]
    rig.claude("PreToolUse", *pair, rig.record)
    rig.claude("PreToolUse", rig.record, matcher="Write")
    await write(kit)
    assert (kit.notices, len(rig.heard)) == ([], 1)


async def test_feedback_reaches_the_model_within_the_cap(kit, rig):
    rig.claude("PreToolUse", rig.specific(additionalContext="Mind the gap."), "echo unseen")
    rig.claude("PostToolUse", "printf '%020000d' 0 >&2; exit 2", rig.says(systemMessage="For you"))
    result = await write(kit)
    assert result.text.endswith("0" * 10_000 + "\n[10000 characters left out]")
    assert not result.is_error
    assert "Mind the gap." in rig.sent
    assert "unseen" not in rig.sent
    assert kit.notices == ["For you"]


@pytest.mark.parametrize("output", ["hidden", {"stdout": "hidden", "stderr": ""}])
async def test_updated_tool_output(kit, rig, output):
    rig.claude("PostToolUse", rig.specific("PostToolUse", updatedToolOutput=output))
    assert (await kit.call("run_shell", command="echo secret")).text == "hidden"


async def test_continue_false_ends_this_turn_only(kit, rig):
    rig.claude(
        "PostToolUse", rig.says(**{"continue": False, "stopReason": "Enough."}), matcher="Write"
    )
    kit.model.calls_together(*(("write_file", {"path": name, "content": ""}) for name in "ab"))
    assert (await kit.ask()).error == "A hook ended the turn: Enough."
    assert [path.name for path in kit.project.iterdir()] == ["a"]
    assert not (await kit.call("list_dir")).is_error


async def test_http_fills_in_only_allowed_variables(kit, rig, server, monkeypatch):
    monkeypatch.setenv("SHARED", "yes")
    monkeypatch.setenv("PRIVATE", "no")
    handler = {"type": "http", "url": server.url, "headers": {"X-Test": "${SHARED}-$PRIVATE"}}
    rig.claude("PreToolUse", handler | {"allowedEnvVars": ["SHARED"]})
    server.reply = '{"decision":"block","reason":"Refused."}'
    assert "Refused." in (await write(kit)).text
    assert server.requests[0][0]["X-Test"] == "yes-"
    server.status = 500
    assert "needs approval" in (await write(kit)).text


async def test_arguments_survive_the_round_trip(kit):
    session, chance = await kit.session(), random.Random(1)
    for _ in range(200):
        name = chance.choice(["run_shell", "shell_output", "replace", "notebook_edit", "other"])
        pool = {"path": "/a/b", "timeout": chance.randrange(10**7) / 1000, "background": True}
        pool |= {"id": "job", "cell": 1, "source": "x", "network": True, "command": "ls"}
        arguments = dict(chance.sample(sorted(pool.items()), chance.randrange(8)))
        view = whole_view(session, ToolCall("1", name, arguments))
        assert own_arguments(name, view.input) == arguments


@pytest.mark.parametrize("path", [7, None, ["a"], "a\0b", "~nobody/\ud800"])
async def test_bad_arguments_get_the_tools_own_error(kit, rig, path):
    rig.claude("PreToolUse", "true")
    assert (await write(kit, path)).is_error
    assert kit.notices == []


async def test_a_hook_on_bash_sees_what_is_typed_into_a_job(kit, rig):
    kit.settings["permissions.mode"] = "always-approve"
    rig.claude("PreToolUse", "! grep -q marker || exit 2", matcher="Bash")
    await kit.call("run_shell", command="sh", tty=True)
    assert "hook blocked" in (await kit.call("shell_input", id=1, text="touch marker\n")).text
    assert not (kit.project / "marker").exists()


@pytest.mark.parametrize(
    ("decision", "setting", "outcome"),
    [
        ({"behavior": "allow"}, {}, "runs"),
        ({"behavior": "deny", "message": "Not that."}, {}, "Not that."),
        (
            {"behavior": "deny", "message": "Not that."},
            {"permissions.ask": ["Edit(a)"]},
            "Not that.",
        ),
        ({"behavior": "allow", "updatedInput": {"file_path": "b"}}, {}, "needs approval"),
        ({"behavior": "allow"}, {"permissions.deny": ["Edit(a)"]}, "denied"),
        ({"behavior": "allow"}, {"permissions.ask": ["Edit(a)"]}, "needs approval"),
    ],
)
async def test_a_permission_request_hook_answers_what_a_plugin_may(
    kit, rig, decision, setting, outcome
):
    kit.settings |= {"permissions.mode": "ask", **setting}
    rig.claude("PermissionRequest", rig.specific("PermissionRequest", decision=decision))
    result = await kit.call("write_file", path="a", content="")
    assert (kit.project / "a").exists() == (outcome == "runs")
    assert outcome == "runs" or outcome in result.text


async def test_a_permission_request_hook_must_allow_each_file_of_a_patch(kit, rig):
    kit.settings["permissions.mode"] = "ask"
    allow = rig.specific("PermissionRequest", decision={"behavior": "allow"})
    rig.claude("PermissionRequest", {"command": allow, "if": "Edit(*.md)"})
    for second, refused in ("b.py", True), ("b.md", False):
        patch = (
            f"*** Begin Patch\n*** Add File: a.md\n+a\n*** Add File: {second}\n+b\n*** End Patch"
        )
        assert (await kit.call("apply_patch", patch=patch)).is_error == refused


async def test_a_permission_request_hook_does_not_outrank_plan_mode(kit, rig):
    kit.enable("plan")
    kit.settings["permissions.mode"] = "ask"
    allow = rig.specific("PermissionRequest", decision={"behavior": "allow"})
    rig.claude("PermissionRequest", allow)
    await kit.command("/plan")
    assert (await kit.call("run_shell", command="sh -c 'touch a'")).is_error
    assert not (kit.project / "a").exists()


async def test_the_reviewer_cannot_approve_what_a_permission_request_hook_denies(kit, rig):
    kit.enable("reviewer")
    kit.settings["permissions.mode"] = "auto"
    rig.claude("PermissionRequest", "echo never >&2; exit 2")
    kit.model.calls("read_file", path=str(rig.settings_file)).says("allow").says("Done.")
    await kit.ask()
    assert "never" in kit.results[-1].text
    assert kit.results[-1].is_error
