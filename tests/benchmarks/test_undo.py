"""What a step pays for undo: the same calls are timed with the plugin and without it."""

import statistics
import subprocess
import time

import pytest

from harmless_core import Harness

PLUGINS = ["shell", "permissions", "read", "edit", "sandbox"]
ROUNDS = 15


def make_repository(kit, files):
    """Twenty files of about 2 kB to a folder."""
    for number in range(files):
        folder = number // 20
        kit.write(f"p{folder // 50}/d{folder}/file{number}.py", f"value_{number} = 1234\n" * 100)
    kit.write(".gitignore", "*.log\nbuild/\n.env\n")
    subprocess.run(["git", "init", "-q"], cwd=kit.project, check=True)


def open_harness(kit, plugins):
    return Harness(
        kit.project, home=kit.home, settings=kit.settings, plugins=[kit.model], only=plugins
    )


async def timed(kit, session, tool, **arguments):
    kit.model.calls(tool, **arguments).says("Done.")
    began = time.perf_counter()
    await session.prompt("Go on.")
    elapsed = (time.perf_counter() - began) * 1000
    assert not session.messages[-2].is_error, session.messages[-2].text
    return elapsed


@pytest.mark.parametrize("mode", ["accept-edits", "always-approve"])
@pytest.mark.parametrize(("files", "target"), [(1000, 40), (50_000, 100)])
async def test_a_step(kit, report, files, target, mode):
    kit.settings["permissions.mode"] = mode
    way = "confined" if mode == "accept-edits" else "unconfined"
    make_repository(kit, files)
    shell = {"command": "echo $$ >> p0/d0/file0.py"}

    async def paid(tool, rounds=ROUNDS, **arguments):
        pairs = [
            await timed(kit, guarded, tool, **arguments) - await timed(kit, bare, tool, **arguments)
            for _ in range(rounds)
        ]
        return statistics.median(pairs)

    def add(measure, value, target=None):
        report(f"undo, {files:,} files, {way}: {measure}", value, "ms", target=target)

    async with open_harness(kit, PLUGINS) as plain:
        bare = await plain.new_session()
        await timed(kit, bare, "run_shell", **shell)
        async with open_harness(kit, [*PLUGINS, "undo"]) as harness:
            guarded = await harness.new_session()
            await timed(kit, guarded, "run_shell", command="pwd")  # Starts the sandbox.
            add("a step that only reads", await paid("read_file", path=".gitignore"))
            assert not (kit.home / "checkpoints").exists()
            add("the project's first shell step", await paid("run_shell", 1, **shell))
            add("a shell step that writes a file", await paid("run_shell", **shell), target)
        async with open_harness(kit, [*PLUGINS, "undo"]) as harness:
            guarded = await harness.new_session()
            await timed(kit, guarded, "run_shell", command="pwd")  # Starts the sandbox.
            add("a later run's first shell step", await paid("run_shell", 1, **shell))
            writes = [
                await timed(kit, guarded, "write_file", path=f"new{number}", content="x")
                - await timed(kit, bare, "write_file", path=f"other{number}", content="x")
                for number in range(ROUNDS)
            ]
            add("a step that writes a file by tool", statistics.median(writes))
            await timed(kit, guarded, "run_shell", command="echo spoilt > p0/d1/file20.py")
            assert await guarded.run_command("/undo --yes") == 0
            assert (kit.project / "p0/d1/file20.py").read_text() == "value_20 = 1234\n" * 100


async def test_a_confined_command_that_makes_and_removes_many_files(kit, report):
    kit.settings["permissions.mode"] = "accept-edits"
    make = "mkdir many; cd many; seq 20000 | split -l 1 -a 4; cd .."
    times = []
    for plugins in (PLUGINS, [*PLUGINS, "undo"]):
        async with open_harness(kit, plugins) as harness:
            session = await harness.new_session()
            lines = "touch first", make, "rm -r many"
            times.append([await timed(kit, session, "run_shell", command=it) for it in lines][1:])
    for what, bare, guarded in zip(("making", "removing"), *times, strict=True):
        report(f"undo: {what} 20,000 files confined, against no undo", guarded / bare, "x")
