"""Each file in examples/, loaded as a user's plugin."""

import signal
import subprocess
from pathlib import Path

import pytest

from fakes.plugins import file_tools
from fakes.vendors import Call, FakeVendor, Step
from harmless_core.testing import COMMAND
from harmless_hookspecs import Note, TextDelta

EXAMPLES = Path(__file__).parents[2] / "examples"


def install(kit, *names):
    for name in names:
        kit.write(kit.home / f"plugins/{name}.py", (EXAMPLES / f"{name}.py").read_bytes())


async def test_all_install_and_load_together_as_the_readme_says(kit):
    kit.enable("bundles")
    files = sorted(EXAMPLES.glob("*.py"))
    for file in files:
        assert f"[`{file.name}`]" in (EXAMPLES / "README.md").read_text()
        await kit.command(f"/plugin install --user --yes '{file}'")
    await kit.stop()
    loaded = {p.name for p in kit.harness.plugins if p.source == "user" and p.status == "loaded"}
    assert loaded == {file.stem for file in files}
    assert kit.harness.warnings == []


async def test_the_tool(kit):
    install(kit, "tool_todos")
    kit.write("a.py", "x = 1\r\n  # TODO: name it\r\n")
    assert (await kit.call("find_todos", path="a.py")).text == "2: # TODO: name it"
    assert (await kit.call("find_todos", path="a.py", marker="XXX")).text == "No line has XXX."
    assert (await kit.call("find_todos", path="a.py", marker="")).is_error


async def test_the_provider(kit):
    install(kit, "provider_parrot")
    kit.settings["model"] = "parrot"
    assert (await kit.ask("one\ntwo")).text == "one\ntwo"
    assert [event.text for event in kit.events_of(TextDelta)] == ["one\n", "two"]
    session = await kit.session()
    await session.use("parrot/loud")
    assert (await kit.ask("three")).text == "THREE"
    await session.use("parrot/mute")
    assert "plain, loud" in (await kit.ask()).error


async def test_the_http_provider(kit, monkeypatch):
    install(kit, "provider_http")
    monkeypatch.setenv("MY_KEY", "dummy-key-0123456789")
    kit.add(file_tools())
    kit.write("a.txt", "tea")
    calls = [Call("peek", {"path": "a.txt"}), Call("peek", '{"path": ')]
    script = [Step(calls=calls, cut=True), Step(calls=calls), "It says tea.", Step(status=401)]
    with FakeVendor(script, key="dummy-key-0123456789") as vendor:
        kit.write(kit.home / "config.toml", vendor.config("plain-chat") + 'api_key_env = "MY_KEY"')
        del kit.settings["model"]
        result = await kit.ask("Read a.txt")
        assert "fake answered 401" in (await kit.ask()).error
    assert (result.text, vendor.refusals) == ("It says tea.", [])
    assert [event.text for event in kit.events_of(TextDelta)] == ["It say", "s tea."]
    assert result.usage.output > 0 and not result.usage.estimated
    assert "peek" in [tool["function"]["name"] for tool in vendor.bodies[0]["tools"]]
    read, refused = (message["content"] for message in vendor.bodies[2]["messages"][-2:])
    assert (read, "not a complete JSON object" in refused) == ("tea", True)


async def test_the_guard_covers_tools_that_it_has_not_heard_of(kit):
    install(kit, "guard_lockfiles")
    kit.enable("edit", "shell", "permissions")
    kit.settings["permissions.mode"] = "always-approve"
    written = await kit.call("write_file", path="uv.lock", content="x")
    redirected = await kit.call("run_shell", command="echo x > uv.lock")
    assert "uv.lock is generated" in written.text
    assert "uv.lock is generated" in redirected.text
    await kit.call("write_file", path="other.txt", content="x")
    assert [file.name for file in kit.project.iterdir()] == ["other.txt"]


@pytest.mark.parametrize(("path", "reminders"), [("a.py", 1), ("CHANGELOG.md", 0)])
async def test_the_hook_reminds_once(kit, path, reminders):
    install(kit, "hook_changelog")
    kit.enable("edit")
    kit.answer("yes")
    kit.model.calls("write_file", path=path, content="x").says("Done.").says("No.").says("No.")
    assert (await kit.ask()).steps == 2 + reminders
    assert (await kit.ask()).steps == 1
    notes = [m.text for m in kit.model.requests[-1].messages if isinstance(m, Note)]
    assert sum("CHANGELOG.md" in note for note in notes) == reminders


async def test_the_memory_store(kit):
    install(kit, "memory_json")
    kit.enable("memory")
    kit.settings["memory.store"] = "json"
    await kit.command("/remember --tag ops Deploy from the blue cluster")
    await kit.command("/remember --global Tea has no sugar")
    [file] = kit.home.glob(f"json-memory-v1/{kit.harness.project_key}/*.json")
    await kit.stop()

    found = await kit.call("memory_search", query="deploy")
    assert "blue cluster" in found.text
    assert "Tea" not in found.text
    assert "Tea has no sugar" in kit.model.requests[0].system
    assert "blue cluster" in await kit.command(f"/memory show {file.stem}")
    assert "has no topics" in (await kit.call("memory_write_topic", topic="a", contents="b")).text
    await kit.command("/memory dream")
    await kit.command("/memory resurface")
    await kit.command(f"/forget {file.stem}")
    assert "blue cluster" not in await kit.command("/memory list")


async def test_the_output_style(kit):
    install(kit, "style_mentor")
    kit.enable("styles")
    await kit.command("/style mentor")
    kit.model.says("Hello.")
    await kit.ask()
    assert "why it is needed" in kit.model.requests[0].system


def test_the_frontend(kit):
    install(kit, "frontend_lines")
    call = '{ name = "write_file", arguments = { path = "a.txt", content = "x" } }'
    kit.write("script.toml", f'[[reply]]\ncalls = [{call}]\n[[reply]]\ntext = "Written."\n')
    flags = ["--frontend", "lines", "--model", "mock", "--mock-script", "script.toml"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *flags], cwd=kit.project, text=True, **pipes) as program:
        program.stdin.write("Write it.\nyes\n\n/plugin list\n")
        program.stdin.flush()
        shown = ""
        for line in program.stdout:
            shown += line
            if line.startswith("frontend_lines"):
                break
        program.send_signal(signal.SIGTERM)
        assert program.wait(60) == 130, "It must end while it waits for a line."
    assert "yes/" in shown
    assert "[write_file]\nWritten.\n" in shown
    assert (kit.project / "a.txt").read_text() == "x"
