import datetime
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

import harmless_prompt
from harmless_hookspecs import Note


@pytest.fixture(autouse=True)
def _prompt(kit):
    kit.enable("prompt")


async def next_request(kit):
    kit.model.says("Done.")
    assert (await kit.ask()).outcome == "done"
    return kit.model.requests[-1]


def notes(request):
    return [message for message in request.messages if isinstance(message, Note)]


async def test_says_whether_anybody_is_there_and_tells_of_a_change(kit):
    session = await kit.session()
    answerer, session.answerer = session.answerer, None
    assert "Nobody can answer" in (await next_request(kit)).system
    session.answerer = answerer
    assert "The user is here" in notes(await next_request(kit))[0].text


@pytest.mark.parametrize("attended", [True, False])
@pytest.mark.parametrize(
    ("mode", "allows"),
    [("ask", "Only reading"), ("accept-edits", "Edits in the"), ("always-approve", "Everything")],
)
async def test_says_what_the_mode_allows(kit, attended, mode, allows):
    kit.enable("permissions")
    kit.settings["permissions.mode"] = mode
    if not attended:
        (await kit.session()).answerer = None
    system = (await next_request(kit)).system
    assert f"Mode {mode}: {allows}" in system
    assert ("the rest is refused" in system) == (not attended and mode != "always-approve")


async def test_says_where_and_when_the_session_is(kit):
    system = (await next_request(kit)).system
    assert f"Working folder: {kit.project}\n" in system
    assert re.search(r"Today is \d{4}-\d\d-\d\d\.", system)
    assert os.uname().machine in system
    assert "no repository" in system


async def test_midnight_is_told_in_one_note(kit, monkeypatch):
    day = datetime.date(2030, 12, 31)
    monkeypatch.setattr(harmless_prompt, "date", SimpleNamespace(today=lambda: day))
    first = await next_request(kit)
    day = datetime.date(2031, 1, 1)
    await next_request(kit)
    last = await next_request(kit)
    assert "2030-12-31" in first.system
    assert last.system == first.system
    assert [note.text.splitlines()[-1] for note in notes(last)] == ["Today is 2031-01-01."]


async def test_a_move_is_told_in_a_note(kit):
    first = await next_request(kit)
    (await kit.session()).move(kit.write("sub/a", "").parent)
    last = await next_request(kit)
    assert last.system == first.system
    assert [note.section for note in notes(last)] == ["working folder"]
    assert notes(last)[0].text.endswith(f"{kit.project}/sub")


async def test_a_change_of_git_status_waits_for_a_compaction(kit):
    kit.settings["prompt.git_timeout"] = 30
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)
    first = await next_request(kit)
    kit.write("new.txt", "")
    session = await kit.restart()
    second = await next_request(kit)
    assert "no changes" in first.system
    assert (second.system, notes(second)) == (first.system, [])
    session.compact("Nothing happened.", 0)
    for _ in range(2):
        then, _, now = (await next_request(kit)).system.partition("Git when it was last summarised")
        assert "no changes" in then.partition("Git when this conversation began")[2]
        assert "?? new.txt" in now and "new.txt" not in then
        (await kit.restart()).compact("Still nothing.", 0)


ONE_TURN = """
import asyncio, sys
from harmless_core import Harness
from harmless_hookspecs import to_json

async def main():
    only = ["prompt", "instructions", "mock", "read", "edit", "search", "shell"]
    async with Harness(settings={"model": "mock"}, only=only) as harness:
        session = await (harness.resume_session() if sys.argv[1:] else harness.new_session())
        await session.prompt("Hello.")
        request = await session.next_request()
        for part in request.system, request.tools, *request.messages:
            print(to_json(part))

asyncio.run(main())
"""


async def test_a_resume_under_another_hash_seed_only_appends(kit):
    kit.write("AGENTS.md", " ".join(f"@{name}.md" for name in "abcdef"))
    for name in "abcdef":
        kit.write(f"{name}.md", name)
        kit.write(f".claude/rules/{name}.md", name)

    def turn(seed, *resume):
        # Noon in this zone, so that the two runs do not straddle midnight.
        zone = f"UTC{datetime.datetime.now(datetime.UTC).hour - 12:+}"
        environment = os.environ | {"PYTHONHASHSEED": seed, "TZ": zone}
        command = [sys.executable, "-c", ONE_TURN, *resume]
        return subprocess.check_output(command, cwd=kit.project, env=environment).splitlines()

    first, second = turn("1"), turn("2", "resume")
    assert b"rules/f.md" in first[0]
    assert second[: len(first)] == first
    assert len(second) == len(first) + 2
