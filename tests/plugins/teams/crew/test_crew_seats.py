import asyncio
import subprocess

import pytest

from harmless_hookspecs import (
    HarmlessError,
    LimitReached,
    ModelInfo,
    PlanReview,
    ProviderError,
    Reply,
    ToolCall,
    Usage,
    hookimpl,
)
from harmless_people import add_person, answer_row
from harmless_team import claim_row, occupy, open_row, park_row, say_in_room
from harmless_team.seats import add_seat
from harmless_team.sending import send_text
from harmless_team.watchdogs import add_reminder, watch_idle, watch_wall

BUILD, REVIEW = "dev-build@starter", "dev-review@starter"
CLAIM = ("row_claim", {"row": 1})
CLOSE = ("row_close", {"row": 1})
WRITE = ("write_file", {"path": "a.txt", "content": "a"})
PARK = ("row_park", {"row": 1, "wake": "a choice", "summary": "Which port?", "evidence": "a.txt"})


def costing(dollars, step=("crew_look", {}), tokens=10):
    return Reply(calls=(ToolCall("", *step),), usage=Usage(tokens, 1, cost=dollars))


async def test_a_row_and_its_notes_reach_the_next_seat(crew):
    crew.change(open_row, BUILD, "Greet")
    note = ("row_note", {"row": 1, "text": "see a.txt"})
    crew.script("build", CLAIM, note, ("row_hand", {"row": 1, "seat": "dev.review"}))
    crew.script("review", ("row_claim", {"row": "2"}), ("row_close", {"row": 2}))
    assert await crew.run() == 0
    assert [row.reason for row in crew.rig.rows] == ["handed_off_to", "no-follow-on"]
    assert "Your role: checker" in crew.requests["review"][0].system
    assert any("Greet" in text and "see a.txt" in text for text in crew.heard("review"))
    log = crew.folder.log.read_text()
    assert log.index("dev-build: Started") < log.index("dev-review: Started")
    asked = len(crew.kit.model.requests)
    assert await crew.run() == 0
    assert len(crew.kit.model.requests) == asked


async def test_a_new_occupant_is_told_of_a_row_that_its_seat_already_holds(crew):
    crew.change(open_row, "dev.build", "Half done")
    crew.change(claim_row, "1")
    crew.script("build", ("row_close", {"row": 1}))
    assert await crew.run() == 0
    assert "Row 1 is held" in crew.heard("build")[0]
    assert crew.status.rows == {"closed": 1}


async def test_seats_with_no_work_cost_nothing_and_leave_no_lost_session(crew):
    assert await crew.run() == 0
    assert not crew.kit.model.requests
    assert [seat.session for seat in crew.rig.seats] == ["", ""]


async def test_messages_come_once_and_in_order_when_idle_busy_ending_or_down(crew):
    def send(text):
        send_text(crew.kit.harness, "starter", "dev.build", text, sender="ada", queue=True)

    def sending(text, step):
        async def reply():
            send(text)
            return step

        return reply

    crew.script("build", sending("m2", ("crew_look", {})), sending("m3", "Done."), "Got it.")
    await crew.up()
    send("m1")
    await crew.until(lambda: len(crew.requests["build"]) == 3 and crew.state("build") == "idle")
    await crew.down()
    send("m4")
    await crew.run()
    assert [text for text in crew.heard("build") if text[:1] == "m"] == ["m1", "m2", "m3", "m4"]
    assert len(crew.requests["build"]) == 4
    with pytest.raises(HarmlessError, match="no seat"):
        send_text(crew.kit.harness, "starter", "dev.nobody", "m5", sender="ada")


async def test_a_seat_cannot_take_anothers_row(crew):
    crew.change(open_row, BUILD, "Greet")
    crew.change(say_in_room, "crew", "ada", "@dev.review, take it")
    crew.script("review", CLAIM, ("room_say", {"text": "I cannot"}))
    await crew.run()
    assert "belongs to dev-build@starter" in crew.results("review")[0].text
    assert crew.rig.rows[0].state == "open"
    assert crew.rig.room[-1].speaker == REVIEW
    assert len(crew.requests["build"]) == 1


