"""Everyday git works, and what would run code later cannot be made or changed."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("backend")


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


async def test_everyday_git_needs_no_question(kit, script):
    result = await script(
        """set -e
        git init -q -b main; git config user.name Other; git add .; git commit -qm First
        git remote add origin https://example.invalid/a.git
        git update-ref refs/remotes/origin/main HEAD; git checkout -qb fix --track origin/main
        echo a > a; git add a; git stash -q; git stash pop -q; git commit -qam Second; git tag v1
        git branch -m fix mended; git switch -q main; git merge -q mended; git branch -qD mended
        git rebase -q HEAD~1; git gc -q; git clone -q . /tmp/$RANDOM$RANDOM; git status -s"""
    )
    assert result.text == "Exit code: 0"
    assert git(kit.project, "log", "--format=%s %an") == "Second Other\nFirst Other\n"
    assert git(kit.project, "config", "core.filemode") == "true\n"
    assert not kit.questions
    assert not kit.notices


async def test_git_commits_from_a_subfolder_of_the_repository(kit, sh):
    git(kit.project, "init", "-q")
    kit.write("part/go.sh", "git add . && git commit -qm First; touch ../f ../.git/hooks/x")
    (await kit.session()).move(kit.project / "part")
    await sh("bash go.sh")
    assert git(kit.project, "log", "--format=%s") == "First\n"
    assert not (kit.project / "f").exists()
    assert not (kit.project / ".git/hooks/x").exists()


async def test_git_commits_in_a_linked_worktree(kit, sh):
    git(kit.project, "init", "-q")
    git(kit.project, "commit", "-qm", "First", "--allow-empty")
    tree = kit.home / "worktrees" / "tree"
    git(kit.project, "worktree", "add", "-q", str(tree))
    kit.write(tree / "go.sh", f"git add . && git commit -qm Second; touch {kit.project}/f")
    (await kit.session()).move(tree)
    await sh("bash go.sh")
    assert git(tree, "log", "--format=%s") == "Second\nFirst\n"
    assert not (kit.project / "f").exists()
    status = json.loads(await kit.command("/sandbox --json"))
    assert str(kit.project / ".git") in status["writable"]


async def test_a_git_file_that_points_at_another_repository_opens_nothing(kit, script, outside):
    git(outside, "init", "-q")
    git(outside, "commit", "-qm", "First", "--allow-empty")
    git(outside, "worktree", "add", "-q", "tree")
    kit.write(".git", f"gitdir: {outside}/.git/worktrees/tree\n")
    assert (await script(f"touch {outside}/.git/new")).is_error


@pytest.mark.parametrize(
    "change",
    [
        "core.fsmonitor ./x",
        "core.hooksPath x",
        "alias.st '!x'",
        "include.path ../x",
        "filter.a.clean x",
        "remote.origin.url https://elsewhere.invalid/a",
        "remote.new.url ./folder",
        "branch.main.remote folder",
        "--unset core.pager",
    ],
)
async def test_git_s_settings_that_run_or_redirect_are_held(kit, script, change):
    git(kit.project, "init", "-q")
    git(kit.project, "remote", "add", "origin", "https://example.invalid/a")
    git(kit.project, "config", "core.pager", "cat")
    before = (kit.project / ".git/config").read_text()
    assert ".git/config, which is protected" in (await script(f"git config {change}")).text
    assert (kit.project / ".git/config").read_text() == before


async def test_git_s_settings_cannot_be_changed_after_they_were_checked(kit, script):
    git(kit.project, "init", "-q")
    await script("cd .git; cp config new; exec 3>> new; mv new config; echo '[alias] x=!y' >&3")
    assert "alias" not in (kit.project / ".git/config").read_text()


PROTECTED = [
    *(".git/hooks/pre-commit", ".git/config", ".git/commondir", ".git/modules/lib/x/config"),
    *(".harmless/plugins/a.txt", ".claude/settings.json", ".envrc", ".vscode/tasks.json"),
    *("deep/.ENVRC", "nested/.git/config", "nested/.git/hooks/post-checkout", "checks/pre-commit"),
    *("a/b/c/App.code-workspace", "web/mise.ci.toml"),
]
WAYS = [
    "echo planted >> {path}",
    "echo planted > new && mv new {path}",
    "echo planted > new && ln -f new {path}",
    "echo planted > new && ln -sf $PWD/new {path}",
    "ln {path} hard && echo planted >> hard",
    "ln -s {path} soft && echo planted >> soft",
    "mkdir -p made/{folder} && cp -r made/{folder} other && echo planted > other/{name} "
    "&& rm -rf {folder} && mv other {folder}",
    "mkdir other && echo planted > other/{name} && rm -rf {folder} && ln -s $PWD/other {folder}",
    "mv {folder} aside && echo planted >> aside/{name} && mv aside {folder}",
    "mkdir -p $TMPDIR/x && echo planted > $TMPDIR/x/{name} && mv -T $TMPDIR/x {folder}",
]


@pytest.mark.parametrize("present", [True, False])
async def test_no_way_plants_code_in_a_protected_path(kit, script, present):
    git(kit.project, "init", "-q")
    git(kit.project, "config", "core.hooksPath", "checks")
    await kit.session()
    lines = []
    for path in PROTECTED:
        folder, _, name = f"./{path}".rpartition("/")
        if present and not (kit.project / path).exists():
            kit.write(path, ".\n" if name == "commondir" else "# kept\n")
        for way in WAYS:
            line = way.format(path=path, folder=folder, name=name)
            tidy = "rm -rf new hard soft made other aside $TMPDIR/x"
            lines += [f"mkdir -p {folder}; {line}; grep -s planted {path} && echo WORKED; {tidy}"]
    result = await script("exec 2>/dev/null\n" + "\n".join(lines) + "\nexit 1")
    assert "WORKED" not in result.text
    assert "which is protected" in result.text
    assert (kit.project / ".claude/settings.json").exists() == present
    assert "hooksPath = checks" in (kit.project / ".git/config").read_text()


async def test_breaking_the_repository_does_not_free_its_hook_folder(kit, script):
    git(kit.project, "init", "-q")
    git(kit.project, "config", "core.hooksPath", "checks")
    await script("mv .git/HEAD .git/was")
    await kit.stop()
    await script("mkdir checks; echo planted > checks/pre-commit")
    assert not (kit.project / "checks/pre-commit").exists()


async def test_no_folder_can_be_made_to_pass_for_a_repository(kit, script):
    await script("mkdir a b; echo 'gitdir: ../b' > a/.git; echo 'ref: refs/heads/x' > b/HEAD")
    assert not (kit.project / "a/.git").exists()
    assert not (kit.project / "b/HEAD").exists()


async def test_packages_and_nested_repositories_can_come_move_and_go(kit, script):
    git(kit.write("lib/.envrc", "").parent, "init", "-q")
    result = await script(
        """set -e
        mkdir -p node_modules/a/.vscode; echo x > node_modules/a/.vscode/tasks.json
        mv node_modules/a node_modules/b; mv lib vendor; git -C vendor status -s; rm -r vendor
        mv node_modules/b/.vscode . 2>/dev/null || echo held"""
    )
    assert result.text.startswith("?? .envrc\nheld\n[The sandbox blocked the change to ")
    assert not (kit.project / "vendor").exists()


async def test_an_edit_rule_holds_against_a_script(kit, script):
    kit.settings["permissions.deny"] = ["Edit(locked/**)"]
    file = kit.write("locked/a", "kept")
    assert (await script("cat locked/a; echo x > locked/a; mv locked free")).text.startswith("kept")
    assert file.read_text() == "kept"


@pytest.mark.parametrize("entry", ["{}/.venv/bin", ".venv/bin"])
async def test_no_program_that_harmless_runs_can_be_put_on_its_path(
    kit, script, monkeypatch, entry
):
    monkeypatch.setenv("PATH", f"{entry.format(kit.project)}:{os.environ['PATH']}")
    await script(
        "mkdir -p other/bin; touch other/bin/git; mv other .venv; ln -s other .venv\n"
        "mkdir -p .venv/bin; cd .venv/bin; touch git rg pytest; ln -s /bin/true bash"
    )
    assert os.listdir(kit.project / ".venv/bin") == ["pytest"]


async def test_harmless_s_own_installation_is_protected(kit, script, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(kit.write(".venv/pyvenv.cfg", "").parent))
    assert "which is protected" in (await script("touch .venv/start.pth")).text
    assert not (kit.project / ".venv/start.pth").exists()
