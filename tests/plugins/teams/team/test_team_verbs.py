import json
import os
import shlex

import pytest

from harmless_hookspecs import CommandContext, to_json
from harmless_team import ContextElsewhere, Store
from harmless_team.command import team

BUILD, REVIEW = "dev-build@starter", "dev-review@starter"


class Verbs:
    def __init__(self, kit):
        self.kit, self.folder = kit, kit.harness.data_dir / "teams"

    async def text(self, line):
        return await self.kit.command(f"/team {line}")

    async def __call__(self, *lines):
        """Run each line, and return the last one's JSON."""
        return [json.loads(await self.text(f"{line} --json")) for line in lines][-1]

    async def refusal(self, line):
        before = self.files()
        assert await (await self.kit.session()).run_command(f"/team {line}") in (1, 2)
        assert self.files() == before
        return self.kit.notices[-1]

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*.json")}


@pytest.fixture
async def verbs(kit):
    kit.enable("team")
    verbs = Verbs(kit)
    await verbs("boot starter")
    return verbs


def spec(**changes):
    seats = [{"name": name, "role": "writer", "colour": "red"} for name in "abc"]
    return {"name": "docs-crew", "pods": [{"name": "t", "seats": seats}]} | changes


def edge(source, kind, target):
    return {"kind": kind, "from": source, "to": target}


def test_the_first_steps_in_a_shell(kit):
    def harmless(line):
        done = kit.run(*shlex.split(line))
        assert done.returncode == 0, done.stderr
        return done.stdout

    harmless("team boot starter")
    row_id = json.loads(harmless('team row open dev-build@starter "text" --json'))["id"]
    harmless(f"team row claim starter {row_id}")
    [row] = json.loads(harmless("team row list starter --json"))
    assert (row["id"], row["seat"], row["body"], row["state"]) == (row_id, BUILD, "text", "held")


async def test_a_seat_keeps_its_role_and_work_when_the_occupant_changes(verbs):
    assert (await verbs("add-seat qa-lead@new-rig tester"))["session_id"] == ""
    await verbs("occupy qa.lead one", "add-work qa.lead 'Read the logs'", "occupy qa.lead two")
    assert await verbs("seat qa-lead@new-rig") == {
        "name": "lead",
        "role": "tester",
        "address": "qa-lead@new-rig",
        "session_id": "two",
        "work": ["Read the logs"],
        "runtime": "harmless",
        "profile": "",
    }
    assert await verbs("list") == [{"name": "new-rig"}, {"name": "starter"}]
    await verbs("add-seat dev-build@new-rig maker")
    assert "Say which rig" in await verbs.refusal("seat dev.build")


async def test_adopting_and_releasing_leave_the_session_alone(verbs, kit):
    session, log = await kit.session(), kit.write("screen.log", "$ ")
    kit.model.says("Hello.")
    await kit.ask()
    for runtime, reference in [
        ("harmless", session.id),
        ("claude", kit.project),
        ("codex", log),
        ("pi", log),
        ("terminal", log),
        ("terminal", os.getpid()),
    ]:
        seat = await verbs(f"adopt dev.build {runtime} {reference}")
        assert (seat["runtime"], seat["session_id"]) == (runtime, str(reference))
    assert "a path that" in await verbs.refusal(f"adopt dev.build claude {os.getpid()}")
    seat = await verbs("release dev.build")
    assert (seat["runtime"], seat["session_id"], log.read_text()) == ("", "", "$ ")


async def test_relative_paths_and_short_ids_are_recorded_whole(verbs, kit):
    pods = [{"name": "a", "seats": [{"name": "b", "role": "writer"}]}]
    kit.write("docs/rig.json", json.dumps({"name": "docs", "pods": pods}))
    log = kit.write("screen.log", "$ ")
    await verbs("preview docs", "boot ./docs/rig.json")
    assert (await verbs("adopt a.b terminal docs/../screen.log"))["session_id"] == str(log)
    for name in "abc1", "abc2":
        (kit.harness.data_dir / "sessions/other" / f"{name}-whole").mkdir(parents=True)
    assert "2 ids start with" in await verbs.refusal("adopt a.b harmless abc")
    assert (await verbs("successor a.b harmless abc2 recap"))["session_id"] == "abc2-whole"


async def test_removal_moves_the_work_drops_the_edges_and_keeps_the_rows(verbs):
    await verbs("grow qa-lead@starter tester", "edge qa.lead can_observe dev.build")
    await verbs("add-work qa.lead logs", "row open qa.lead look")
    assert "still holds work" in await verbs.refusal("remove qa.lead")
    assert "its own fallback" in await verbs.refusal("remove qa.lead --fallback qa.lead")
    assert (await verbs("remove qa.lead --fallback dev.review"))["unfinished_rows"] == ["1"]
    assert [seat["work"] for seat in await verbs("seat starter")] == [[], ["logs"]]
    assert await verbs("edges starter") == [edge(BUILD, "delegates_to", REVIEW)]
    assert [pod.name for pod in Store(verbs.folder.parent).read("starter").pods] == ["dev"]
    assert [row["body"] for row in await verbs("row list starter qa.lead")] == ["look"]
    assert (await verbs("row claim starter 1", "row hand starter 1 dev.build"))["seat"] == BUILD


