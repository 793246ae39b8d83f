import json
import re
from datetime import date
from pathlib import Path

import pytest

from fakes.github import URL, pull_request, run
from fakes.shipping import Shipyard
from harmless_hookspecs import Reply, Usage
from harmless_scorecard.ledger import Evidence
from harmless_scorecard.tracking import find_place, grade
from harmless_scorecard.views import grid


@pytest.fixture
def yard(kit, monkeypatch):
    kit.enable("scorecard")
    return Shipyard(kit, monkeypatch)


async def turn(kit):
    kit.model.then(Reply("Done.", usage=Usage(100, 20)))
    assert (await kit.ask()).outcome == "done"


async def data(kit, words=""):
    return json.loads(await kit.command(f"/scorecard {words} --json"))


async def test_the_turns_on_main_go_along_to_the_branch_that_ship_makes(kit, yard):
    kit.enable("ship")
    yard.git("switch", "main")
    await turn(kit)
    ledger = Path(await kit.command("/scorecard path"))
    ledger.write_text(re.sub(r'"at": ?"\d{4}', '"at":"2001', ledger.read_text()))
    await turn(kit)
    kit.write("a.txt", "a")
    await kit.command("/ship commit -a -y -m A")
    assert (await data(kit, "current"))["tokens"] == 120
    yard.git("switch", "main")
    assert (await data(kit, "current"))["tokens"] == 120


async def test_from_turns_to_a_verified_quality_pull_request(kit, yard):
    kit.enable("ship", "checks", "shell")
    kit.settings["checks.commands"] = ["true"]
    await turn(kit)
    await turn(kit)
    yard.commit("a.txt", "a", "Add a")
    yard.git("push", "origin", "feature")
    yard.gh(error="not logged in")
    assert "entry 1: 70/100, needs follow-up" in await yard.fails("/ship pr -y")
    yard.gh()
    assert "entry 1: 100/100, quality" in await kit.command("/ship pr --tests -y")
    figures = await data(kit)
    assert (figures["prs"], figures["quality_rate"], figures["clean_ships"]) == (1, 1, 1)
    assert (figures["tokens_per_quality_pr"], figures["open"]["tokens"]) == (240, 0)
    assert (await kit.command("/scorecard")).count("░") == 2
    listed = await kit.command("/scorecard prs 5")
    assert "100/100, quality  Add a" in listed and "240 tokens, 1 session" in listed

    yard.gh(pull_request(run("FAILURE"), state="MERGED", reviewDecision="REVIEW_REQUIRED"))
    verified = await kit.command("/scorecard verify --all")
    assert verified == "1: merged, checks failing, review required, mergeable"
    assert yard.gh_arguments[-1] == URL
    yard.gh(error="offline")
    assert "offline" in await yard.fails("/scorecard verify 1")
    audit = await kit.command("/scorecard pr 1")
    assert "Standing: 100/100" in audit
    assert "turns 2, steps 2, tool calls 0" in audit
    assert audit.count("Verified") == 1
    (work,) = (await data(kit, "pr 1"))["sessions"].values()
    assert Path(work["log"]).exists()


async def test_a_manual_close_says_why_it_does_not_count(kit, yard):
    kit.enable("ship")
    kit.write("a.txt", "<" * 7 + " HEAD\n")
    await kit.command(f"/scorecard close Fix \x1b[2J it --url {URL}")
    audit = await kit.command("/scorecard pr 1")
    assert "1. Fix \\x1b[2J it" in audit
    assert "40/100" in audit
    assert "Does not count: readiness was blocked" in audit
    assert "Blocker: a.txt:1: a conflict marker" in audit


async def test_without_ship_and_with_bad_input(kit, yard):
    await turn(kit)
    for words in ("close ' '", "close x --url=--web", "verify", "verify 1 --all", "prs 0"):
        await yard.fails(f"/scorecard {words}", 2)
    assert "ship plugin" in await yard.fails("/scorecard close x --tests")
    assert "not scored" in await kit.command(f"/scorecard close x --url {URL}")
    assert (await data(kit))["average_score"] is None
    assert "ship plugin" in await yard.fails("/scorecard verify 1")
    assert "no entry 0" in await yard.fails("/scorecard pr 0", 2)


async def test_counts_by_branch_and_reminds_once_on_a_feature(kit, yard):
    for branch in "main", "feature":
        yard.git("switch", branch)
        for number in range(1, 5):
            await turn(kit)
            assert len(kit.notices) == (branch == "feature" and number >= 3)
        assert (await data(kit, "current"))["tokens"] == 480
    assert "/scorecard close" in kit.notices[0]
    other = kit.project.parent / "other"
    yard.git("worktree", "add", "-b", "side/x", str(other))
    place = find_place(other)
    assert (place.repository, place.branch) == (str(kit.project), "side/x")


async def test_disabled_records_nothing(kit, yard):
    kit.settings["scorecard.enabled"] = False
    await turn(kit)
    await yard.fails("/scorecard close x", 2)
    assert not Path(await kit.command("/scorecard path")).exists()


async def test_damage_export_and_reset(kit, yard):
    await turn(kit)
    path = Path(await kit.command("/scorecard path"))
    good = path.read_bytes().strip()
    newer = good.replace(b'"version": 1', b'"version": 2')
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([good, b"", b"\xff", b"[]", newer, good[:30]]))
    await turn(kit)
    assert (await data(kit, "current"))["turns"] == 2
    assert "skipped: 4" in kit.notices[-1]
    report = json.loads(await yard.fails("/scorecard doctor --json"))
    assert [line["line"] for line in report["damaged"]] == [3, 4, 5, 6]
    done = kit.run("scorecard", "current", "--json")
    assert json.loads(done.stdout)["turns"] == 2
    assert "skipped: 4" in done.stderr

    raw = path.read_bytes()
    await kit.command("/scorecard export copy.jsonl")
    assert (kit.project / "copy.jsonl").read_bytes() == raw
    assert "exists already" in await yard.fails("/scorecard export app.py")
    await yard.fails("/scorecard reset", 4)
    backup = (await kit.command("/scorecard reset --yes")).partition("Backup: ")[2]
    assert Path(backup).read_bytes() == raw
    assert (await data(kit, "current"))["turns"] == 0


@pytest.mark.parametrize(
    ("evidence", "opened", "score", "counts"),
    [
        (Evidence("c", "passed"), True, 100, True),
        (Evidence("c", "passed", warnings=("w",) * 4), True, 80, True),
        (Evidence("c", "passed", warnings=("w",) * 9), True, 75, False),
        (Evidence("c", "not run"), True, 85, False),
        (Evidence("c", "passed"), False, 85, False),
        (Evidence("c", "failed", ("b",), ("w",) * 9), False, 0, False),
    ],
)
def test_the_score(evidence, opened, score, counts):
    quality = grade(evidence, opened, 80)
    assert (quality.score, not quality.shortfalls) == (score, counts)


def test_the_grid_ends_today():
    rows = grid({"2024-03-05": 9, "2024-02-28": 2, "2020-01-01": 1}, date(2024, 3, 5))[1:8]
    assert [row[:3] + row[-2:] for row in rows[:3]] == ["Mon ·", "Tue █", "Wed ▒"]
    assert [len(row.split()) - 1 for row in rows] == [26, 26, 25, 25, 25, 25, 25]
