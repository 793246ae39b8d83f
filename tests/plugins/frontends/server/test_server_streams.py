"""Clients that leave, lag and come back, and sessions that nobody uses."""

import asyncio
import gc
import json
import random
import socket
import weakref

from harmless_hookspecs import UserMessage
from harmless_server import acting, feed, hub


async def test_a_turn_outlives_its_client_who_catches_up_with_nothing_lost(served):
    await served.start()
    left, back = asyncio.Event(), asyncio.Event()
    served.streams("one ", left, "two ", "three ", back, "four")
    async with served.chat("Count") as first:
        await first.until("text_delta")
    left.set()
    async with served.follow(first.session, first.last_id) as second:
        await second.until("text_delta")
        await second.until("text_delta")
        async with served.follow(first.session, "0badc0de-1") as late:
            snapshot = await late.until("snapshot")
            back.set()
            await late.until("turn_ended")
        await second.until("turn_ended")
    assert first.text + second.text == "one two three four"
    assert second.of("snapshot") == []
    assert (snapshot["partial"]["text"], snapshot["busy"]) == ("one two three ", True)
    assert late.text == "four"


async def connect_and_never_read(served, session):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
    client.connect(("127.0.0.1", served.port))
    path = f"/v1/sessions/{session}/events?token={served.token}"
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return client


async def test_a_client_that_stops_reading_holds_nothing_up_and_is_dropped(
    kit, served, monkeypatch
):
    feeds = []
    start = feed.Feed.__init__
    monkeypatch.setattr(feed.Feed, "__init__", lambda self: (start(self), feeds.append(self))[0])
    monkeypatch.setattr(feed, "MOST_KEPT", 500_000)
    monkeypatch.setattr(acting, "STALL_SECONDS", 0.3)
    await served.start()
    kit.model.says("Ready.")
    session = (await served.turn()).session
    await served.until(lambda: not feeds[0].readers)
    with await connect_and_never_read(served, session):
        await served.until(lambda: feeds[0].readers)
        served.streams(*["x" * 50_000] * 160, end := asyncio.Event())
        prompt = asyncio.create_task(served.live[session].prompt("Flood"))
        await served.until(lambda: feeds[0].position > 160)
        assert sum(map(len, feeds[0]._frames)) <= 500_000
        await served.until(lambda: not feeds[0].readers)
        end.set()
        assert (await prompt).outcome == "done"


def test_a_reader_gets_each_event_once_or_is_told_that_it_cannot(monkeypatch):
    monkeypatch.setattr(feed, "ALWAYS_KEPT", 300)
    monkeypatch.setattr(feed, "MOST_KEPT", 2000)
    chance, events, gaps = random.Random(11), feed.Feed(), 0
    with events.reading(0) as reader:
        for _ in range(300):
            start, size = reader.position, 0
            for _ in range(chance.choice([0, 1, 5, 30])):
                event = {"type": "x", "n": events.position + 1, "text": "\n" * chance.randrange(40)}
                events.publish(event)
                size += len(feed.frame(event, events.last_id))
            data = events.take(reader)
            assert (data is None) == (size > 2000)
            gaps += data is None
            if data is not None:
                lines = [line for line in data.splitlines() if line.startswith(b"data: ")]
                numbers = [json.loads(line[6:])["n"] for line in lines]
                assert numbers == list(range(start + 1, events.position + 1))
    assert gaps
    ids = [events.last_id, f"{events.last_id}0", "", "x-1", f"{events.last_id}{'9' * 5000}"]
    assert [events.position_of(given) for given in ids] == [events.position, -1, -1, -1, -1]


async def test_idle_sessions_are_closed_and_freed_and_can_be_resumed(kit, served, monkeypatch):
    monkeypatch.setattr(hub, "GRACE_SECONDS", 0.05)
    await served.start(max_idle=1)
    served.streams("Slow", go_on := asyncio.Event())
    async with served.chat("Busy") as busy:
        await busy.until("text_delta")
    ids, sessions = [], []
    for number in range(4):
        kit.model.says(f"Reply {number}")
        async with served.chat("Hi") as stream:
            sessions.append(weakref.ref(served.live[stream.session]))
            await stream.until("done")
        ids.append(stream.session)
    await served.until(lambda: set(served.live) == {busy.session, ids[-1]})

    def are_freed():
        gc.collect()
        return [session() for session in sessions[:3]] == [None] * 3

    await served.until(are_freed)  # What closed them may not have returned yet.
    go_on.set()
    kit.model.says("Back.")
    await served.turn(session=ids[0])
    assert kit.model.requests[-1].messages[1].text == "Reply 0"


async def test_a_question_that_nobody_comes_for_is_a_no_and_the_session_is_closed(kit, served):
    await served.start(question_timeout=0.1, idle_timeout=0.1)
    kit.model.calls("write_file", path="a.txt", content="one").says("Left undone.")
    async with served.chat("Write") as stream:
        await stream.until("question_asked")
    await served.until(lambda: not served.live)
    messages = (await served.get(f"sessions/{stream.session}"))["messages"]
    assert "nobody is here" in messages[2]["text"]
    assert not (kit.project / "a.txt").exists()


async def test_a_message_from_another_process_wakes_a_session_that_is_watched(kit, served):
    await served.start()
    kit.model.says("Ready.").says("Got it.")
    session = (await served.turn()).session
    async with served.follow(session) as stream:
        await stream.until("snapshot")
        kit.harness.send(session, UserMessage("Ping", source="task"), wake=True)
        assert (await stream.until("turn_ended"))["result"]["text"] == "Got it."


async def test_shutting_down_ends_turns_tells_their_clients_and_keeps_what_was_said(kit, served):
    await served.start()
    served.streams("Half a rep", asyncio.Event())
    async with served.chat("Go") as stream:
        await stream.until("text_delta")
        served.stop.set()
        assert (await stream.until("done"))["result"]["outcome"] == "aborted"
    await served.task
    assert served.live == {}
    assert kit.harness.read_session(stream.session).transcript[-1].text == "Half a rep"
