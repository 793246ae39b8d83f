"""Has the product write this release's samples: `pytest tests/samples/write.py`.

Run it only for a version that has not been released. The others' samples never change.
"""

import asyncio
import json
import shutil
import socket
import tempfile
from pathlib import Path

import msgspec
from mcp.shared.auth import OAuthToken
from samples.fields import json_fields
from samples.moving import NOWHERE, drop_stat_cache, move, unpack
from samples.states import STATES, stored_keys

from fakes.github import URL
from fakes.shipping import Shipyard
from fakes.telegram import OWNER, Telegram
from harmless_auth.store import Key, Login, Store
from harmless_bundles.records import Added, changing
from harmless_bundles.values import packages_record
from harmless_core import __version__
from harmless_core.testing import Kit
from harmless_crew.folder import Folder
from harmless_crew.running import run_crew
from harmless_doctor.probing import Abilities, Speed, update_record
from harmless_google.api import account_of
from harmless_hookspecs import Reply, Usage, UserMessage, to_json
from harmless_mcp.oauth import Tokens
from harmless_permissions.grants import change_saved
from harmless_ship.readiness import save_record
from harmless_telegram import run_bot
from harmless_temporal.payloads import Limits, Order, Report
from harmless_tui.history import History

TARGET = Path(__file__).with_name(__version__)
PLUGINS = """auth bundles compaction connectors crew edit google identities machines memory paths
people permissions read reflect router schedule scope sessions skills tasks team telegram todo
undo"""

LEFT_OUT = (
    "*.lock",
    "lock",
    "owner",
    "logs",
    "live",
    "running",
    ".cache-*",
    ".git",
    "log",
    "*.log",
)


async def test_write_the_samples(kit, monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "gethostname", lambda: "host")
    kit.enable(*PLUGINS.split())
    kit.settings |= {"permissions.mode": "accept-edits", "sessions.titles": False}
    kit.write(".harmless/config.toml", '[permissions]\nallow = ["Bash(make)"]\n')
    kit.write("menu.txt", "tea\n")
    assert kit.run("trust", "--yes").returncode == 0
    with Telegram() as telegram:
        telegram.serve(kit, monkeypatch)
        kit.settings["telegram.allow"] = [OWNER]
        await conversation(kit)
        await assistant(kit, telegram)
    del kit.settings["telegram.base_url"], kit.settings["telegram.allow"]
    monkeypatch.delenv("HARMLESS_TELEGRAM_BASE_URL")
    await kit.stop()
    for write in (later_work, teams, credentials, states):
        await write(kit)
    await delivery(kit, monkeypatch)
    await bundles(kit)
    await kit.stop()

    root, kept = kit.project.parent, tmp_path / "kept"
    for folder in (kit.home, kit.project):
        shutil.copytree(folder, kept / folder.name, ignore=shutil.ignore_patterns(*LEFT_OUT))
    for log in kept.glob("harmless/sessions/*/*/messages.jsonl"):
        if b'"type":"user"' not in log.read_bytes() or "harmless-eval" in str(log):
            shutil.rmtree(log.parent)
    for database in kept.rglob("contents-*.db"):
        drop_stat_cache(database)
    shutil.rmtree(TARGET, ignore_errors=True)
    move(kept, TARGET, root, NOWHERE)
    for file in filter(Path.is_file, TARGET.rglob("*")):
        assert tempfile.gettempdir().encode() not in file.read_bytes(), file


async def test_record_the_json_fields(kit):
    unpack(TARGET, kit)
    lines = sorted(await json_fields(kit))
    (TARGET / "json_fields.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")


async def conversation(kit):
    session = await kit.session()
    kit.model.calls("read_file", path="menu.txt")
    kit.model.then(Reply("Only tea.", usage=Usage(input=120, output=8, cost=0.25)))
    await kit.ask("What does the café serve?")
    await kit.command("/rename menu")
    kit.model.says("Forget this.")
    await kit.ask("A false start.")
    session.rewind(session.turns[-1].id)
    await kit.call("write_file", path="menu.txt", content="tea\ncrêpes\n")
    await kit.call("todo_write", todos=[{"id": "1", "content": "Price the crêpes."}])
    await kit.call("memory_remember", title="Oven", body="It runs hot.", topic="kitchen")
    await kit.command("/memory dream")
    await kit.call("memory_remember", title="Milk", body="It comes at six.", tags=["supplies"])
    await kit.call("memory_write_topic", topic="hours", contents="# Hours\n\nFrom nine.")
    session.compact("Crêpes were added.", 2)
    await kit.command("/path fork spare")
    await kit.command("/export --format json menu.json")
    await kit.stop()
    kit.harness.send(session.id, UserMessage("The oven is mended.", source="task"))
    History(kit.harness).add("What does the café serve?")


