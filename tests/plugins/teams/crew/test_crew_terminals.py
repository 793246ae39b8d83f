import random
import sys
from pathlib import Path

import pytest

from fakes.counterparts import counterpart
from harmless_crew.terminal import PROGRAMS
from harmless_crew.tmux import Tmux
from harmless_hookspecs import HarmlessError
from harmless_team import open_row
from harmless_team.sending import send_text

BUILD = "dev-build@starter"
STAND_IN = [sys.executable, "-S", str(Path(__file__).with_name("stand_in_agent.py"))]

needs_tmux = pytest.mark.usefixtures("tmux")


@pytest.fixture
def tmux():
    counterpart("tmux", "apt install tmux")


@pytest.fixture
def seat(crew, kit, monkeypatch):
    """The crew's socket is named after its temporary folder, so it is the test's own."""
    monkeypatch.setattr("harmless_crew.terminal._STILL_SECONDS", 0.1)
    monkeypatch.setattr("harmless_crew.terminal._SECONDS_BETWEEN_LOOKS", 0.05)
    kit.settings["permissions.allow"] = ["start_seat"]
    for runtime in ("claude", "codex", "pi"):
        kit.settings[f"crew.runtimes.{runtime}.command"] = STAND_IN
    return lambda runtime: kit.settings.update({f'crew.seats."{BUILD}".runtime': runtime})


def typed(kit):
    path = kit.project / "typed"
    return path.read_text().splitlines() if path.exists() else []


@needs_tmux
async def test_nothing_is_typed_while_a_question_shows(crew, kit, seat):
    seat("claude")
    question = kit.write("ask", "")
    crew.change(open_row, BUILD, "Greet\nyes\r1\x1b[A;")
    await crew.up()
    await crew.until(lambda: crew.state("build") == "asking")
    send_text(kit.harness, "starter", BUILD, "/exit", sender="ada")
    # The other seat's turn shows that the crew has gone round since.
    crew.change(open_row, "dev.review", "Check")
    await crew.until(lambda: crew.requests["review"] and crew.state("review") == "idle")
    screen = await kit.command("/crew attach starter --seat dev.build")
    assert "Do you want to proceed?" in screen
    assert "[crew]" not in screen

    question.unlink()
    await crew.until(lambda: len(typed(kit)) == 3 and crew.state("build") == "idle")
    assert typed(kit)[0].startswith("[crew] You are dev-build@starter")
    assert typed(kit)[1:] == [
        "[crew] /exit",
        r"[crew] Row 1 is open, for dev-build@starter: Greet yes\r1\x1b[A;",
    ]
    await crew.down()
    assert await Tmux(kit.harness, crew.folder).screen("dev-build") is None
    assert crew.occupant("build") == ""


@needs_tmux
async def test_a_shell_gets_a_row_as_a_comment(crew, kit, seat):
    seat("terminal")
    crew.change(open_row, BUILD, "a; touch ran\ntouch ran $(touch ran)")
    await crew.up()
    await crew.until(lambda: "row 1" in crew.folder.ledger().told[BUILD])
    await crew.until(lambda: crew.state("build") == "idle")
    assert "touch ran $(touch ran)" in await kit.command("/crew attach starter --seat dev.build")
    assert not (kit.project / "ran").exists()

    await Tmux(kit.harness, crew.folder).end()
    await crew.until(lambda: crew.state("build") == "failed")
    assert crew.state("review") == "idle"


@needs_tmux
async def test_a_terminal_that_outlived_a_kill_is_taken_up_and_told_nothing_twice(crew, kit, seat):
    seat("pi")
    tmux = Tmux(kit.harness, crew.folder)
    await tmux.start("dev-build", STAND_IN, kit.project)
    try:
        crew.change(open_row, BUILD, "Old")
        crew.change(open_row, BUILD, "New")
        ledger = crew.folder.ledger()
        ledger.told[BUILD] = {"briefing": 1, "row 1": 1}
        crew.folder.save(ledger)
        await crew.up()
        await crew.until(lambda: typed(kit) and crew.state("build") == "idle")
        assert typed(kit) == ["[crew] Row 2 is open, for dev-build@starter: New"]
        await crew.down()
    finally:
        await tmux.end()


async def test_a_program_that_no_rule_binds_needs_approval(crew, kit, seat):
    seat("codex")
    del kit.settings["permissions.allow"]
    with pytest.raises(HarmlessError, match="--allow start_seat"):
        await crew.run()


@pytest.mark.parametrize(
    "screen",
    [
        "│ Do you want to make this edit to a.py?\n│ \u276f 1. Yes\n│   2. No",
        "Would you like to run the following command?\n\n\u203a 1. Yes, proceed (y)\n" + "\n" * 40,
        "Allow this tool?\n>",
        "Replace a.txt (y/N) $",
        "[sudo] password for dev: ",
        "> \nPress enter to confirm or esc to cancel",
    ],
)
def test_questions_are_recognised(screen):
    assert PROGRAMS["claude"].asks(screen)


@pytest.mark.parametrize("screen", ["Building 50%", "$ echo 'open\n> ", "$ half typed", "name: "])
def test_a_shell_is_ready_only_at_an_empty_prompt(screen):
    assert not PROGRAMS["terminal"].is_ready(screen)
    assert PROGRAMS["terminal"].is_ready(f"{screen}\n$ \n\n")


def test_whatever_is_typed_is_one_short_line_with_no_keys_and_no_question():
    pieces = ["\n", "\r", "\t", "\x03", "\x1b[201~", "\u2028", "é" * 200, "proceed", "?", "[y/n]"]
    chance = random.Random(1)
    for _ in range(300):
        for program in PROGRAMS.values():
            line = program.line("".join(chance.choices(pieces, k=6)), "Read it.")
            assert line.startswith(program.prefix)
            assert line.isprintable()
            assert len(line.encode()) < 1024
            assert not program.asks(line)
