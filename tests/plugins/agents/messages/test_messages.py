import asyncio
import json
import signal
import sys

import pytest

from harmless_hookspecs import ConfigError, Question, Reply, ToolCall, UserMessage
from harmless_messages import live_sessions, send

# Opens a session, then obeys lines of JSON: [recipient, text] is a call of send_message.
PEER = """
import asyncio, json, sys
from harmless_core import Harness
from harmless_core.testing.model import ScriptedModel

async def main():
    model = ScriptedModel().says("Hello.")
    settings = {"model": "scripted/model", "permissions.mode": "accept-edits"}
    async with Harness(
        ".", home=sys.argv[1], settings=settings, plugins=[model],
        only=["messages", "sessions", "permissions"],
    ) as harness:
        session = await harness.new_session()
        await session.prompt("Mend the API")
        print(session.id, flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            to, text = json.loads(line)
            result = await session.call("send_message", {"session": to, "text": text})
            print(result.text, flush=True)

asyncio.run(main())
"""


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("messages", "sessions", "permissions", "plan")
    kit.settings["permissions.mode"] = "accept-edits"


@pytest.fixture
async def peer(kit):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", PEER, kit.home, cwd=kit.project, stdin=pipe, stdout=pipe
    )

    async def says(to, text):
        process.stdin.write(json.dumps([to, text]).encode() + b"\n")
        return (await process.stdout.readline()).decode()

    process.id, process.says = (await process.stdout.readline()).decode().strip(), says
    yield process
    process.stdin.close()
    await process.wait()


def received(session):
    messages = (m for m in session.transcript if isinstance(m, UserMessage))
    return [(m.source, m.text) for m in messages if m.source != "user"]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def test_another_process_reaches_an_idle_then_busy_then_closed_session(kit, peer):
    session = await kit.session()
    assert "It is idle" in await peer.says(session.id, "/plan")
    await until(lambda: received(session))
    assert not session.turns

    async def while_sent_to(request):
        for text in ("two", "three"):
            assert "It is working" in await peer.says(session.id[:8], text)
        assert len(received(session)) == 1
        return Reply(calls=(ToolCall("1", "list_sessions"),))

    async def while_going_idle(request):
        assert [message.text for message in request.messages[-2:]] == ["two", "three"]
        await peer.says(session.id, "four")
        return Reply("Done.")

    kit.model.then(while_sent_to).then(while_going_idle)
    assert (await kit.ask()).steps == 2
    [listed] = json.loads(kit.results[0].text)
    assert (listed["id"], listed["status"], listed["title"]) == (peer.id, "idle", "Mend the API")

    await kit.stop()
    assert "when it is resumed" in await peer.says(session.id, "five")
    session = await kit.harness.resume_session(session.id)
    await until(lambda: len(received(session)) >= 5)
    await kit.stop()
    session = await kit.harness.resume_session(session.id)
    session.check_inbox()
    texts = ["/plan", "two", "three", "four", "five"]
    assert received(session) == [(f"session {peer.id[:8]}", text) for text in texts]
    assert len(session.turns) == 1


async def test_a_killed_recipient_is_not_live_and_loses_nothing(kit, peer):
    peer.send_signal(signal.SIGSTOP)
    assert not (await kit.call("send_message", session="mend the api", text="before")).is_error
    peer.kill()
    await peer.wait()
    assert (await kit.call("list_sessions")).text == "No other session is open."
    assert "not open" in await kit.command(f"/session send {peer.id} after it")
    resumed = await kit.harness.resume_session(peer.id)
    kit.model.says("Seen.")
    await resumed.prompt("Go on.")
    source = f"session {(await kit.session()).id[:8]}"
    assert received(resumed) == [(source, "before"), (source, "after it")]


async def test_a_message_does_not_answer_a_question(kit):
    session = await kit.session()
    session.answerer = lambda *_: asyncio.Future()
    asking = asyncio.create_task(session.ask(Question("Go?")))
    await until(lambda: live_sessions(kit.harness)[0].status == "waiting")
    assert send(kit.harness, session.id, "yes", sender="crew").status == "waiting"
    assert received(session) == [("crew", "yes")]
    assert f"{session.id[:8]}  waiting" in await kit.command("/session live")
    assert not asking.done()
    asking.cancel()


async def test_wake_starts_a_turn(kit):
    session = await kit.session()
    kit.model.says("On it.")
    send(kit.harness, session.id, "Your turn", sender="crew", wake=True)
    await until(lambda: session.transcript and session.transcript[-1].text == "On it.")


async def test_the_shell_is_not_the_user(kit):
    session = await kit.session()
    done = kit.run("session", "send", session.id, "Main is green", "--json")
    assert json.loads(done.stdout) == {"session_id": session.id, "status": "idle"}
    await until(lambda: received(session))
    assert received(session) == [("the command line", "Main is green")]
    for name in ("user", " User ", ""):
        with pytest.raises(ConfigError, match="cannot be from"):
            send(kit.harness, session.id, "hi", sender=name)


@pytest.mark.parametrize(
    ("to", "text", "error"),
    [
        ("nobody", "hi", "no session 'nobody'"),
        ("", "hi", "no session ''"),
        ("..", "hi", "no session '..'"),
        ("self", "hi", "is this session"),
        ("other", " \n", "is empty"),
        pytest.param("other", "x" * 50_001, "at most 50,000", id="long"),
    ],
)
async def test_a_bad_message_is_an_error_to_the_sender(kit, to, text, error):
    other = await kit.harness.new_session()
    to = {"self": (await kit.session()).id, "other": other.id}.get(to, to)
    result = await kit.call("send_message", session=to, text=text)
    assert result.is_error
    assert error in result.text
    assert not list(kit.home.rglob("inbox"))


async def test_keys_are_masked(kit):
    other = await kit.harness.new_session()
    kit.harness.add_secret("KEY", "dummy-0123456789abcdef")
    await kit.call("send_message", session=other.id, text="Use dummy-0123456789abcdef")
    [(_, text)] = received(other)
    assert text.startswith("Use ")
    assert "0123456789" not in text


@pytest.mark.parametrize("setting", [{"permissions.mode": "ask"}, {"plan.start": True}])
async def test_sending_is_judged_as_an_edit(kit, setting):
    kit.settings |= setting
    other = await kit.harness.new_session()
    assert (await kit.call("send_message", session=other.id, text="hi")).is_error
    assert not received(other)
    assert other.id in (await kit.call("list_sessions")).text
