import json

from harmless_hookspecs import OpenSession


async def talk(kit, *prompts):
    for prompt in prompts:
        kit.model.says(f"Reply to {prompt}")
        await kit.ask(prompt)
    return await kit.session()


async def test_list_is_newest_first_with_status_and_without_children(kit, store):
    old = await store("old \x1b[2J work")
    session = await talk(kit, "new work")
    kit.model.says("ok")
    await (await session.child()).prompt("a child")
    rows = json.loads(await kit.command("/session list --json"))
    assert [(row["id"], row["status"]) for row in rows] == [(session.id, "idle"), (old, None)]
    table = await kit.command("/session list")
    assert "current  new work" in table
    assert "old \\x1b[2J work" in table
    assert "And 1 more" in await kit.command("/session list -n 1")


async def test_search_is_case_blind_newest_first_and_skips_notes(kit, store):
    old = await store("first", "the ÉCOLE\nparser (v2)")
    new = await store("x" * 100 + " école parser (v2)")
    session = await kit.session()
    session.post("école parser (v2)")
    await talk(kit, "unrelated")
    found = json.loads(await kit.command("/session search École Parser (v2) --json"))
    assert [row["id"] for row in found] == [new, old]
    assert found[0]["excerpts"][0]["text"] == "..." + "x" * 29 + " école parser (v2)"
    assert found[1]["excerpts"][0] == {
        "turn": 2,
        "speaker": "user",
        "text": "the ÉCOLE parser (v2)",
    }
    assert "Older sessions match" in await kit.command("/session search école -n 1")
    assert "No session mentions" in await kit.command("/session search absent")


async def test_a_name_finds_its_session_and_is_unique(kit, store, refused):
    old, new = await store("one"), await store("two")
    await kit.command(f'/session rename {old[:8]} "Parser  work"')
    assert "> one" in await kit.command('/session show "parser work"')
    assert kit.harness.read_session("latest").summary.id == new
    assert "already named" in await refused("/rename parser WORK")
    assert "another name" in await refused("/rename Latest")
    assert "1 to 100" in await refused(f"/rename {'x' * 101}")
    await kit.command("/rename what's next")
    assert (await kit.session()).title == "what's next"


async def test_fork_opens_the_copy_and_leaves_the_original(kit, refused):
    session = await talk(kit, "one", "two")
    await kit.command("/fork")
    await kit.command("/session fork --before 2")
    whole, part = kit.events_of(OpenSession)
    assert (whole.draft, part.draft, part.project) == ("", "two", None)
    copies = [kit.harness.read_session(event.session_id).summary for event in (whole, part)]
    assert [(c.title, c.turns) for c in copies] == [("one (fork)", 2), ("one (fork 2)", 1)]
    assert len(session.turns) == 2
    assert "would be empty" in await refused("/fork --before 1")


async def test_rewind_asks_for_the_turn_and_hands_back_its_prompt(kit, refused):
    session = await talk(kit, "one", "two", "three")
    await kit.command("/rewind")
    assert len(session.turns) == 3
    kit.answer("2")
    printed = await kit.command("/rewind")
    assert kit.questions[-1].default == "3"
    assert kit.questions[-1].choices[1].detail == "> two\n\nReply to two"
    assert printed == "Went back to before turn 2, dropping 2 turns."
    assert kit.events_of(OpenSession) == [OpenSession(session.id, None, "two")]
    assert [turn.prompt for turn in session.turns] == ["one"]
    assert "no turn 0" in await refused("/rewind 0")


async def test_another_projects_session_is_forked_and_rewound_there(kit, store, tmp_path):
    async with await kit.harness.reopen(tmp_path) as other:
        far = await store("one", "two", title="far", harness=other)
    await kit.command("/session fork far")
    await kit.command("/session rewind far --before 2")
    assert {event.project for event in kit.events_of(OpenSession)} == {str(tmp_path.resolve())}
    assert kit.harness.read_session(far).summary.turns == 1
    assert kit.harness.read_session("far (fork)").summary.cwd == str(tmp_path.resolve())


async def test_resume_offers_the_others_with_a_preview(kit, store, refused):
    assert "no session to resume" in await refused("/resume")
    old, new = await store("one", "two", title="Old work"), await store("three")
    await talk(kit, "current")
    kit.answer(old)
    for line in "/resume", "/resume latest", "/resume old work", f"/resume {new[:8]}":
        await kit.command(line)
    assert [event.session_id for event in kit.events_of(OpenSession)] == [old, new, old, new]
    first, second = kit.questions[0].choices
    assert (first.key, second.label, second.note) == (new, "Old work", "now, 2 turns")
    assert second.detail.endswith("> two\n\nReply to two")


async def test_resume_latest_passes_over_background_work(kit, store):
    own = await store("mine")
    task = await kit.harness.new_session(background=True)
    kit.model.says("Done.")
    await task.prompt("work")
    await task.close()
    await kit.command("/resume latest")
    assert [event.session_id for event in kit.events_of(OpenSession)] == [own]


async def test_delete_asks_and_refuses_an_open_session(kit, store, refused):
    old = await store("old")
    assert "is open" in await refused("/session delete --yes")
    assert await (await kit.session()).run_command("/session delete old") == 4
    assert "--yes" in kit.notices[-1]
    kit.answer("no", "yes")
    assert await refused("/session delete old") == "Nothing was deleted."
    assert [summary.id for summary in kit.harness.stored_sessions()] == [old]
    await kit.command("/session delete old")
    assert not kit.harness.stored_sessions()


async def test_the_name_flag_names_only_the_first_session(kit):
    kit.settings["sessions.name"] = "nightly"
    assert (await talk(kit, "one")).title == "nightly"
    async with await kit.harness.reopen(kit.project) as other:
        assert (await other.new_session()).title == ""


def test_named_sessions_from_the_shell(kit):
    assert kit.run("--model", "mock", "--name", "nightly", "-p", "one").returncode == 0
    again = kit.run("--model", "mock", "--name", "nightly", "-p", "one")
    assert (again.returncode, "already named" in again.stderr) == (2, True)
    assert kit.run("--resume", "Nightly", "-p", "two").returncode == 0
    [row] = json.loads(kit.run("session", "list", "--json").stdout)
    assert (row["title"], row["turns"]) == ("nightly", 2)


async def test_session_alone_describes_this_one_even_before_it_is_stored(kit):
    fresh = json.loads(await kit.command("/session --json"))
    assert (fresh["turns"], fresh["log"]) == (0, None)
    session = await talk(kit, "one", "two")
    await kit.command("/rename parser")
    shown = await kit.command("/session")
    assert f"Session: {session.id}\nTitle: parser\n" in shown
    assert "Length: 2 turns" in shown
    assert f"Log: {session.folder / 'messages.jsonl'}" in shown
    assert await kit.command("/sessions") == await kit.command("/session list")


async def test_session_alone_in_a_shell_lists_them(kit, store):
    stored = await store("one")
    assert [row["id"] for row in json.loads(kit.run("session", "--json").stdout)] == [stored]
