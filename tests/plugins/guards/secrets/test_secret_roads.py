"""Every way by which a secret could reach a model, a log or a frontend."""

import random
import string

import pytest

from fakes.plugins import plugin
from harmless_hookspecs import Note, Request, Section, UserMessage, replace
from harmless_subagents import run_agent

RANDOM = random.Random(17)


def invented(length=24):
    return "".join(RANDOM.choices(string.ascii_letters + string.digits * 3, k=length))


CLOUD, DATABASE, IN_FILE, TOKEN = invented(40), "Tr0ub4dor-horse", invented(), f"ghp_{invented(36)}"
PLANTED = CLOUD, DATABASE, IN_FILE, TOKEN
ALL = " ".join(PLANTED)
DOTENV = f"PORT=3000\nSTRIPE_KEY={IN_FILE}\n"


@pytest.fixture
async def kit(kit, monkeypatch):
    """Afterwards, no planted value may be in a request, an event or a file of Harmless's."""
    kit.enable("secrets", "read", "edit", "patch", "search", "shell", "permissions")
    kit.settings["permissions.mode"] = "always-approve"
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", CLOUD)
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{DATABASE}@db/shop")
    kit.write(".env", DOTENV)
    kit.write("notes.txt", f"found {ALL} here\n")
    yield kit
    await kit.stop()
    stored = [path.read_text(errors="replace") for path in kit.home.rglob("*") if path.is_file()]
    everything = repr([kit.model.requests, kit.events, stored])
    assert [secret for secret in PLANTED if secret in everything] == []


async def test_the_environment_keeps_its_names(kit):
    listed = (await kit.call("run_shell", command="printenv")).text
    assert "AWS_SECRET_ACCESS_KEY=[masked:AWS_SECRET_ACCESS_KEY]\n" in listed
    assert "DATABASE_URL=postgres://app:[masked:DATABASE_URL]@db/shop\n" in listed


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_file", {"path": ".env"}),
        ("grep", {"pattern": "STRIPE", "path": ".env"}),
        ("run_shell", {"command": "grep -r STRIPE ."}),
        ("replace", {"path": ".env", "old_string": "3000", "new_string": "4000"}),
    ],
)
async def test_a_dotenv_file_keeps_its_names(kit, tool, arguments):
    assert "STRIPE_KEY=[masked:STRIPE_KEY]" in repr(await kit.call(tool, **arguments))
    assert IN_FILE in (kit.project / ".env").read_text()


async def test_spilled_output(kit):
    await kit.call("run_shell", command='yes "$(cat notes.txt)" | head -2000')
    (spill,) = ((await kit.session()).folder / "shell").glob("*.log")
    assert spill.read_text().count("[masked:") == 8000


async def test_a_background_job(kit):
    started = await kit.call("run_shell", command="sleep 0.2; cat notes.txt", background=True)
    polled = await kit.call("shell_output", id="job1", timeout=10)
    assert (started.text + polled.text).count("[masked:") == 4


async def test_output_that_comes_a_byte_at_a_time(kit):
    command = 'while IFS= read -rn1 c; do printf %s "$c"; sleep 0.001; done < notes.txt'
    assert (await kit.call("run_shell", command=command)).text.count("[masked:") == 4


async def test_a_file_that_a_command_makes_and_prints(kit):
    command = "echo NEW_PASSWORD=$((6*7))-fetched-late > .env.local; cut -d= -f2 .env.local"
    assert (await kit.call("run_shell", command=command)).text.startswith("[masked:NEW_PASSWORD]")


async def test_a_prompt_is_masked_and_the_user_is_told(kit):
    kit.model.says("Noted.")
    await kit.ask(f"Use {ALL}")
    assert kit.model.requests[0].messages[-1].text.count("[masked:") == 4
    assert "The model gets it masked" in kit.notices[0]


async def test_notes_letters_titles_summaries_and_the_log(kit):
    session = await kit.session()
    kit.model.says("One.").says("Two.")
    await kit.ask()
    session.compact(f"So far {ALL}", 0)
    session.post(ALL)
    session.post(ALL, source="monitor")
    kit.harness.send(session.id, UserMessage(ALL, source="peer"))
    session.title = ALL
    kit.harness.log(ALL)
    await kit.ask()
    assert repr(kit.model.requests[-1]).count("[masked:token]") == 4


async def test_a_letter_that_waits_in_an_inbox(kit):
    kit.model.says("One.")
    await kit.ask()
    await (session := await kit.session()).close()
    kit.harness.send(session.id, UserMessage(ALL, source="peer"))
    (letter,) = (session.folder / "inbox").iterdir()
    assert letter.read_text().count("[masked:") == 4


async def test_a_side_request(kit):
    kit.model.says("Fine.")
    await (await kit.session()).complete(Request([UserMessage(ALL)], ALL))
    assert repr(kit.model.requests[0]).count("[masked:") == 8


async def test_what_a_plugin_adds_to_a_request(kit):
    def before_request(request):
        return replace(request, messages=(*request.messages, Note(ALL)))

    kit.add(plugin(before_request=before_request, register_context=lambda: [Section("a", ALL)]))
    kit.model.says("Fine.")
    await kit.ask()
    assert repr(kit.model.requests[0]).count("[masked:") == 8


async def test_skills_and_agents(kit):
    kit.enable("skills", "subagents")
    kit.write(".harmless/skills/deploy/SKILL.md", f"Deploy.\n\nUse {ALL}")
    kit.write(".harmless/agents/ops.md", f"Operate.\n\nUse {ALL}")
    kit.model.says("Loaded.").says("Operated.")
    await kit.ask("/deploy")
    await run_agent(await kit.session(), "Go.", agent="ops")
    assert all("[masked:token]" in repr(request) for request in kit.model.requests)


PATCH = "*** Begin Patch\n*** Delete File: .env\n*** Add File: .env\n+K={}\n*** End Patch"


@pytest.mark.parametrize("mask", ["[masked:STRIPE_KEY]", "[masked:token]"])
async def test_a_mask_is_never_written_back(kit, mask):
    await kit.call("read_file", path=".env")
    for tool, arguments in [
        ("write_file", {"path": ".env", "content": f"OTHER_KEY={mask}\n"}),
        ("replace", {"path": ".env", "old_string": "3000", "new_string": mask}),
        ("apply_patch", {"patch": PATCH.format(mask)}),
        ("run_shell", {"command": f"echo 'STRIPE_KEY={mask}' > .env"}),
    ]:
        assert "stands for a secret" in (await kit.call(tool, **arguments)).text
    assert (kit.project / ".env").read_text() == DOTENV


async def test_nor_after_a_resume_that_no_longer_knows_the_secret(kit, monkeypatch):
    seen = (await kit.call("read_file", path="notes.txt")).text
    assert "[masked:AWS_SECRET_ACCESS_KEY]" in seen
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    await kit.restart()
    result = await kit.call("write_file", path="notes.txt", content=seen.split()[2])
    assert "stands for a secret" in result.text


async def test_a_mask_may_be_spoken_of(kit):
    kit.enable("ask")
    kit.answer("It is.")
    result = await kit.call("ask_user", question="Is [masked:STRIPE_KEY] the live key?")
    assert not result.is_error
