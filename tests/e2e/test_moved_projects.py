"""A project that is renamed or moved keeps its data, and no other folder gets it."""

import json
import re
import shutil
import subprocess
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from samples.moving import unpack

from harmless_core import Harness, NewerFormat, projects
from harmless_core.cli.adopt import adopt
from harmless_core.commands import run_command
from harmless_core.identity import identify
from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, StateKey
from harmless_permissions.grants import change_saved, saved_rules
from harmless_tasks import queue_task
from harmless_worktree import named_checkout

PLACES = StateKey[dict[str, str]]("test.places", dict[str, str], dict)


def git(folder, *words):
    return subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True).stdout


@pytest.fixture
def kit(kit):
    kit.project = kit.project / "app"
    kit.write("a.txt", "one")
    for words in (["init"], ["add", "."], ["commit", "-m", "One"]):
        git(kit.project, *words)
    if not identify(kit.project).born:
        pytest.skip("This file system does not say when a folder was made.")
    return kit


@pytest.fixture
def other_volume(kit):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == kit.home.stat().st_dev:
        pytest.skip("There is no second file system.")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def opened(kit, folder):
    return Harness(folder, home=kit.home, only=())


def key(kit, folder, saying=None):
    found = (harness := opened(kit, folder)).project_key
    assert saying is None or re.search(saying, "\n".join(harness.warnings))
    return found


async def move(kit, name="shop"):
    await kit.stop()
    kit.project = Path(shutil.move(kit.project, kit.project.parent / name))
    return kit.project


async def resume(kit, reference=None):
    kit._session = kit._watch(await kit.harness.resume_session(reference))
    return kit._session


async def run_adopt(kit, folder):
    said = []
    context = CommandContext(kit.harness, None, said.append, None)
    assert await run_command(adopt, "adopt", [str(folder), "--yes"], context) == 0
    return "\n".join(said)


@pytest.mark.parametrize("how", ["renamed", "parent", "volume"])
async def test_sessions_checkpoints_memory_and_the_rest_follow(kit, request, how):
    kit.enable("edit", "read", "undo", "memory", "permissions", "paths", "schedule", "tasks")
    kit.enable("sessions", "secrets")
    old = kit.project
    kit.write(".env", "KEY=invented-value-1234")
    kit.answer("always")
    await kit.call("write_file", path="b.txt", content="two")
    for line in (
        "/remember Deploy from blue",
        "/path fork other",
        "/schedule add 'every 1h' Look --id look",
        "/secrets share .env",
    ):
        await kit.command(line)
    first = kit.harness.stored_sessions()[0].id
    if how == "parent":
        await kit.stop()
        kit.project = old.parent.rename(old.parent.with_name("work")) / "app"
    else:
        await move(kit, request.getfixturevalue("other_volume") / "x" if how == "volume" else "x")

    if how == "volume":
        with pytest.raises(ConfigError, match=f"harmless adopt {old}"):
            await resume(kit)
        await run_adopt(kit, old)
        await kit.stop()
    assert (await resume(kit)).id == first
    assert how == "volume" or any(f"was at {old}" in notice for notice in kit.notices)
    listed = opened(kit, kit.home).stored_sessions(all_projects=True)
    assert {each.cwd for each in listed} == {str(kit.project)}
    assert "Deploy from blue" in await kit.command("/memory")
    assert "other" in await kit.command("/path list")
    assert f"in {kit.project}" in await kit.command("/schedule list")
    assert str(kit.project / ".env") in await kit.command("/secrets list --json")
    await kit.command("/undo --yes")
    assert not (kit.project / "b.txt").exists()
    await kit.command("/redo --yes")
    assert (kit.project / "b.txt").read_text() == "two"
    assert not old.exists()
    await kit.call("read_file", path="b.txt")
    assert not (await kit.call("write_file", path="b.txt", content="three")).is_error
    assert len(kit.questions) == 1
    told = [each.text for each in kit.model.requests[-1].messages]
    assert sum(f"folder is now {kit.project}" in text for text in told) == 1


