"""Listing and going on with the sessions of Claude Code and Codex."""

import base64
import json
import random
import re

import pytest

from fakes.pictures import picture
from fakes.vendors.rig import DIALECTS, rig  # noqa: F401
from harmless_hookspecs import ConfigError, Note, OpenSession, Reply, ToolResult

CLAUDE = "aaaaaaaa-1111-4111-8111-111111111111"
CODEX, LATER, FORK = (f"01a2cf83-{n}b5e-7f71-90bb-616779f5aa03" for n in "345")
PNG = base64.b64encode(picture()).decode()


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def user(content, **more):
    return {"type": "user", "message": {"role": "user", "content": content}, **more}


def said(reply, block, **more):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    return {"type": "assistant", "message": {"id": reply, "content": [block]}, **more}


def use(call_id, name="Read", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, content, **more):
    return user([{"type": "tool_result", "tool_use_id": call_id, "content": content}], **more)


def claude(kit, *rows, name=CLAUDE, cwd=None):
    """Each row's uuid is its number, and it follows the one before unless it names a parent."""
    cwd = str(cwd or kit.project)
    linked = (
        {"uuid": str(n), "parentUuid": str(n - 1) if n else None, "cwd": cwd, **row}
        for n, row in enumerate(rows)
    )
    folder = kit.home.parent / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", cwd)
    return kit.write(folder / f"{name}.jsonl", lines(linked))


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def message(role, text):
    kind = "output_text" if role == "assistant" else "input_text"
    return item("message", role=role, content=[{"type": kind, "text": text}])


def codex(kit, *rows, name=CODEX, **header):
    first = {"type": "session_meta", "payload": {"cwd": str(kit.project), **header}}
    path = f".codex/sessions/2027/01/01/rollout-2027-01-01T04-30-13-{name}.jsonl"
    return kit.write(kit.home.parent / path, lines([first, *rows]))


def texts(messages):
    return [m.text for m in messages if not (isinstance(m, Note) and "took place in" in m.text)]


def lived_in_claude(kit):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
    return claude(
        kit,
        user("<command-name>/model</command-name>"),
        user("Use hunter2hunter2.<system-reminder>Theirs.</system-reminder>"),
        said("m1", {"type": "thinking", "thinking": "Hmm.", "signature": "SIGNED"}),
        said("m1", use("a", key="hunter2hunter2")),
        said("m1", use("b", "mcp__x.y")),
        result("b", [image]),
        result("a", "Is hunter2hunter2.", parentUuid="3"),
        said("m2", "Read."),
        user("Dropped."),
        user("A subagent's.", isSidechain=True),
        user(
            "<command-message>hi</command-message><command-name>/hi</command-name>", parentUuid="7"
        ),
        user("Greet.", isMeta=True),
        said("m3", use("a", "Bash")),
        {"type": "custom-title", "customTitle": "Parser", "uuid": None},
    )


def lived_in_codex(kit):
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}"}
    return codex(
        kit,
        message("developer", "Theirs."),
        message("user", "<environment_context>Theirs.</environment_context>"),
        message("user", "Use hunter2hunter2."),
        item("reasoning", summary=[], encrypted_content="SIGNED"),
        item("function_call", name="view_image", call_id="a", arguments="{"),
        item("custom_tool_call", name="apply_patch", call_id="b", input="hunter2hunter2"),
        item("custom_tool_call_output", call_id="b", output="Is hunter2hunter2."),
        item("function_call_output", call_id="a", output=[image]),
        message("assistant", "Read."),
        message("user", "Dropped."),
        {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}},
        message("user", "/hi"),
        item("function_call", name="exec_command", call_id="a", arguments="{}"),
    )


@pytest.mark.parametrize("provider", DIALECTS)
@pytest.mark.parametrize(("make", "name"), [(lived_in_claude, CLAUDE), (lived_in_codex, CODEX)])
async def test_a_strict_vendor_takes_the_copy(kit, rig, provider, make, name):  # noqa: F811
    theirs = (path := make(kit)).read_bytes()
    rig.connect(provider)
    kit.harness.add_secret("KEY", "hunter2hunter2")
    session = await kit.harness.resume_session(name[:13])
    rig.vendor.then("Going on.")
    assert ((await session.prompt("Go on.")).text, rig.vendor.refusals) == ("Going on.", [])
    assert [turn.prompt for turn in session.turns] == ["Use [masked:KEY].", "/hi", "Go on."]
    sent = json.dumps(rig.vendor.bodies[-1])
    assert all(
        words in sent for words in ("Is [masked:KEY].", "Read.", "outcome of this call", PNG)
    )
    stored = (session.folder / "messages.jsonl").read_text()
    assert not re.search("hunter2|SIGNED|Dropped|Theirs|subagent's", sent + stored)
    assert (session.id, path.read_bytes()) == (name, theirs)


