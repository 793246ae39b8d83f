"""Scripts that were written for `claude -p` and `codex exec`."""

import json
import subprocess

import pytest

from fakes import mcp_server
from fakes.launcher import Launcher
from fakes.pictures import picture
from fakes.vendors import Call, FakeVendor, Step
from harmless_core.testing import COMMAND

ID = "11111111-2222-4333-8444-555555555555"
SCHEMA = '{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}'
JSON, STREAM = ("--output-format", "json"), ("--output-format", "stream-json")
ANYTHING = "--dangerously-skip-permissions"


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    with Launcher(tmp_path_factory.mktemp("start")) as warm:
        yield warm


@pytest.fixture
def vendor(kit):
    with FakeVendor() as vendor:
        kit.write(kit.home / "config.toml", vendor.config("anthropic", "claude-sonnet-5-5"))
        yield vendor
    assert vendor.refusals == []


@pytest.fixture
def run(kit, vendor, launcher):
    """Gives the exit code and the lines of JSON. All the output is in `run.text`."""

    def run(*arguments):
        places = {"HOME": str(kit.home.parent), "HARMLESS_HOME": str(kit.home)}
        quiet = {"HARMLESS_LOCAL_DISCOVER": "false", "HARMLESS_CATALOGUE_REFRESH": "false"}
        code, run.text = launcher.run("-C", str(kit.project), *arguments, **places, **quiet)
        lines = run.text.splitlines()
        return code, [json.loads(line) for line in lines if line.startswith(('{"', "[{"))]

    return run


def calls(name, **arguments):
    return Step(calls=[Call(name, arguments)])


def test_the_stream_and_the_result_have_claude_codes_shapes(run, vendor):
    vendor.then(calls("write_file", path="a", content="x"), "Refused.")
    code, lines = run("-p", *STREAM, "--verbose", "--include-partial-messages", "Go.")
    pieces = [line["event"] for line in lines if line["type"] == "stream_event"]
    opening, use, answer, words, result = (line for line in lines if "event" not in line)
    assert "".join(piece.get("delta", {}).get("text", "") for piece in pieces) == "Refused."
    assert (opening["subtype"], opening["permissionMode"]) == ("init", "default")
    assert {"Bash", "Write"} <= set(opening["tools"])
    [block] = use["message"]["content"]
    assert (block["name"], block["input"]) == ("Write", {"file_path": "a", "content": "x"})
    assert answer["message"]["content"][0]["tool_use_id"] == block["id"]
    assert words["message"]["content"] == [{"type": "text", "text": "Refused."}]
    assert (code, result["subtype"], result["num_turns"]) == (4, "success", 2)
    assert result["total_cost_usd"] == result["usage"]["cost"] > 0
    denial = {"tool_name": "Write", "tool_use_id": block["id"], "tool_input": block["input"]}
    assert result["permission_denials"] == [denial]


def test_a_subagents_calls_name_the_call_that_started_it(run, vendor):
    agents = [Call("Agent", {"prompt": word}) for word in ("Left.", "Right.")]
    search = calls("Glob", pattern="*")
    vendor.then(Step(calls=agents), search, search, "Mine.", "Mine.", "Done.")
    _, lines = run("-p", *STREAM, "--verbose", ANYTHING, "Go.")
    said = [line for line in lines if line["type"] == "assistant"]
    blocks = [line["message"]["content"][0] for line in said]
    starters = {block["id"] for block in blocks if block.get("name") == "Agent"}
    assert set() < {line["parent_tool_use_id"] for line in said} - {None} <= starters
    assert [block["text"] for block in blocks if "text" in block] == ["Done."]


def test_each_limit_has_its_subtype(run, vendor):
    vendor.then(*[calls("Glob", pattern="*")] * 2)
    _, [[*_, result]] = run("-p", *JSON, "--verbose", "--max-turns", "1", "Go.")
    assert result["subtype"] == "error_max_turns"
    _, [result] = run("-p", *JSON, "--max-budget-usd", "1e-9", "Go.")
    assert result["subtype"] == "error_max_budget_usd"