async def test_paths_in_state_follow_through_moves_rewinds_and_forks(kit):
    old, session = kit.project, await kit.session()
    session.state(PLACES).set({f"{old}/a": str(old), "beside": f"{old}-2"})
    for _ in range(2):
        kit.model.says("Yes.")
        await kit.ask()
    for name in ("b", "app", "c"):
        new = await move(kit, name)
        session = await resume(kit, session.id)
    expected = {f"{new}/a": str(new), "beside": f"{old}-2"}
    assert session.state(PLACES).get() == expected
    assert (await session.fork(session.turns[1].id)).state(PLACES).get() == expected
    session.rewind(session.turns[1].id)
    assert session.state(PLACES).get() == expected
    assert f"is now {new}" in session.messages[-1].text


async def test_a_session_in_a_worktree_keeps_its_uncommitted_work(kit):
    kit.enable("worktree")
    await kit.command("/worktree enter fix")
    kit.model.says("Yes.")
    await kit.ask()
    checkout = (await kit.session()).cwd
    (checkout / "draft.txt").touch()
    new = await move(kit)
    session = await resume(kit)
    assert b"draft.txt" in git(session.cwd, "status", "--short")
    assert "fix" in await kit.command("/worktree list")
    await kit.command("/worktree exit")
    assert session.cwd == new


def test_no_copy_or_clone_gets_the_data_even_once_the_original_is_gone(kit, other_volume):
    own, here = key(kit, kit.project), kit.project.parent
    shutil.copytree(kit.project, other_volume / "copy")
    assert key(kit, other_volume / "copy") != own
    shutil.copytree(kit.project, here / "copy")
    shutil.copytree(kit.project, other_volume / "later")
    git(here, "clone", "app", str(other_volume / "clone"))
    renamed = kit.project.rename(here / "renamed")
    assert key(kit, other_volume / "later") != own
    shutil.rmtree(renamed)
    for folder in (other_volume / "copy", other_volume / "clone", here / "copy"):
        assert key(kit, folder) != own


def test_a_folder_that_reuses_the_inode_gets_nothing(kit):
    own, record = key(kit, kit.project), next(kit.home.glob("projects/*.json"))
    shutil.rmtree(kit.project)
    (new := kit.project.with_name("new")).mkdir()
    stored = json.loads(record.read_text())
    stored["identity"]["inode"] = new.stat().st_ino
    record.write_text(json.dumps(stored))
    assert key(kit, new) != own


def test_a_backup_on_another_file_system_is_told_and_takes_nothing(kit, other_volume):
    own, old = key(kit, kit.project), kit.project
    backup = shutil.copytree(old, other_volume / "backup")
    (old.parent / "work").mkdir()
    new = old.rename(old.parent / "work/app")
    assert key(kit, backup, f"looks like the project .*harmless adopt {old}") != own
    assert key(kit, new) == own


@pytest.mark.parametrize("first", ["old path", "new path"])
def test_a_new_clone_at_the_old_path_starts_afresh(kit, first):
    own, old = key(kit, kit.project), kit.project
    new = old.rename(old.with_name("app.bak"))
    git(old.parent, "clone", "app.bak", "app")
    keys = {each: key(kit, each) for each in ([old, new] if first == "old path" else [new, old])}
    assert keys[new] == own != keys[old]
    assert {each: key(kit, each) for each in keys} == keys


def test_folders_that_swap_names_or_leave_a_link_keep_their_own(kit):
    a, b, c = (kit.project.with_name(name) for name in "abc")
    a.mkdir(), b.mkdir()
    keys = key(kit, a), key(kit, b)
    a.rename(c), b.rename(a), c.rename(b)
    assert (key(kit, b), key(kit, a)) == keys
    a.rename(c), a.symlink_to(c)
    assert key(kit, a) == key(kit, c) == keys[1]


