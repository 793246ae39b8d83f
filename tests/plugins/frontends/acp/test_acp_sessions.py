import asyncio

import pytest
from acp import RequestError, schema

from fakes import mcp_server
from harmless_hookspecs import (
    Attended,
    Image,
    ModelInfo,
    ProviderError,
    Reply,
    ToolResult,
    Usage,
    hookimpl,
)


async def test_streams_thoughts_text_the_plan_and_usage(kit, editor):
    heard = []

    class Listener:
        @hookimpl
        def on_event(self, event):
            heard.append(event)

    kit.add(Listener())
    kit.model.calls("todo_write", todos=[{"id": "a", "content": "Look", "status": "in_progress"}])
    kit.model.then(Reply("Hello.", reasoning="Hm.", usage=Usage(100, 5)))
    await editor.start(kit.project)
    assert Attended() in heard
    assert await editor.send("Hi") == "end_turn"
    assert (editor.text, editor.of("agent_thought_chunk")[0].content.text) == ("Hello.", "Hm.")
    assert [(e.content, e.status) for e in editor.of("plan")[0].entries] == [
        ("Look", "in_progress")
    ]
    usage = editor.of("usage_update")[-1]
    assert (usage.used, usage.size) == (105, 200_000)


async def test_lists_by_folder_and_loads_with_the_history(kit, editor, tmp_path):
    kit.write("a.txt", "one\n")
    kit.model.calls("replace", path="a.txt", old_string="one", new_string="two").says("Changed.")
    await editor.start(kit.project)
    editor.picks.append("yes")
    await editor.send("Change it")
    await editor.agent.close_session(session_id=editor.id)
    with pytest.raises(RequestError, match="is not open"):
        await editor.send("More")
    assert not (await editor.agent.list_sessions(cwd=str(tmp_path))).sessions
    (listed,) = (await editor.agent.list_sessions(cwd=str(kit.project))).sessions
    assert (listed.session_id, listed.title) == (editor.id, "Change it")

    editor.updates.clear()
    await editor.agent.load_session(cwd=str(kit.project), session_id=editor.id, mcp_servers=[])
    assert [u.content.text for u in editor.of("user_message_chunk")] == ["Change it"]
    assert editor.text == "Changed."
    (diff,) = editor.calls[0]["content"]
    assert (diff["path"], diff["new_text"]) == (str(kit.project / "a.txt"), "two\n")

    editor.updates.clear()
    await editor.agent.resume_session(cwd=str(kit.project), session_id=editor.id)
    kit.model.says("Again.")
    await editor.send("More")
    assert (editor.text, kit.model.requests[-1].messages[0].text) == ("Again.", "Change it")


async def test_a_session_has_the_settings_of_its_own_folder(kit, editor, tmp_path):
    other = tmp_path / "other"
    kit.write(other / ".harmless/config.toml", '[permissions]\ndeny = ["Read(a.txt)"]')
    kit.write(other / "a.txt", "private")
    kit.model.calls("read_file", path="a.txt").says("No.")
    await editor.start(other)
    await editor.send("Read it")
    assert editor.calls[0]["status"] == "failed"
    assert "denied" in editor.calls[0]["content"][0]["content"]["text"]


async def test_bad_requests_name_their_cause(kit, editor):
    await editor.start(kit.project)
    agent, audio = editor.agent, schema.AudioContentBlock(data="", mime_type="audio/wav")
    for request, cause in [
        (agent.new_session(cwd="here"), "absolute path"),
        (agent.load_session(cwd=str(kit.project), session_id="lost"), "lost"),
        (agent.list_sessions(cursor="x"), "no cursor"),
        (agent.set_session_mode(session_id=editor.id, mode_id="wild"), "modes are: ask"),
        (agent.set_config_option(session_id=editor.id, config_id="model", value="a/b"), "'a"),
        (agent.set_config_option(session_id=editor.id, config_id="effort", value="x"), "no effort"),
        (editor.send(" "), "empty"),
        (editor.send(audio), "cannot hold audio"),
    ]:
        with pytest.raises(RequestError, match=cause):
            await request


async def test_each_ending_has_its_stop_reason(kit, editor):
    kit.settings["max_steps"] = 1
    kit.model.then(Reply("Cut", stop="length")).then(Reply("No", stop="refusal"))
    kit.model.calls("todo_write", todos=[]).then(ProviderError("The key is wrong."))
    await editor.start(kit.project)
    reasons = [await editor.send("Go") for _ in range(3)]
    assert reasons == ["max_tokens", "refusal", "max_turn_requests"]
    with pytest.raises(RequestError, match="The key is wrong"):
        await editor.send("Go")


async def test_a_cancel_ends_a_request_and_the_session_goes_on(kit, editor):
    kit.model.then(lambda _: asyncio.Future()).says("Back.")
    await editor.start(kit.project)
    turn = asyncio.create_task(editor.send("Go"))
    await editor.until(lambda: kit.model.requests)
    await editor.cancel()
    assert await turn == "cancelled"
    assert (await editor.send("Again"), editor.text) == ("end_turn", "Back.")


