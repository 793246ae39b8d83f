"""Each release's files still open, and those of a later release are named and left alone."""

import json
import re
from pathlib import Path

import msgspec
import pytest
from samples.fields import json_fields
from samples.moving import unpack
from samples.states import STATES, stored_keys

from fakes.telegram import OWNER, TOKEN
from harmless_auth.store import Store as Credentials
from harmless_bundles.records import read_record
from harmless_crew.command import crew_status
from harmless_doctor.probing import load_records, update_record
from harmless_google.api import account_of
from harmless_hookspecs import HarmlessError, Reply, shown_mode
from harmless_router.consent import allowed
from harmless_ship.readiness import recorded_tests, save_record
from harmless_telegram.ledger import Ledger
from harmless_temporal.payloads import Order, Report
from harmless_tui.history import History

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/harmless"))


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda release: release.name)
def release(request, kit, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", TOKEN)
    unpack(request.param, kit)
    return request.param


def only(kit, pattern):
    [path] = kit.home.parent.glob(pattern)
    return path


def folder_of(kit, title):
    [found] = [each for each in kit.harness.stored_sessions() if each.title == title]
    return kit.harness.read_session(found.id).folder


async def test_a_session_resumes_past_its_rewind_and_compaction_and_gets_its_inbox(kit):
    session = await kit.harness.resume_session("menu")
    assert session.turns[0].prompt == "What does the café serve?"
    assert "A false start." not in [turn.prompt for turn in session.turns]
    assert (
        next(m for m in session.transcript if isinstance(m, Reply) and m.text).text == "Only tea."
    )
    assert kit.harness.read_session("menu").summary.usage.cost == 0.25
    kit.model.says("Good.")
    assert (await session.prompt("And now?")).outcome == "done"
    sent = "\n".join(m.text for m in kit.model.requests[-1].messages)
    assert "Crêpes were added." in sent and "The oven is mended." in sent
    assert "What does the café serve?" not in sent


def holds(value, part):
    """A later release may add fields."""
    if isinstance(part, dict):
        return all(holds(value[key], each) for key, each in part.items())
    if isinstance(part, list):
        return all(holds(*pair) for pair in zip(value, part, strict=True))
    return value == part


async def test_every_plugins_state_reads_as_it_was_written(kit):
    del kit.settings["model"]  # A flag would replace the stored one.
    kit.enable("plan")
    keys = stored_keys()
    assert keys.keys() == STATES.keys(), "Give each stored key a value in states.py."
    lines = (folder_of(kit, "states") / "messages.jsonl").read_text().splitlines()
    written = {e["key"]: e["value"] for e in map(json.loads, lines) if e["type"] == "state"}
    session = await kit.harness.resume_session("states")
    assert len(written) > 40
    # It repeated what plan mode's own key says.
    assert written.pop("permissions.shown") == shown_mode(session).name == "plan"
    for name, value in written.items():
        assert holds(msgspec.to_builtins(session.state(keys[name]).get()), value), name
    assert session.state(keys["todo.items"]).get()[0].content == "Bake."


async def test_undo_takes_back_a_turn_and_a_path_has_its_snapshot(kit):
    kit.enable("undo", "paths")
    await kit.command("/undo --project --yes")
    assert (kit.project / "menu.txt").read_text() == "tea\n"
    assert "+crêpes" in await kit.command("/path diff main")


SHOWN = [
    ("tasks", "task list --json", ["Twelve cups.", "Count the plates.", '"queued"']),
    ("tasks schedule", "schedule list --json", ["0 9 * * 1", "Europe/Paris", "Open up."]),
    ("team", "team row list starter", ["Bake the crêpes"]),
    ("team", "team snapshot check starter monday", ["dev-build@starter"]),
    ("team", "team image start dev-bake@starter baker --json", ["Mix the batter"]),
    (
        "team",
        "team packet apply dev-build@starter handover codex menu.txt --json",
        ["Mix the batter"],
    ),
    ("team", "profile list", ["WORK_API_KEY"]),
    ("team people", "person show starter owner", ["owner@slack", "kitchen"]),
    ("team machines", "machine show spare", ["spare", "/other"]),
    ("scope", "scope progress menu prices --json", ['"proved"', "It has."]),
    ("memory", "memory search hot", ["Oven"]),
    ("memory", "memory search --tag supplies", ["Milk"]),
    ("reflect memory skills", "reflect list", ["The café serves crêpes."]),
    ("permissions", "permissions list", ["Bash(pytest *)", "Bash(make)"]),
    ("scorecard", "scorecard prs", ["Two", "100/100"]),
    ("evals", "play score", ["scripted/model"]),
    ("bundles", "plugin marketplace list", ["lint-kit"]),
    ("bundles", "plugin list", ["lint-kit", "1.2"]),
]


async def test_commands_show_what_is_stored(kit):
    kit.enable(*{name for plugins, _, _ in SHOWN for name in plugins.split()})
    for _, line, words in SHOWN:
        printed = await kit.command(f"/{line}")
        assert all(word in printed for word in words), f"{line}: {printed}"
    assert not kit.notices


NEW_NAMES = {
    "session": "session_id",
    "directory": "project",
    "cwd": "project",
    "time": "at",
    "created": "created_at",
}
# A machine's directory is no project, `usage` has a whole session, and `session show` is an export.
RENAMED_IN = rf"(?!machine|usage|session show).*\.({'|'.join(NEW_NAMES)})"


async def test_commands_still_print_each_json_field(kit, release):
    promised = set((release / "json_fields.txt").read_text("utf-8").splitlines())
    assert len(promised) > 300
    printed = await json_fields(kit)
    renamed = {field for field in promised if re.fullmatch(RENAMED_IN, field)}
    assert promised - printed == renamed
    parts = (field.rpartition(".") for field in renamed)
    assert {f"{start}.{NEW_NAMES[key]}" for start, _, key in parts} <= printed


async def test_the_other_records_hold_their_values(kit):
    from harmless_mcp.oauth import Tokens

    kit.enable("router", "team", "permissions", "google")
    harness = kit.harness
    assert harness.trust.granted and allowed(harness) == ["scripted"]
    stored = Credentials(harness, "work").read()
    assert (stored.key.secret, stored.login.refresh_token) == ("dummy-key", "dummy-refresh")
    assert account_of(harness).read().refresh_token == "dummy-mail-refresh"
    tokens = await Tokens(harness, "https://mcp.example.invalid/").get_tokens()
    assert tokens.access_token == "dummy-mcp"
    assert load_records(harness)["local/qwen"].speed.tokens_per_second == 40
    assert History(harness).entries == ["What does the café serve?"]
    assert recorded_tests(harness, only(kit, "harmless/ship/*/*.json").stem) == "passed"
    assert read_record(kit.home / "packages.json")["harmless-words"].plugins == ("words",)
    chat = Ledger(harness).entries.chats[OWNER]
    assert harness.read_session(chat.session).transcript[-1].text == "Good morning."
    seat = crew_status(harness, "starter").seats["dev-build@starter"]
    assert harness.read_session(seat.session).transcript[-1].text == "Nothing to do."
    order = msgspec.json.decode(only(kit, "project/temporal/order.json").read_bytes(), type=Order)
    report = msgspec.json.decode(
        only(kit, "project/temporal/report.json").read_bytes(), type=Report
    )
    assert (order.limits.deny, report.result) == (["Bash(rm *)"], "Twelve.")


async def open_menu(kit):
    kit.model.says("Good.")
    session = await kit.harness.resume_session(only(kit, "harmless/sessions/*/*/inbox").parent.name)
    session.subscribe(lambda _, event: kit.events.append(event))
    await session.prompt("And now?")


def log_in_to_mcp(kit):
    from harmless_mcp.oauth import Tokens

    Tokens(kit.harness, "https://mcp.example.invalid/", fresh=True)


def ship(kit):
    save_record(kit.harness, only(kit, "harmless/ship/*/*.json").stem, "feature", "failed")


# For each file, something that reads it or would replace it.
USES = {
    "sessions/*/*/inbox/../messages.jsonl": ("", open_menu),
    "sessions/*/*/inbox/*.json": ("", open_menu),
    "trust/*.json": ("permissions", "trust --yes"),
    "auth/work.json": ("", lambda kit: Credentials(kit.harness, "work").change(key=None)),
    "accounts/google.json": ("google", lambda kit: account_of(kit.harness).forget()),
    "mcp/*.json": ("", log_in_to_mcp),
    "permissions/*.json": ("permissions", "permissions forget 'Bash(pytest *)'"),
    "router/*.json": ("router", "route allow scripted"),
    "doctor/models/*.json": ("", lambda kit: update_record(kit.harness, "local/qwen")),
    "tasks/*.json": ("tasks", "task list"),
    "schedules/*.json": ("tasks schedule", "schedule run-due"),
    "teams/starter.json": ("team", "team row open dev-build@starter More"),
    "teams/starter.people.json": ("team people", "person add starter cook kitchen"),
    "teams/snapshots/*/*.json": ("team", "team snapshot restore starter monday"),
    "profiles.json": ("team", "profile remove work"),
    "machines.json": ("team machines", "machine remove spare"),
    "crews/*/crew.json": ("team crew", "crew status starter"),
    "paths/*/*.json": ("undo paths", "path fork third"),
    "checkpoints/*/snapshots/*": ("undo paths", "path diff main"),
    "ship/*/*.json": ("", ship),
    "reflect/ledger.json": ("reflect memory skills", "reflect list"),
    "telegram/*.json": ("", lambda kit: Ledger(kit.harness)),
    "bundles/marketplaces.json": ("bundles", "plugin marketplace remove team"),
}


@pytest.mark.parametrize("pattern", USES)
async def test_a_newer_file_is_named_and_left_alone(kit, pattern):
    plugins, use = USES[pattern]
    kit.enable(*plugins.split())
    path = min(kit.home.glob(pattern)).resolve()
    record = {"type": "session", "version": 3, "id": [], "key": 1, "paths": 1, "entry": 1}
    encode = msgspec.msgpack.encode if "checkpoints" in pattern else msgspec.json.encode
    path.write_bytes(newer := encode(record))
    said = []
    try:
        if isinstance(use, str):
            await (await kit.session()).run_command(f"/{use}")
        else:
            await kit.session()
            if running := use(kit):
                await running
    except HarmlessError as error:
        said.append(str(error))
    assert f"{path} is from a newer Harmless" in "\n".join([*said, *kit.notices])
    await kit.stop()
    assert path.read_bytes() == newer


async def test_undo_stops_at_a_newer_checkpoint_and_keeps_it(kit):
    kit.enable("undo")
    path = max(kit.home.glob("checkpoints/*/turns/*"))
    path.write_bytes(newer := msgspec.msgpack.encode({"version": 3, "changes": 1}))
    await (await kit.session()).run_command("/undo --project --yes")
    assert "a newer Harmless saved it" in str(kit.events)
    await (await kit.session()).run_command("/undo --project --yes --partial")
    assert path.read_bytes() == newer
    assert (kit.project / "menu.txt").read_text() == "tea\ncrêpes\n"
