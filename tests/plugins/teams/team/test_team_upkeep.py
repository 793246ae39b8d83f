"""Watchdogs, walls, snapshots, handovers, health and profiles."""

import json
import os

import pytest

from harmless_hookspecs import ModelInfo, Reply, Usage
from harmless_team.records import Step
from harmless_team.rows import add_workflow

from .team_desk import BUILD, REVIEW, Desk


@pytest.fixture
async def desk(kit):
    return await Desk.open(kit)


async def use_tokens(kit, session, tokens):
    kit.model.then(Reply("Done.", usage=Usage(input=tokens)))
    await session.prompt("Work.")


async def ask_a_person(desk, seat):
    await desk.text(f"row open {seat} decide")
    await desk.text("row claim starter 1")
    await desk.text("row park starter 1 answer --summary Which? --evidence notes.md")


async def statuses(desk, line):
    return [seat["status"] for seat in (await desk.json(line))["seats"]]


async def test_each_kind_of_watchdog_is_due_when_it_should_be(kit, desk):
    session = await desk.seat_session(BUILD)
    desk.store.change("starter", add_workflow, "ship", [Step(REVIEW, "look")])
    for job in (
        "reminder dev.build 2001-01-01T10:00+02:00 past",
        "reminder dev.build 2999-01-01 future",
        "artifacts starter /no/such/file",
        "nudge starter ship",
        "idle dev.review",
        "idle dev.build",
        "wall dev.build 50",
    ):
        await desk.text(f"watchdog add {job}")

    async def due():
        return [job["id"] for job in await desk.json("watchdog check starter")]

    await use_tokens(kit, session, 99_999)
    before = desk.files()
    assert await due() == await due() == ["1", "3", "4", "5"]
    assert desk.files() == before
    await desk.text("row claim starter 1")
    await desk.text("row close starter 1 no-follow-on")
    await use_tokens(kit, session, 100_000)
    assert await due() == ["1", "3", "7"]
    assert f"{BUILD} at 2001-01-01T08:00:00Z: past" in await desk.text("watchdog list starter")


async def test_refusals_on_a_new_rig(kit, desk):
    for line, words in [
        ("watchdog add reminder dev.build soon text", "is no time"),
        ("watchdog add artifacts starter ''", "blank"),
        ("watchdog add nudge starter ship", "no workflow"),
        ("watchdog add idle dev.ghost", "no seat"),
        ("watchdog add wall dev.build 0", "1 to 100"),
        ("watchdog add wall dev.build 101", "1 to 100"),
        ("compact plan starter --percent 0", "1 to 100"),
        ("compact record dev.build why", "is empty"),
        ("snapshot save starter ../starter", "cannot name a snapshot"),
        ("snapshot check ../starter one", "cannot name a rig"),
        ("snapshot save ghost one", "no rig"),
        ("snapshot restore starter one", "no snapshot one"),
        (f"successor dev.build pi {kit.project} recap", "is empty"),
        ("image capture dev.build one", "is empty"),
        ("image start dev.new one", "no image one"),
        ("packet capture dev.build one", "is empty"),
        ("service add starter db relative/path", "absolute path"),
        ("service add starter db 0", "process id"),
        ("service remove starter db", "no service"),
        ("/profile add ../x claude KEY", "cannot name a profile"),
        ("/profile show '~'", "cannot name a profile"),
        ("/profile remove /", "cannot name a profile"),
        ("/profile remove work", "no profile"),
    ]:
        await desk.refuses(line, words)


async def test_a_compact_is_recorded_only_at_the_wall(kit, desk):
    session = await kit.harness.new_session()
    await desk.text(f"occupy dev.build {session.id}")
    await desk.seat_log(REVIEW)
    await desk.refuses("compact record dev.review why", "cannot be measured")
    await use_tokens(kit, session, 159_999)
    assert await desk.json("compact plan starter") == []
    await desk.refuses("compact record dev.build why", "at 79%")
    await use_tokens(kit, session, 160_000)
    assert await desk.text("compact plan starter") == f" 80%  {BUILD}  160,000 of 200,000"
    await desk.text("compact record dev.build 'long logs'")
    [notice] = await desk.json("compact list starter")
    assert (notice["why"], notice["used"], notice["window"]) == ("long logs", 160_000, 200_000)
    assert [(line.topic, line.text) for line in desk.rig.room] == [("compact", "long logs")]


