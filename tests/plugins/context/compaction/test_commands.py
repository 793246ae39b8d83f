import asyncio
import json
import re

import pytest

from fakes.vendors import PROVIDERS, Call, FakeVendor, Step
from harmless_compaction import compact, reset
from harmless_hookspecs import HarmlessError, Note, Reply


async def test_compact_with_a_focus_keeps_the_recent_turns(kit, rig):
    await rig.turn("First.", 6)
    for prompt in "Second.", "Third.", "Fourth.":
        await rig.turn(prompt, 0)
    assert "Compacted from about" in await kit.command("/compact the parser's tests")
    assert "Focus on: the parser's tests" in rig.asked[0].messages[-1].text
    note, *kept = (await kit.session()).messages
    assert [message.text for message in kept] == ["Third.", "Done.", "Fourth.", "Done."]
    assert json.loads(await kit.command("/summary --json")) == {
        "summary": note.text,
        "in_force": True,
    }
    assert len(rig.asked) == 1


async def test_there_may_be_too_little(kit, rig):
    assert "too little" in await kit.command("/compact")
    assert await (await kit.session()).run_command("/reset") == 1
    await rig.turn("Hello.", 0)
    assert "too little" in await kit.command("/compact")
    assert rig.asked == []


async def test_summary_compacts_nothing(kit, rig):
    await rig.turn("First.", 2)
    assert "has been reading output" in await kit.command("/summary")
    assert rig.compactions == 0


async def test_reset(kit, rig):
    await rig.turn("First.", 3)
    session = await kit.session()
    assert "Nothing was cleared" in await kit.command("/reset --dry-run")
    shown = json.loads(await kit.command("/reset --dry-run --json"))
    assert shown["path"] == str(session.folder / "handoff.md")
    assert "First." in shown["note"]
    assert "has been reading output" in (session.folder / "handoff.md").read_text()
    assert rig.compactions == 0
    handoff = await reset(session)
    assert session.messages == [Note(handoff.note)]
    assert "First." in handoff.path.read_text()


async def test_a_prompt_sent_during_compact_waits_and_is_kept(kit, rig):
    await rig.turn("First.", 6)
    session, turns = await kit.session(), []

    async def slow(_):
        turns.append(asyncio.create_task(rig.turn("Typed meanwhile.", 0)))
        await asyncio.sleep(0.05)
        with pytest.raises(HarmlessError, match="A turn is running"):
            await reset(session)
        return Reply("A summary that took its time.")

    rig.summaries.append(slow)
    await compact(session)
    await turns[0]
    assert "took its time" in rig.sent
    assert rig.steps[-1].messages[-1].text == "Typed meanwhile."


async def test_a_rewind_undoes_a_compaction(kit, rig):
    await rig.turn("First.", 1)
    await rig.turn("Second.", 20)
    session = await kit.session()
    session.rewind(session.turns[1].id)
    await rig.turn("Another.", 1)
    assert "summarised" not in rig.sent
    assert "recall" not in await session.tools()


async def test_recall_finds_and_pages_what_was_summarised_away(kit, rig):
    await rig.turn("First.", 1, 4200)
    await rig.turn("Second.", 40)
    session = await kit.session()
    found = await kit.call("recall", query="END-n0")
    assert re.findall(r"ref (\d+)", found.text) == ["3"]
    assert (await kit.call("recall", query="word end-n0")).text.endswith("word end-n0")
    pages, offset = [], "0"
    while offset:
        text = (await kit.call("recall", ref=3, offset=int(offset))).text.partition("\n")[2]
        page, _, more = text.partition("\n")
        pages.append(page)
        offset = "".join(re.findall(r"offset (\d+)", more))
    assert len(pages) > 1
    assert "".join(pages) == session.transcript[2].text
    first = (await kit.call("recall", query="start-n")).text
    second = await kit.call("recall", query="start-n", offset=int(first.split()[-1][:-1]))
    assert f"start-n{len(first.splitlines()) - 1} " in second.text.splitlines()[0]
    for bad in {"ref": 0}, {"ref": 9999}, {"ref": 1, "offset": 99}, {}:
        assert (await kit.call("recall", **bad)).is_error


@pytest.mark.parametrize("provider", PROVIDERS[:3])
def test_through_the_command_and_a_strict_vendor(kit, provider):
    kit.write("a.txt", "a line of text\n" * 400)
    script = [Step(calls=[Call("read_file", {"path": "a.txt"})]), "Read."]
    with FakeVendor([*script, "It read a.txt, which is dull.", "Still here."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config(provider))
        kit.run("-p", "Read a.txt")
        done = kit.run("-c", "compact")
        assert "Compacted from about" in done.stdout, done.stderr
        assert kit.run("-c", "-p", "Well?").stdout == "Still here.\n"
    assert vendor.refusals == []
    sent = json.dumps(vendor.bodies[-1])
    assert ("which is dull" in sent, "a line of text" in sent) == (True, False)


@pytest.mark.parametrize("provider", PROVIDERS[:3])
def test_in_mid_turn_with_every_plugin_and_a_strict_vendor(kit, provider):
    paths = [kit.write(f"{n}.txt", f"line of file {n}\n" * 150).name for n in range(25)]
    unread = iter(paths)

    def script(body):
        if "Call no tool, and answer with the text" in json.dumps(body):
            return "Some of the files have been read."
        path = next(unread, None)
        calls = [Call("read_file", {"path": path})]
        return Step(reasoning="Next.", calls=calls) if path else "All read."

    with FakeVendor(script) as vendor:
        kit.write(kit.home / "config.toml", f"{vendor.config(provider)}\ncontext_window = 8000\n")
        done = kit.run("-p", "Read them all.")
    assert (done.stdout, vendor.refusals) == ("All read.\n", []), done.stderr
    assert "Compacting about" in done.stderr
    assert all("Read them all." in json.dumps(body) for body in vendor.bodies)
