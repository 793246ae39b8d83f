import pytest

from fakes.plugins import file_tools, plugin
from harmless_hookspecs import Act, ConfigError, Fetch, Read, Run, Tool, Write

MODES = ("ask", "accept-edits", "always-approve")


@pytest.fixture(autouse=True)
def _workspace(kit):
    kit.enable("permissions")
    (kit.project.parent / "added").mkdir()
    (kit.project / "out").symlink_to(kit.project.parent)
    (kit.project / "hooks").symlink_to(".git/hooks")
    kit.settings["permissions.add_dirs"] = ["../added"]


@pytest.mark.parametrize(
    ("effects", "weakest"),
    [
        ([Read("a")], "ask"),
        ([Read("../added/a")], "ask"),
        ([Read(".git/config")], "ask"),
        ([Write("a")], "accept-edits"),
        ([Write("../added/a"), Read("b")], "accept-edits"),
        ([Write(".gitignore"), Write(".github/a"), Write(".harmless/HARMLESS.md")], "accept-edits"),
        ([Act("schedule", "edit")], "accept-edits"),
        ([Read("../a")], "always-approve"),
        ([Write("a"), Read("../a")], "always-approve"),
        ([Write("../project-two/a")], "always-approve"),
        ([Write("../added-too/a")], "always-approve"),
        ([Write("out/a")], "always-approve"),
        ([Run("make")], "always-approve"),
        ([Run("ls", unguarded=True)], "always-approve"),
        ([Run("", unguarded=True)], "always-approve"),
        ([Fetch("example.invalid")], "always-approve"),
        ([Act("click")], "always-approve"),
        (None, "always-approve"),
        ([Write(".git/hooks/pre-commit")], None),
        ([Write("sub/.GIT/config")], None),
        ([Write("hooks/pre-commit")], None),
        ([Write(".harmless/config.toml")], None),
        ([Write(".harmless/plugins/x.py")], None),
        ([Write("../harmless/config.toml")], None),
    ],
    ids=str,
)
@pytest.mark.parametrize("mode", [*MODES, "auto"])
async def test_what_each_mode_runs_without_asking(kit, mode, effects, weakest):
    kit.settings["permissions.mode"] = mode
    kit.add(plugin(tools=[Tool("act", "", lambda: "ran", effects)]))
    rank = MODES.index("accept-edits" if mode == "auto" else mode)
    runs = weakest is not None and rank >= MODES.index(weakest)
    assert ((await kit.call("act")).text == "ran") == runs
    assert [question.person_only for question in kit.questions] == (
        [] if runs else [weakest is None]
    )


async def test_a_workspace_inside_the_data_folder_is_still_editable(kit):
    kit.settings["permissions.mode"] = "accept-edits"
    kit.add(file_tools())
    (await kit.session()).move(kit.write(kit.home / "worktrees/w/a", "").parent)
    assert not (await kit.call("poke", path="a")).is_error
    assert (await kit.call("poke", path="../../config.toml")).is_error
    assert kit.questions[0].person_only


async def test_the_model_is_told_of_added_folders(kit):
    kit.model.says("ok")
    await kit.ask()
    assert str(kit.project.parent / "added") in kit.model.requests[0].system


async def test_replacing_an_added_folder_with_a_link_does_not_widen_the_workspace(kit):
    kit.add(file_tools())
    await kit.session()
    (kit.project.parent / "added").rmdir()
    (kit.project.parent / "added").symlink_to(kit.project.parent)
    assert "needs approval" in (await kit.call("peek", path="../added/.gitconfig")).text


@pytest.mark.parametrize("folder", ["absent", "", "/"])
async def test_a_folder_that_cannot_be_added_is_refused_at_the_start(kit, folder):
    kit.settings["permissions.add_dirs"] = [folder]
    with pytest.raises(ConfigError, match="cannot be added"):
        await kit.session()
