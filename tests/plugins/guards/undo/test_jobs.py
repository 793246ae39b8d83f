"""A job and the calls beside it may change the same files."""

import asyncio

import pytest

from harmless_undo import journal

WAIT = "until [ -e {0} ]; do sleep 0.01; done"


@pytest.fixture
def turn(kit, traced):
    """Runs a job's line and then the later calls, in one turn."""

    async def run(job, *later):
        kit.write("../job.sh", job)
        kit.model.calls("run_shell", command="sh ../job.sh", background=True)
        for number, call in enumerate(later):
            if isinstance(call, str):
                kit.write(f"../{number}.sh", call)
                call = "run_shell", {"command": f"sh -e ../{number}.sh"}
            kit.model.calls(call[0], **call[1])
        kit.model.says("Done.")
        await kit.ask()
        assert not any(result.is_error for result in kit.results), kit.results

    kit.write("f", "old\n"), kit.write("src/a", "a\n")
    return run


@pytest.mark.parametrize("traced", ["landlock"], indirect=True)
@pytest.mark.parametrize("rest", ["", "sleep 60"], ids=["ends", "goes on"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("echo junk > f", "echo old > f"),
        ("echo junk > f", "echo more >> f"),
        ("echo log > log", "rm log"),
        ("rm f", "echo new > f"),
        ("mkdir out; echo 1 > out/x", "mv out dist"),
        ("echo junk > src/a", "mv src lib"),
        ("mv src lib", "echo junk > lib/a"),
    ],
)
@pytest.mark.parametrize("job_first", [True, False])
async def test_changes_go_back_in_their_order(turn, undo, tree, first, second, rest, job_first):
    before = tree()
    one = f"{WAIT.format('$TMPDIR/go')}; {first}; sleep 0.05; touch $TMPDIR/one"
    two = f"{WAIT.format('$TMPDIR/one')}; {second}; sleep 0.05; touch $TMPDIR/two"
    job, call = (one, two) if job_first else (two, one)
    await turn(f"{job}; {rest}", f"touch $TMPDIR/go; {call}; {WAIT.format('$TMPDIR/two')}; : > z")
    assert (await undo())["left"] == []
    assert tree() == before


async def test_a_file_tool_follows_a_job(turn, undo, tree):
    before = tree()
    await turn(
        "sleep 0.1; echo junk > f; touch $TMPDIR/one; sleep 60",
        WAIT.format("$TMPDIR/one"),
        ("read_file", {"path": "f"}),
        ("write_file", {"path": "f", "content": "new\n"}),
    )
    assert (await undo())["left"] == []
    assert tree() == before


async def test_a_log_that_the_turn_removed_does_not_come_back(turn, undo, tree, monkeypatch):
    monkeypatch.setattr(journal, "_SOON", 0)
    before = tree()
    server = "exec > log; sleep 0.1; echo up; touch $TMPDIR/one; sleep 60"
    await turn(server, WAIT.format("$TMPDIR/one"), ("shell_kill", {"id": "job1"}), "rm log; : > z")
    assert (await undo())["left"] == []
    assert tree() == before


async def test_a_later_turn_follows_a_job(kit, turn, sh, undo, tree, until):
    before = tree()
    await turn("sleep 0.1; echo junk > f; sleep 60")
    await until(lambda: (kit.project / "f").read_text() == "junk\n")
    await asyncio.sleep(0.05)
    await sh("echo old > f")
    assert [(await undo())["left"] for _ in range(2)] == [[], []]
    assert tree() == before
