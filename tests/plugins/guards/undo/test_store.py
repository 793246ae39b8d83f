"""Limits, damage, pruning and snapshots."""

import asyncio
import errno
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from harmless_core import Harness
from harmless_hookspecs import HarmlessError, ToolStarted
from harmless_undo import carry_snapshot, diff_snapshots, drop_snapshot, take_snapshot


async def turns(kit):
    return json.loads(await kit.command("/checkpoints --project --json"))


@pytest.mark.parametrize(
    ("key", "value"), [("max_files", 3), ("max_workspace_mb", 0.01), ("timeout", 1e-9)]
)
async def test_past_a_limit_the_user_is_told_and_undo_refuses(
    kit, undo, refusal, store, key, value
):
    kit.settings |= {"permissions.mode": "accept-edits", "permissions.allow": ["Bash"]}
    kit.settings[f"undo.{key}"] = value
    for number in range(5):
        kit.write(f"{number}", os.urandom(100_000))
    await kit.call("write_file", path="older", content="x")
    kit.model.calls("write_file", path="saved", content="x")
    kit.model.calls("run_shell", command="sh -c '$0 0' rm").calls("run_shell", command="touch 1")
    kit.model.says("Done.")
    kit.answer("yes", "yes")
    await kit.ask()
    assert ["no checkpoint" in question.text for question in kit.questions].count(True) == 1
    (notice,) = kit.notices
    assert "No checkpoint was taken" in notice
    assert f"undo.{key}" in notice
    assert (store() / "contents-1.db").stat().st_size < 300_000
    assert "no complete checkpoint" in await refusal("/undo --yes")
    assert (kit.project / "saved").exists()
    await undo("--partial")
    assert not (kit.project / "saved").exists()
    assert (kit.project / "older").exists()


def alter_content(store):
    with closing(sqlite3.connect(store / "contents-1.db")) as database, database:
        database.execute("UPDATE blobs SET data = ? WHERE data = ?", (b"bad", b"first\n"))


@pytest.mark.parametrize(
    "damage",
    [
        alter_content,
        lambda store: (store / "contents-1.db").unlink(),
        lambda store: (store / "contents-1.db").write_bytes(b"rubbish" * 1000),
        lambda store: max((store / "turns").iterdir()).write_bytes(b""),
        lambda store: max((store / "turns").iterdir()).write_bytes(b"\x81\xa4name\xa1\xff"),
        lambda store: max((store / "turns").iterdir()).unlink(),
        shutil.rmtree,
    ],
)
async def test_damage_is_refused_and_later_turns_work(kit, sh, undo, refusal, tree, store, damage):
    await sh("echo first > f; echo older > older")
    await sh("echo second > f; echo new > a")
    after = tree()
    damage(store())
    message = await refusal("/undo --yes")
    assert "No file was changed" in message or "has no checkpoint" in message
    assert tree() == after
    await sh("rm f older")
    await undo()
    assert tree() == after


async def test_damaged_content_is_saved_afresh(kit, sh, undo, refusal, store):
    kit.write("f", "first\n")
    await sh("rm f")
    alter_content(store())
    await refusal("/undo --yes")
    kit.write("f", "first\n")
    await sh("rm f")
    await undo()
    assert (kit.project / "f").read_text() == "first\n"


async def test_a_call_with_no_checkpoint_needs_a_yes(kit, any_way, sh, refusal, store):
    kit.settings |= {"permissions.mode": "accept-edits", "permissions.allow": ["Bash"]}
    await sh("echo x > older")
    database = store() / "contents-1.db"
    aside = database.rename(store() / "aside")
    database.mkdir()
    assert "nobody is here" in (await kit.call("run_shell", command="touch newer")).text
    kit.answer("no")
    assert (await kit.call("write_file", path="newer", content="x")).is_error
    assert os.listdir(kit.project) == ["older"]
    assert "No checkpoint was taken" in str(kit.notices)
    kit.answer("yes")
    await sh("echo x > newer; echo y > newer")
    assert kit.questions[-1].person_only
    database.rmdir(), aside.rename(database)
    assert "could not be written" in await refusal("/undo --yes")
    assert "could not be written" not in str((await turns(kit))[1:])
    assert (kit.project / "older").exists()


async def test_always_approve_is_that_yes(kit, sh, refusal):
    kit.settings["undo.max_files"] = 1
    kit.write("a", ""), kit.write("b", "")
    await sh("touch made")
    assert "No checkpoint was taken" in str(kit.notices)
    assert not kit.questions
    await refusal("/undo --yes")


