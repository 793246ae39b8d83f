"""Large files and moves: undo never removes the last copy of anything."""

import os
import random

import pytest

from harmless_hookspecs import Output

LARGE = random.Random(0).randbytes(1000) * 21_000


def left(report):
    return {row["path"]: row["status"] for row in report["left"]}


@pytest.mark.parametrize(
    "script",
    [
        "mv data/big moved",
        "mkdir -p a/b; mv data a/b/c; echo new > data",
        "mv data/big t; rm -r data; mv t data",
        "mv data/big t; mv data/small data/big; mv t data/small",
        "mv data/big data/small; echo new > data/big",
    ],
)
async def test_a_large_file_is_moved_back_with_no_copy(kit, any_way, sh, undo, tree, store, script):
    inode = kit.write("data/big", LARGE).stat().st_ino
    kit.write("data/small", "small")
    before = tree()
    await sh(script)
    after = tree()
    assert (await undo())["left"] == []
    assert (tree(), (kit.project / "data/big").stat().st_ino) == (before, inode)
    assert not (store() / "large").exists()
    await undo(verb="redo")
    assert tree() == after


async def test_a_large_file_that_the_command_names(kit, any_way, undo, tree):
    kit.write("data.bin", LARGE)
    before = tree()
    for command in ("mv data.bin moved.bin", "rm data.bin"):
        assert not (await kit.call("run_shell", command=command)).is_error
        assert (await undo())["left"] == []
        assert tree() == before


@pytest.mark.parametrize("script", ["rm big", "echo x >> big; mv big b", "mv big b; : > b"])
async def test_a_traced_command_loses_no_large_file(kit, traced, sh, undo, tree, script):
    kit.write("big", LARGE)
    before = tree()
    await sh(script)
    after = tree()
    assert (await undo())["left"] == []
    assert tree() == before
    await undo(verb="redo")
    assert tree() == after


@pytest.mark.parametrize("script", ["cp big b; rm big", "mv big b; echo x >> b", "gzip big"])
async def test_what_may_be_the_rest_of_an_unsaved_file_stays(kit, sh, tree, script):
    kit.settings["undo.max_file_mb"] = 0.001
    kit.write("big", "x" * 2000)
    await sh(script)
    after = tree()
    assert await (await kit.session()).run_command("/undo --yes") == 1
    assert kit.events_of(Output)[-1].text.splitlines()[-1].startswith("Only partly undone")
    assert tree() == after


@pytest.mark.parametrize("size", [10, 2000])
async def test_a_moved_file_whose_place_is_taken_stays(kit, any_way, sh, undo, size):
    kit.settings["undo.max_file_mb"] = 0.001
    kit.write("a", "x" * size)
    await sh("mv a b")
    kit.write("a", "mine")
    assert left(await undo())["b"] == "blocked"
    assert [(kit.project / name).read_text() for name in "ab"] == ["mine", "x" * size]


async def test_an_ignored_folder_is_moved_back(kit, any_way, sh, undo, tree):
    for number in range(201):
        kit.write(f"app/node_modules/{number}", "precious")
    before = tree()
    await sh("mv app/node_modules packages; mv app web")
    assert (await undo())["left"] == []
    assert tree() == before


async def test_the_users_edits_go_back_with_a_moved_folder(kit, traced, sh, undo, tree):
    kit.write("d/f", "old\n")
    await sh("mv d e; echo agent > e/f")
    kit.write("e/f", "user\n"), kit.write("e/mine", "mine")
    report = await undo()
    assert (left(report), set(tree())) == ({"d/f": "overlap"}, {"d", "d/f", "d/mine"})
    await undo(f"{report['turn']} --force")
    assert (kit.project / "d/f").read_text() == "old\n"
    await undo(verb="redo")
    assert (kit.project / "e/f").read_text() == "user\n"


async def test_an_undo_that_fails_half_way_can_be_finished(
    kit, traced, sh, undo, tree, monkeypatch
):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    kit.write("d/f", "old"), kit.write("e/g", "old")
    before = tree()
    await sh("rm -r e; mv d e; echo agent > e/f")
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", refuse)
        assert set(left(await undo()).values()) == {"failed"}
    assert (await undo())["left"] == []
    assert tree() == before


async def test_a_large_file_that_undo_removes_comes_back(kit, traced, sh, undo, tree):
    kit.write("d/f", "old")
    await sh("head -c 9000000 /dev/zero > big")
    await undo()
    await undo(verb="redo")
    assert tree()["big"][2] == bytes(9_000_000)