def test_a_reply_is_mended_until_it_fits_the_schema_or_the_run_fails(kit, run, vendor):
    vendor.then('{"n": "one"}', 'Here:\n```json\n{"n": 1}\n```')
    code, [result] = run("-p", *JSON, "--json-schema", SCHEMA, "Go.")
    assert (code, result["structured_output"], result["result"]) == (0, {"n": 1}, '{"n":1}')
    assert "$.n" in json.dumps(vendor.bodies[1]["messages"][-1])
    vendor.then(*['{"n": NaN}'] * 5)
    saved = kit.write("out", "stale")
    code, [result] = run("-p", *JSON, "--json-schema", SCHEMA, "-o", str(saved), "Go.")
    assert (code, result["subtype"]) == (1, "error_max_structured_output_retries")
    assert (saved.read_text(), "structured_output" in result) == ("", False)


def test_a_schema_is_checked_first_and_fetches_nothing(run, vendor):
    assert run("-p", "--json-schema", '{"type": "thing"}', "Go.")[0] == 2
    assert vendor.requests == []
    vendor.then("{}")
    assert run("-p", "--json-schema", json.dumps({"$ref": f"{vendor.url}/schema"}), "Go.")[0] == 2
    assert not any("schema" in request.path for request in vendor.gets)


def test_the_system_prompt_is_replaced_and_added_to_and_stays_with_the_session(kit, run, vendor):
    vendor.then("One.", "Two.")
    rules = kit.write("rules.txt", b"\xef\xbb\xbfBe brief.\r\n")
    run("-p", "Go.", "--system-prompt", "A pirate.", "--append-system-prompt-file", str(rules))
    run("-p", "-c", "More.")
    system = "".join(part["text"] for part in vendor.bodies[0]["system"])
    assert system.startswith("A pirate.\n\n")
    assert system.endswith("\n\nBe brief.\n")
    assert "Harmless" not in system
    assert "instructions" not in json.dumps(vendor.bodies[1]["messages"])


def test_ids_forks_and_a_run_that_stores_nothing(kit, run, vendor):
    vendor.then("One.", "Two.", calls("Bash", command="seq 99999; touch a # zebra"), "zebra")
    assert run("-p", *JSON, "--session-id", ID, "Go.")[1][0]["session_id"] == ID
    assert run("-p", "--session-id", ID, "Go.")[0] == 2
    assert run("-p", *JSON, "-r", ID, "--fork-session", "More.")[1][0]["session_id"] != ID
    assert run("-p", "-r", ID, "--no-session-persistence", ANYTHING, "zebra")[0] == 0
    assert [len(body["messages"]) for body in vendor.bodies] == [1, 3, 3, 5]
    kept = [path for path in kit.home.rglob("*") if path.is_file()]
    assert [path for path in kept if b"zebra" in path.read_bytes()] == []
    assert run("undo", "--yes")[0] == 0
    assert not (kit.project / "a").exists()


@pytest.mark.parametrize("limit", [("--tools", "Read,Agent"), ("--disallowedTools", "Bash")])
def test_a_tool_that_is_taken_away_runs_by_no_route(kit, run, vendor, limit):
    touch = {"command": "touch a"}
    routes = [Call("Bash", touch), Call("call_tool", {"name": "run_shell", "arguments": touch})]
    vendor.then(Step(calls=routes), calls("Agent", prompt="Go."), Step(calls=routes), "No.", "No.")
    run("-p", "Go.", ANYTHING, *limit)
    assert len(vendor.bodies) == 5
    assert not any(tool["name"] == "Bash" for body in vendor.bodies for tool in body["tools"])
    assert not (kit.project / "a").exists()


def test_no_tools_at_all(run, vendor):
    vendor.then("Done.")
    assert run("-p", "Go.", "--tools", "")[0] == 0
    assert "tools" not in vendor.bodies[0]
    assert run("-p", "Go.", "--tools", "Bahs")[0] == 2


