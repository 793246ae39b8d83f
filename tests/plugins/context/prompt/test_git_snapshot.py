import os
import shutil
import subprocess

import pytest


def git(folder, *arguments, check=True):
    done = subprocess.run(["git", *arguments], cwd=folder, check=check, capture_output=True)
    return done.stdout.decode().strip()


def commit_a_file(folder):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q", "-b", "trunk")
    (folder / "a.txt").write_text("one\n")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "First")


@pytest.fixture(autouse=True)
def _repository(kit):
    kit.enable("prompt")
    kit.settings["prompt.git_timeout"] = 30
    commit_a_file(kit.project)


async def snapshot(kit):
    system = (await (await kit.session()).next_request()).system
    assert not kit.notices
    return system.partition("\nGit")[2]


def program(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


async def test_gives_the_branch_and_the_changes(kit):
    kit.write("a.txt", "two words\n")
    kit.write("né.txt", "")
    assert (await snapshot(kit)).endswith("branch trunk, changes:\n M a.txt\n?? né.txt")


@pytest.mark.parametrize("count", [16, 600])
async def test_a_long_status_is_cut(kit, count):
    for number in range(count):
        kit.write(f"{number:0200}", "")
    lines = (await snapshot(kit)).splitlines()
    assert (len(lines), lines[-1]) == (17, "(and more)")
    assert max(map(len, lines)) == 120


async def test_a_detached_head(kit):
    git(kit.project, "checkout", "-q", "--detach")
    assert (await snapshot(kit)).endswith("detached HEAD, no changes")


async def test_a_folder_in_a_linked_worktree(kit):
    tree = kit.project.with_name("tree")
    git(kit.project, "worktree", "add", "-q", "-b", "side", tree)
    kit.project = kit.write(tree / "sub" / "b.txt", "").parent
    text = await snapshot(kit)
    assert f"root {tree}," in text
    assert text.endswith("branch side, changes:\n?? sub/")


def monitor(project, script):
    git(project, "config", "core.fsmonitor", script)


def hook(project, script):
    shutil.copy(script, project / ".git/hooks/post-index-change")


def filtering(name, kind="clean", *where):
    def arrange(project, script):
        (project / ".git/info/attributes").write_bytes(os.fsencode(f"* filter={name}\n"))
        git(project, "config", *where, f"filter.{name}.{kind}", script)

    return arrange


def included_filter(project, script):
    filtering("x", "clean", "--file", ".git/more")(project, script)
    git(project, "config", "include.path", "more")


def submodule(project, script):
    commit_a_file(project / "inner")
    git(project, "add", "inner")
    filtering("x")(project / "inner", script)
    os.utime(project / "inner/a.txt", (1, 1))


def lazy_fetch(project, script):
    tree = git(project, "rev-parse", "HEAD^{tree}")
    (project / ".git/objects" / tree[:2] / tree[2:]).unlink()
    git(project, "config", "remote.origin.url", str(project))
    git(project, "config", "remote.origin.promisor", "true")
    git(project, "config", "remote.origin.uploadpack", script)
    git(project, "config", "protocol.file.allow", "always")


@pytest.mark.parametrize(
    "arrange",
    [
        monitor,
        hook,
        pytest.param(filtering("x"), id="clean"),
        pytest.param(filtering("A.b", "process"), id="process"),
        pytest.param(filtering("a=b"), id="equals"),
        pytest.param(filtering("\udcff"), id="not-utf-8"),
        pytest.param(filtering("lfs", "clean", "--global"), id="global"),
        included_filter,
        submodule,
        lazy_fetch,
    ],
)
async def test_nothing_that_the_repository_configures_is_run(kit, tmp_path, arrange):
    ran = tmp_path / "ran"
    arrange(kit.project, program(tmp_path / "script", f"touch '{ran}'"))
    os.utime(kit.project / "a.txt", (1, 1))
    assert "branch trunk" in await snapshot(kit)
    assert not ran.exists()
    git(kit.project, "status", check=False)
    assert ran.exists(), "A plain git status would not have run it either."


async def test_a_required_filter_does_not_cost_the_status(kit):
    filtering("x")(kit.project, "false")
    git(kit.project, "config", "filter.x.required", "true")
    kit.write("a.txt", "two\n")
    assert (await snapshot(kit)).endswith(" M a.txt")


async def test_the_config_cannot_point_git_at_another_folder(kit, tmp_path):
    kit.write(tmp_path / "private.txt", "")
    git(kit.project, "config", "core.worktree", tmp_path)
    assert (await snapshot(kit)).endswith("no changes")


async def test_the_projects_own_git_program_is_not_run(kit, monkeypatch):
    program(kit.project / "git", f"touch '{kit.project}/ran'")
    monkeypatch.chdir(kit.project)
    monkeypatch.setenv("PATH", ".:" + os.environ["PATH"])
    assert (await snapshot(kit)).endswith("branch trunk")
    assert not (kit.project / "ran").exists()


async def test_a_git_that_hangs_is_ended(kit, tmp_path, monkeypatch):
    slow = program(tmp_path / "bin/git", f"echo $$ > '{tmp_path}/pid'; sleep 1000")
    monkeypatch.setenv("PATH", f"{slow.parent}:{os.environ['PATH']}")
    kit.settings["prompt.git_timeout"] = 1
    assert (await snapshot(kit)).endswith("branch trunk")
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.parametrize("cause", ["missing", "turned off", "broken"])
async def test_without_a_status_there_is_still_the_branch(kit, monkeypatch, cause):
    if cause == "missing":
        monkeypatch.setenv("PATH", "/nonexistent")
    elif cause == "broken":
        kit.write(".git/index", "nonsense")
    else:
        kit.settings["prompt.git_timeout"] = 0
    assert (await snapshot(kit)).endswith("branch trunk")


async def test_a_head_that_is_a_pipe_is_not_opened(kit):
    (kit.project / ".git/HEAD").unlink()
    os.mkfifo(kit.project / ".git/HEAD")
    kit.settings["prompt.git_timeout"] = 0.2
    assert (await snapshot(kit)).endswith("branch unknown")