async def test_an_unknown_window_has_no_wall(kit):
    kit.model.info = ModelInfo()
    desk = await Desk.open(kit)
    await use_tokens(kit, await desk.seat_session(BUILD), 900_000)
    await desk.text("watchdog add wall dev.build 1")
    assert await desk.text("watchdog check starter") == "Nothing is due."


async def test_a_snapshot_returns_only_if_no_seat_failed(desk):
    await desk.seat_session(BUILD)
    log = await desk.seat_log(REVIEW)
    await desk.text("add-work dev.review keep")
    for seat in ("ops.empty", "ops.asks"):
        await desk.text(f"grow {seat} helper")
    await ask_a_person(desk, "ops.asks")
    saved = desk.rig
    await desk.text("snapshot save starter one")
    await desk.refuses("snapshot save starter one", "already has")
    await desk.text("remove ops.empty")
    await desk.text("snapshot restore starter one")
    assert desk.rig == saved

    log.unlink()
    expected = ["resumed", "failed", "rebuilt", "waiting"]
    assert await statuses(desk, "snapshot check starter one") == expected
    await desk.refuses("snapshot restore starter one", f"{REVIEW} is gone")
    await desk.refuses("snapshot restore starter one --fresh dev.ghost", "no seat")
    desk.store.path("starter").write_text("{")
    await desk.refuses("snapshot restore starter one --fresh dev.review", "cannot be used")
    desk.store.path("starter").unlink()
    assert (await statuses(desk, "snapshot restore starter one --fresh dev.review"))[1] == "fresh"
    review = desk.rig.seats[1]
    assert (review.session, review.runtime, review.work) == ("", "", ("keep",))


async def test_a_successor_keeps_the_seat_and_leaves_a_recap(kit, desk):
    first, second = await desk.seat_session(BUILD), await kit.harness.new_session()
    await desk.text("add-work dev.build keep")
    await desk.refuses("successor dev.build harmless nobody recap", "no harmless session")
    await desk.refuses(f"successor dev.build harmless {first.id} recap", "already in")
    await desk.refuses(f"successor dev.build harmless {second.id} ' '", "blank")
    await desk.text(f"successor dev.build harmless {second.id} 'Chose SQLite.'")
    [line] = await desk.json("boundaries starter")
    assert (line["from"], line["session_id"], line["text"]) == (
        first.id,
        second.id,
        "Chose SQLite.",
    )
    seat = desk.rig.seats[0]
    assert (seat.session, seat.work, len(desk.rig.edges)) == (second.id, ("keep",), 1)
    assert first.id in kit.harness.live_sessions

    assert (await desk.json("image capture dev.build one"))["text"] == "Chose SQLite."
    await desk.refuses("image capture dev.build one", "already has")
    await desk.refuses("image start dev.review one", "already a seat")
    twin = await desk.json("image start dev.twin one")
    assert (twin["role"], twin["work"], twin["session_id"]) == ("implementer", ["keep"], "")


async def test_a_packet_carries_work_to_another_runtime(kit, desk):
    log = await desk.seat_log(BUILD)
    await desk.refuses("packet capture dev.build one", "no recap and no work")
    await desk.text("add-work dev.build first")
    assert (await desk.json("packet capture dev.build one"))["from-runtime"] == "terminal"
    await desk.text("add-work dev.build later")
    await desk.refuses(f"packet apply dev.build one terminal {log}", "must change the runtime")
    await desk.refuses(f"packet apply dev.build one codex {log}.gone", "no codex session")
    boundary = await desk.json(f"packet apply dev.build one codex {kit.project}")
    assert (boundary["from-runtime"], boundary["text"]) == ("terminal", "first")
    assert (desk.rig.seats[0].runtime, desk.rig.seats[0].work) == ("codex", ("first",))