def test_settings_apply_but_trust_nothing_else_and_are_kept_from_the_model(kit, run, vendor):
    def hook(name):
        return {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {name}"}]}]}

    kit.write(".claude/settings.json", json.dumps({"hooks": hook("untrusted")}))
    rules = {"allow": ["Edit(*.txt)", "Edit(ci.json)"], "defaultMode": "bypassPermissions"}
    given = {"hooks": hook("asked"), "permissions": rules, "model": "opus", "theme": "dark"}
    file = kit.write("ci.json", json.dumps(given))
    paths = "a.txt", "b.py", "ci.json"
    vendor.then(Step(calls=[Call("Write", {"file_path": p, "content": ""}) for p in paths]), "Ok.")
    assert run("-p", "Go.", "--settings", str(file))[0] == 4
    assert {path.name for path in kit.project.iterdir()} == {".claude", "ci.json", "asked", "a.txt"}
    assert json.loads(file.read_text()) == given
    assert vendor.bodies[0]["model"].startswith("claude-opus-")
    assert "does not apply theme" in run.text
    assert "cannot turn on bypassPermissions" in run.text


def test_mcp_config_adds_its_servers_alone_and_their_calls_still_ask(kit, run, vendor):
    def servers(name):
        return json.dumps({"mcpServers": {name: mcp_server.entry(kit.home / f"{name}.record")}})

    kit.write(".mcp.json", servers("untrusted"))
    kit.write(kit.home / "mcp.json", servers("own"))
    assert run("--mcp-config", servers("given"), "mcp", "list")[0] == 0
    assert all(word in run.text for word in ("given", "own", "untrusted"))
    vendor.then(calls("mcp__given__echo", text="hi"), "Refused.")
    flags = "--mcp-config", servers("given"), "--strict-mcp-config", "--tools", ""
    code, lines = run("-p", "Go.", *flags, *STREAM, "--verbose")
    assert (code, lines[0]["mcp_servers"]) == (4, [{"name": "given", "status": "connected"}])
    assert [path.name for path in kit.home.glob("*.record")] == ["given.record"]


def test_codex_exec(kit, run, vendor):
    image, saved = kit.write(kit.home / "a.png", picture()), kit.project / "out"
    vendor.then(calls("Bash", command="echo hi"), calls("Write", file_path="a", content=""), "Ok.")
    flags = "--json", "--yolo", "-m", "claude-haiku-4-5", "-o", str(saved), "-i", str(image)
    code, lines = run("exec", *flags, "Go.")
    assert (code, saved.read_text(), vendor.bodies[0]["model"]) == (0, "Ok.", "claude-haiku-4-5")
    assert "image" in [block["type"] for block in vendor.bodies[0]["messages"][0]["content"]]
    assert [lines[0]["type"], lines[-1]["type"]] == ["thread.started", "turn.completed"]
    ran, wrote, said = (line["item"] for line in lines if line["type"] == "item.completed")
    assert (ran["aggregated_output"], ran["exit_code"], said["text"]) == ("hi\n", 0, "Ok.")
    assert wrote["changes"] == [{"path": str(kit.project / "a"), "kind": "add"}]


def test_the_reply_is_not_saved_through_a_link_that_the_model_made(kit, run, vendor):
    outside = kit.write(kit.home.parent / "outside", "mine")
    vendor.then(calls("Bash", command=f"ln -s {outside} out"), "Ok.")
    assert run("exec", "--yolo", "-o", str(kit.project / "out"), "Go.")[0] == 1
    assert outside.read_text() == "mine"


def test_streamed_input_gets_a_result_before_the_next_line_is_sent(kit, vendor):
    vendor.then("One.", "Two.")
    line = [*COMMAND, "-p", "--input-format", "stream-json", *JSON]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(line, cwd=kit.project, **pipes) as process:

        def ask(content):
            message = {"type": "user", "message": {"role": "user", "content": content}}
            print(json.dumps(message), end="\r\n\n", file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        results = [ask("First."), ask([{"type": "text", "text": "Second."}]), ask(7)]
    assert [result["result"] for result in results] == ["One.", "Two.", ""]
    assert "Line 5 of stdin" in results[2]["error"]
    assert (process.returncode, len(vendor.bodies[1]["messages"])) == (2, 3)