async def test_they_are_listed_and_offered_until_they_are_copied(kit, store):
    lived_in_claude(kit), lived_in_codex(kit)
    codex(kit, message("user", "Other."), name=LATER, cwd="/elsewhere")
    codex(kit, message("user", "Helper."), name=FORK, source={"subagent": "review"})
    claude(kit, user("Alike."), name=LATER, cwd=str(kit.project).replace("/project", "-project"))
    kit.harness.add_secret("KEY", "hunter2hunter2")
    ours = await store("Ours.")
    listing = await kit.command("/session list")
    assert re.search(r"aaaaaaaa .* in Claude Code +Parser\n?", listing)
    assert re.search(r"01a2cf83-3b5e .* in Codex +Use \[masked:KEY]", listing)
    assert len(listing.splitlines()) == 4
    assert "Other. (/elsewhere)" in await kit.command("/session list --all")
    kit.answer(CODEX)
    await kit.command("/resume")
    assert any("in Codex" in choice.note for choice in kit.questions[0].choices)
    await kit.command("/resume parser")
    await kit.command("/resume latest")
    assert [event.session_id for event in kit.events_of(OpenSession)] == [CODEX, CLAUDE, CLAUDE]
    rows = json.loads(await kit.command("/session list --json"))
    assert sorted((row["id"], row["program"] or "") for row in rows) == sorted(
        [(ours, ""), (CLAUDE, ""), (CODEX, "Codex")]
    )


async def test_continue_only_points_to_theirs_and_others_stay_where_they_are(kit, refused):
    lived_in_claude(kit)
    codex(kit, message("user", "Other."), cwd=str(kit.home))
    with pytest.raises(ConfigError, match=f"latest in Claude Code: `harmless --resume {CLAUDE}`"):
        await kit.harness.resume_session()
    with pytest.raises(ConfigError, match="Resume it there"):
        await kit.harness.resume_session(CODEX)
    assert "is Claude Code's" in await refused("/session delete aaaaaaaa --yes")
    assert kit.harness.stored_sessions() == []


async def test_a_second_resume_goes_on_with_the_copy_and_says_if_theirs_has_grown(kit):
    async def resumed():
        heard = []
        session = await kit.harness.resume_session("one")
        session.subscribe(lambda _, event: heard.append(getattr(event, "text", "")))
        await session.close()
        return texts(session.transcript), "gone on in Claude Code" in "".join(heard)

    rows = [user("One"), said("m", "Two")]
    claude(kit, *rows)
    session = await kit.harness.resume_session(CLAUDE)
    kit.model.says("Four")
    await session.prompt("Three")
    session.title = "Renamed"
    await session.close()
    claude(kit, *rows, {"type": "mode", "uuid": None})
    assert await resumed() == (["One", "Two", "Three", "Four"], False)
    claude(kit, *rows, user("More"))
    assert await resumed() == (["One", "Two", "Three", "Four"], True)


async def test_claude_codes_compaction_keeps_what_it_kept(kit):
    boundary = {"type": "system", "subtype": "compact_boundary", "parentUuid": None}
    boundary |= {"logicalParentUuid": "3"}
    boundary |= {"compactMetadata": {"preservedSegment": {"headUuid": "3"}}}
    rows = [user("One"), said("a", "Two"), user("Three"), said("b", "Four"), boundary]
    path = claude(kit, *rows, user("Summary", isCompactSummary=True), user("Lost"), user("Five"))
    path.write_text(path.read_text().replace('"Lost"', '"Lo'))
    session = await kit.harness.resume_session(CLAUDE)
    assert texts(session.messages) == ["Summary", "Four", "Five"]
    assert texts(session.transcript) == ["One", "Two", "Three", "Four", "Five"]
    assert "line 7" in kit.harness.warnings[0]


async def test_codexs_history_is_followed_through_a_rewind_a_compaction_and_a_fork(kit):
    def base(path, name):
        return {"thread_id": name, "end_byte_offset": path.stat().st_size}

    rows = [message("user", "One"), message("assistant", "Two")]
    start = base(codex(kit, *rows), CODEX)
    codex(kit, *rows, message("user", "Dropped"))
    summary = {"message": "Summary", "replacement_history": [rows[0]["payload"]]}
    rows = [{"type": "compacted", "payload": summary}, message("user", "Three")]
    middle = base(codex(kit, *rows, name=f"{CODEX}_{LATER}", history_base=start), LATER)
    codex(kit, message("user", "Forked"), name=FORK, history_base=middle)
    kit.write(
        kit.home.parent / ".codex/session_index.jsonl", lines([{"id": FORK, "thread_name": "B"}])
    )
    assert {summary.title for summary in await kit.harness.outside_sessions()} == {"One", "B"}
    with pytest.raises(ConfigError, match="Give a whole id"):
        await kit.harness.resume_session(CODEX[:8])
    session = await kit.harness.resume_session("b")
    assert texts(session.transcript) == ["One", "Two", "Three", "Forked"]
    assert texts(session.messages) == ["The user said: One\n\nSummary", "Three", "Forked"]


@pytest.mark.parametrize(("make", "name"), [(lived_in_claude, CLAUDE), (lived_in_codex, CODEX)])
async def test_whatever_is_lost_or_mixed_up_each_call_has_one_result(kit, make, name):
    chance, path = random.Random(3), make(kit)
    first, prompt, *rest = path.read_text().splitlines(keepends=True)
    junk = ["[]\n", "\n", '{"type": "user", "message": 1}\n', '{"payload": {"type": "message"}}\n']
    for _ in range(15):
        mixed = chance.choices([*rest, *junk], k=12)
        path.write_text("".join([first, prompt, rest[0], rest[1], *mixed, rest[2][:20]]))
        session, waiting = await kit.harness.resume_session(name), []
        assert not isinstance(session.messages[0], Reply | ToolResult)
        for each in session.messages:
            if isinstance(each, ToolResult):
                assert each.call_id == waiting.pop(0)
            else:
                assert not waiting
                waiting = [call.id for call in getattr(each, "calls", ())]
        await session.close()
        if kit.harness.stored_sessions():
            kit.harness.delete_session(name)