@pytest.mark.parametrize(
    ("edges", "order"),
    [
        (None, "abc"),
        ([edge("t.b", "delegates_to", "t.a")], "bac"),
        ([edge("t.a", "spawned_by", "t.c")], "bca"),
        ([edge("t.c", kind, "t.a") for kind in ("can_observe", "escalates_to")], "abc"),
    ],
)
async def test_a_preview_writes_nothing_and_shows_what_a_boot_records(verbs, kit, edges, order):
    text = json.dumps(spec(edges=edges), indent=2).replace("\n", "\r\n")
    path = kit.write("bundle/rig.json", "\ufeff" + text)
    preview = await verbs(f"preview {path}")
    assert await verbs("list") == [{"name": "starter"}]
    assert preview["order"] == [f"t-{name}@docs-crew" for name in order]
    assert await verbs(f"boot {path.parent}") == preview
    assert await verbs("launch-order docs-crew") == preview["order"]


async def test_invalid_specs(verbs, kit):
    seat = {"name": "a", "role": "writer"}
    pod = {"name": "t", "seats": [seat]}
    for changes, cause in [
        ({"name": "../up"}, "cannot name a rig"),
        ({"pods": []}, "at least one pod"),
        ({"pods": None}, "missing required field `pods`"),
        ({"pods": [pod | {"seats": []}]}, "at least one seat"),
        ({"pods": [pod, pod]}, "pod t appears 2 times"),
        ({"pods": [pod | {"seats": [seat, seat]}]}, "already a seat"),
        ({"pods": [pod | {"seats": [seat] * 201}]}, "up to 200 seats"),
        ({"pods": [pod | {"seats": [seat | {"role": " "}]}]}, "role is blank"),
        ({"pods": [pod | {"seats": [seat | {"name": "a@docs-crew"}]}]}, "cannot name a seat"),
        ({"edges": [edge("t-a@docs-crew", "can_observe", "t.b")]}, "declared POD.SEAT"),
        ({"edges": [edge("t.a", "can_observe", "t.a")]}, "to itself"),
        ({"edges": [edge("t.a", "can_observe", "t.b")] * 2}, "already recorded"),
        ({"edges": [edge("t.a", kind, "t.b") for kind in ("delegates_to", "spawned_by")]}, "cycle"),
        ({"notes": "x" * 1_000_000}, "too large"),
    ]:
        path = kit.write("spec.json", json.dumps(spec(**changes)))
        message = await verbs.refusal(f"boot {path}")
        assert cause in message
        assert str(path) in message


async def test_a_rows_life_and_the_board(verbs):
    async def views():
        return [
            view for view in ("held", "stalled", "waiting") if await verbs(f"board starter {view}")
        ]

    for line, expected in [
        ("row open dev.build parse", []),
        ("row note starter 1 early", []),
        ("row claim starter 1", ["held", "stalled"]),
        ("row note starter 1 claimed", ["held"]),
        ("row park starter 1 ci", ["held"]),
        ("row resolve starter 1 green", ["held"]),
        ("row park starter 1 answer --summary Ship? --evidence log", ["held", "waiting"]),
        ("row resolve starter 1 yes", ["held"]),
        ("row hand starter 1 dev.review", []),
    ]:
        await verbs(line)
        assert await views() == expected, line
    first, second = await verbs("row list starter")
    assert [entry["text"] for entry in first["history"]] == [
        "opened",
        "note: early",
        "claimed",
        "note: claimed",
        "parked: ci",
        "resolved: green",
        "parked: answer\nsummary: Ship?\nevidence: log",
        "resolved: yes",
        "delivered",
    ]
    assert (first["state"], first["reason"]) == ("closed", "handed_off_to")
    assert (second["seat"], second["body"], second["state"]) == (REVIEW, "parse", "open")
    assert await verbs("row list starter --state open") == [await verbs("row read starter 2")]
    await verbs("row claim starter 2", "row close starter 2 no-follow-on")
    assert len(await verbs("row list starter")) == 2


async def test_a_replaced_occupant_cannot_touch_the_row(verbs):
    await verbs("occupy dev.build old", "occupy dev.review other", "row open dev.build parse")
    assert "not in that seat" in await verbs.refusal("row claim starter 1 --as other")
    await verbs("row claim starter 1 --as old", "occupy dev.build new")
    for verb, last in [("close", "denied"), ("hand", "dev.review"), ("park", "ci"), ("note", "x")]:
        assert "not in that seat" in await verbs.refusal(f"row {verb} starter 1 {last} --as old")
    await verbs("row note starter 1 mine --as new", "release dev.build")
    assert "not in that seat" in await verbs.refusal("row close starter 1 denied --as ''")


