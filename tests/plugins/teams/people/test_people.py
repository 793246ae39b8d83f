import json

import pytest

import harmless_team as team
from fakes.site import Reply
from fakes.slack import TOKEN, Slack
from harmless_hookspecs import HarmlessError
from harmless_people import add_person, answer_row, ask_person, list_people, remove_person
from harmless_people.asking import open_question
from harmless_team.specs import load_spec


@pytest.fixture
def store(kit):
    kit.enable("team", "people")
    store = team.Store(kit.home)
    store.create(load_spec("starter"))
    return store


@pytest.fixture
def slack(kit, store, monkeypatch):
    kit.enable("slack")
    add_person(store, "starter", "ana", "ops")
    with Slack() as server:
        server.interval = 0
        yield server.serve(kit, monkeypatch)


@pytest.fixture
def parked(store):
    store.change("starter", team.open_row, "dev.build", "Migrate")
    store.change("starter", team.claim_row, "1")
    store.change("starter", team.park_row, "1", "answer", "Drop it?", "log")


def history(store, row):
    return [entry.text for entry in team.find_row(store.read("starter"), row).history]


def files(store):
    return {path.name: path.read_bytes() for path in store.folder.glob("*.json")}


async def test_people_are_kept_beside_the_rig(kit, store):
    before = files(store)
    assert await kit.command("/person list starter --json") == "[]"
    assert files(store) == before
    await kit.command("/person add starter ana '#ops'")
    assert files(store)["starter.json"] == before["starter.json"]
    stored = json.loads(files(store)["starter.people.json"])
    assert stored == {"version": 1, "people": [{"name": "ana", "channel": "ops"}]}
    assert await kit.command("/person list starter") == "ana"
    assert await kit.command("/person show starter ana@slack") == "ana@slack  #ops"
    assert await kit.command("/team list") == "starter"
    assert "Slack was not posted" in await kit.command("/person ask starter ana /")
    await kit.command("/person remove starter ana")
    assert list_people(store, "starter") == ()
    [row] = store.read("starter").rows
    assert (row.seat, row.body, row.state) == ("ana@slack", "/", "open")


async def test_the_history_is_the_receipt_and_holds_no_token(kit, store, slack):
    row = json.loads(await kit.command(f"/person ask starter ana '<!here> {TOKEN}?' --json"))
    [message] = slack.messages
    receipt = f"Slack was posted: #ops, message {message['ts']}."
    assert [entry["text"] for entry in row["history"][-2:]] == ["asked ana@slack", receipt]
    assert "harmless person answer starter 1" in message["text"]
    assert not slack.mentions
    await kit.command(f"/person answer starter 1 {TOKEN}")
    assert TOKEN not in str(files(store)) + message["text"]


async def test_a_question_that_slack_did_not_take_is_kept(kit, store, slack, monkeypatch):
    slack.script = [Reply({"ok": False, "error": "not_in_channel"}), Reply(status=500)]
    for row, says in [("1", "was not posted: Slack refused"), ("2", "did not confirm")]:
        assert await (await kit.session()).run_command("/person ask starter ana Why?") == 1
        assert says in history(store, row)[-1]
    monkeypatch.delenv("SLACK_BOT_TOKEN")
    assert "not posted: SLACK_BOT_TOKEN is not" in await kit.command("/person ask starter ana Hm")
    assert slack.requests == 2


async def test_a_parked_row_asks_once_and_the_answer_resolves_it(kit, store, slack, parked):
    first = await ask_person(kit.harness, "starter", "ana", "Drop it?", about="1")
    assert first.posted
    assert await ask_person(kit.harness, "starter", "ana", "Drop it?", about="1") == first
    assert len(slack.messages) == 1
    assert await kit.command("/person answer starter 2 Yes") == "Row 2 is answered. Row 1 is held."
    assert history(store, "1")[-1] == "resolved: Yes"
    assert "answer: Yes" in history(store, "2")
    with pytest.raises(HarmlessError, match="is closed"):
        store.change("starter", answer_row, "2", "No")


async def test_a_late_answer_does_not_resolve_a_newer_question(kit, store, slack, parked):
    await ask_person(kit.harness, "starter", "ana", "Drop it?", about="1")
    store.change("starter", team.resolve_row, "1", "Keep it")
    store.change("starter", team.park_row, "1", "answer", "Deploy?", "log")
    assert (await ask_person(kit.harness, "starter", "ana", "Deploy?", about="1")).row.id == "3"
    assert "Row 1 is parked" in await kit.command("/person answer starter 2 Yes")


async def test_an_ask_that_died_before_its_receipt_is_finished(kit, store, slack, parked):
    store.change("starter", open_question, "ana@slack", "Drop it?", "1")
    asked = await ask_person(kit.harness, "starter", "ana", "Drop it?", about="1")
    assert (asked.row.id, asked.posted, len(slack.messages)) == ("2", True, 1)


async def test_refusals_change_and_post_nothing(kit, store, slack):
    store.change("starter", team.open_row, "dev.build", "Migrate")
    before, session = files(store), await kit.session()
    refused = {
        "add starter ana other": "already recorded",
        "add startr bo ops": "no rig startr",
        "add starter bo xoxb-dummy": "is a Slack token",
        "show starter anna": "Did you mean 'ana'",
        "remove starter bo": "no person",
        "ask starter bo Why": "no person",
        "ask starter ana ' '": "blank",
        "ask starter ana Why --about 1": "not parked",
        "answer starter 1 Yes": "is a seat's",
        "answer starter 9 Yes": "no row",
    }
    for path in ("/", "~", "../x", "''"):
        refused[f"list {path}"] = "cannot name a rig"
        refused[f"add starter {path} ops"] = "cannot name a person"
        refused[f"add starter bo {path}"] = "not a Slack channel"
    for line, says in refused.items():
        assert await session.run_command(f"/person {line}"), line
        assert says in kit.notices[-1]
    assert (files(store), slack.requests) == (before, 0)


def test_a_damaged_file_is_named_and_kept(store):
    path, ana = store.folder / "starter.people.json", {"name": "ana", "channel": "ops"}
    for people in ([ana, ana], [ana | {"token": "x"}], [ana | {"name": "/"}], "ana"):
        path.write_text(text := json.dumps({"people": people}))
        with pytest.raises(HarmlessError, match=r"starter\.people\.json cannot be used"):
            add_person(store, "starter", "bo", "ops")
        assert path.read_text() == text
    path.write_text("\ufeff" + json.dumps({"people": [ana]}, indent=1), newline="\r\n")
    assert remove_person(store, "starter", "ana").channel == "ops"


async def test_a_verb_on_a_row_does_not_show_its_question_as_newly_opened(kit, slack, parked):
    await kit.command("/person ask starter ana 'Drop it?' --about 1")
    shown = await kit.command("/team row resolve starter 1 Yes")
    assert shown == "  1  held    dev-build@starter  Migrate"
