import os

import pytest

from harmless_core import Harness
from harmless_core.config.core import CoreSettings
from harmless_hookspecs import ToolError


async def test_an_overlay_adds_to_the_users_settings_and_keeps_its_own_data(kit):
    top = kit.home / "top"
    kit.write(kit.home / "config.toml", 'effort = "low"\nmax_steps = 3\n[tools]\ndisabled = ["a"]')
    kit.write(top / "config.toml", 'max_steps = 5\n[tools]\ndisabled = ["b"]')
    for path in (
        kit.home / "plugins/both.py",
        kit.home / "plugins/under.py",
        top / "plugins/both.py",
    ):
        kit.write(path, "")
    async with await kit.harness.reopen(kit.project, overlay=top, settings={"budget": 2}) as over:
        found = over.settings(CoreSettings)
        assert (found.effort, found.max_steps, found.budget) == ("low", 5, 2)
        assert found.tools.disabled == ("a", "b")
        loose = {p.name: p.location for p in over.plugins if p.source == "user"}
        assert loose == {"both": f"{top}/plugins/both.py", "under": f"{kit.home}/plugins/under.py"}
        assert over.save_setting("max_steps", 6) == top / "config.toml"
        assert top in (await over.new_session()).folder.parents
        async with await over.reopen(None) as chat, await over.reopen(None, overlay=None) as plain:
            assert (chat.data_dirs, plain.data_dirs) == ((kit.home, top), (kit.home,))


async def test_trust_is_shared_with_an_overlay(kit):
    kit.write(".harmless/plugins/mine.py", "")
    await kit.command("/trust --yes")
    async with await kit.harness.reopen(kit.project, overlay=kit.home / "top") as over:
        assert "mine" in [each.name for each in over.plugins if each.status == "loaded"]


async def test_a_project_inside_the_data_folder_loses_trust_when_a_plugin_appears(kit):
    kit.project = kit.home / "worktrees/one"
    kit.write(".harmless/config.toml", "budget = 1")
    await kit.command("/trust --yes")
    kit.write(".harmless/plugins/planted.py", "")
    async with await kit.harness.reopen(kit.project) as again:
        assert not again.trust.granted
        assert "planted" not in [each.name for each in again.plugins if each.status == "loaded"]


async def test_another_process_gets_the_same_folders(kit, monkeypatch):
    async with Harness(kit.project, home=kit.home, overlay=kit.home / "top", only=()) as over:
        monkeypatch.delenv("HARMLESS_HOME")
        done = kit.run("config", "set", "max_steps", "2", env=os.environ | over.home_environment())
    assert str(kit.home / "top/config.toml") in done.stdout


async def test_a_named_place_holds_its_paths(kit):
    session, box = await kit.session(), kit.write("box/a", "").parent
    (box / "up").symlink_to(kit.project)
    session.places["box"] = box
    assert session.resolve("box:a") == session.resolve("box:/a") == box / "a"
    assert session.resolve("other:a") == kit.project / "other:a"
    for path in "box:..", "box:up/a", "box:../box2":
        with pytest.raises(ToolError, match="leads out of"):
            session.resolve(path)
