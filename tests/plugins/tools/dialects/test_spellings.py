import json
import random

import pytest

from fakes.plugins import plugin
from harmless_dialects.vocabulary import ARGUMENTS, TOOLS
from harmless_hookspecs import TODOS, Reply, Spelling, Tool, ToolCall, tool

PATCH = "*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+1\n*** End Patch"
OLD_AND_NEW = {"old_string": "one", "new_string": "1"}
OPTIONS = [{"label": "Tea", "description": "hot"}, {"label": "Milk"}]


async def translation(kit, name, arguments):
    """Nothing runs."""
    kit.add(plugin(before_tool=lambda: 1 / 0))
    kit.model.calls_together((name, arguments)).says("Done.")
    await kit.ask()
    [call] = (await kit.session()).transcript[1].calls
    assert call.spelling in (None, Spelling(name, arguments))
    return call.name, call.arguments


@pytest.mark.parametrize(
    ("name", "arguments", "says"),
    [
        ("Read", {"file_path": "a.txt", "offset": 2, "limit": 1}, "2\tTwo\n\n["),
        ("read", {"filePath": "a.txt"}, "1\tone"),
        ("ReadFile", {"absolute_path": "a.txt"}, "1\tone"),
        ("functions.read_file", {"path": "a.txt", "start_line": 2, "end_line": 2}, "2\tTwo\n\n["),
        ("read_file<|channel|>commentary", {"arguments": '{"path": "a.txt"}'}, "1\tone"),
        ("str_replace_editor", {"command": "view", "path": "a.txt", "view_range": [3, -1]}, "3\t"),
        ("str_replace_based_edit_tool", {"command": "view", "path": "sub"}, "b.txt"),
        ("Read", {"file_path": "sub"}, "b.txt"),
        ("LS", {"path": "sub", "ignore": []}, "b.txt"),
        ("Read", {"file_path": "a.txt", "pages": ""}, "1\tone"),
        ("call_tool", {"name": "list_dir", "path": "sub"}, "b.txt"),
        ("grep", {"pattern": "Two", "engine": "python"}, "a.txt:2"),
        ("grep", {"pattern": "T.o", "literal": "false"}, "a.txt:2"),
        ("Glob", {"pattern": "**/b.*"}, "sub/b.txt"),
        ("Grep", {"pattern": "TWO", "-i": True}, "a.txt\nsub/b.txt"),
        ("Grep", {"pattern": "Two", "output_mode": "content", "-n": True, "-A": 1}, "3-three"),
        ("Grep", {"pattern": "e", "output_mode": "count", "head_limit": 0}, "a.txt:2"),
        ("grep", {"pattern": "TWO", "-i": True, "include": "b.*"}, "sub/b.txt:1:two"),
        ("grep", {"pattern": "t.o", "literal": True}, "No matches"),
        ("Bash", {"command": "echo $((6*7))", "description": "Sum", "timeout": 9000}, "42"),
        ("Bash", {"command": "sleep 9", "timeout": 50}, "job1"),
        ("Bash", {"command": "sleep 9", "run_in_background": True}, "job1"),
        ("run_shell", {"command": "echo $((6*7))", "description": "Sum"}, "42"),
        ("shell", {"command": ["bash", "-lc", "cat *"], "workdir": "sub"}, "two"),
        ("shell", {"command": ["echo", "$HOME; a"], "timeout_ms": 9000}, "$HOME; a"),
        ("shell", {"command": '["bash", "-c", "echo $((6*7))"]'}, "42"),
        ("shell_command", {"command": "echo $((6*7))", "login": False}, "42"),
        ("exec_command", {"cmd": "cat b.txt", "workdir": "sub", "max_output_tokens": 99}, "two"),
        ("exec_command", {"cmd": "echo $((6*7))", "shell": "/bin/bash", "tty": False}, "42"),
        ("exec_command", {"cmd": "sleep 9", "yield_time_ms": 50}, "job1"),
        ("run_shell_command", {"command": "cat b.txt", "dir_path": "sub"}, "two"),
        ("execute_command", {"command": "cat a.txt", "requires_approval": False}, "Two"),
        (
            "execute_bash",
            {"command": "cat a.txt", "is_input": "false", "security_risk": "LOW"},
            "Two",
        ),
        ("search_files", {"path": ".", "regex": "wo", "file_pattern": "b.*"}, "sub/b.txt:1"),
        ("list_files", {"path": "sub", "recursive": False, "task_progress": "- [ ] Look"}, "b.txt"),
        ("call_tool", {"name": "LS", "arguments": '{"path": "sub"}'}, "b.txt"),
        ("describe_tools", {"names": '["web_fetch"]'}, '"url"'),
        ("describe_tools", {"names": "web_fetch"}, '"url"'),
        ("ToolSearch", {"query": "select:WebFetch", "max_results": 1}, '"url"'),
    ],
)
async def test_a_call_runs_in_any_spelling(kit, name, arguments, says):
    kit.model.calls_together((name, arguments)).says("Done.").says("Done.")
    await kit.ask()
    assert not kit.results[0].is_error and says in kit.results[0].text
    assert not kit.notices


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Edit", {"file_path": "a.txt", **OLD_AND_NEW, "replace_all": False}),
        ("MultiEdit", {"file_path": "a.txt", "edits": [OLD_AND_NEW]}),
        ("edit", {"filePath": "a.txt", "oldString": "one", "newString": "1"}),
        ("edit", {"path": "a.txt", "edits": [{"oldText": "one", "newText": "1"}]}),
        ("replace", {"path": "a.txt", "edits": json.dumps([OLD_AND_NEW])}),
        ("replace", {"path": "a.txt", "old_string": "one", "new_string": 1}),
        ("replace", {"file_path": "a.txt", **OLD_AND_NEW, "instruction": "Use a digit."}),
        (
            "str_replace_editor",
            {"command": "str_replace", "path": "a.txt", "old_str": "one", "new_str": "1"},
        ),
        ("apply_patch", {"input": PATCH}),
        ("apply_patch", {"hunks": {"file_path": "a.txt", **OLD_AND_NEW}}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF\n"}),
        (
            "shell",
            {"command": ["apply_patch", PATCH.replace("a.txt", "../a.txt")], "workdir": "sub"},
        ),
    ],
)
async def test_an_edit_lands_in_any_spelling(kit, name, arguments):
    assert not (await kit.call(name, **arguments)).is_error
    assert (kit.project / "a.txt").read_text() == "1\nTwo\nthree\n"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Write", {"file_path": "n", "content": "new"}),
        ("write_file", {"path": "n", "contents": "new"}),
        ("write_to_file", {"path": "n", "content": "new", "line_count": 1}),
        ("Edit", {"file_path": "n", "old_string": "", "new_string": "new"}),
        ("MultiEdit", {"file_path": "n", "edits": [{"old_string": "", "new_string": "new"}]}),
        ("str_replace_editor", {"command": "create", "path": "n", "file_text": "new"}),
    ],
)
async def test_a_file_is_created_in_any_spelling(kit, name, arguments):
    await kit.call(name, **arguments)
    assert (kit.project / "n").read_text() == "new"