async def test_a_file_that_cannot_be_saved_is_not_removed(kit, traced, sh, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = kit.write("f", "precious")
    monkeypatch.setattr(os, "pwrite", full)
    result = await kit.call("run_shell", command="rm f; echo x > f")
    assert "No space left" in result.text and path.read_text() == "precious"
    assert len(kit.questions) == 1


async def test_the_order_of_turns_survives_a_clock_that_is_set_back(kit, sh, undo, monkeypatch):
    path, clock = kit.write("f", "0\n"), time.time_ns
    for number in (1, 2, 3):
        monkeypatch.setattr(time, "time_ns", lambda hours=number: clock() - hours * 3600 * 10**9)
        await sh(f"echo {number} > f")
        await kit.restart()
    for number, (verb, expected) in enumerate(
        zip(["undo"] * 3 + ["redo"] * 3, "210123", strict=True)
    ):
        monkeypatch.setattr(time, "time_ns", lambda hours=number: clock() - hours * 3600 * 10**9)
        await undo(verb=verb)
        assert path.read_text() == f"{expected}\n"


async def test_a_turn_with_checkpoints_off_is_not_passed_over(kit, sh, undo, refusal):
    await sh("echo x > older")
    await kit.command("/checkpoints OFF")
    await sh("echo x > newer")
    assert "Checkpoints are off" in await kit.command("/checkpoints")
    assert "checkpoints were off" in await refusal("/undo --yes")
    await kit.command("/checkpoints on")
    await sh("echo x > newest")
    await undo()
    assert sorted(os.listdir(kit.project)) == ["newer", "older"]


async def test_the_store_is_private_and_leaves_itself_out(kit, sh, undo, store):
    (await kit.session()).move(kit.home.parent)
    await sh("echo x > f")
    report = await undo()
    assert ([row["path"] for row in report["files"]], report["left"]) == (["f"], [])
    assert not any(
        path.stat().st_mode & 0o077 for path in [store(), *store().glob("*"), *store().glob("*/*")]
    )


async def test_the_stat_cache_sees_every_edit(kit, sh, undo):
    path = kit.write("d/f", "aaa")
    for content in ("bbb", "ccc"):
        await asyncio.sleep(0.05)
        await sh("true")
        await kit.restart()
        old = path.stat()
        path.write_text(content)
        os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
        await sh("rm d/f")
        await undo()
        assert path.read_text() == content


@pytest.mark.parametrize("limit", [{"undo.keep_turns": 2}, {"undo.max_store_mb": 0.5}])
async def test_pruning_spares_live_sessions_and_snapshots(kit, sh, undo, tree, store, limit):
    kit.settings |= limit
    path = kit.write("f", "snapshot")
    snapshot = await take_snapshot(kit.harness, kit.project)
    kit.write("live", "first")
    await sh("echo second > live")
    await kit.restart()
    only = ["shell", "permissions", "undo"]
    for _ in range(8):
        async with Harness(
            kit.project, home=kit.home, settings=kit.settings, plugins=[kit.model], only=only
        ) as other:
            session = await other.new_session()
            await session.call("run_shell", {"command": "head -c 300000 /dev/urandom > f"})
    assert len(await turns(kit)) <= 3
    assert (store() / "contents-1.db").stat().st_size < 1_500_000
    await undo()
    assert (kit.project / "live").read_text() == "first"
    now = await take_snapshot(kit.harness, kit.project)
    assert not (await carry_snapshot(kit.harness, now, snapshot, kit.project)).conflicts
    assert (set(tree()), path.read_text()) == ({"f"}, "snapshot")


async def test_snapshots_can_be_compared_restored_and_dropped(kit, tree):
    kit.write("a", "one\n"), kit.write("d/b", "b\n")
    before, first = tree(), await take_snapshot(kit.harness, kit.project)
    kit.write("a", "two\n"), kit.write("c", "c\n"), shutil.rmtree(kit.project / "d")
    second = await take_snapshot(kit.harness, kit.project)
    found = await diff_snapshots(kit.harness, first, second)
    changes = {each.path: each.change for each in found}
    assert changes == {"a": "changed", "c": "added", "d": "removed", "d/b": "removed"}
    assert found[0].patch.endswith("-one\n+two")
    await carry_snapshot(kit.harness, second, first, kit.project)
    assert tree() == before
    await drop_snapshot(kit.harness, first)
    with pytest.raises(HarmlessError, match="no snapshot"):
        await carry_snapshot(kit.harness, second, first, kit.project)


async def test_folders_that_swap_places_are_not_taken_for_each_other(kit, sh, undo, tree):
    """Files made within one tick of the clock have the same stamps."""
    for number in range(30):
        kit.write(f"en/{number}/f", "yes"), kit.write(f"fr/{number}/f", "oui")
    before = tree()
    await asyncio.sleep(0.05)
    await sh("mv en t; mv fr en; mv t fr")
    await undo()
    assert tree() == before


async def test_an_abort_during_the_first_scan_leaves_no_checkpoint(kit, sh, undo):
    for number in range(500):
        kit.write(f"d/{number}", str(number))
    session = await kit.session()
    stop = session.subscribe(lambda _, event: isinstance(event, ToolStarted) and session.abort())
    kit.model.calls("run_shell", command="touch never")
    assert (await kit.ask()).outcome == "aborted"
    stop()
    assert (await turns(kit), kit.notices, os.listdir(kit.project)) == ([], [], ["d"])
    await sh("rm -r d")
    await undo()
    assert len(os.listdir(kit.project / "d")) == 500


async def test_a_watched_workspace_misses_no_change(kit, sh, undo, tree, monkeypatch):
    monkeypatch.setattr("harmless_undo.scanning.WORTH_WATCHING", 0)
    for name in ("a/b/f", "c/d/f", "e/f"):
        kit.write(name, name)
    for script in (
        "echo x >> a/b/f",
        "chmod 700 c/d",
        "mv a t; mv c a; mv t c; echo x >> c/b/f",
        "ln a/b/f e/g; echo x >> e/g",
        "rm -r c; mkdir -p c/d; echo x > c/d/f",
        "echo x >> c/d/f",
    ):
        await sh("true")
        kit.write("a/b/f", f"the user's, before {script}")
        before = tree()
        await sh(script)
        await undo()
        assert tree() == before, script