async def test_health_tells_and_recover_mends(kit, desk):
    moved, real = await desk.seat_session(BUILD), await kit.harness.new_session()
    await use_tokens(kit, moved, 1)
    log = await desk.seat_log(REVIEW)
    await desk.text("grow ops.spare helper")
    before = desk.files()
    assert await statuses(desk, "health starter") == ["live", "live", "empty"]
    for seat in ("dev.build", "ops.spare"):
        assert (await desk.text(f"recover {seat}")).startswith("Nothing to mend")
    assert desk.files() == before

    log.unlink()
    summary = moved.folder / "summary.json"
    fields = json.loads(summary.read_text())
    summary.write_text(json.dumps(fields | {"id": "nobody"}))
    assert await statuses(desk, "health starter") == ["disagree", "missing", "empty"]
    await desk.refuses("recover dev.build", "does not exist")
    summary.write_text(json.dumps(fields | {"id": real.id}))
    assert (await desk.json("recover dev.build"))["session_id"] == real.id
    await desk.text("recover dev.review")
    assert await statuses(desk, "health starter") == ["live", "empty", "empty"]
    assert summary.exists()


async def test_the_fleet_shows_services_beside_seats(kit, desk):
    session = await desk.seat_session(BUILD)
    await ask_a_person(desk, BUILD)
    await desk.text(f"service add starter tests {os.getpid()}")
    await desk.text(f"service add starter db {kit.project}/db")
    await desk.refuses("service add starter db 1", "already has")
    assert (await desk.text("fleet starter")).splitlines() == [
        "Seats, in launch order",
        f"  live      {BUILD}  implementer  harmless {session.id} (idle)",
        f"  empty     {REVIEW}  checker",
        "Edges",
        f"  {BUILD} delegates_to {REVIEW}",
        "Services",
        f"  up        tests  {os.getpid()}",
        f"  down      db  {kit.project}/db",
        "Waiting on a person",
        f"  row 1  {BUILD}  Which? (see notes.md)",
    ]
    await desk.text("service remove starter tests")
    assert [each["name"] for each in (await desk.json("health starter"))["services"]] == ["db"]


async def test_a_profile_names_a_variable_and_its_token_is_never_stored(kit, desk, monkeypatch):
    token = "DUMMY_0123456789_ABCDEF"
    monkeypatch.setenv("WORK_KEY", token)
    assert await desk.json("/profile list") == []
    assert not (desk.store.data_dir / "profiles.json").exists()
    for pasted in (token, "sk-dummy-123"):
        await desk.refuses(f"/profile add work terminal {pasted}", "never the token")
        assert pasted not in kit.notices[-1]
    await desk.text("/profile add work terminal WORK_KEY")
    await desk.refuses("/profile add work claude OTHER_KEY", "already")
    assert (await desk.json("/profile add home claude HOME_KEY"))["set"] is False
    assert await desk.text("/profile show work") == "work  terminal  WORK_KEY (set)"

    await desk.refuses("/profile switch dev.build work", "is empty")
    log = await desk.seat_log(BUILD)
    await desk.refuses("/profile switch dev.build home", "runs terminal")
    await desk.text("/profile switch dev.build work")
    await desk.text(f"send starter dev.build 'use {token}'")
    for verb in (
        "room say starter keys ana {}",
        "row open dev.build {}",
        "row note starter 1 {}",
        "intake add starter {}",
        "add-work dev.build {}",
        "grow dev.third {}",
        "workflow add starter flow --step dev.build {}",
    ):
        await desk.text(verb.format(token))
    await desk.text("/profile remove work")
    assert (desk.rig.seats[0].profile, desk.rig.seats[0].session) == ("work", str(log))
    assert not any(token.encode() in data for data in (*desk.files().values(), log.read_bytes()))