@pytest.mark.parametrize(
    ("name", "arguments", "ours"),
    [
        (
            "Task",
            {"description": "Look", "prompt": "Go", "subagent_type": "build"},
            ("spawn_agent", {"description": "Look", "prompt": "Go", "agent": "build"}),
        ),
        (
            "Agent",
            {"prompt": "Go", "subagent_type": "Explore", "run_in_background": False},
            ("spawn_agent", {"prompt": "Go", "agent": "Explore"}),
        ),
        ("WebFetch", {"url": "u", "prompt": "Sum up"}, ("web_fetch", {"url": "u"})),
        (
            "WebSearch",
            {"query": "tea", "allowed_domains": ["a.org"], "blocked_domains": ["b.org"]},
            ("web_search", {"query": "tea site:a.org -site:b.org"}),
        ),
        (
            "AskUserQuestion",
            {"questions": [{"question": "Which?", "header": "Drink", "options": OPTIONS}]},
            ("ask_user", {"question": "Which?", "choices": ["Tea: hot", "Milk"]}),
        ),
        (
            "TaskOutput",
            {"task_id": "job1", "block": True, "timeout": 1500},
            ("shell_output", {"id": "job1", "timeout": 1.5}),
        ),
        (
            "AskUserQuestion",
            {"questions": [{"question": "Which?", "options": OPTIONS}, {"question": "When?"}]},
            ("ask_user", {"question": "Which?\n- Tea: hot\n- Milk\n\nWhen?"}),
        ),
        (
            "Monitor",
            {"command": "tail -f log", "description": "Errors"},
            ("monitor", {"command": "tail -f log", "pattern": "."}),
        ),
        (
            "monitor",
            {"path": "log", "pattern": "E", "description": "Errors"},
            ("monitor", {"path": "log", "pattern": "E"}),
        ),
        ("KillShell", {"shell_id": "job1"}, ("shell_kill", {"id": "job1"})),
        ("ExitPlanMode", {"plan": "1. Go"}, ("exit_plan_mode", {"contents": "1. Go"})),
        (
            "Read",
            {"file_path": "a.pdf", "pages": "3-5"},
            ("read_file", {"path": "a.pdf", "offset": 3, "limit": 3}),
        ),
        (
            "Bash",
            {"command": "ls", "dangerouslyDisableSandbox": True, "timeout": 2000},
            ("run_shell", {"command": "ls", "outside": True, "timeout": 2}),
        ),
        ("bash", {"command": "ls", "timeout": 30}, ("run_shell", {"command": "ls", "timeout": 30})),
    ],
)
async def test_names_arguments_and_units_become_ours(kit, name, arguments, ours):
    assert await translation(kit, name, arguments) == ours


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("Write", {"file_path": "n", "content": "new", "append": True}, "append"),
        ("Write", {"file_path": "n", "path": "m", "content": "new"}, "file_path"),
        ("Bash", {"command": "touch n", "dry_run": True}, "dry_run"),
        ("execute_command", {"command": "touch n", "requires_approval": True}, "requires_app"),
        ("exec_command", {"cmd": "touch n", "env": {"A": "b"}}, "env"),
        ("exec_command", {"cmd": "touch n", "sandbox_permissions": "other"}, "sandbox_permissions"),
        ("replace", {"path": "a.txt", **OLD_AND_NEW, "expected_replacements": 2}, "not 2 times"),
        ("Agent", {"prompt": "Go", "model": "haiku"}, "model"),
        ("Grep", {"pattern": "a", "-v": True}, "-v"),
        ("Grep", {"pattern": "a", "-I": True}, "-I"),
        ("NotebookEdit", {"notebook_path": "n", "new_source": "", "edit_mode": "delete"}, "edit_m"),
        ("str_replace_editor", {"command": "undo_edit", "path": "a.txt"}, "no tool"),
    ],
)
async def test_what_would_change_the_meaning_is_never_dropped(kit, name, arguments, named):
    result = await kit.call(name, **arguments)
    assert result.is_error and named in result.text
    assert not (kit.project / "n").exists() and "one" in (kit.project / "a.txt").read_text()