async def test_a_replaced_occupant_cannot_complete_the_row_and_the_new_one_can(crew, kit):
    kit.model._steps.appendleft(Reply("Hello."))
    other = await kit.harness.new_session()
    await other.prompt("Hi")
    await other.close()
    kit.model.expect_new_prefix()

    async def replaced():
        crew.change(occupy, BUILD, other.id)
        return CLOSE

    crew.change(open_row, BUILD, "Greet")
    crew.script("build", CLAIM, replaced)
    crew.script("side", ("row_note", {"row": 1, "text": "mine now"}), CLOSE)
    await crew.run()
    history = [entry.text for entry in crew.rig.rows[0].history]
    assert history == ["opened", "claimed", "note: mine now", "delivered"]


async def test_a_seat_that_is_added_while_the_crew_is_up_starts(crew):
    await crew.up()
    crew.change(add_seat, "dev.docs", "writer")
    crew.change(open_row, "dev.docs", "Write")
    await crew.until(lambda: crew.requests["docs"])


async def test_one_stop_ends_every_turn_and_the_next_up_goes_on(crew):
    crew.change(open_row, BUILD, "Greet")
    crew.change(open_row, REVIEW, "Check")
    crew.script("build", CLAIM, asyncio.Event().wait, CLOSE)
    crew.script("review", asyncio.Event().wait)
    await crew.up()
    await crew.until(lambda: len(crew.kit.model.requests) == 3)
    assert await (await crew.kit.session()).run_command("/crew up starter") == 1
    assert "already up" in crew.kit.notices[-1]
    await crew.down()
    assert "told to stop" in await crew.kit.command("/crew status starter")
    await crew.run()
    assert crew.rig.rows[0].state == "closed"
    assert sum("Row 1 is open" in text for text in crew.heard("build")) == 1


async def test_only_one_of_many_gets_the_lock(crew):
    async with crew.folder.holding("running") as first, crew.folder.holding("running") as second:
        assert (first, second) == (True, False)
    assert not crew.folder.running


async def test_one_budget_covers_all_seats_and_later_runs(crew, kit):
    kit.settings["budget"] = 1
    crew.change(open_row, BUILD, "Greet")
    hand = ("row_hand", {"row": 1, "seat": REVIEW})
    crew.script("build", costing(0.25, CLAIM), costing(0.25, hand))
    crew.script("review", *[costing(0.25)] * 4)
    with pytest.raises(LimitReached, match=r"budget of \$1, having spent \$1.0000"):
        await crew.run()
    assert len(crew.requests["review"]) == 2

    await kit.stop()
    del kit.settings["budget"]
    kit.harness.delete_session(crew.occupant("build"))
    with pytest.raises(LimitReached):
        await crew.run()
    assert len(crew.requests["review"]) == 2
    assert await crew.run(reset_budget=True) == 1, "row 2 was never claimed"
    assert (crew.status.budget, crew.status.spent) == (None, 0.5)


async def test_a_budget_is_not_pretended_for_a_model_with_no_price(crew, kit):
    kit.settings["budget"], kit.model.info = 1, ModelInfo(context_window=200_000)
    crew.change(open_row, BUILD, "Greet")
    crew.script("build", CLAIM)
    with pytest.raises(LimitReached, match="price of scripted/model is unknown"):
        await crew.run()


async def test_a_seat_has_no_tool_for_work_that_would_outlive_the_crew(crew, kit):
    kit.enable("tasks")
    kit.settings["permissions.mode"] = "always-approve"
    crew.change(open_row, BUILD, "Greet")
    crew.script("build", ("background_task", {"prompt": "Go"}))
    await crew.run()
    assert crew.results("build")[0].is_error
    assert "background_task" in await (await kit.session()).tools()
    assert "row_claim" not in await (await kit.session()).tools()


async def test_a_failed_turn_is_shown_and_not_retried_for_ever(crew):
    crew.change(open_row, BUILD, "Greet")
    crew.change(watch_idle, BUILD)
    crew.script("build", ProviderError("The key is wrong."))
    assert await crew.run() == 1
    assert len(crew.requests["build"]) == 1
    assert "failed    The key is wrong." in str(crew.status)


