import os
import subprocess
from pathlib import Path

import pytest

from harmless_hookspecs import Read


def touch(kit, names):
    for name in names.split():
        kit.write(name, "")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", ".ci/run.py a.py src/b.py src/deep/c.py"),
        ("b.py", "src/b.py"),
        ("./*.py", "a.py"),
        ("src/*.py", "src/b.py"),
        ("src/**/*.py", "src/b.py src/deep/c.py"),
        ("**/deep/*", "src/deep/c.py src/deep/d.ts"),
        ("src/deep/", "src/deep/c.py src/deep/d.ts"),
        ("{src,.ci}/*.py", ".ci/run.py src/b.py"),
        ("[ad].{py,ts}", "a.py src/deep/d.ts"),
        ("src/../*.py", "a.py"),
        ("app/[id]/*", "app/[id]/page"),
        ("!*.py", "app/[id]/page src/deep/d.ts"),
    ],
)
async def test_a_pattern_is_a_name_or_a_path(kit, glob, pattern, found):
    touch(kit, "a.py src/b.py src/deep/c.py src/deep/d.ts .ci/run.py .git/x.py app/[id]/page")
    assert await glob(pattern) == found.split()


@pytest.mark.parametrize("repository", [True, False])
async def test_ignore_files_hold_from_above_and_below(kit, glob, repository):
    if repository:
        (kit.project / ".git").mkdir()
    kit.write(kit.project.parent / ".gitignore", "*")
    kit.write(".gitignore", "*.log\n/src/gen\nvendor/")
    kit.write("src/.gitignore", "!keep.log")
    touch(kit, "a.log src/b.log src/keep.log src/gen/x vendor/lib/v.log")
    assert await glob("*") == [".gitignore", "src/.gitignore", "src/keep.log"]
    assert await glob("*", path="src") == ["src/.gitignore", "src/keep.log"]
    assert await glob("vendor/**") == ["vendor/lib/v.log"]


async def test_a_nested_repository_has_only_its_own_rules(kit, glob):
    kit.write(".gitignore", "*.log")
    touch(kit, "module/.git module/a.log")
    assert await glob("*.log") == ["module/a.log"]


async def test_links_do_not_lead_out_of_the_tree(kit, glob, grep):
    outside = kit.write(kit.project.parent / "outside/file", "hit")
    kit.write("real", "hit")
    kit.write(".git/config", "hit")
    links = {"file": outside, "folder": outside.parent, "loop": ".", "self": "self"}
    for name, target in (links | {"broken": "gone", "git": ".git/config", "own": "real"}).items():
        (kit.project / name).symlink_to(target)
    assert await glob("*") == ["own", "real"]
    assert await grep("hit") == "own:1:hit\nreal:1:hit"


@pytest.mark.parametrize("pattern", ["../outside/*", "{home}/outside/*", "~/outside/*", "link/*"])
async def test_a_pattern_that_leaves_the_workspace_declares_where_it_goes(kit, glob, pattern):
    outside = kit.write(kit.project.parent / "outside/file", "").parent
    (kit.project / "link").symlink_to(outside)
    pattern = pattern.format(home=kit.project.parent)
    assert "needs approval" in (await glob(pattern))[0]
    (effect,) = kit.questions[0].effects
    assert isinstance(effect, Read) and effect.path == str(outside)
    kit.answer("yes")
    assert await glob(pattern) == [str(outside / "file")]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("*/../../*", "cannot have .."),
        ("{..,a}/*", "cannot have .."),
        ("{a,b}" * 20, "alternatives"),
        ("{1..999999999}", "alternatives"),
        ("", "empty"),
        ("nowhere/*", "no file or folder"),
        (".git/*", "never searched"),
    ],
)
async def test_a_bad_pattern_is_an_error_that_names_the_cause(kit, glob, pattern, cause):
    touch(kit, ".git/config")
    (text,) = await glob(pattern)
    assert text.startswith("Error:") and cause in text


async def test_a_long_list_is_cut_with_advice(kit, glob):
    kit.settings["search.max_paths"] = 2
    touch(kit, "a b c")
    assert await glob("[ab]") == ["a", "b"]
    assert await glob("*") == [
        "a",
        "b",
        "[There is more. Narrow the pattern or the path. Or go on with offset=2.]",
    ]
    assert await glob("*", offset=2) == ["c"]
    assert await glob("*", offset=3) == ["offset 3 is past the end: there are 3 in all."]


async def test_awkward_ignore_files_neither_hang_nor_fail(kit, glob):
    slow = "*a" * 30 + "*b"
    kit.write(
        ".gitignore",
        f"{slow}\n{'**/' * 200}b\n[z-a]\n[\n\\\n!\n/\n{'[' * 900}".encode() + b"\n\xff",
    )
    kit.write("sub/" + "a" * 200, "")
    os.mkfifo(kit.project / "sub/.gitignore")
    assert await glob("a*") == ["sub/" + "a" * 200]
    assert await glob(slow) == ["No files match."]


async def test_a_repositorys_config_runs_nothing(kit, glob, grep):
    kit.write("a", "hit")
    for command in (["init", "-q"], ["add", "a"], ["config", "core.fsmonitor", "touch ran #"]):
        subprocess.run(["git", *command], cwd=kit.project, check=True)
    kit.write(".git/info/exclude", "a")
    assert await grep("hit") == "a:1:hit"
    assert await glob("*") == ["a"]
    assert not (kit.project / "ran").exists()


def git(folder, *words):
    subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


async def test_a_tracked_file_is_found_though_it_is_ignored(kit, glob, grep):
    kit.write(".gitignore", "*.log\nbuild/")
    for name in ("a.log", "b.log", "build/x/kept", "build/x/made", "inner/c.log", "inner/d.log"):
        kit.write(name, "hit")
    kit.write("inner/.gitignore", "*")
    for folder, names in (("", "a.log build/x/kept"), ("inner", "c.log")):
        git(kit.project / folder, "init")
        git(kit.project / folder, "add", "-f", *names.split())
    assert await grep("hit", output="files") == "a.log\nbuild/x/kept\ninner/c.log"
    git(kit.project, "add", "-f", "b.log")
    assert await glob("*.log") == ["a.log", "b.log", "inner/c.log"]


async def test_a_search_says_when_git_cannot_list_the_tracked_files(kit, glob):
    git(kit.project, "init")
    kit.write(".git/index", "damaged")
    kit.write(".gitignore", "*")
    nothing, note = await glob("*")
    assert nothing == "No files match."
    assert note.startswith("[Ignored files are left out even if they are tracked: git failed")


@pytest.mark.parametrize("repository", [True, False])
@pytest.mark.parametrize("place", ["usual", "xdg", "named"])
async def test_the_users_own_ignore_file_applies(kit, grep, monkeypatch, place, repository):
    home = Path.home()
    link = {"usual": ".config/git/ignore", "xdg": "xdg/git/ignore", "named": "my ignores"}[place]
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg") if place == "xdg" else "")
    if place == "named":
        kit.write(home / ".gitconfig", "[core]\nexcludesFile = ~/my ignores\n")
    (home / link).parent.mkdir(parents=True, exist_ok=True)
    (home / link).symlink_to(kit.write(home / "dotfiles/ignore", "*.swp\n/notes\n"))
    if repository:
        git(kit.project, "init")
    kit.write(".gitignore", "!wanted.swp")
    for name in ("a.swp", "notes", "src/notes", "src/b.swp", "wanted.swp"):
        kit.write(name, "hit")
    assert await grep("hit", output="files") == "src/notes\nwanted.swp"
    assert await grep("hit", output="files", path="src") == "src/notes"
