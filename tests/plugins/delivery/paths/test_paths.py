import asyncio
import json
import os
import random
import shutil

import pytest

from fakes.plugins import install_echo
from harmless_core import Harness
from harmless_hookspecs import YES, Answer, OpenSession, Reply
from harmless_undo import snapshots


@pytest.fixture(autouse=True)
def _project(kit):
    kit.enable("paths", "undo", "permissions", "sessions")
    kit.write("a.txt", "1\n2\n3\n4\n5\n")


def tree(root):
    def entry(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.stat().st_mode, path.is_file() and path.read_bytes()

    return {str(path.relative_to(root)): entry(path) for path in root.rglob("*")}


def text(kit, name="a.txt"):
    return (kit.project / name).read_text()


async def run(kit, line):
    return await (await kit.session()).run_command(line)


async def names(kit):
    return ["*" * p["current"] + p["name"] for p in json.loads(await kit.command("/paths --json"))]


def shown(kit):
    return kit.harness.live_sessions[kit.events_of(OpenSession)[-1].session_id]


async def two_tries(kit):
    await kit.command("/path fork b")
    kit.write("a.txt", "B\n2\n3\n4\n5\n")
    kit.write("new/b.txt", "b\n")
    await kit.command("/path switch main")
    kit.write("a.txt", "1\n2\n3\n4\nM\n")


async def test_the_conversation_and_the_files_branch_together(kit):
    kit.model.says("One.").says("Two.").says("Three.")
    await kit.ask("shared")
    await kit.command("/path fork Try")
    forked = shown(kit)
    await forked.prompt("only here")
    kit.write("a.txt", "tried")
    await kit.command("/path switch MAIN")
    assert ([turn.prompt for turn in shown(kit).turns], text(kit)[0]) == (["shared"], "1")
    await kit.restart()
    assert await names(kit) == ["*main", "Try"]
    await kit.command("/path switch try")
    assert [turn.prompt for turn in shown(kit).turns] == ["shared", "only here"]
    assert text(kit) == "tried"
    await kit.ask("in the wrong conversation")
    assert "on the path 'main', but the files are those of 'Try'" in kit.notices[-1]


async def test_diff_shows_files_only(kit):
    await two_tries(kit)
    assert await kit.command("/path diff b --stat") == "changed  a.txt\nadded    new/b.txt"
    assert "-M\n+5" in await kit.command("/path diff b")
    assert "-5\n+M" in await kit.command("/path diff b main")


async def test_pick_asks_and_can_be_taken_back(kit):
    await two_tries(kit)
    before = tree(kit.project)
    assert "+B" in await kit.command("/path pick b --dry-run")
    kit.answer("no")
    assert (await run(kit, "/path pick b"), await run(kit, "/path pick b")) == (1, 4)
    assert tree(kit.project) == before
    await kit.command("/path pick b --yes")
    assert (text(kit), text(kit, "new/b.txt")) == ("B\n2\n3\n4\n5\n", "b\n")
    await kit.command("/path pick main-before-pick --yes")
    assert tree(kit.project) == before


async def test_merging_keeps_both_sides_or_changes_nothing(kit):
    await two_tries(kit)
    kit.write("a.txt", "M\n2\n3\n4\n5\n")
    assert await run(kit, "/path pick b --merge --yes") == 1
    assert ("a.txt" in kit.notices[-1], os.listdir(kit.project)) == (True, ["a.txt"])
    kit.write("a.txt", "1\n2\n3\n4\nM\n")
    await kit.command("/path pick b --merge --yes")
    assert (text(kit), text(kit, "new/b.txt")) == ("B\n2\n3\n4\nM\n", "b\n")


async def test_an_edit_while_pick_asks_is_kept(kit):
    async def edit_and_agree(*_):
        kit.write("late.txt", "late")
        return Answer(YES)

    await two_tries(kit)
    (await kit.session()).answerer = edit_and_agree
    await kit.command("/path pick b")
    assert (text(kit)[0], text(kit, "late.txt")) == ("B", "late")


async def test_drop_asks_and_frees_the_snapshots(kit):
    await two_tries(kit)
    assert (await run(kit, "/path drop main"), await run(kit, "/path drop b")) == (2, 4)
    await kit.command("/path drop b --yes")
    await kit.command("/path drop main")
    assert (await names(kit), text(kit)[-2]) == ([], "M")
    (folder,) = kit.harness.data_dir.glob("checkpoints/*/snapshots")
    assert not os.listdir(folder)


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("fork ../x", 2, "cannot name"),
        ("fork ''", 2, "cannot name"),
        ("fork MAIN", 2, "already"),
        ("switch mian", 2, "Did you mean 'main'"),
        ("pick b", 2, "You are on b"),
    ],
)
async def test_bad_input_changes_nothing(kit, line, code, words):
    await kit.command("/path fork b")
    assert (await run(kit, f"/path {line}"), await names(kit)) == (code, ["main", "*b"])
    assert words in kit.notices[-1]