async def test_with_nobody_attached_an_approval_is_refused(crew, kit):
    crew.change(open_row, BUILD, "Greet")
    crew.script("build", WRITE)
    assert await crew.run() == 4
    assert not (kit.project / "a.txt").exists()
    assert "Nobody was attached to approve write_file" in str(crew.status)


async def test_whoever_is_attached_approves(crew, kit):
    crew.change(open_row, BUILD, "Greet")
    crew.script("build", CLAIM, WRITE, CLOSE)
    kit.answer("yes")
    async with await crew.attended():
        assert await crew.run() == 0
    assert kit.questions[0].text.startswith("dev-build: Create a.txt?")
    assert kit.questions[0].person_only, "or Enter alone would approve it in the terminal"
    assert (kit.project / "a.txt").read_text() == "a"


async def test_leaving_at_a_question_answers_no(crew):
    crew.change(open_row, BUILD, "Greet")
    crew.script("build", WRITE)
    async with crew.folder.holding("attended"):
        await crew.up()
        await crew.until(lambda: crew.state("build") == "asking")
    await crew.until(lambda: len(crew.requests["build"]) == 2)
    assert "nobody is here" in crew.results("build")[0].text


async def test_a_mode_stored_in_a_seats_session_does_not_outrank_the_command_line(crew, kit):
    crew.change(open_row, BUILD, "Greet")
    crew.script("build", CLAIM, "Later.", WRITE)
    await crew.run()
    session = await kit.harness.resume_session(crew.occupant("build"))
    assert await session.run_command("/mode always-approve") == 0
    await session.close()
    assert await crew.run() == 4
    assert not (kit.project / "a.txt").exists()


async def test_a_parked_question_reaches_a_person_once_and_the_answer_wakes_the_seat(crew):
    add_person(crew.store, "starter", "ada", "builds")
    crew.change(open_row, BUILD, "Serve")
    crew.script("build", CLAIM, PARK, "Waiting.", "Still waiting.")
    await crew.run()
    await crew.up()
    await crew.until(lambda: crew.folder.log.read_text().count("Asked ada") == 2)
    assert [row.seat for row in crew.rig.rows] == [BUILD, "ada@slack"]
    assert "Which port?" in crew.rig.rows[1].body
    crew.change(answer_row, "2", "8080")
    await crew.until(lambda: "Row 1 is yours again. The answer: 8080" in crew.heard("build"))


async def test_whoever_is_attached_can_answer_a_parked_question(crew, kit):
    crew.change(open_row, BUILD, "Serve")
    crew.change(claim_row, "1")
    crew.change(park_row, "1", "a choice", "Which port?", "a.txt")
    crew.script("build", CLOSE)
    kit.answer("8080")
    async with await crew.attended():
        await crew.run()
    assert [entry.text for entry in crew.rig.rows[0].history[-2:]] == [
        "resolved: 8080",
        "delivered",
    ]


async def test_due_watchdogs_are_delivered_once(crew):
    crew.change(add_reminder, REVIEW, "2020-01-01T00:00Z", "Look at the logs")
    crew.change(add_reminder, REVIEW, "2999-01-01T00:00Z", "Not yet")
    crew.change(watch_idle, BUILD)
    crew.change(open_row, BUILD, "Greet")
    await crew.run()
    await crew.run()
    assert [text for text in crew.heard("review") if "Reminder" in text] == [
        "Reminder: Look at the logs"
    ]
    assert crew.heard("build").count("Open rows wait to be claimed: 1.") == 1


@pytest.mark.parametrize(("tokens", "wall"), [(150_000, None), (70_000, 30)])
async def test_near_the_wall_a_successor_finishes_with_a_recap(crew, kit, tokens, wall):
    kit.write("packs/implementer/PACK.md", "# Files\na.md\nb.md\n# fresh\na.md\n# handover\nb.md\n")
    kit.write("packs/implementer/a.md", "For newcomers")
    kit.write("packs/implementer/b.md", "For successors")
    if wall:
        crew.change(watch_wall, BUILD, wall)

    async def recap():
        send_text(kit.harness, "starter", BUILD, "Late news", sender="ada", queue=True)
        return "We chose port 8080. " * 20

    crew.change(open_row, BUILD, "Serve")
    crew.script("build", CLAIM, ("crew_look", {}), costing(0, tokens=tokens), CLOSE)
    crew.script("side", recap)
    assert await crew.run() == 0
    (boundary,) = crew.rig.boundaries
    assert boundary.session == crew.occupant("build") != boundary.from_session
    assert "port 8080" in boundary.text
    assert any("port 8080" in text and "Row 1 is held" in text for text in crew.heard("build"))
    assert crew.heard("build").count("Late news") == 1
    assert "For newcomers" in crew.requests["build"][0].system
    assert "For successors" in crew.requests["build"][-1].system
    assert crew.rig.rows[0].state == "closed"