def test_a_project_that_is_cloned_again_in_place_keeps_its_data(kit):
    own, here = key(kit, kit.project), kit.project.parent
    (here / "far").mkdir()
    away = kit.project.rename(here / "far/app")
    git(here, "clone", "far/app", "app")
    assert key(kit, kit.project) == own
    assert (harness := opened(kit, away)).project_key != own
    assert f"harmless adopt {kit.project}" in harness.warnings[0]


def test_starts_at_once_agree(kit):
    own, old = key(kit, kit.project), kit.project
    new = old.rename(old.with_name("new"))
    old.mkdir()
    with ThreadPoolExecutor(8) as pool:
        keys = list(
            pool.map(lambda at: projects.Projects(kit.home).open(at)[0].key, [new, old] * 8)
        )
    assert set(keys[::2]) == {own}
    assert len(set(keys[1::2]) - {own}) == len(set(keys[1::2])) == 1


@pytest.mark.parametrize("writes", [0, 1])
def test_a_kill_in_mid_move_loses_nothing(kit, monkeypatch, writes):
    own, write, done = key(kit, kit.project), projects.write_private, []
    new = kit.project.rename(kit.project.with_name("new"))

    def dying(*arguments):
        if len(done) == writes:
            raise SystemExit
        done.append(write(*arguments))

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(projects, "write_private", dying)
        key(kit, new)
    assert key(kit, new) == own


def test_an_ordinary_start_lists_and_writes_nothing(kit, monkeypatch):
    own = key(kit, kit.project)
    new = kit.project.rename(kit.project.with_name("new"))
    key(kit, new)
    kit.write(new / "more.txt", "")
    monkeypatch.delattr(projects.Projects, "locked")
    assert key(kit, new) == own


def test_a_damaged_record_is_made_again_and_a_newer_one_is_left(kit):
    own, record = key(kit, kit.project), next(kit.home.glob("projects/*.json"))
    new = kit.project.rename(kit.project.with_name("new"))
    key(kit, new)
    record.write_text("{")
    assert key(kit, new) == own
    record.write_text('{"version": 2}')
    with pytest.raises(NewerFormat):
        key(kit, new)
    assert record.read_text() == '{"version": 2}'


@pytest.mark.parametrize("seen", [True, False], ids=["upgraded first", "moved first"])
async def test_a_project_of_the_first_release(kit, seen):
    shutil.rmtree(kit.project)
    kit.project = old = kit.project.parent
    unpack(Path(__file__).parents[1] / "samples/0.1.0", kit)
    kit.enable("undo", "memory")
    before = [await kit.command(line) for line in ("/memory", "/checkpoints --project")]
    await kit.stop()
    shutil.rmtree(kit.home / "projects")
    if seen:
        key(kit, kit.home)  # A start in any folder will do.
    await move(kit)
    if not seen:
        with pytest.raises(ConfigError, match=f"harmless adopt {old}"):
            await resume(kit)
        await run_adopt(kit, old)
        await kit.stop()
    await resume(kit, "menu")
    assert [await kit.command(line) for line in ("/memory", "/checkpoints --project")] == before
    assert json.loads(await kit.command("/undo --project --yes --json"))["files"]
    assert not old.exists()


async def test_a_first_release_turn_is_not_undone_in_a_copy_when_the_record_is_lost(kit):
    def files(folder):
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    shutil.rmtree(kit.project)
    kit.project = old = kit.project.parent
    unpack(Path(__file__).parents[1] / "samples/0.1.0", kit)
    kit.enable("undo")
    key(kit, old)
    key(kit, new := await move(kit))
    before = files(new), files(shutil.copytree(new, old))
    for record in kit.home.glob("projects/*.json"):
        record.write_text("")
    await kit.command("/undo --project --yes")
    assert files(new) != before[0]
    assert files(old) == before[1]


