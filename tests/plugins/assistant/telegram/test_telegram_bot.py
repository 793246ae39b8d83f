import asyncio
import json
import logging
import random
import signal
from contextlib import asynccontextmanager

import pytest

from fakes.telegram import OWNER, STRANGER, TOKEN, Telegram, until
from harmless_core.commands import run_command
from harmless_hookspecs import CommandContext, HarmlessError, UserMessage
from harmless_tasks import check_target, deliver
from harmless_telegram import run_bot
from harmless_telegram.api import messages_of


@pytest.fixture(autouse=True)
def telegram(kit, monkeypatch):
    kit.enable("telegram", "connectors", "identities", "tasks", "edit", "permissions", "mock")
    kit.settings["telegram.allow"] = [OWNER]
    with Telegram() as server:
        yield server.serve(kit, monkeypatch)


@asynccontextmanager
async def running(kit):
    stop, said = asyncio.Event(), []
    bot = asyncio.create_task(run_bot(kit.harness, stop, said.append))
    try:
        yield said
    finally:
        stop.set()
        await bot


def prompts(kit):
    return [one.text for one in kit.model.requests[-1].messages if isinstance(one, UserMessage)]


async def test_each_chat_has_a_session_and_strangers_get_nothing(kit, telegram):
    kit.model.says("A.").says("B.").says("C.").says("D.")
    telegram.write("let me in", sender=STRANGER)
    telegram.write("one")
    async with running(kit) as said:
        await telegram.hears("A.")
        telegram.write("me too", sender=STRANGER, chat=-7)
        telegram.write("group", chat=-7)
        await telegram.hears("B.", chat=-7)
        assert prompts(kit) == ["group"]
        for text in ("/mode always-approve", None, "two"):
            telegram.write(text)
        await telegram.hears("C.")
        assert prompts(kit) == ["one", "two"]
        telegram.write("/new@Test_bot")
        telegram.write("three")
        await telegram.hears("D.")
        assert prompts(kit) == ["three"]
    assert "/stop" in telegram.texts()[1]
    assert "only read text" in telegram.texts()[2]
    assert not telegram.texts(STRANGER)
    assert sum(str(STRANGER) in line for line in said) == 1


async def test_sigterm_stops_the_command_in_good_order(kit, telegram):
    def unheard(*_):
        raise AssertionError("The command did not take the signal.")

    kit.model.says("A.")
    telegram.write("one")
    command = (await kit.harness.commands())["channel"]()
    context = CommandContext(kit.harness, None, [].append, None)
    before = signal.signal(signal.SIGTERM, unheard)
    try:
        bot = asyncio.create_task(run_command(command, "channel", ["telegram"], context))
        await telegram.hears("A.")
        signal.raise_signal(signal.SIGTERM)
        assert await bot == 0
        assert signal.getsignal(signal.SIGTERM) is unheard
    finally:
        signal.signal(signal.SIGTERM, before)


async def test_only_a_live_button_of_an_allowed_sender_approves(kit, telegram):
    kit.model.calls("write_file", path="a.txt", content="x")
    kit.model.calls("write_file", path="b.txt", content="x")
    kit.model.calls("write_file", path="../out.txt", content="x").says("Done.")
    async with running(kit):
        telegram.write("write")
        first = await telegram.hears("a.txt")
        telegram.press(first, "Yes, once")
        second = await telegram.hears("b.txt")
        telegram.press(second, "Yes, once", sender=STRANGER)
        telegram.press(first, "Yes, once")
        await until(lambda: "That question is no longer open." in telegram.toasts)
        telegram.press(second, "No")
        await telegram.hears("Done.")
        await until(lambda: first.get("buttons_removed"))
    assert [path.name for path in kit.project.parent.rglob("*.txt")] == ["a.txt"]
    assert "must stay inside" in kit.model.requests[-1].messages[-1].text


async def test_a_restart_loses_and_repeats_nothing(kit, telegram):
    kit.model.calls("write_file", path="a.txt", content="x").says("First.").says("Second.")
    async with running(kit):
        telegram.write("one")
        question = await telegram.hears("a.txt")
        telegram.write("yes")
        await telegram.hears("queued")
    telegram.next_update -= 1
    telegram.write("yes")  # As if the acknowledgement had been lost.
    telegram.press(question, "Yes, once")
    async with running(kit):
        await telegram.hears("Second.")
    first, restarted, second = prompts(kit)
    assert (first, second) == ("one", "yes")
    assert "restarted" in restarted
    assert telegram.texts()[2:] == ["First.", "Second."]
    assert not (kit.project / "a.txt").exists()
    telegram.updates, telegram.next_update = [], 7  # After a quiet week, ids start anywhere.
    kit.model.says("Third.")
    telegram.write("three")
    async with running(kit):
        await telegram.hears("Third.")
    assert telegram.texts()[2:] == ["First.", "Second.", "Third."]