async def test_an_edit_of_no_text_never_overwrites_and_a_patch_starts_at_the_shell(kit):
    kit.write("sub/sub/b.txt", "two\n")
    await kit.call("Bash", command="cd sub; cat b.txt")
    assert (await kit.call("Edit", file_path="b.txt", old_string="", new_string="lost")).is_error
    patch = PATCH.replace("a.txt", "b.txt").replace("one", "two")
    await kit.call("Bash", command=f"cd sub && apply_patch <<'EOF'\n{patch}\nEOF")
    assert (kit.project / "sub/b.txt").read_text() == "two\n"


@pytest.mark.parametrize(
    ("name", "definition", "has"),
    [
        ("general-purpose", None, {"read_file", "write_file"}),
        ("Plan", None, {"read_file"}),
        ("worker", "description: Mine\ntools: Read", {"read_file"}),
        ("Plan", "description: Mine\ntools: Write", {"write_file"}),
        ("worker", "description: Mine\ntools:", None),
    ],
)
async def test_the_users_agent_wins_over_anothers_built_in_one(kit, name, definition, has):
    if definition:
        kit.write(kit.home / f"agents/{name}.md", f"---\n{definition}\n---\nWork.")
    kit.model.calls("Agent", prompt="Go", subagent_type=name).says("Done.").says("Done.")
    await kit.ask()
    assert kit.results[0].is_error == (has is None)
    tools = {spec.name for spec in kit.model.requests[1].tools}
    assert has is None or tools & {"read_file", "write_file"} == has


@pytest.mark.parametrize(
    ("rule", "name", "arguments"),
    [
        ("Agent(general-purpose)", "Task", {"prompt": "Go", "subagent_type": "general-purpose"}),
        ("Agent(Plan)", "Agent", {"prompt": "Go", "subagent_type": "Plan"}),
        ("MultiEdit", "MultiEdit", {"file_path": "a.txt", "edits": [OLD_AND_NEW]}),
    ],
)
async def test_a_rule_in_the_calls_own_words_holds(kit, rule, name, arguments):
    kit.settings["permissions.deny"] = [rule]
    assert "denied" in (await kit.call(name, **arguments)).text


async def test_an_expected_number_of_replacements_is_made(kit):
    await kit.call(
        "replace", file_path="a.txt", old_string="o", new_string="0", expected_replacements=2
    )
    assert (kit.project / "a.txt").read_text() == "0ne\nTw0\nthree\n"


