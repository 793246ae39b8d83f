"""Git's own state goes back with the files, and a repository is never left broken."""

import os
import shutil

import pytest

from harmless_undo.repositories import same_index


@pytest.fixture(autouse=True)
def _repository(kit, git):
    kit.write("a", "1\n"), kit.write("sub/b", "1\n")
    git("init", "-b", "main"), git("add", "."), git("commit", "-m", "first")


def commit(kit, git, name):
    kit.write(name, name), git("add", name), git("commit", "-m", name)


@pytest.mark.parametrize(
    "script",
    [
        "rm -rf .git/objects",
        "git commit -m staged; rm -rf .git/objects",
        "git stash drop; git branch -D side; git tag -d v1",
        "git checkout -b fix; echo 2 > a; git commit -am fix; git tag v2",
        "git stash clear; git branch -D side; git reflog expire --expire=now --all"
        "; git gc --prune=now",
    ],
)
async def test_gits_state_comes_back(kit, any_way, sh, undo, tree, git, git_state, script):
    git("checkout", "-b", "side"), commit(kit, git, "only-here"), git("checkout", "main")
    git("tag", "-am", "one", "v1"), git("pack-refs")
    kit.write("a", "stashed\n"), git("stash")
    kit.write("sub/b", "staged\n"), git("add", ".")
    before = tree(), git_state()
    await sh(script)
    assert (await undo())["left"] == []
    assert (tree(), git_state()) == before


async def test_a_commit_goes_and_returns_though_the_index_was_refreshed(
    kit, any_way, sh, undo, git, git_state
):
    before = git_state()
    await sh("echo 2 > a; echo 2 > c; git add .; git commit -m agent")
    os.utime(kit.project / "sub/b", (1, 1))
    after = git_state()
    await sh("touch sub/b; git status")
    assert (await undo())["left"] == []
    assert git_state() == before
    await undo(verb="redo")
    assert git_state() == after


async def test_the_users_commit_on_top_keeps_its_history(kit, any_way, sh, undo, git, git_state):
    git("branch", "side")
    await sh("git branch -D side; echo 2 > a; git commit -am agent")
    commit(kit, git, "mine")
    assert {row["status"] for row in (await undo())["left"]} == {"overlap"}
    git_state()
    assert git("log", "--format=%s").split() == [b"mine", b"agent", b"first"]
    assert (git("status", "-s"), git("branch", "--list", "side")) == (b" M a\n", b"  side\n")


async def test_a_branch_that_the_user_has_checked_out_stays(kit, sh, undo, git):
    await sh("git branch fix")
    git("checkout", "fix")
    assert (await undo())["left"]
    assert git("log", "--format=%s") == b"first\n"


async def test_a_branch_that_was_packed_since_is_said_to_stay(kit, sh, undo, git):
    await sh("git branch fix")
    git("pack-refs", "--all")
    assert ".git/refs/heads/fix" in [row["path"] for row in (await undo())["left"]]


@pytest.mark.parametrize("script", ["mv lib vendor", "rm -rf lib", "git init lib/new"])
async def test_a_nested_repository_goes_back_whole(kit, any_way, sh, undo, tree, git, script):
    git("clone", "--no-hardlinks", "--template=", ".", "lib")
    before = tree(skip=())
    await sh(script)
    after = tree(skip=())
    assert (await undo())["left"] == []
    assert tree(skip=()) == before
    await undo(verb="redo")
    assert tree(skip=()) == after


async def test_a_new_repository_that_the_user_works_in_stays_whole(
    kit, any_way, sh, undo, git, git_state
):
    shutil.rmtree(kit.project / ".git")
    await sh("git init; git add .; git commit -m agent")
    commit(kit, git, "mine")
    before = git_state()
    assert (await undo())["left"]
    assert git_state() == before


async def test_a_repository_above_the_workspace_is_covered(kit, any_way, sh, undo, git_state):
    before = git_state()
    (await kit.session()).move(kit.project / "sub")
    await kit.call("run_shell", command="echo 2 > b; git commit -am agent")
    assert git_state() != before
    assert (await undo())["left"] == []
    assert git_state() == before


async def test_a_worktree_outside_the_workspace_keeps_working(kit, sh, undo, git_state):
    await sh("git worktree add ../other")
    before = git_state("-C", "../other")
    assert {row["status"] for row in (await undo())["left"]} >= {"uncertain"}
    assert git_state("-C", "../other") == before


async def test_a_large_pack_comes_back(kit, sh, undo, git, git_state):
    kit.settings["undo.max_file_mb"] = 1
    kit.write("big", os.urandom(8_100_000))
    flags = "-c", "core.compression=0"
    git(*flags, "add", "big"), git("commit", "-m", "big"), git(*flags, "gc")
    before = git_state()
    await sh("rm -rf .git")
    assert (await undo())["left"] == []
    assert git_state() == before


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
@pytest.mark.parametrize("version", ["2", "4"])
def test_indexes_are_compared_by_what_they_stage(kit, git, hashing, version):
    def index():
        return (kit.project / ".git/index").read_bytes()

    shutil.rmtree(kit.project / ".git")
    git("init", f"--object-format={hashing}"), git("add", "a"), git("add", "-N", "sub")
    git("update-index", "--index-version", version)
    first = index()
    os.utime(kit.project / "a", (1, 1)), git("status")
    assert index() != first and same_index(index(), first)
    git("update-index", "--chmod=+x", "a")
    assert not same_index(index(), first)
    git("update-index", "--chmod=-x", "a"), git("add", "sub")
    assert not same_index(index(), first) and not same_index(first[:40], first)


async def test_a_new_repository_goes_though_an_undone_turn_left_objects(
    kit, any_way, sh, undo, tree, git_state
):
    before = tree()
    await sh("git init -b main new")
    await sh("cd new; echo 1 > f; git add f; git commit -m agent")
    after = git_state("-C", "new")
    assert [(await undo())["left"] for _ in range(2)] == [[], []]
    assert tree() == before
    assert [(await undo(verb="redo"))["left"] for _ in range(2)] == [[], []]
    assert git_state("-C", "new") == after


@pytest.mark.parametrize("script", ["git branch -D side", "git stash drop", "git reset -q"])
@pytest.mark.parametrize("packed", [False, True])
async def test_nothing_comes_back_that_names_pruned_objects(
    kit, either_way, sh, undo, git, git_state, script, packed
):
    git("checkout", "-b", "side"), commit(kit, git, "only-here"), git("checkout", "main")
    kit.write("a", "stashed\n"), git("stash"), kit.write("sub/b", "staged\n"), git("add", ".")
    git("gc") if packed else None
    await sh(script)
    git("reflog", "expire", "--expire=now", "HEAD"), git("gc", "--prune=now")
    after = git_state()
    assert "git has since deleted" in str((await undo())["left"])
    assert git_state() == after


async def test_nor_does_redo_bring_such_a_thing(kit, either_way, sh, undo, git, git_state):
    await sh("echo 2 > a; git commit -am agent")
    await undo()
    git("prune")
    before = git("log", "--all")
    assert "git has since deleted" in str((await undo(verb="redo"))["left"])
    assert git_state() and git("log", "--all") == before


async def test_a_commit_goes_though_git_has_packed_it(kit, either_way, sh, undo, git, git_state):
    before = git_state()
    await sh("echo 2 > a; git commit -am agent")
    git("gc")
    after = git_state()
    assert (await undo())["left"] == []
    assert git_state() == before
    assert (await undo(verb="redo"))["left"] == []
    assert git_state() == after