async def test_both_ways_to_a_session_whose_folder_is_gone_work(kit):
    kit.enable("memory")
    kit.model.says("Old.").says("New.")
    await kit.ask()
    await kit.command("/remember Deploy from blue")
    stray, old = (await kit.session()).id, kit.project
    await kit.stop()
    kit.project = shutil.copytree(old, old.with_name("copy"))
    with pytest.raises(ConfigError, match="Resume it there"):
        await resume(kit, stray)
    shutil.rmtree(old)
    with pytest.raises(ConfigError, match=f"adopt {old}`\n.*--resume {stray} --fork-session"):
        await resume(kit, stray)
    copy = await kit.harness.resume_session(stray, as_id=str(uuid.uuid4()))
    assert copy.transcript[-1].text == "Old."
    assert f"is now {kit.project}" in copy.messages[-1].text
    await kit.command("/remember Also this")
    await kit.stop()
    said = await run_adopt(kit, old)
    assert "Also this" in "".join(p.read_text() for p in Path(said.split()[-1]).rglob("*.md"))
    await kit.stop()
    assert {each.id for each in kit.harness.stored_sessions()} == {stray, copy.id}
    assert "Deploy from blue" in await kit.command("/memory")


def put_far_away(folder):
    (far := folder.with_name("archive")).mkdir()
    return folder.rename(far / folder.name)


async def test_a_worktree_commits_to_the_moved_project_and_not_to_its_copy(kit):
    kit.enable("worktree")
    await kit.command("/worktree enter fix")
    kit.model.says("Yes.")
    await kit.ask()
    old, new = kit.project, await move(kit)
    shutil.copytree(new, old)
    git((await resume(kit)).cwd, "commit", "--allow-empty", "-m", "Mine")
    assert b"Mine" in git(new, "log", "harmless/fix")
    assert b"Mine" not in git(old, "log", "harmless/fix")
    await kit.stop()
    kit.project = old
    with pytest.raises(HarmlessError, match="not a worktree of this repository"):
        await named_checkout(kit.harness, "fix")


def test_a_project_that_is_restored_in_place_still_follows(kit):
    own, old = key(kit, kit.project), kit.project
    subprocess.run(
        "tar --format=posix -cf p.tar app && rm -rf app && tar xf p.tar",
        shell=True,
        check=True,
        cwd=old.parent,
    )
    assert key(kit, old) == own
    assert key(kit, old.rename(old.with_name("renamed"))) == own


@pytest.mark.parametrize("name", ["short", "語" * 30])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("")])
def test_a_lost_record_gives_nothing_to_a_folder_at_a_former_path(kit, harm, name):
    first = kit.project.rename(kit.project.with_name(name))
    own = key(kit, first)
    kit.write(kit.home / "sessions" / own / "id/summary.json", json.dumps({"cwd": str(first)}))
    key(kit, second := first.rename(first.with_name("second")))
    key(kit, third := second.rename(first.with_name("third")))
    for record in kit.home.glob("projects/*.json"):
        harm(record)
    for folder in (first, second):
        assert key(kit, shutil.copytree(third, folder)) != own
    assert key(kit, third) == own
    assert opened(kit, third).former_folders[0] == first  # Where 0.1.0's checkpoints point.


@pytest.mark.parametrize("how", ["moved", "replaced", "made again"])
async def test_nothing_is_changed_or_run_once_the_folder_has_gone(kit, how):
    kit.enable("edit", "shell", "undo", "permissions")
    kit.answer("yes", "yes", "yes")
    await kit.call("write_file", path="b.txt", content="two")
    old = kit.project
    shutil.rmtree(old) if how == "made again" else old.rename(old.with_name("new"))
    if how != "moved":
        kit.write("b.txt", "two")
    before = sorted(old.parent.rglob("*"))
    for result in (
        await kit.call("write_file", path="src/second.txt", content=""),
        await kit.call("run_shell", command="touch third.txt"),
    ):
        assert result.is_error
        assert "run `harmless -c` where the project is now" in result.text
    assert await (await kit.session()).run_command("/undo --yes") == 1
    assert "moved, removed or replaced" in kit.notices[-1]
    assert sorted(old.parent.rglob("*")) == before