async def test_the_limit_and_a_damaged_list(kit):
    kit.settings["paths.max_paths"] = 2
    await kit.command("/path fork")
    assert (await run(kit, "/path fork"), "max_paths" in kit.notices[-1]) == (1, True)
    (file,) = kit.harness.data_dir.glob("paths/*/*.json")
    file.write_text("{")
    assert (await run(kit, "/path switch main"), str(file) in kit.notices[-1]) == (1, True)
    kit.model.says("Fine.")
    assert (await kit.ask()).outcome == "done"


async def test_a_file_too_large_to_save_is_never_removed_or_overwritten(kit):
    kit.settings["undo.max_file_mb"] = 0.001
    await kit.command("/path fork b")
    kit.write("data/big", "x" * 2000)
    assert "data/big" in await kit.command("/path switch main")
    await kit.command("/path switch b")
    kit.write("a.txt", "y" * 2000)
    assert (await run(kit, "/path switch main"), await names(kit)) == (1, ["main", "*b"])
    await kit.command("/path switch main --force")
    assert (text(kit), text(kit, "data/big")) == ("y" * 2000, "x" * 2000)


async def test_a_switch_that_is_cut_short_loses_neither_path(kit, monkeypatch):
    def half(contents, actions):
        actions = list(actions)
        real(contents, actions[:1])
        return dict.fromkeys((action.path for action in actions[1:]), "No space left on device")

    await two_tries(kit)
    main, real = tree(kit.project), snapshots.apply
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "apply", half)
        assert await run(kit, "/path switch b") == 1
    kit.write("after.txt", "after")
    await kit.command("/path switch main")
    assert tree(kit.project) == main
    await kit.command("/path switch b")
    assert text(kit, "new/b.txt") == "b\n"
    await kit.command("/path switch recovered")
    assert text(kit, "after.txt") == "after"


async def test_no_switch_under_a_turn_or_to_a_session_open_elsewhere(kit):
    began, go_on = asyncio.Event(), asyncio.Event()

    async def slow(_):
        began.set()
        await go_on.wait()
        return Reply("Done.")

    await two_tries(kit)
    await kit.restart()
    other_id = json.loads(await kit.command("/paths --json"))[1]["session_id"]
    kit.model.then(slow)
    settings = {"model": "scripted/model", "sessions.titles": False}
    async with Harness(
        kit.project, home=kit.home, settings=settings, plugins=[kit.model], only=["sessions"]
    ) as other:
        session = await other.resume_session(other_id)
        assert await run(kit, "/path switch b") == 1
        turn = asyncio.create_task(session.prompt("Work."))
        await began.wait()
        assert await run(kit, "/path pick b --yes") == 1
        assert "A turn is running" in kit.notices[-1]
        go_on.set()
        await turn
    assert (await names(kit), text(kit)[0]) == (["*main", "b"], "1")


async def test_a_path_outlives_its_session(kit):
    await two_tries(kit)
    await kit.restart()
    kit.harness.delete_session(json.loads(await kit.command("/paths --json"))[1]["session_id"])
    await kit.command("/path switch b")
    assert (text(kit)[0], shown(kit).turns) == ("B", [])


def scramble(root, rng):
    path = root / rng.choice(
        ["a.txt", "d", "d/e", "d/e/f", ".env", "sp ace", os.fsdecode(b"\xc3\xa9")]
    )
    if any(p.is_symlink() or p.is_file() for p in path.parents if root in p.parents):
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    match rng.randrange(6):
        case 0:
            path.symlink_to(rng.choice(["nowhere", "../nowhere"]))
        case 1:
            path.mkdir()
        case 2 | 3 | 4:
            path.write_bytes(rng.choice([b"", b"a\r\n", rng.randbytes(4)]))
            path.chmod(rng.choice([0o644, 0o755, 0o400]))


@pytest.mark.parametrize("seed", range(5))
async def test_switching_never_loses_a_change(kit, seed):
    rng, expected, current = random.Random(seed), {}, "main"
    kit.write(".gitignore", ".env\nd/\n")
    for step in range(25):
        for _ in range(rng.randrange(4)):
            scramble(kit.project, rng)
        expected[current] = tree(kit.project)
        other = rng.choice(sorted(expected))
        if step == 0 or (len(expected) < 4 and rng.random() < 0.2):
            await kit.command(f"/path fork p{step}")
            expected[current := f"p{step}"] = tree(kit.project)
        elif other != current and rng.random() < 0.3:
            done = json.loads(await kit.command(f"/path pick {other} --yes --json"))
            if done["applied"]:
                expected[done["kept"]] = expected[current]
            expected[current] = expected[other]
        else:
            await kit.command(f"/path switch {(current := other)}")
        assert tree(kit.project) == expected[current]
    for name, files in expected.items():
        await kit.command(f"/path switch {name}")
        assert tree(kit.project) == files


def test_headless_and_continue_follows_the_current_path(kit):
    install_echo(kit)
    assert kit.run("-p", "/path fork b").returncode == 0
    kit.write("a.txt", "tried")
    done = kit.run("path", "switch", "main", "--json")
    assert text(kit)[0] == "1", done.stderr
    assert kit.harness.stored_sessions()[0].id == json.loads(done.stdout)["session_id"]