async def test_a_reply_outlasts_an_outage_and_a_restart(kit, telegram, monkeypatch):
    monkeypatch.setattr("harmless_telegram.bot._SECONDS_TO_FINISH", 0)
    kit.model.says(text := "a line of text\n" * 400 + "The end.")
    telegram.down["sendMessage"], telegram.interval = 502, 1
    telegram.write("one")
    async with running(kit) as said:
        await until(lambda: any("status 502" in line for line in said))
    telegram.down.clear()
    async with running(kit):
        await telegram.hears("The end.")
    assert "".join(telegram.texts()) == text
    assert len(kit.model.requests) == 1


async def test_stop_and_silence_both_mean_no(kit, telegram):
    kit.model.calls("write_file", path="a.txt", content="x")
    async with running(kit):
        telegram.write("one")
        question = await telegram.hears("a.txt")
        telegram.write("/stop")
        await telegram.hears("Stopped.")
        telegram.press(question, "Yes, once")
        assert await until(lambda: telegram.toasts) == ["That question is no longer open."]
    await kit.stop()
    kit.settings["telegram.question_timeout"] = 0.05
    kit.model.calls("write_file", path="a.txt", content="x").says("Left undone.")
    async with running(kit):
        telegram.write("two")
        await telegram.hears("Left undone.")
    assert not (kit.project / "a.txt").exists()


async def test_a_background_task_reports_to_its_chat(kit, telegram):
    calls = '{ name = "background_task", arguments = { prompt = "dig" } }'
    script = kit.write("s.toml", f'[[reply]]\ncalls = [{calls}]\n[[reply]]\ntext = "Finished."')
    kit.settings |= {"model": "mock", "mock.script": str(script)}
    kit.settings["permissions.mode"] = "always-approve"
    async with running(kit):
        telegram.write("go")
        await until(lambda: sum("Finished." in text for text in telegram.texts()) == 2)
    [record] = kit.home.glob("tasks/*.json")
    assert json.loads(record.read_text())["deliver"] == f"telegram:{OWNER}"
    await until(lambda: json.loads(record.read_text())["status"] == "done")


async def test_it_says_why_it_cannot_run(kit, telegram, monkeypatch):
    async def refusal():
        with pytest.raises(HarmlessError) as caught:
            await run_bot(kit.harness, asyncio.Event(), print)
        return str(caught.value)

    async with running(kit) as said:
        await until(lambda: said)
        assert "already running" in await refusal()
    telegram.webhook = True
    assert "webhook" in await refusal()
    await kit.stop()
    del kit.settings["telegram.allow"]
    assert "--allow" in await refusal()
    for token, says in [("", "not set"), ("a/b", "NUMBER:SECRET")]:
        monkeypatch.setenv("TELEGRAM_BOT_TOKEN", token)
        assert says in await refusal()


async def test_delivery_explains_failures_and_shows_the_token_nowhere(kit, telegram, caplog):
    caplog.set_level(logging.DEBUG)
    assert await deliver(kit.harness, await check_target(kit.harness, "Telegram:1001"), "Hi")
    assert telegram.texts() == ["Hi"]
    telegram.down["sendMessage"] = 400  # Its description repeats the URL.
    for chat, says in [(OWNER, "Trouble"), (TOKEN, "is a number")]:
        with pytest.raises(HarmlessError, match=says) as caught:
            await deliver(kit.harness, f"telegram:{chat}", "Hi")
        assert TOKEN not in str(caught.value)
    assert "sendMessage" in caplog.text
    assert TOKEN not in caplog.text
    assert "TELEGRAM_BOT_TOKEN" not in kit.harness.child_environment()


async def test_senders_are_listed_and_their_messages_kept(kit, telegram):
    telegram.write("hello")
    [row] = json.loads(await kit.command("/channel telegram --senders --json"))
    assert row["id"] == row["chat"] == OWNER
    assert telegram.updates


def test_any_text_is_cut_into_whole_messages():
    chance = random.Random(1)
    for _ in range(30):
        letters = chance.sample(["😀", "a", "x\ny", "é b"], 2)
        text = "".join(chance.choices(letters, k=chance.randrange(1, 9000)))
        messages = messages_of(text)
        assert "".join(messages) == text
        assert all(len(message.encode("utf-16-le")) <= 8192 for message in messages)
