import json
import shutil
import subprocess
import sys

import pytest

from harmless_worktree import named_checkout

COMMIT = "git commit -q --allow-empty -m Work"


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        ("echo x > new.txt", "untracked files (new.txt)"),
        ("git config status.showUntrackedFiles no; echo x > new.txt", "untracked files (new.txt)"),
        ("echo x > app.txt", "changed files (app.txt)"),
        ("echo x > app.txt; git add app.txt", "changed files (app.txt)"),
        ("echo x > run.log", "ignored files (run.log)"),
        ("git update-index --assume-unchanged app.txt; echo x > app.txt", "not to check (app.txt)"),
        (COMMIT, "1 unmerged commit"),
        (f"{COMMIT}; git branch harmless/copy", "1 unmerged commit"),
        (f"git switch -qd; {COMMIT}", "1 unmerged commit"),
        (f"git switch -qc feature; {COMMIT}", "1 unmerged commit"),
        (f"{COMMIT}; git switch -qd main", "1 unmerged commit"),
        ("git worktree lock --reason mine .", "locked: mine"),
        ("rm .git", ".git file is missing"),
    ],
)
async def test_work_is_kept_and_reported(kit, git, work, reason):
    folder, clean = [await named_checkout(kit.harness, name) for name in ("busy", "clean")]
    subprocess.run(["sh", "-ec", work], cwd=folder, check=True)
    said = await kit.command("/worktree prune")
    assert said.startswith("Kept busy: ")
    assert reason in said
    assert (folder / "app.txt").exists()
    assert not clean.exists()
    assert git("branch", "--list", "harmless/clean") == ""
    assert await (await kit.session()).run_command("/worktree prune busy") == 1


async def test_merged_work_and_ignored_files_go_when_asked(kit, git):
    folder = await named_checkout(kit.harness, "fix")
    git("commit", "--allow-empty", "-m", "Work", cwd=folder)
    git("merge", "harmless/fix")
    (folder / "run.log").touch()
    assert await kit.command("/worktree prune --ignored --dry-run") == "Would remove fix"
    assert folder.exists()
    assert await kit.command("/worktree prune --ignored") == "Removed fix"
    assert json.loads(await kit.command("/worktree list --json")) == []


async def test_a_deleted_folder_is_forgotten_and_the_users_own_worktrees_are_not(kit, git):
    git("worktree", "add", "-q", "../own")
    shutil.rmtree(kit.project.parent / "own")
    shutil.rmtree(await named_checkout(kit.harness, "fix"))
    assert await kit.command("/worktree prune") == "Removed fix"
    assert "[own]" in git("worktree", "list")


async def test_a_misspelt_name_removes_nothing(kit):
    folder = await named_checkout(kit.harness, "login")
    assert await (await kit.session()).run_command("/worktree prune login logn") == 2
    assert "Did you mean 'login'" in kit.notices[-1]
    assert folder.exists()


async def test_a_child_owns_its_checkout_until_it_closes(kit):
    folder = await named_checkout(kit.harness, "fix")
    child = await (await kit.session()).child(cwd=folder)
    assert await kit.command("/worktree prune") == f"Kept fix: in use by session {child.id[:8]}"
    await child.close()
    assert await kit.command("/worktree prune") == "Removed fix"


OWNER = """
import asyncio, sys
from harmless_core import Harness
async def main():
    session = await Harness(sys.argv[1], only=["worktree"]).new_session()
    print(session.id, flush=True)
    sys.stdin.read()
asyncio.run(main())
"""


async def test_an_owner_in_another_process_counts_until_it_is_killed(kit):
    folder = await named_checkout(kit.harness, "fix")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OWNER, folder], **pipes) as owner:
        owner_id = owner.stdout.readline()
        assert await kit.command("/worktree prune") == f"Kept fix: in use by session {owner_id[:8]}"
        owner.kill()
    assert await kit.command("/worktree prune") == "Removed fix"
