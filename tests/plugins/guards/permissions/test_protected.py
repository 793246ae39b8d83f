import subprocess
import time
from pathlib import Path

import pytest

import harmless_permissions
from harmless_permissions import PROTECTED_NAMES, protected_paths


@pytest.fixture
def git(kit):
    def run(*words, cwd=kit.project):
        subprocess.run(["git", *words], cwd=cwd, check=True, capture_output=True)

    kit.settings["permissions.mode"] = "accept-edits"
    run("init")
    return run


async def test_files_that_run_code_later_ask_at_any_depth_in_any_case(kit, verdict, git):
    asked = [".envrc", "web/.ENVRC", ".husky/pre-commit", "a/.vscode/tasks.json", "dots/.zshrc"]
    for path in (*asked, *PROTECTED_NAMES):
        assert await verdict(write=path) == "person", path
    for path in (
        *("mise.toml", "web/.mise.toml", "mise.dev.toml", ".config/mise/config.toml"),
        *("a/b/c/App.code-workspace", ".idea/runConfigurations/a.xml", ".run/a.run.xml"),
        *("lefthook.toml", ".config/lefthook.json", "opencode.jsonc", ".lintstagedrc.json"),
        *("lint-staged.config.mjs", ".claude/agents/a.md", ".claude/skills/a/SKILL.md"),
    ):
        assert await verdict(write=path) == "person", path
    for path in ("promise.toml", "src/mise/main.rs", ".idea/misc.xml", ".harmless/agents/a.md"):
        assert await verdict(write=path) == "allow", path
    assert await verdict("mv staged .vscode") == "person"
    for path in ("package.json", "Makefile", ".vscode/extensions.json", "a.envrc", ".envrc.txt"):
        assert await verdict(write=path) == "allow", path


@pytest.mark.parametrize("level", ["--local", "--global", "include"])
async def test_hooks_are_protected_wherever_git_points(kit, verdict, git, level):
    assert await verdict(write="tools/hooks/pre-commit") == "allow"
    if level == "include":
        git("config", "include.path", "../team.cfg")
        assert await verdict(write="team.cfg") == "person"
        kit.write("team.cfg", "[core]\n\thooksPath = tools/hooks\n")
    else:
        git("config", level, "core.hooksPath", "tools/hooks")
    assert await verdict(write="tools/hooks/pre-commit") == "person"
    assert await verdict("mv staged tools") == "person"
    assert await verdict(write="tools/build.py") == "allow"
    assert kit.project / "tools/hooks" in protected_paths(await kit.session())


@pytest.mark.parametrize("worktree", [False, True])
async def test_a_broken_head_does_not_free_the_hooks(kit, verdict, git, worktree):
    git("config", "core.hooksPath", "checks")
    if worktree:
        git("commit", "--allow-empty", "-m", "a")
        git("worktree", "add", "w")
    kit.write(".git/worktrees/w/HEAD" if worktree else ".git/HEAD", "broken")
    assert await verdict(write=f"{'w/' * worktree}checks/pre-commit") == "person"


async def test_settings_for_another_branch_count_on_this_one(kit, verdict, git):
    kit.write("release.cfg", "[core]\n\thooksPath = checks\n")
    git("config", "includeIf.onbranch:release.path", "../release.cfg")
    assert await verdict(write="checks/pre-commit") == "person"


async def test_hooks_in_the_top_folder_leave_the_rest_of_it_free(kit, verdict, git):
    git("config", "core.hooksPath", ".")
    assert [await verdict(write=name) for name in ("pre-push", "a.py")] == ["person", "allow"]


async def test_a_nested_repository_has_hooks_of_its_own(kit, verdict, git):
    git("init", "lib")
    git("config", "core.hooksPath", "checks", cwd=kit.project / "lib")
    found = [await verdict(write=path) for path in ("lib/checks/pre-push", "checks/pre-push")]
    assert found == ["person", "allow"]