async def test_a_pack_that_the_rules_keep_from_the_model_is_refused(crew, kit):
    kit.write("packs/keys/PACK.md", "# Files\na.md\n# fresh\na.md\n")
    kit.write("packs/keys/a.md", "Private")
    kit.settings |= {f'crew.seats."{BUILD}".pack': "keys", "permissions.deny": ["Read(a.md)"]}
    crew.change(open_row, BUILD, "Greet")
    with pytest.raises(HarmlessError, match=r"cannot start\. The pack keys holds keys/a\.md"):
        await crew.run()
    assert not kit.model.requests


async def test_a_seat_keeps_its_own_worktree_across_runs(crew, kit):
    kit.enable("worktree")
    kit.settings |= {f'crew.seats."{BUILD}".worktree': True, "permissions.mode": "accept-edits"}
    for words in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Start"]):
        subprocess.run(["git", *words], cwd=kit.project, check=True)
    crew.change(open_row, BUILD, "Greet")
    crew.script("build", CLAIM, WRITE, "Later.", ("write_file", {"path": "b.txt", "content": "b"}))
    await crew.run()
    await crew.run()
    (written,) = kit.home.parent.rglob("a.txt")
    assert written.parent.name == "starter-dev-build"
    assert written.with_name("b.txt").exists()
    assert not crew.rig.boundaries


@pytest.mark.parametrize(
    ("key", "words"), [("dev-biuld@starter", "Did you mean"), ("dev.build", "whole addresses")]
)
async def test_settings_for_a_misspelt_seat_are_refused(crew, kit, key, words):
    kit.settings[f'crew.seats."{key}".worktree'] = True
    with pytest.raises(HarmlessError, match=words):
        await crew.run()


async def test_a_damaged_ledger_is_named_and_kept(crew, kit):
    ledger = kit.write(crew.folder.path / "crew.json", "{")
    with pytest.raises(HarmlessError, match=r"crew\.json is damaged"):
        await crew.run()
    assert ledger.read_text() == "{"


async def test_whoever_is_attached_reviews_a_plan_as_a_plan(crew, kit):
    kit.enable("plan")
    crew.change(open_row, BUILD, "Greet")
    crew.script("build", ("enter_plan_mode", {}), ("exit_plan_mode", {"contents": "# Greet"}))
    kit.answer("yes", "approve")
    async with await crew.attended():
        await crew.run()
    review = kit.questions[-1]
    assert isinstance(review, PlanReview)
    assert (review.text[:10], review.detail.strip()) == ("dev-build:", "# Greet")
    assert "approved the plan" in crew.results("build")[-1].text


async def test_a_compacted_seat_gets_its_packs_pieces_for_that(crew, kit):
    kit.write("packs/implementer/PACK.md", "# Files\na\nb\n# fresh\na\n# post-compaction\nb\n")
    kit.write("packs/implementer/a", "The tour")
    kit.write("packs/implementer/b", "The reminder")
    crew.change(open_row, BUILD, "Greet")

    class Compacting:
        @hookimpl
        async def before_request(self, session):
            if len(crew.requests["build"]) == 1:
                kit.model.expect_new_prefix()
                session.compact("So far.", 0)
            return await session.next_request()

    kit.add(Compacting())
    crew.script("build", CLAIM, CLOSE)
    await crew.run()
    first, *_, last = (request.system for request in crew.requests["build"])
    assert ("The tour" in first, "The reminder" in first) == (True, False)
    assert ("The tour" in last, "The reminder" in last) == (False, True)
