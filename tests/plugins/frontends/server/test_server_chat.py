import asyncio

import click

from fakes.vendors import FakeVendor
from harmless_hookspecs import (
    Attended,
    HarmlessError,
    Question,
    Reply,
    Session,
    hookimpl,
    tool,
)


async def test_a_turn_streams_and_is_listed_and_resumed(kit, served):
    await served.start()
    kit.model.then(Reply("Hello.\n\ndata: x\u2028", payload={"signature": "s"})).says("Again.")
    first = await served.turn("Hi there")
    assert first.text == first.result["text"] == "Hello.\n\ndata: x\u2028"
    assert (first.result["outcome"], first.result["exit_code"]) == ("done", 0)
    [row] = (await served.get("sessions"))["sessions"]
    assert (row["id"], row["title"], row["busy"]) == (first.session, "Hi there", False)

    second = await served.turn("More", session=first.session)
    assert second.text == "Again."
    messages = (await served.get(f"sessions/{first.session}"))["messages"]
    assert [m["text"][:6] for m in messages] == ["Hi the", "Hello.", "More", "Again."]
    assert messages[1]["payload"] is None


async def test_a_session_may_go_by_a_name_of_the_clients_choice(kit, served):
    await served.start()
    kit.model.says("One.").says("Two.")
    first, second = await served.turn(session="web1"), await served.turn(session="WEB1")
    assert first.session == second.session
    assert len((await served.get("sessions/web1"))["messages"]) == 4