async def test_what_hooks_run_and_what_protected_names_link_to(kit, verdict, git):
    kit.write(".git/hooks/pre-commit", "#!/bin/sh\nsh scripts/check.sh src/app.py\n")
    kit.write("scripts/check.sh", '. "$(dirname "$0")/lib.sh"\npython3 -u scripts/lint.py "$@"\n')
    kit.write("scripts/lint.py", "import os, helper\n")
    for name in ("scripts/lib.sh", "scripts/helper.py", "push.sh", "env.sh", "dots/rc"):
        kit.write(name, "")
    (kit.project / ".git/hooks/pre-push").symlink_to("../../push.sh")
    (kit.project / ".envrc").symlink_to("env.sh")
    (Path.home() / ".bashrc").symlink_to(kit.project / "dots/rc")
    git("config", "filter.strip.clean", "python3 strip.py")
    scripts = [f"scripts/{name}" for name in ("check.sh", "lib.sh", "lint.py", "helper.py")]
    paths = protected_paths(await kit.session())
    for name in (*scripts, "push.sh", "env.sh", "dots/rc", "strip.py"):
        assert await verdict(write=name) == "person", name
        assert kit.project / name in paths
    assert [await verdict(write=name) for name in ("src/app.py", "scripts/x.sh")] == ["allow"] * 2


PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - {id: a, language: script, entry: a.sh}
      - id: b
        entry: >-
          python3
        args: [web/b.py, app.py]
      - {id: c, language: pygrep, entry: ./app.py}
"""
LEFTHOOK = """\
pre-commit: &checks
  jobs:
    - run: |
        sh a.sh app.py
    - {root: web, run: "python3 b.py {staged_files}"}
pre-push: *checks
"""


@pytest.mark.parametrize(
    "files",
    [
        {".pre-commit-config.yaml": PRE_COMMIT},
        {".pre-commit-config.yaml": "\ufeff" + PRE_COMMIT.replace("\n", "\r\n")},
        {"lefthook.yml": LEFTHOOK},
        {"lefthook.yml": "extends: [more.yml]", "more.yml": LEFTHOOK + "extends: [lefthook.yml]"},
        {".config/lefthook.toml": 'rc = "./a.sh"\nsource_dir = "web"'},
        {"lefthook.jsonc": '// a\n{\n\t"a": {"run": "./a.sh && web//b.py"} /* b */\n}'},
        {".lintstagedrc": '{"*.py": ["./a.sh", "python3 web/b.py"]}'},
    ],
    ids=lambda files: "+".join(files),
)
async def test_what_a_hook_manager_runs_is_protected(kit, verdict, git, files):
    assert await verdict(write="a.sh") == "allow"
    for name, text in files.items():
        kit.write(name, text)
    for name in ("a.sh", "web/b.py", *files):
        assert await verdict(write=name) == "person", name
    assert await verdict(write="app.py") == "allow"
    assert kit.project / "a.sh" in protected_paths(await kit.session())


@pytest.mark.parametrize(
    "text", ["a: [", "- " * 2000, "\0", "run: {a: b}\nextends: [., '']", 'run: "\\0"'], ids=len
)
async def test_an_odd_hook_manager_file_holds_up_no_other_edit(kit, verdict, git, text):
    kit.write("lefthook.yml", text)
    assert await verdict(write="app.py") == "allow"


async def test_git_is_asked_again_only_after_a_change(kit, verdict, git, monkeypatch):
    session = await kit.session()
    time.sleep(0.03)
    protected_paths(session)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", None)
        kit.write("a.py", "")
        protected_paths(session)
    git("config", "core.hooksPath", "later")
    assert kit.project / "later" in protected_paths(session)


async def test_path_rules_are_withheld_from_commands(kit, verdict):
    kit.settings["permissions.deny"] = ["Read(.env)", "Read(~/vault/*.key)", "Edit(/lib/**)"]
    kit.settings["permissions.ask"] = ["Read(certs/**/*.pem)", "Edit(*.lock)", "Read(/bin/**)"]
    home, project = Path.home(), kit.project
    for name in ("web/.ENV", "certs/a/b.pem", "certs/a.txt", "b.pem", "uv.lock", "real"):
        kit.write(name, "")
    kit.write(home / "vault/a.key", "")
    kit.write(home / "vault/deeper/b.key", "")
    (project / "certs/link.pem").symlink_to("../real")
    session = await kit.session()
    found = harmless_permissions.withhold_from_commands(session)
    hidden = (".env", "web/.ENV", "certs/a/b.pem", "certs/link.pem", "real", "bin")
    assert set(found.hidden) == {f"{home}/vault/a.key", *(f"{project}/{n}" for n in hidden)}
    assert set(found.read_only) == {f"{project}/lib", f"{project}/uv.lock"}
    kit.write("new/deep/.env", "")
    assert f"{project}/new/deep/.env" in harmless_permissions.withhold_from_commands(session).hidden


async def test_nothing_is_withheld_with_no_path_rule(kit, verdict):
    kit.settings |= {"permissions.deny": ["Bash(make)"], "permissions.allow": ["Read(a)"]}
    assert harmless_permissions.withhold_from_commands(await kit.session()) is None
