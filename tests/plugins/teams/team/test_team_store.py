import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import harmless_team
from harmless_hookspecs import replace, to_json
from harmless_team import Store, TeamError, claim_row, files, occupy, open_row
from harmless_team.files import DamagedFile, locked
from harmless_team.records import RoomLine
from harmless_team.specs import load_spec

BUILD = "dev-build@starter"
AT = "2031-04-05T06:07:08Z"
ROW = {"id": "1", "seat": BUILD, "body": "b", "state": "open", "history": [{"at": AT, "text": "x"}]}


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "data")
    store.create(load_spec("starter"))
    return store


def rig_file(**changes):
    return json.dumps(json.loads(to_json(load_spec("starter"))) | changes).encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "truncated"),
        (rig_file()[:200], "truncated"),
        (b"[]", "Expected `object`"),
        (b'{"name": "caf\xe9"}', "not saved as UTF-8"),
        (rig_file(name="other", pods=[], edges=[]), "holds the rig other"),
        (rig_file(token="hunter2"), "unknown field `token`"),
        (rig_file(rows=[ROW | {"password": "hunter2"}]), "unknown field `password`"),
        (rig_file(rows=[ROW, ROW]), "appears 2 times"),
        (rig_file(rows=[ROW | {"id": "one"}]), "$.rows[0].id"),
        (rig_file(rows=[ROW | {"state": "closed"}]), "do not fit the state"),
        (rig_file(rows=[ROW | {"history": []}]), "do not fit the state"),
        (rig_file(pods=[]), "does not join two seats"),
        (rig_file(workflows=[{"id": "1", "name": "w", "steps": [], "row": "7"}]), "is gone"),
        (rig_file(version=2), "format version 2"),
        (rig_file(version=2, novelty=[]), "format version 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_is_named_and_never_overwritten(store, content, cause):
    path = store.path("starter")
    path.write_bytes(content)
    for attempt in (
        lambda: store.read("starter"),
        lambda: store.change("starter", open_row, BUILD, "work"),
        lambda: store.create(load_spec("starter")),
    ):
        with pytest.raises(TeamError) as refusal:
            attempt()
        message = str(refusal.value)
        assert (str(path) in message, cause in message, "hunter2" in message) == (True, True, False)
    assert path.read_bytes() == content


def test_a_pipe_in_a_rigs_place_is_not_opened(store):
    os.mkfifo(store.path("pipe"))
    with pytest.raises(DamagedFile, match="not a regular file"):
        store.read("pipe")


def test_null_lists_and_an_editors_marks_read_as_a_clean_file(store):
    content = rig_file(rows=None, room=None).replace(b", ", b",\r\n")
    store.path("starter").write_bytes(b"\xef\xbb\xbf" + content)
    assert store.read("starter") == load_spec("starter")


def test_every_list_survives_a_change_to_another(store):
    boundary = {"from": "a", "from-runtime": "pi", "runtime": "codex", "session": "b"}
    wall = {"used": 90, "window": 100, "percent": 90}
    lists = {
        "services": [{"name": "db", "ref": "/srv/db"}],
        "transcript": [{"seat": BUILD, "runtime": "pi", "session": "/p", "text": "hi"}],
        "room": [{"topic": "plan", "speaker": "the lead", "text": "hi", "at": AT}],
        "paces": [{"name": "tour", "seat": BUILD, "pieces": ["a"], "cursor": 1}],
        "boundaries": [{"id": "1", "seat": BUILD, "text": "recap", "at": AT} | boundary],
        "compacts": [{"id": "1", "seat": BUILD, "session": "s", "why": "full", "at": AT} | wall],
        "watchdogs": [
            {"id": "1", "kind": "reminder", "seat": BUILD, "text": "look", "due": AT},
            {"id": "2", "kind": "artifacts", "pool": ["a"]},
            {"id": "3", "kind": "nudge", "target": "ship"},
            {"id": "4", "kind": "idle", "seat": BUILD},
            {"id": "5", "kind": "wall", "seat": BUILD, "percent": 80},
        ],
    }
    store.path("starter").write_bytes(rig_file(**lists))
    store.change("starter", open_row, BUILD, "work")
    stored = json.loads(store.path("starter").read_bytes())
    assert {key: stored[key] for key in lists} == lists
    assert stored["version"] == 1


def test_what_could_not_be_read_back_is_not_written(store):
    for changes in ({"pods": ()}, {"name": "other"}, {"room": (RoomLine("a b", "me", "hi", AT),)}):
        with pytest.raises(TeamError):
            store.change("starter", replace, **changes)
    assert store.read("starter") == load_spec("starter")


def test_the_stamp_moves_with_every_change_and_only_then(store):
    stamps = [store.stamp("starter")]
    for number in range(9):
        store.change("starter", occupy, BUILD, f"session{number}")
        stamps.append(store.stamp("starter"))
    with pytest.raises(TeamError):
        store.change("starter", claim_row, "1")
    store.change("starter", lambda rig: rig)
    assert (len(set(stamps)), store.stamp("starter"), store.stamp("no")) == (10, stamps[-1], None)


def test_a_stuck_writer_is_reported_and_blocks_no_reader(store, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 0.05)
    with locked(store.path("starter")):
        with pytest.raises(TeamError, match="Another process"):
            store.change("starter", open_row, BUILD, "work")
        assert store.read("starter").rows == ()


def test_every_public_name_loads():
    assert [name for name in harmless_team.__all__ if not hasattr(harmless_team, name)] == []


def test_sixteen_writers_some_killed_lose_no_acknowledged_write(store, tmp_path):
    rounds = int(os.environ.get("TEAM_STRESS_ROUNDS", "6"))
    script = Path(__file__).with_name("racing_writers.py")
    journal = tmp_path / "acknowledged"
    command = [sys.executable, script, store.data_dir, journal, str(rounds)]
    exit_codes = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    assert Counter(exit_codes) == {0: 10, -9: 6}

    rows = {row.id: row for row in store.read("starter").rows}
    acknowledged = [line.split() for line in journal.read_text().splitlines()]
    for verb, row_id, detail in acknowledged:
        row = rows[row_id]
        if verb == "open":
            assert row.body == detail
        elif verb == "claim":
            assert row.state != "open"
        else:
            assert (row.reason, rows[detail].follows) == ("handed_off_to", row_id)
    counts = Counter(verb for verb, _, _ in acknowledged)
    assert counts["open"] >= 10 * rounds
    assert min(counts["claim"], counts["hand"]) >= rounds
    assert max(Counter((verb, row_id) for verb, row_id, _ in acknowledged).values()) == 1
    # However far a piece of work was handed on, and wherever a kill fell, one row still has it.
    unfinished = Counter(row.body for row in rows.values() if row.state != "closed")
    assert unfinished == dict.fromkeys((row.body for row in rows.values()), 1)