async def test_models_are_listed_and_chosen(kit, served):
    kit.enable("openai-compat")
    with FakeVendor(["From big."], models=["small", "org/big"]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        await served.start()
        assert await served.get("models") == {
            "providers": [{"name": "fake", "models": ["org/big", "small"], "error": None}],
            "default": "scripted/model",
        }
        assert (await served.turn(provider="fake", model="org/big")).text == "From big."
        assert vendor.bodies[0]["model"] == "org/big"
    refused = await served.post("chat", message="Hi", provider="nowhere")
    assert (refused.status_code, len(served.live)) == (400, 1)
    assert "nowhere" in refused.json()["error"]


async def test_an_approval_shows_its_diff_and_is_answered_once(kit, served):
    await served.start()
    kit.model.calls("write_file", path="a.txt", content="one\n")
    kit.model.calls("write_file", path="b.txt", content="two\n").says("Done.")
    async with served.chat("Write") as stream:
        path = f"sessions/{stream.session}/answer"
        asked = await stream.until("question_asked")
        assert "+one" in asked["question"]["detail"]
        assert (await served.get("sessions"))["sessions"][0]["waiting"]
        assert (await served.post(path, id=asked["id"], choice="maybe")).status_code == 400
        assert (await served.post(path, id=asked["id"], text="yes")).status_code == 400
        assert not (kit.project / "a.txt").exists()
        assert (await served.post(path, id=asked["id"], choice="yes")).status_code == 200

        second = await stream.until("question_asked")
        assert (await served.post(path, id=asked["id"], choice="yes")).status_code == 409
        await served.post(path, id=second["id"], choice="no", text="Not that one.")
        await stream.until("done")
    assert [e["id"] for e in stream.of("question_answered")] == [asked["id"], second["id"]]
    assert (kit.project / "a.txt").read_text() == "one\n"
    assert not (kit.project / "b.txt").exists()
    assert "Not that one." in kit.model.requests[-1].messages[-1].text


async def test_a_childs_question_is_asked_and_its_secret_answer_is_not_echoed(kit, served):
    @tool(effects=[])
    async def delegate(session: Session) -> str:
        """Have a child ask."""
        child = await session.child(title="Scout")
        return str(len((await child.ask(Question("Password?", (), secret=True))).text))

    class Plugin:
        @hookimpl
        def register_tools(self):
            return [delegate]

    kit.add(Plugin())
    await served.start()
    kit.model.calls("delegate").says("Done.")
    async with served.chat("Go") as stream:
        asked = await stream.until("question_asked")
        assert asked["child"]["title"] == "Scout"
        await served.post(f"sessions/{stream.session}/answer", id=asked["id"], text="hunter2")
        await stream.until("done")
    assert stream.of("tool_ended")[0]["result"]["text"] == "7"
    assert "hunter2" not in str(stream.heard)


async def test_a_running_turn_is_steered_but_takes_no_second_prompt(kit, served):
    await served.start()
    served.streams("Working.", go_on := asyncio.Event())
    kit.model.says("Changed course.")
    async with served.chat("Start") as stream:
        await stream.until("text_delta")
        assert (await served.post("chat", message="X", session=stream.session)).status_code == 409
        await served.post(f"sessions/{stream.session}/steer", message="Use tabs")
        go_on.set()
        assert (await stream.until("done"))["result"]["text"] == "Changed course."
    assert kit.model.requests[-1].messages[-1].text == "Use tabs"


async def test_an_abort_withdraws_the_question(kit, served):
    await served.start()
    kit.model.calls("write_file", path="a.txt", content="one")
    async with served.chat("Write") as stream:
        await stream.until("question_asked")
        assert (await served.post(f"sessions/{stream.session}/abort")).json() == {"aborted": True}
        await stream.until("question_withdrawn")
        assert (await stream.until("done"))["result"]["outcome"] == "aborted"
    assert (await served.post(f"sessions/{stream.session}/abort")).json() == {"aborted": False}
    assert not (kit.project / "a.txt").exists()


async def test_commands_print_ask_open_sessions_and_can_be_aborted(kit, served):
    attended = []

    @click.command()
    @click.pass_obj
    async def greet(context):
        """Greet someone."""
        context.print(f"Hello, {(await context.ask(Question('Who?', ()))).text}!")

    class Plugin:
        @hookimpl
        def register_commands(self):
            return [greet]

        @hookimpl
        def on_event(self, session, event):
            if isinstance(event, Attended):
                attended.append(session.id)

    kit.add(Plugin())
    kit.enable("sessions")
    kit.settings["sessions.titles"] = False
    await served.start()
    assert {"name": "greet", "help": "Greet someone."} in (await served.get("commands"))["commands"]
    async with served.chat("/greet") as stream:
        session, asked = stream.session, await stream.until("question_asked")
        await served.post(f"sessions/{session}/answer", id=asked["id"], text="Ada")
        assert (await stream.until("done"))["result"]["text"] == "Hello, Ada!"
    async with served.chat("/greet", session=session) as stream:
        await stream.until("question_asked")
        await served.post(f"sessions/{session}/abort")
        assert (await stream.until("done"))["result"]["outcome"] == "aborted"

    kit.model.says("It is a file.")
    assert (await served.turn("/etc/hosts is what?", session=session)).text == "It is a file."
    [opened] = (await served.turn("/fork", session=session)).of("open_session")
    assert len((await served.get(f"sessions/{opened['session_id']}"))["messages"]) == 2
    async with served.follow(opened["session_id"]) as stream:
        await stream.until("snapshot")
    assert attended == [session, opened["session_id"]]

    async with served.chat("/rewind", session=session) as stream:
        asked = await stream.until("question_asked")
        choice = asked["question"]["choices"][0]["key"]
        await served.post(f"sessions/{session}/answer", id=asked["id"], choice=choice)
        assert (await stream.until("snapshot"))["messages"] == []
        assert (await stream.until("open_session"))["draft"] == "/etc/hosts is what?"


async def test_a_command_that_could_leave_the_workspace_must_be_granted(kit, served):
    await served.start(commands=["plugin"])
    refused = await served.post("chat", message=" /config set identities.remote_shell true")
    assert (refused.status_code, served.live) == (403, {})
    assert "server.commands" in refused.json()["error"]
    assert "identities" in (await served.turn("/plugin list")).result["text"]


async def test_a_profile_keeps_its_own_sessions_and_files(kit, served):
    kit.settings["permissions.mode"] = "always-approve"
    kit.enable("permissions")
    await served.start()
    listed = await served.get("profiles")
    assert {"personal", "developer"} <= {row["name"] for row in listed["profiles"]}
    outside = kit.write("secret.txt", "the project's")
    kit.model.calls_together(
        ("write_file", {"path": "note.txt", "content": "mine"}),
        ("read_file", {"path": str(outside)}),
        ("write_file", {"path": "../../developer/workspace/x.txt", "content": "x"}),
    ).says("Done.")
    stream = await served.turn(profile="personal")
    assert [e["result"]["is_error"] for e in stream.of("tool_ended")] == [False, True, True]
    assert (served.harnesses[1].project / "note.txt").read_text() == "mine"
    assert len((await served.get("sessions", profile="personal"))["sessions"]) == 1
    for profile in ("developer", ""):
        assert (await served.get("sessions", profile=profile))["sessions"] == []
        for path in (f"sessions/{stream.session}", f"sessions/{stream.session}/events"):
            response = await served.http.get(f"/v1/{path}", params={"profile": profile})
            assert response.status_code == 404
        response = await served.post("chat", message="Hi", session=stream.session, profile=profile)
        assert response.status_code == 404
    for name in ("../personal", "none", "persnal"):
        assert (await served.post("chat", message="Hi", profile=name)).status_code == 404


async def test_another_projects_session_is_not_found_and_one_open_elsewhere_is_refused(kit, served):
    await served.start()
    other = await kit.harness.reopen(kit.write(kit.home / "other/a", "").parent)
    kit.model.says("Private.").says("Here.")
    foreign = await other.new_session()
    await foreign.prompt("Hi")
    await other.close()
    assert (await served.http.get(f"/v1/sessions/{foreign.id}")).status_code == 404

    await kit.ask()
    held = (await kit.session()).id
    assert (await served.post("chat", message="Hi", session=held)).status_code == 409
    assert (await served.get(f"sessions/{held}"))["messages"][-1]["text"] == "Here."


async def test_a_pasted_secret_is_masked_in_what_clients_are_shown(kit, served):
    await served.start()
    kit.model.says("Noted.")
    stream = await served.turn(f"Keep {served.token} safe")
    shown = [stream.heard, await served.get(f"sessions/{stream.session}")]
    assert "Keep " in str(shown) and served.token not in str(shown)


async def test_a_message_that_cannot_be_sent_is_not_lost(kit, served):
    class Plugin:
        @hookimpl
        def before_prompt(self):
            raise HarmlessError("Not today.")

    kit.add(Plugin())
    del kit.settings["model"]
    await served.start()
    refused = await served.post("chat", message="Hi")
    assert (refused.status_code, refused.json()["error"][:18]) == (400, "No model is chosen")
    stream = await served.turn("A long thought", model="scripted/model")
    assert (stream.result["outcome"], stream.result["error"]) == ("failed", "Not today.")
    aside = (await served.get(f"sessions/{stream.session}"))["asides"][-1]
    assert (aside["type"], aside["text"]) == ("prompt_discarded", "A long thought")


async def test_a_provider_alone_chooses_a_model_or_asks_for_one(kit, served):
    kit.enable("openai-compat")
    kit.settings["model"] = "fake/small"
    with FakeVendor(["From small."], models=["big", "small"]) as vendor:
        other = f'[connections.other]\nprovider = "openai-compat"\nbase_url = "{vendor.url}"\n'
        kit.write(kit.home / "config.toml", vendor.config("openai-compat") + other)
        await served.start()
        assert (await served.turn(provider="fake")).text == "From small."
        assert vendor.bodies[0]["model"] == "small"
        refused = await served.post("chat", message="Hi", provider="other")
    assert refused.status_code == 400
    assert refused.json()["error"].startswith("Send `model` too, one of those in GET /v1/models.")
