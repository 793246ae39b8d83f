import asyncio
import json
import os
import random
import shutil
import stat
import subprocess
import sys

import pytest

from fakes.plugins import allow_all, file_tools, plugin
from harmless_core import Harness
from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Image,
    Question,
    Reply,
    Session,
    StateKey,
    ToolCall,
    ToolResult,
    ToolStarted,
    UserMessage,
    tool,
)

BRANCH = StateKey[list[str]]("t.branch", list[str], list)
WHOLE = StateKey[int]("t.session", int, int, "session")
PROCESS = StateKey[list[object]]("t.process", list, list, "process")
RESTRICTED = StateKey[bool]("t.restricted", bool, bool, "session", inherited=True)


def texts(messages):
    return [message.text for message in messages]


async def chat(kit, *prompts):
    for prompt in prompts:
        kit.model.says(prompt.upper())
        await kit.ask(prompt)
    return await kit.session()


async def reopen(kit, session, edit):
    """Close the session, change its log's lines, and resume it."""
    log = session.folder / "messages.jsonl"
    await session.close()
    log.write_bytes(b"".join(edit(log.read_bytes().splitlines(keepends=True))))
    kit.model.expect_new_prefix()
    return await kit.restart()


async def test_any_text_survives_a_resume(kit):
    odd = "a\u2028b\u0085c\x0c\x00\r\n\udc80 \U0001f600"
    kit.add(file_tools())
    kit.model.then(Reply(odd, (ToolCall("c", "peek", {odd: odd}),), odd, payload={"k": odd}))
    kit.model.says("ok")
    session = await kit.session()
    await session.prompt(odd, [Image("image/png", "AAAA")])
    before = list(session.messages)
    assert list((await kit.restart()).messages) == before
    assert kit.harness.stored_sessions()[0].title.endswith("\udc80 \U0001f600")


async def test_a_call_whose_result_was_never_stored_is_not_run_again(kit):
    kit.add(file_tools(), allow_all())
    await kit.call("poke", path="a")
    (kit.project / "a").unlink()

    def killed(lines):
        return lines[: next(n for n, line in enumerate(lines) if b'"type":"tool"' in line)]

    await reopen(kit, await kit.session(), killed)
    await chat(kit, "again")
    [result] = [m for m in kit.model.requests[-1].messages if isinstance(m, ToolResult)]
    assert "outcome of this call is unknown" in result.text
    assert not (kit.project / "a").exists()


async def test_a_half_written_line_is_reported_and_harms_nothing_after_it(kit):
    session = await reopen(kit, await chat(kit, "one"), lambda lines: [*lines, b'{"type":"us'])
    assert "Skipped damaged records" in kit.notices[0]
    assert str(session.folder) in kit.notices[0]
    await chat(kit, "two")
    assert texts((await kit.restart()).transcript) == ["one", "ONE", "two", "TWO"]


@pytest.mark.parametrize("seed", range(25))
async def test_whichever_records_are_damaged_the_rest_load_and_can_be_sent(kit, seed):
    rng = random.Random(seed)
    kit.add(file_tools())
    kit.write("a", "alpha")
    for turn in range(4):
        kit.model.calls_together(*[("peek", {"path": "a"})] * rng.randint(1, 3)).says("ok")
        await kit.ask(f"prompt {turn}")
    intact = []

    def damage(lines):
        for line in lines:
            junk = [line[: rng.randrange(1, len(line) - 2)], b"\0\xff", b"[]", b'{"type":"tool"}']
            if rng.random() < 0.25:
                yield rng.choice(junk) + b"\n"
            else:
                intact.append(json.loads(line))
                yield line

    await reopen(kit, await kit.session(), damage)
    await chat(kit, "after")  # The scripted model refuses a call without its result.
    sent = [m.text for m in kit.model.requests[-1].messages if isinstance(m, UserMessage)]
    assert sent == [record["text"] for record in intact if record["type"] == "user"] + ["after"]


async def test_a_log_from_a_newer_version_is_refused_and_left_alone(kit):
    session = await chat(kit, "one")
    with pytest.raises(HarmlessError, match="newer Harmless"):
        await reopen(kit, session, lambda lines: [lines[0].replace(b'"version":1', b'"version":2')])
    assert b'"version":2' in (session.folder / "messages.jsonl").read_bytes()


async def test_an_open_session_is_refused_to_others_until_its_owner_dies(kit):
    session = await chat(kit, "one")
    await kit.stop()
    holder = """
import asyncio, harmless_core
async def main():
    await harmless_core.Harness(only=()).resume_session()
    print(flush=True)
    await asyncio.sleep(60)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", holder], cwd=kit.project, stdout=-1) as owner:
        try:
            owner.stdout.readline()
            with pytest.raises(HarmlessError, match=f"open in process {owner.pid}"):
                await kit.harness.resume_session(session.id)
        finally:
            owner.kill()
    assert texts((await kit.harness.resume_session()).transcript) == ["one", "ONE"]


async def test_a_full_disk_ends_the_turn_clearly_and_keeps_what_was_stored(kit):
    session = await chat(kit, "one")
    await kit.stop()
    limit = (session.folder / "messages.jsonl").stat().st_size + 300
    program = f"""
