import asyncio
import os

import pytest

from harmless_hookspecs import NOBODY, Question, Reply, UserMessage
from harmless_team import sending
from harmless_team.sending import wait_in_room

from .team_desk import BUILD, REVIEW, Desk


@pytest.fixture
async def desk(kit):
    return await Desk.open(kit)


def heard(messages):
    return [m.text for m in messages if isinstance(m, UserMessage) and m.source != "user"]


@pytest.mark.parametrize("target", ["dev", "starter", "*", f"dev.build, {REVIEW},dev"])
async def test_each_seat_of_a_target_gets_the_text_once_and_no_turn_starts(kit, desk, target):
    session, log = await desk.seat_session(BUILD), await desk.seat_log(REVIEW, "old")
    assert await desk.text(f"send starter '{target}' hello") == f"Sent to {BUILD}, {REVIEW}."
    assert heard(session.messages) == ["hello"]
    assert log.read_text() == "old\nhello\n"
    assert (await desk.json(f"capture {REVIEW}"))["text"] == "old\nhello\n"
    assert kit.model.requests == []


async def test_a_closed_session_shows_what_is_pending_and_gets_it_on_resume(kit, desk):
    session = await desk.seat_session(BUILD)
    kit.model.says("Hi.").says("Seen.")
    await session.prompt("Hello.")
    await session.close()
    await desk.text("send starter dev.build one")
    await desk.text("send starter dev.build two")
    screen = "[user] Hello.\n[assistant] Hi.\n[pending] one\n[pending] two"
    assert await desk.text("capture dev.build") == screen

    await (await kit.harness.resume_session(session.id)).prompt("Go on.")
    assert heard(kit.model.requests[-1].messages) == ["one", "two"]
    assert (await desk.json("capture dev.build"))["pending"] == []


async def test_a_busy_seat_refuses_a_send_and_a_step_but_takes_queued_text_in_order(kit, desk):
    session = await desk.seat_session(BUILD)
    await desk.text("pace start dev.build tour")
    await desk.text("pace add starter tour piece")
    asked, release = asyncio.Event(), asyncio.Event()

    async def slow(_):
        asked.set()
        await release.wait()
        return Reply("Done.")

    kit.model.then(slow).says("Seen.")
    turn = asyncio.create_task(session.prompt("Work."))
    await asked.wait()
    await desk.refuses("send starter dev.build no", "in the middle of a turn")
    await desk.refuses("pace step starter tour", "in the middle of a turn")
    for text in ("one", "two"):
        await desk.text(f"send starter dev.build {text} --queue")
    captured = await desk.json("capture dev.build")
    assert (captured["pending"], captured["activity"]) == (["one", "two"], "working")
    release.set()
    await turn
    await session.prompt("Go on.")
    assert heard(kit.model.requests[-1].messages) == ["one", "two"]


async def test_a_session_at_a_question_refuses(desk):
    session = await desk.seat_session(BUILD)
    asked, release = asyncio.Event(), asyncio.Event()

    async def person(*_):
        asked.set()
        await release.wait()
        return NOBODY

    session.answerer = person
    question = asyncio.create_task(session.ask(Question("May I?")))
    await asked.wait()
    await desk.refuses("send starter dev.build hello", "at a permission question")
    release.set()
    await question


@pytest.mark.parametrize(
    ("screen", "words"),
    [
        ("ready\n>", "at a prompt"),
        ("pi> \r\n\r\n", "at a prompt"),
        ("\x1b[32m>\x1b[0m ", "at a prompt"),
        ("Allow this tool? [y/n]\n", "at a permission question"),
        ("Allow this tool?\n> 1. Yes\n  2. No\n", "at a permission question"),
    ],
)
async def test_one_waiting_screen_stops_the_whole_send(desk, screen, words):
    first, second = await desk.seat_log(BUILD), await desk.seat_log(REVIEW, screen)
    await desk.refuses("send starter dev hello", words)
    assert (first.read_bytes(), second.read_bytes()) == (b"", screen.encode())


