"""The recipes for work that goes on without you: tasks, teams and a standing assistant."""

import json
import plistlib
import re
import time

import pytest

from fakes.reader import CHAT, STOP, calls, recipe
from fakes.slack import Slack
from fakes.telegram import Telegram

ME = 123456789


@pytest.fixture
def slack(reader, monkeypatch):
    with Slack().serve(reader.kit, monkeypatch) as slack:
        slack.interval = 0
        monkeypatch.setenv("HARMLESS_SLACK_BASE_URL", f"{slack.root}/api")
        yield slack


@pytest.fixture
def telegram(reader, monkeypatch):
    with Telegram().serve(reader.kit, monkeypatch) as telegram:
        yield telegram


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def task_in(said):
    return re.search(r"Started task (\w+)", said)[1]


@recipe("agents/tasks")
def test_a_task(reader, block):
    start, status = block.lines
    reader.model.then(calls("write_file", path="CHANGELOG.md", content="New."), "Updated.")
    reader.own["3f9c"] = task_in(reader.run(start))[:4]
    reader.run(status, "Updated.")
    assert (reader.read("CHANGELOG.md"), "Updated." in reader.read("done.txt")) == ("New.", True)


def make_due(reader):
    (file,) = reader.kit.home.rglob("schedules/*.json")
    file.write_text(re.sub(r'("next_at": ?")\d{4}', r"\g<1>2001", file.read_text()))


@recipe("agents/schedule: schedule daemon")
def test_a_schedule(reader, block):
    add, daemon = block.lines
    reader.run(add, "daily 08:00")
    make_due(reader)
    brief = reader.kit.project / "brief.md"
    reader.talk(daemon, "Jobs: 1", lambda: until(brief.exists), "", STOP)
    assert "Done." in brief.read_text()


@recipe("agents/schedule: weekly")
def test_a_job_keeps_its_mode(reader, block):
    reader.follow(block, "weekly mon 09:00")
    make_due(reader)
    reader.model.then(calls("write_file", path="CHANGELOG.md", content="Tidy."))
    reader.run("harmless schedule run-due")
    assert reader.read("CHANGELOG.md") == "Tidy."


@recipe("agents/messages")
def test_a_message_to_an_open_session(reader, block):
    def send():
        reader.follow(block, "api", "")

    reader.talk("harmless --name api", *CHAT[:3], send, "Main is green", "/quit")


@recipe("teams: crew up", "teams/crew: crew up")
def test_a_crew(reader, block):
    reader.model.then(calls("write_file", path="version.txt", content="1"))
    made = reader.kit.project / "version.txt"
    reader.follow(block, "starter", "open", ("dev-build", lambda: until(made.exists), "", STOP))
    assert "Add a --version flag" in reader.model.requests[0].data.decode()


@recipe("teams/people")
def test_asking_a_person(reader, slack, block):
    reader.run("harmless team boot starter")
    reader.follow(block)
    assert "May we drop the old table?" in slack.messages[0]["text"]
    assert "it is backed up" in reader.run("harmless team row read starter 1")


@recipe("teams/scope: scope project")
def test_scope(reader, block):
    reader.kit.write("pytest.log", "1 charge")
    reader.follow(block, *[""] * 5, "1 accepted, 0 rejected, 1 open")


@recipe("teams/team: machine add")
def test_another_hosts_team(reader, block, tmp_path):
    reader.own["/mnt/lab/harmless"] = tmp_path
    reader.follow(block)
    assert (tmp_path / "teams/starter.json").exists()


@recipe("assistant/slack")
def test_slack(reader, slack, block):
    send, start = block.lines
    reader.run(send)
    reader.run(f"harmless task status {task_in(reader.run(start))} --wait")
    first, second = (message["text"] for message in slack.messages)
    assert (first, "Done." in second) == ("Hello from Harmless", True)


@recipe("assistant/telegram: --senders")
def test_telegram(reader, telegram, block):
    senders, bot, start = block.lines
    telegram.write("Hello", ME)
    reader.run(senders, str(ME))

    def chat():
        telegram.write("Are you there?", ME)
        until(lambda: "Done." in telegram.texts(ME))

    reader.talk(bot, "\n", chat, "", STOP)
    telegram.messages.clear()
    reader.run(f"harmless task status {task_in(reader.run(start))} --wait")
    assert "Done." in telegram.texts(ME)[-1]


@recipe("surfaces")
def test_a_standing_assistant(reader, telegram, block):
    def check_in():
        until(lambda: telegram.texts(ME))

    onboard, pulse, daemon = block.lines
    telegram.chats.add(ME)
    reader.model.then("You help a bakery.", "The flour is late.")
    answers = "called?", "Crumb", "do?", "Bread", "there?", "Owner", "sound?", "Warm"
    assert "crumb is now the default" in reader.talk(onboard, *answers)
    reader.run(pulse, "daily")
    make_due(reader)
    reader.talk(daemon, "http://", check_in, "", STOP)
    assert "The flour is late." in telegram.texts(ME)[0]
    assert "You help a bakery." in reader.sent


@recipe("assistant/reflect: pulse")
def test_the_pulse(reader, telegram, block):
    reader.own["CHAT_ID"] = str(ME)
    reader.follow(block, "daily 08:30", "every 4h", f"telegram:{ME}", "Stopped")


@recipe("assistant/reflect: $ harmless reflect")
def test_reflecting(reader, block):
    reader.run("harmless -p 'Deploy the site'")
    fact = {"text": "Deploys use the blue cluster.", "tags": ["ops"]}
    reader.model.then(json.dumps({"memories": [fact], "skills": []}))
    reader.follow(block, ("A number", "1"))


@recipe("assistant/daemon: harmless daemon\n")
def test_the_daemon(reader, block):
    def look():
        until(lambda: "running" in reader.run("harmless daemon status || true"))

    reader.follow(block, ("http://", look, "", STOP))


@recipe("assistant/daemon: unit systemd", "assistant/daemon: unit launchd")
def test_the_daemon_as_a_service(reader, block):
    for line in block.lines:
        # A service manager would act on this machine's real user.
        reader.run(line) if line.startswith(("mkdir", "harmless")) else reader.pass_over(line)
    unit = (reader.kit.home.parent / re.search(r"> ~/(\S+)", block.text)[1]).read_bytes()
    assert b"daemon" in unit
    assert b"ExecStart=" in unit or plistlib.loads(unit)["ProgramArguments"]


@recipe("assistant/identities")
def test_identities(reader, block):
    chat, write, connect = block.lines
    reader.talk(chat, *CHAT)
    reader.model.then(calls("write_file", path="workspace:trips/oslo.md", content="Socks"))
    reader.run(write)
    assert [path.read_text() for path in reader.kit.home.rglob("trips/oslo.md")] == ["Socks"]
    reader.pass_over(connect)  # It needs Google, and an identity that the reader has made.


@recipe("frontends/server: curl")
def test_the_api(reader, block):
    reader.setenv("HARMLESS_API_TOKEN", "invented-token-for-the-recipe")
    with reader.terminal("harmless serve") as terminal:
        reader.own["localhost:8420"] = terminal.wait_for(re.compile(r"127\.0\.0\.1:\d+(?=\D)"))[0]
        reader.follow(block, "Done.")
        terminal.press(STOP)
        terminal.wait_exit()