@pytest.mark.parametrize("leave", [put_far_away, shutil.rmtree])
@pytest.mark.parametrize("adopted", [False, True])
async def test_data_that_a_folder_found_at_its_path_stays_there(kit, leave, adopted):
    kit.enable("edit", "undo")
    kit.answer("yes")
    await kit.call("write_file", path="b.txt", content="two")
    own, old = kit.harness.project_key, kit.project
    await kit.stop()
    leave(old)
    kit.write("b.txt", "two")
    assert key(kit, old, "Another folder was at") == own
    kit.write("c.txt", "")
    assert key(kit, old, r"\A\Z") == own
    assert await (await kit.session()).run_command("/undo --project --yes") == 1
    assert "made in another folder" in kit.notices[-1]
    await kit.stop()
    if adopted:
        await run_adopt(kit, old)
    new = await move(kit)
    assert (key(kit, new, None if adopted else f"harmless adopt {old}") == own) == adopted
    assert opened(kit, kit.home).locate(str(old), own) == str(new if adopted else old)
    if adopted:
        await kit.command("/undo --project --yes")
    assert (new / "b.txt").exists() != adopted


def test_a_project_that_was_put_into_a_new_folder_of_its_name_keeps_its_data(kit):
    own, old = key(kit, kit.project), kit.project
    aside = old.rename(old.with_name("aside"))
    old.mkdir()
    inner = aside.rename(old / "inner")
    assert key(kit, old, f"is now at {inner}") != own
    assert key(kit, inner) == own


@pytest.mark.parametrize("original_first", [False, True])
async def test_a_new_clone_is_told_where_the_data_went(kit, original_first):
    kit.model.says("Yes.")
    await kit.ask()
    session, old = (await kit.session()).id, kit.project
    await kit.stop()
    aside = old.rename(old.with_name("app.old"))
    git(old.parent, "clone", "app.old", "app")
    if original_first:
        key(kit, aside)
    key(kit, old, f"schedules .*harmless adopt {aside}")
    assert not kit.harness.stored_sessions()
    assert f"harmless adopt {aside}" in kit.harness.warnings[-1]
    for reference in (None, session):
        with pytest.raises(ConfigError, match=f"harmless adopt {aside}"):
            await resume(kit, reference)


async def test_a_schedule_follows_a_folder_that_adopted_another(kit):
    kit.enable("schedule", "tasks")
    (other := kit.project.with_name("other")).mkdir()
    key(kit, other)
    await kit.command("/schedule add 'every 1h' Look --id look")
    await kit.stop()
    await run_adopt(kit, other)
    old, new = kit.project, await move(kit)
    old.mkdir()
    key(kit, old)
    assert f"in {new}" in await kit.command("/schedule list")


@pytest.mark.parametrize("keyed", [True, False], ids=["new", "of 0.1.0"])
async def test_a_queued_task_runs_in_its_project_and_not_at_the_old_path(kit, keyed):
    kit.enable("tasks")
    task = await queue_task(kit.harness, "Look", start=False)
    if not keyed:
        record = kit.home / "tasks" / f"{task.id}.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | {"project_key": None}))
    old, new = kit.project, await move(kit)
    old.mkdir()
    kit.model.says("Seen.")
    await kit.command("/task drain")
    sessions = kit.harness.stored_sessions(all_projects=True)
    assert [each.cwd for each in sessions if task.id in (each.title or "")] == [str(new)]


async def test_approvals_that_lead_out_of_the_project_do_not_follow(kit):
    kit.enable("permissions")
    staying = ("Bash(go test ./...)", "Bash(git log main..HEAD)", "Bash(./deploy)")
    going = ("Bash(../deploy)", "Bash(make -C ..)", f"Bash({kit.project}/deploy *)")
    change_saved(kit.harness, add=(*staying, *going))
    assert saved_rules(kit.harness) == (*staying, *going)
    await move(kit)
    assert saved_rules(kit.harness) == staying
    assert kit.harness.warnings[-1].endswith(", ".join(going))
    change_saved(kit.harness, add=going[:1])
    assert saved_rules(kit.harness) == (*staying, going[0])