async def test_an_answered_question_and_our_own_text_are_no_prompt(desk):
    log = await desk.seat_log(BUILD, "Allow this tool?\nRunning.\n")
    await desk.text("send starter dev.build 'use <br>'")
    await desk.text("send starter dev.build 'a\x1b[2Jb'")
    assert log.read_text().endswith("Running.\nuse <br>\na\\x1b[2Jb\n")


async def test_refused_recipients(kit, desk):
    log = await desk.seat_log(BUILD)
    await desk.refuses("send starter dev hello", f"{REVIEW} is empty")
    await desk.refuses("capture dev.review", "is empty")
    await desk.refuses("send starter dev.build,dev.ghost hello", "no seat dev-ghost")
    await desk.refuses("send starter ops hello", "no seat or pod")
    await desk.refuses("send starter dev.build ' '", "blank")
    assert log.read_text() == ""
    log.unlink()
    await desk.refuses("send starter dev.build hello", "is gone")
    assert not log.exists()

    await desk.text(f"adopt {BUILD} claude {kit.project}")
    await desk.refuses("send starter dev.build hello", "no screen")
    screen = kit.write("screen.txt", "")
    await desk.text("send starter dev.build hello")
    assert screen.read_text() == "hello\n"
    await desk.text(f"adopt {BUILD} terminal {os.getpid()}")
    await desk.refuses("send starter dev.build again", "no screen")
    assert await desk.text("capture dev.build") == "hello"


async def test_a_send_that_breaks_midway_records_whom_it_reached(kit, desk):
    log, session = await desk.seat_log(BUILD), await desk.seat_session(REVIEW)
    (session.folder / "inbox").write_text("not a folder")
    with pytest.raises(sending.TeamError, match=f"{REVIEW} did not get.*It reached {BUILD}"):
        sending.send_text(kit.harness, "starter", "dev", "hello", sender="test")
    assert log.read_text() == "hello\n"
    assert [line.seat for line in desk.rig.transcript] == [BUILD]


async def test_the_transcript_outlives_occupants_and_the_seat(desk):
    await desk.seat_log(BUILD)
    await desk.text("send starter dev.build one")
    await desk.seat_session(BUILD)
    await desk.text("send starter dev.build two")
    await desk.text("release dev.build")
    await desk.text("remove dev.build")
    lines = await desk.json(f"transcript {BUILD}")
    assert [(s["runtime"], s["text"]) for s in lines] == [("terminal", "one"), ("harmless", "two")]
    await desk.refuses("transcript dev.ghost", "no seat")


async def test_a_pace_sends_one_piece_a_step(desk):
    log = await desk.seat_log(BUILD)
    await desk.text("pace start dev.build tour")
    await desk.refuses("pace start dev.build tour", "already has")
    await desk.refuses("pace add starter other text", "no pace")
    for piece in ("one", "two"):
        await desk.text(f"pace add starter tour {piece}")
    assert (await desk.json("pace step starter tour"))["cursor"] == 1
    assert (await desk.text("pace show starter tour")).endswith("sent: one\n  to go: two")
    assert log.read_text() == "one\n"
    log.write_text("> ")
    await desk.refuses("pace step starter tour", "at a prompt")
    log.write_text("")
    await desk.text("pace step starter tour")
    assert log.read_text() == "two\n"
    await desk.refuses("pace step starter tour", "no piece left")


async def test_the_room_keeps_topics_and_a_wait_hears_only_new_lines(desk):
    await desk.text("room say starter plan 'Ana B' old")
    await desk.refuses("room say starter ../plan ana text", "cannot name a topic")
    await desk.refuses("room say starter plan ana ''", "blank")
    await desk.refuses("room wait starter plan --seconds 0.06", "Nobody spoke")
    waiting = asyncio.create_task(wait_in_room(desk.store, "starter", "plan", 60))
    await asyncio.sleep(0)
    await desk.text("room say starter lunch ana elsewhere")
    await desk.text("room say starter plan ana new")
    assert (await waiting).text == "new"
    assert [line["text"] for line in await desk.json("room history starter plan")] == ["old", "new"]
    assert "#lunch  ana: elsewhere" in await desk.text("room history starter")