async def test_to_dos_with_no_ids_replace_the_list(kit):
    todo = {"content": "Bake", "status": "completed", "activeForm": "Baking"}
    await kit.call("TodoWrite", todos=[todo, todo | {"content": "Eat"}])
    await kit.call("update_plan", plan=[{"step": "Rest", "status": "completed"}], explanation="So.")
    await kit.call("TaskCreate", subject="Wash", description="All of it", activeForm="Washing")
    todos = (await kit.session()).state(TODOS)
    await kit.call("TaskUpdate", taskId=todos.get()[1].id, status="deleted")
    assert [(t.content, t.status) for t in todos.get()] == [
        ("Rest", "completed"),
        ("Wash", "cancelled"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "runs"),
    [
        ("apply_patch", PATCH, True),
        ("apply_patch", json.dumps(json.dumps({"patch": PATCH})), True),
        ("apply_patch", PATCH.removesuffix("*** End Patch"), False),
        ("apply_patch", json.dumps({"patch": PATCH})[:-1], False),
    ],
)
async def test_arguments_that_are_no_json_object_run_only_if_whole(kit, name, text, runs):
    kit.model.then(Reply(calls=(ToolCall("c", name, malformed=text),))).says("Done.")
    await kit.ask()
    assert kit.results[0].is_error != runs


@tool(effects=[])
def file_issue(title: str, body: str = "", labels: tuple[str, ...] = ()) -> list[object]:
    return [title, body, labels]


async def test_a_strangers_tool_is_repaired_by_its_schema(kit):
    kit.add(plugin(tools=[file_issue]))
    result = await kit.call("FileIssue", Title="T", body="B", labels='["a"]', description="Files")
    assert json.loads(result.text) == ["T", "B", ["a"]]
    assert "'description'" in (await kit.call("file_issue", title="T", description="B")).text
    assert (await kit.call("file_issue", title="T", labels="a, b")).is_error


async def test_a_tool_with_a_ready_schema_keeps_text_that_looks_like_json(kit):
    fields = {"text": {"type": "string"}, "rows": {"type": "array"}}
    schema = {"type": "object", "properties": fields}
    kit.add(plugin(tools=[Tool("echo", "", lambda **given: given, [], parameters=schema)]))
    result = await kit.call("echo", text="[1]", rows="[1]", more=2)
    assert json.loads(result.text) == {"text": "[1]", "rows": [1], "more": 2}


@pytest.mark.parametrize(
    ("more", "given"),
    [
        ({}, {"row": {"n": 1, "description": "data", "owner": None}}),
        ({}, {"comment": "Fixed in 2.0"}),
        ({"additionalProperties": {}}, {"description": "data"}),
        ({"patternProperties": {"^d": {}}}, {"description": "data"}),
    ],
)
async def test_a_strangers_tool_loses_no_data(kit, more, given):
    count = {"type": "integer"}
    fields = {"n": count, "row": {"type": "object", "properties": {"n": count}}}
    if "row" not in given:
        del fields["row"]
    schema = {"type": "object", "properties": fields, **more}
    kit.add(plugin(tools=[Tool("echo", "", lambda **given: given, [], parameters=schema)]))
    assert json.loads((await kit.call("echo", **given)).text) == given


async def test_a_number_or_a_flag_sent_as_text_is_fitted_to_a_ready_schema(kit):
    fields = {kind: {"type": kind} for kind in ("integer", "number", "boolean", "string")}
    schema = {"type": "object", "properties": fields}
    kit.add(plugin(tools=[Tool("echo", "", lambda **given: given, [], parameters=schema)]))
    result = await kit.call("echo", integer="2", number="NaN", boolean="True", string="2")
    assert [*json.loads(result.text).values()] == [2, "NaN", True, "2"]


async def test_a_plugins_own_tool_keeps_its_name(kit):
    kit.settings["model"] = "scripted/claude"
    kit.add(plugin(tools=[Tool("Bash", "Mine.", lambda: "mine", [])]))
    assert (await kit.call("Bash")).text == "mine"
    assert "run_shell" in [spec.name for spec in kit.model.requests[0].tools]


async def test_no_shape_of_arguments_breaks_the_translation(kit):
    draw, session = random.Random(19), await kit.session()
    keys = [*(key for table in ARGUMENTS.values() for key in table), "command", "timeout", "todos"]
    keys += ["questions", "pages", "view_range", "shell", "query", "old_string", "file_path"] * 4
    values = [None, 0, -1, 1e400, "", "x", "[", "\0", [], [1], [[]], {}, {"a": 1}, [{}], True]
    names = [*TOOLS, "Bash", "Grep", "exec_command", "write_stdin", "str_replace_editor"]
    for name in names * 12:
        arguments = {draw.choice(keys): draw.choice(values) for _ in range(draw.randrange(4))}
        call = ToolCall("c", name, dict(arguments))
        await kit.harness.hooks.strict.chain("translate_call", "call", session=session, call=call)
        assert call.arguments == arguments