import asyncio, resource, harmless_core
from harmless_core.testing import ScriptedModel
async def main():
    async with harmless_core.Harness(only=(), plugins=[ScriptedModel()]) as harness:
        session = await harness.resume_session()
        resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
        print((await session.prompt("x" * 1000)).error)
asyncio.run(main())
"""
    said = subprocess.check_output([sys.executable, "-c", program], cwd=kit.project, text=True)
    assert "cannot be written: File too large" in said
    assert texts((await kit.harness.resume_session()).transcript) == ["one", "ONE"]


async def test_rewind_drops_turns_and_branch_state_but_only_appends(kit):
    session = await chat(kit, "one")
    session.state(BRANCH).set(["kept"])
    await chat(kit, "two")
    session.state(BRANCH).set(["dropped"])
    session.state(WHOLE).set(5)
    log, spent = (session.folder / "messages.jsonl").read_bytes(), session.usage
    session.rewind(session.turns[1].id)
    assert session.usage == spent
    await chat(kit, "three")
    session = await kit.restart()
    assert texts(session.transcript) == ["one", "ONE", "three", "THREE"]
    assert (session.state(BRANCH).get(), session.state(WHOLE).get()) == (["kept"], 5)
    assert (session.folder / "messages.jsonl").read_bytes().startswith(log)
    with pytest.raises(HarmlessError, match="no turn 'nope'"):
        session.rewind("nope")


async def test_a_fork_copies_the_branch_and_the_restrictions(kit):
    session = await chat(kit, "one")
    session.state(BRANCH).set(["early"])
    await chat(kit, "two")
    session.state(WHOLE).set(5)
    session.state(RESTRICTED).set(True)
    await session.use("scripted/other")
    fork = await session.fork(session.turns[1].id)
    kit.model.says("FORKED")
    await fork.prompt("forked")
    assert texts(fork.transcript) == ["one", "ONE", "forked", "FORKED"]
    assert [fork.state(key).get() for key in (BRANCH, WHOLE, RESTRICTED)] == [["early"], 0, True]
    assert kit.model.requests[-1].model.name == "other"
    assert len(session.transcript) == 4


async def test_compaction_keeps_calls_with_their_results_and_can_be_rewound(kit):
    kit.add(file_tools())
    kit.write("a", "alpha")
    call = Reply("look", (ToolCall("c", "peek", {"path": "a"}),), payload={"signed": 1})
    kit.model.then(call).says("seen")
    await kit.ask("one")
    session = await chat(kit, "two")
    session.compact("Summary.", keep=4)
    session = await kit.restart()
    assert texts(session.messages) == ["Summary.", "look", "alpha", "seen", "two", "TWO"]
    assert session.messages[1].payload is None
    assert texts(session.transcript)[0] == "one"
    session.rewind(session.turns[1].id)
    assert texts(session.messages) == ["one", "look", "alpha", "seen"]


async def test_process_state_is_not_stored_and_stale_state_is_reported(kit):
    session = await chat(kit, "one")
    session.state(PROCESS).get().append(object())
    assert len(session.state(PROCESS).get()) == 1
    session.state(StateKey("t.session", str, str, "session")).set("not a number")
    session = await kit.restart()
    assert (session.state(PROCESS).get(), session.state(WHOLE).get()) == ([], 0)
    assert "'t.session' is ignored" in kit.notices[0]


async def test_a_child_follows_its_parents_restrictions_tools_and_user(kit):
    kit.add(file_tools())
    session = await kit.session()
    child = await session.child(title="helper", tools=["peek"], cwd=kit.write("sub/a", "").parent)
    session.state(RESTRICTED).set(True)
    session.state(WHOLE).set(5)
    assert (child.state(RESTRICTED).get(), child.state(WHOLE).get()) == (True, 0)
    assert child.resolve("a") == kit.project / "sub/a"
    assert "no tool 'poke'" in (await child.call("poke", {"path": "a"})).text
    assert "poke" not in await (await child.child(tools=["peek", "poke"])).tools()
    kit.answer("yes")
    assert (await child.ask(Question("Sure?"))).accepted


async def test_aborting_a_parent_aborts_its_children(kit):
    @tool(effects=[])
    async def wait(session: Session) -> None:
        await asyncio.Event().wait()

    kit.add(plugin(tools=[wait]))
    kit.model.calls("wait")
    session = await kit.session()
    turn = asyncio.create_task((await session.child()).prompt("work"))
    while not kit.events_of(ToolStarted):
        await asyncio.sleep(0.001)
    session.abort()
    assert (await turn).outcome == "aborted"


async def test_inbox_messages_wait_for_a_closed_session_and_arrive_once_in_order(kit):
    session = await chat(kit, "one")
    await session.close()
    other = Harness(kit.home, home=kit.home, only=())
    for text in ("first", "second"):
        other.send(session.id[:8], UserMessage(text, source="peer"))
    inbox = session.folder / "inbox"
    shutil.copytree(inbox, kit.home / "undeleted")
    (inbox / "0.json").write_text("{")
    await kit.restart()
    await chat(kit, "two")
    # As if the process had died between logging the messages and removing their files.
    shutil.copytree(kit.home / "undeleted", inbox, dirs_exist_ok=True)
    await kit.restart()
    session = await chat(kit, "three")
    assert texts(session.transcript)[2:] == ["first", "second", "two", "TWO", "three", "THREE"]
    assert os.listdir(inbox) == ["0.damaged"]


async def test_a_message_for_a_busy_session_arrives_at_its_next_step(kit):
    session = await kit.session()

    def meanwhile(request):
        Harness(kit.project, only=()).send(session.id, UserMessage("news", source="peer"))
        return Reply(calls=(ToolCall("c", "describe_tools"),))

    kit.model.then(meanwhile).says("ok")
    await kit.ask()
    assert kit.model.requests[1].messages[-1].text == "news"
    with pytest.raises(ConfigError, match="no session 'nobody'"):
        kit.harness.send("nobody", UserMessage("x"))


async def test_continuing_picks_the_latest_session_that_a_person_used(kit):
    first = await chat(kit, "first  prompt\nof two lines")
    second = await kit.harness.new_session()
    kit.model.says("ok").says("ok")
    await second.prompt("second")
    await asyncio.sleep(0.02)
    await (await second.child()).prompt("child")
    unused = await kit.harness.new_session()
    await kit.stop()
    (second.folder / "summary.json").write_text("damaged")
    assert not unused.folder.exists()
    assert {s.title for s in kit.harness.stored_sessions()} == {
        "first prompt of two lines",
        "second",
        "child",
    }
    assert (await kit.harness.resume_session()).id == second.id
    assert (await kit.harness.resume_session(first.id[:6].upper())).id == first.id


async def test_a_session_that_cannot_be_found_is_explained(kit):
    with pytest.raises(ConfigError, match="no session to continue"):
        await kit.harness.resume_session()
    session = await chat(kit, "one")
    with pytest.raises(ConfigError, match="no session"):
        await kit.harness.resume_session(f"../{session.folder.parent.name}/{session.id}")
    elsewhere = Harness(kit.write("sub/a", "").parent, only=())
    with pytest.raises(ConfigError, match=f"belongs to {kit.project}"):
        await elsewhere.resume_session(session.id)


async def test_a_project_with_a_very_long_path_has_sessions(kit):
    kit.project = kit.write("/".join(["é" * 50] * 4 + ["a"]), "").parent
    await chat(kit, "one")
    assert texts((await kit.restart()).transcript) == ["one", "ONE"]


async def test_only_the_owner_can_read_a_sessions_files(kit):
    session = await chat(kit, "one")
    assert {stat.S_IMODE(path.stat().st_mode) for path in session.folder.iterdir()} == {0o600}


async def test_plugins_hear_of_each_opening_and_closing(kit):
    heard = []

    async def session_closing(session):
        await asyncio.sleep(0)
        heard.append("closing")

    kit.add(plugin("a", session_closing=lambda: 1 / 0))
    kit.add(
        plugin("b", session_opened=lambda how: heard.append(how), session_closing=session_closing)
    )
    session = await chat(kit, "one")
    await session.fork()
    await session.child()
    await kit.restart()
    assert heard == ["new", "fork", "child", "closing", "closing", "closing", "resume"]


async def test_a_stored_session_shows_what_waits_in_its_inbox(kit):
    kit.model.says("Hello.")
    await kit.ask()
    session_id = (await kit.session()).id
    await kit.stop()
    for text in ("one", "two"):
        kit.harness.send(session_id, UserMessage(text, source="elsewhere"))
    assert [m.text for m in kit.harness.read_session(session_id).pending] == ["one", "two"]

    session = await kit.harness.resume_session(session_id)
    async with asyncio.timeout(30):  # It is idle, and no plugin looks for it.
        while session.transcript[-1].text != "two":
            await asyncio.sleep(0.02)
    stored = kit.harness.read_session(session_id)
    assert stored.pending == ()
    assert [m.text for m in stored.transcript[-2:]] == ["one", "two"]
