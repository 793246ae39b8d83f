"""The other plugins, inside a checkout."""

import pytest

from harmless_sandbox.bubblewrap import Bubblewrap
from harmless_sandbox.landlock import Landlock
from harmless_sandbox.seatbelt import Seatbelt


async def test_moving_needs_approval_as_an_edit_does(kit):
    kit.settings["permissions.mode"] = "ask"
    assert (await kit.call("enter_worktree", name="fix")).is_error
    await kit.command("/worktree enter fix")
    assert (await kit.call("exit_worktree")).is_error
    assert (await kit.session()).cwd.name == "fix"


async def test_undo_reverts_the_checkout_alone(kit, enter):
    kit.enable("undo")
    kit.settings["permissions.mode"] = "always-approve"
    kit.model.calls("enter_worktree", name="fix")
    kit.model.calls("write_file", path="new.txt", content="new")
    kit.model.calls("run_shell", command="echo two > app.txt").says("Done.")
    await kit.ask()
    folder = (await kit.session()).cwd
    assert (folder / "app.txt").read_text() == "two\n"
    kit.write("app.txt", "the user's\n")
    await kit.call("exit_worktree")
    await kit.command("/undo --yes")
    assert sorted(p.name for p in folder.iterdir()) == [".git", ".gitignore", "app.txt", "src"]
    assert (folder / "app.txt").read_text() == "one\n"
    assert (kit.project / "app.txt").read_text() == "the user's\n"


async def test_allow_rules_follow_the_session(kit):
    kit.settings |= {"permissions.mode": "ask", "permissions.allow": ["Edit(src/**)"]}
    await kit.command("/worktree enter fix")
    assert not (await kit.call("write_file", path="src/a.txt", content="a")).is_error
    assert (await kit.call("write_file", path="a.txt", content="a")).is_error
    assert (await kit.call("write_file", path=f"{kit.project}/src/a.txt", content="a")).is_error


async def test_deny_rules_cover_the_checkout_and_still_the_project(kit, enter):
    rules = ["Read(src/**)", "Edit(src/**)"]
    kit.settings |= {"permissions.mode": "always-approve", "permissions.deny": rules}
    for folder in (await enter(), kit.project):
        await kit.call("read_file", path=f"{folder}/src/lib.txt")
        await kit.call("write_file", path=f"{folder}/src/a.txt", content="a")
        await kit.call("run_shell", command=f"grep -r lib {folder}")
        await kit.call("run_shell", command=f"./unknown {folder}/src/lib.txt")
        assert ["denies" in result.text for result in kit.results[-4:]] == [True] * 4


async def test_protected_paths_ask_and_others_do_not(kit, enter):
    kit.settings["permissions.mode"] = "always-approve"
    await enter()
    assert not (await kit.call("write_file", path="a.txt", content="a")).is_error
    in_project = (f"{kit.project}/{name}" for name in (".git/hooks/x", ".harmless/config.toml"))
    for path in (
        ".git",
        ".harmless/config.toml",
        "../other/a",
        "../../../config.toml",
        *in_project,
    ):
        await kit.call("write_file", path=path, content="x")  # Refused as unread, if it exists.
        assert "is protected" in (await kit.call("write_file", path=path, content="x")).text
    removal = await kit.call("run_shell", command=f"rm -r {kit.project}")
    assert "remove the whole workspace" in removal.text


async def test_the_shell_starts_in_the_checkout_and_remembers_its_folder_there(kit, enter):
    kit.settings["permissions.mode"] = "always-approve"

    async def where():
        return (await kit.call("run_shell", command="pwd")).text.splitlines()

    await kit.call("run_shell", command="cd src")
    folder = await enter()
    assert str(folder) in await where()
    await kit.call("run_shell", command="cd src")
    await kit.restart()
    assert f"{folder}/src" in await where()
    await kit.call("exit_worktree")
    assert str(kit.project) in await where()


async def test_the_sandbox_lets_it_commit_and_keeps_it_from_the_project(kit, git, enter):
    if all(b.problem for b in (Bubblewrap("/usr/bin/bwrap"), Landlock(), Seatbelt())):
        pytest.skip("No sandbox works here.")
    kit.enable("sandbox")
    kit.settings["sandbox.level"] = "workspace-write"
    folder = await enter()
    lines = f"echo two > app.txt; git commit -qam Two; echo lost > {kit.project}/app.txt"
    kit.write(folder / "script.sh", lines)
    await kit.call("run_shell", command="bash script.sh")
    assert git("show", "harmless/fix:app.txt") == "two"
    assert (kit.project / "app.txt").read_text() == "one\n"