async def assistant(kit, telegram):
    lesson = {"memories": [{"text": "The café serves crêpes.", "tags": ["menu"]}], "skills": []}
    kit.model.says(json.dumps(lesson))
    await kit.command("/reflect")
    kit.model.says("Good morning.")
    telegram.write("Hello")
    bot = asyncio.create_task(run_bot(kit.harness, stop := asyncio.Event(), print))
    await telegram.hears("Good morning.")
    stop.set()
    await bot


async def later_work(kit):
    await kit.command("/task add Count the cups.")
    kit.model.says("Twelve cups.")
    await kit.command("/task drain")
    await kit.command("/task add Count the plates.")
    await kit.command(
        "/schedule add --id opening --spec '0 9 * * 1' --timezone Europe/Paris 'Open up.'"
    )
    limits = Limits(budget=2, deny=["Bash(rm *)"])
    order = Order("3f2a", "Count.", "file:///sample/project", "main", limits, None, None, 3, 30)
    kit.write("temporal/order.json", to_json(order))
    kit.write("temporal/report.json", to_json(Report("host:1", 1, result="Twelve.", exit_code=0)))


async def teams(kit):
    (other := kit.project.parent / "other").mkdir()
    for line in (
        "team boot starter",
        "team row open dev-build@starter 'Bake the crêpes'",
        "team add-work dev-build@starter 'Mix the batter'",
        "person add starter owner '#kitchen'",
        "profile add work harmless WORK_API_KEY",
        f"machine add spare {other}",
        "scope project 'Run a café'",
        "scope mission menu 'Write the menu'",
        "scope slice menu prices 'Price it' 'Tea has a price'",
        "scope proof menu prices list 'Tea is 2.'",
        "scope judge menu prices 1 accept --evidence list --reason 'It has.' --judge owner",
    ):
        await kit.command(f"/{line}")
    for _ in range(20):
        kit.model.says("Nothing to do.")
    folder = Folder(kit.harness, "starter")
    async with folder.holding("running"):
        await run_crew(kit.harness, folder, kit.harness.restrictions(), until_idle=True)
    kit.model._steps.clear()
    for line in ("snapshot save starter monday", "image capture dev-build@starter baker"):
        await kit.command(f"/team {line}")
    await kit.command("/team packet capture dev-build@starter handover")


async def credentials(kit):
    harness, origin = kit.harness, "https://models.example.invalid"
    login = Login("xai", origin, "dummy-access", "dummy-refresh", f"{origin}/token", account="me")
    Store(harness, "work").change(key=Key(origin, "dummy-key"), login=login)
    mail = Login("google", origin, "dummy-mail", "dummy-mail-refresh", account="me@example.invalid")
    account_of(harness)._replace(mail)
    tokens = Tokens(harness, "https://mcp.example.invalid/")
    await tokens.set_tokens(OAuthToken(access_token="dummy-mcp"))
    change_saved(harness, add=["Bash(pytest *)"])
    await kit.command("/route allow scripted")
    speed = Speed(1, 0.25, 2, 40)
    update_record(harness, "local/qwen", abilities=Abilities(True, True, False), speed=speed)


async def bundles(kit):
    market = kit.project / "market"
    entry = {"name": "lint-kit", "source": "lint", "version": "1.2"}
    kit.write(market / "marketplace.json", json.dumps({"name": "team", "plugins": [entry]}))
    kit.write(market / "lint/skills/lint/SKILL.md", "---\ndescription: Lints.\n---\nRun ruff.\n")
    await kit.command(f"/plugin marketplace add {market}")
    await kit.command("/plugin install lint-kit@team --user --yes")
    with changing(packages_record(kit.harness)) as packages:
        packages["harmless-words"] = Added("harmless-words==1.0", ("words",))


async def states(kit):
    session = await kit.harness.new_session()
    kit.model.says("Hello.")
    await session.prompt("Keep every state.")
    for name, key in stored_keys().items():
        session.state(key).set(msgspec.convert(STATES[name], key.type))
    await kit.stop()


async def delivery(kit, monkeypatch):
    # Without undo, which would save files that name the temporary folder.
    kit = Kit(kit.project, kit.home)
    kit.enable("evals", "permissions", "sandbox", "scorecard", "ship")
    kit.settings["permissions.mode"] = "accept-edits"
    task = {
        "version": 1,
        "prompt": "Say hello.",
        "checks": [{"name": "runs", "run": "echo 1", "expect": "1"}],
    }
    kit.write("hello.json", json.dumps(task))
    kit.model.says("Hello.")
    await kit.command("/eval hello.json")
    yard = Shipyard(kit, monkeypatch)
    kit.model.says("Working.")
    await kit.ask("Ship it.")
    kit.write("app.py", "one = 2\n")
    await kit.command("/ship commit -a -m Two -y")
    save_record(kit.harness, yard.git("rev-parse", "HEAD"), "feature", "passed")
    await kit.command(f"/scorecard close Two --url {URL} -y")
    (kit.project / "app.py").unlink()
    await kit.stop()