async def test_closing_a_step_opens_the_next(verbs):
    await verbs("workflow add starter ship --step dev.build make --step dev.review check")
    await verbs("row claim starter 1")
    assert "current step" in await verbs.refusal("row hand starter 1 dev.review")
    assert "already has" in await verbs.refusal("workflow add starter ship --step dev.build x")
    assert f"2  open    {REVIEW}  check" in await verbs.text("row close starter 1 denied")
    assert "at step 2, row 2" in await verbs.text("workflow list starter")
    await verbs("row claim starter 2", "row close starter 2 no-follow-on")
    assert (await verbs("workflow list starter"))[0]["row"] is None
    assert len(await verbs("row list starter")) == 2


async def test_intake_has_no_seat_and_opens_no_row(verbs):
    found = await verbs("intake add starter one", "intake add starter two", "intake list starter")
    assert [(each["id"], each["body"]) for each in found] == [("1", "one"), ("2", "two")]
    assert await verbs("row list starter") == []


async def test_each_refusal_names_its_cause_and_changes_nothing(verbs, kit):
    await verbs(*["row open dev.build work"] * 4, *(f"row claim starter {n}" for n in (2, 3, 4)))
    await verbs("row park starter 3 ci", "row close starter 4 canceled")
    for line, cause in [
        ("boot starter", "already recorded"),
        ("boot rig.json", f"no spec at {kit.project}/rig.json"),
        ("boot ''", "is no spec"),
        (f"boot {kit.project}", "no spec at"),
        ("grow dev-more@absent tester", "no rig absent"),
        ("grow dev.build tester", "already a seat"),
        ("add-seat dev-more@fresh ' '", "role is blank"),
        ("add-seat dev-a@../up tester", "no seat address"),
        (f"add-seat dev-a@{'x' * 300} tester", "cannot name a rig"),
        ("add-work dev.build ''", "work is blank"),
        ("edges ../starter", "cannot name a rig"),
        ("edges ~", "cannot name a rig"),
        ("edges startr", "Did you mean 'starter'?"),
        ("edge dev.review delegates_to dev.build", "cycle"),
        ("edge dev.build likes dev.review", "no kind of edge"),
        (f"edge {BUILD} can_observe dev-review@other", "belongs to the rig"),
        ("occupy dev.build ../up", "cannot name a Harmless session"),
        ("adopt dev.build harmless absent", "no harmless session"),
        ("adopt dev.build harmless ..", "no harmless session"),
        ("adopt dev.build harmless *", "no harmless session"),
        ("adopt dev.build codex ''", "a path that exists"),
        (f"adopt dev.build pi {kit.project}/absent", "no pi session"),
        ("adopt dev.build terminal 999999999", "live process"),
        ("adopt dev.build terminal 0", "live process"),
        ("adopt dev.build emacs x", "'emacs' is not one of"),
        ("remove dev.build --fallback dev.absent", "no seat dev-absent@starter"),
        ("row open dev.buld work", f"Did you mean '{BUILD}'?"),
        ("row open dev.build ' '", "body is blank"),
        (f"row open dev.build {'x' * 100_001}", "over 100,000"),
        ("row open dev.build caf\udce9", "not valid UTF-8"),
        ("row list starter dev.absent", "no seat"),
        ("row read starter 9", "no row '9'"),
        ("row claim starter 2", "is held"),
        ("row claim starter 3", "is parked"),
        ("row claim starter 4", "is closed"),
        ("row note starter 3 late", "is parked"),
        ("row note starter 4 late", "is closed"),
        ("row close starter 1 denied", "Claim it first"),
        ("row close starter 2 done", "no-follow-on"),
        ("row close starter 3 denied", "Resolve it first"),
        ("row hand starter 1 dev.review", "is open"),
        ("row hand starter 2 dev.build", "already with"),
        ("row hand starter 3 dev.review", "is parked"),
        ("row park starter 1 ci", "is open"),
        ("row park starter 3 again", "is parked"),
        ("row park starter 2 ci --summary Ship?", "both a summary and"),
        ("row park starter 2 ci --evidence log", "both a summary and"),
        ("row resolve starter 2 yes", "Only a parked row"),
        ("row resolve starter 3 ''", "decision is blank"),
        ("board starter late", "'late' is not one of"),
        ("intake add starter ''", "blank"),
        ("workflow add starter ship", "at least one step"),
        ("workflow add starter ship --step dev.build a --step dev.absent b", "no seat"),
    ]:
        assert cause in await verbs.refusal(line), line


async def test_text_cannot_drive_the_terminal_or_pass_for_history(verbs):
    body = "one\x1b[2J\n2031-01-01T00:00:00Z  claimed \x7f\x9b\u202e 🙂"
    assert (await verbs(f"row open dev.build '{body}'"))["body"] == body
    for line in ("row list starter", "row read starter 1"):
        shown = await verbs.text(line)
        assert "one\\x1b[2J" in shown
        assert "\n2031" not in shown
    assert await verbs.text("row list starter --json") == to_json(
        [await verbs("row read starter 1")], indent=2
    )


async def test_a_context_can_point_the_verbs_at_another_data_folder(kit, tmp_path):
    context = CommandContext(kit.harness, None, [].append, None)
    elsewhere = ContextElsewhere.of(context, tmp_path / "there")
    team.main(["boot", "starter"], obj=elsewhere, standalone_mode=False)
    assert (Store(tmp_path / "there").names(), Store.of(context).names()) == (["starter"], [])