async def test_mentions_and_images_reach_the_model(kit, editor):
    kit.model.says("Seen.")
    await editor.start(kit.project)
    await editor.send(
        "Compare ",
        schema.ResourceContentBlock(name="a", uri="file:///src/a%20b.py"),
        " with ",
        schema.EmbeddedResourceContentBlock(
            resource=schema.TextResourceContents(uri="file:///c.md#L2", text="```\nx")
        ),
        schema.ImageContentBlock(data="AAAA", mime_type="image/png"),
    )
    message = kit.model.requests[0].messages[-1]
    assert message.text.startswith("Compare `/src/a b.py` with `/c.md#L2`\n\n")
    assert message.text.endswith("````\n```\nx\n````")
    assert message.images == (Image("image/png", "AAAA"),)


async def test_an_attached_file_counts_as_read(kit, editor):
    kit.settings["permissions.mode"] = "accept-edits"
    file = kit.write("a b.txt", "old")
    kit.model.calls("write_file", path="a b.txt", content="new").says("Done.")
    await editor.start(kit.project)
    resource = schema.TextResourceContents(uri=f"{file.as_uri()}#L1", text="old")
    await editor.send("Renew ", schema.EmbeddedResourceContentBlock(resource=resource))
    assert file.read_text() == "new"


async def test_modes_models_and_efforts(kit, editor):
    async def list_models():
        return {"other": ModelInfo()}

    kit.model.list_models, kit.model.info = list_models, ModelInfo(efforts=("low", "high"))
    opened = await editor.start(kit.project)
    assert opened.modes.current_mode_id == "ask"
    await editor.until(lambda: editor.of("config_option_update"))
    models = editor.of("config_option_update")[0].config_options[1]
    assert [each.value for each in models.options] == ["scripted/model", "scripted/other"]
    await editor.agent.set_session_mode(session_id=editor.id, mode_id="accept-edits")
    for name, value in [("model", "scripted/other"), ("effort", "high")]:
        now = await editor.agent.set_config_option(
            session_id=editor.id, config_id=name, value=value
        )
    assert [o.current_value for o in now.config_options] == [
        "accept-edits",
        "scripted/other",
        "high",
    ]
    kit.model.calls("write_file", path="a.txt", content="x").says("Done.")
    await editor.send("Go")
    assert (kit.project / "a.txt").exists()
    assert (kit.model.requests[0].model.name, kit.model.requests[0].effort) == ("other", "high")


async def test_commands_are_listed_and_run_and_a_path_is_a_prompt(kit, editor):
    await editor.start(kit.project)
    await editor.until(lambda: editor.of("available_commands_update"))
    names = {c.name for c in editor.of("available_commands_update")[0].available_commands}
    assert {"plan", "undo"} <= names
    assert "acp" not in names
    await editor.send("/plan")
    assert editor.of("current_mode_update")[-1].current_mode_id == "plan"
    assert editor.text.startswith("```\n")
    await editor.send("/acp")
    assert "An editor starts" in editor.text
    kit.model.says("A folder.")
    await editor.send("/usr/bin is what?")
    assert editor.text.endswith("A folder.")


async def test_an_unknown_command_reaches_the_model_only_after_a_space(kit, editor):
    kit.model.says("Hm.")
    await editor.start(kit.project)
    with pytest.raises(RequestError, match="Did you mean '/undo'"):
        await editor.send("/undoo")
    assert not kit.model.requests
    await editor.send(" /undoo")
    assert kit.model.requests[0].messages[-1].text == " /undoo"


async def test_a_fork_goes_on_in_the_same_thread(kit, editor):
    kit.model.says("One.").says("Two.")
    await editor.start(kit.project)
    await editor.send("First")
    await editor.send("/fork")
    assert "now continues session" in editor.text
    await editor.send("Second")
    turns = {s.id == editor.id: s.turns for s in kit.harness.stored_sessions()}
    assert turns == {True: 1, False: 2}


async def test_the_editors_mcp_servers(kit, editor, tmp_path):
    kit.enable("mcp")
    kit.settings["mcp.start_timeout"] = 120
    entry = mcp_server.entry(tmp_path / "record")
    server = schema.McpServerStdio(name="ed", env=[{"name": "A", "value": "${B}"}], **entry)
    broken = schema.McpServerStdio(name="bad", command="", args=[], env=[])
    kit.model.calls("mcp__ed__env", names=["A"]).says("Done.")
    await editor.start(kit.project, [broken, server])
    editor.picks.append("yes")
    await editor.send("Go")
    results = [m for m in kit.model.requests[-1].messages if isinstance(m, ToolResult)]
    assert results[0].text == '["${B}"]'
    assert "'bad' from the editor" in editor.text
