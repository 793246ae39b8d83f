import json
import os

import pytest

from harmless_assets import AssetFolder
from harmless_hookspecs import ConfigError, Note, OutputStyle, hookimpl
from harmless_styles import status_items
from harmless_styles.choosing import all_styles

TERSE = "---\nname: Very Terse\ndescription: Few words\ncolor: red\n---\nBe brief.\n"


@pytest.fixture(autouse=True)
def terse(kit):
    kit.enable("styles")
    return kit.write(".claude/output-styles/terse.md", TERSE)


async def system(session):
    return (await session.next_request()).system


async def test_a_change_in_mid_session_is_a_note_until_the_next_compaction(kit):
    kit.model.says("1").says("2").says("3")
    await kit.ask()
    assert await kit.command("/style very terse") == "The output style is now Very Terse."
    await kit.ask()
    await kit.command("/style default")
    await kit.ask()
    first, _, last = kit.model.requests
    assert last.system == first.system
    assert last.messages[: len(first.messages)] == first.messages
    chosen, cleared = [m.text for m in last.messages if isinstance(m, Note)]
    assert "Be brief." in chosen and "no longer applies" in cleared
    await kit.command("/style terse")
    (session := await kit.session()).compact("Summary.", 0)
    assert "Be brief." in await system(session)


async def test_the_text_is_saved_with_the_session_and_kept_by_a_fork(kit, terse):
    await kit.command("/style terse")
    kit.model.says("Hi.")
    await kit.ask()
    terse.unlink()
    session = await kit.restart()
    fork = await session.fork()
    for each in (session, fork):
        each.compact("Summary.", 0)
        assert "Be brief." in await system(each)
        assert status_items(each) == ["style Very Terse"]
    assert status_items(await session.child()) is None


async def test_precedence(kit, isolated_home):
    tops = [kit.project / ".harmless", kit.project / ".claude", kit.home, isolated_home / ".claude"]
    paths = [kit.write(top / "output-styles/Same.MD", f"From {top}") for top in tops]
    for top, path in zip(tops, paths, strict=True):
        assert await kit.command("/style show same") == f"From {top}"
        path.unlink()


async def test_the_picker(kit):
    kit.answer("Very Terse")
    await kit.command("/style")
    assert "still Very Terse" in await kit.command("/style")
    first, second = kit.questions
    assert [choice.key for choice in first.choices] == ["default", "Very Terse"]
    assert (first.default, second.default) == ("default", "Very Terse")


async def test_the_setting_starts_new_sessions_and_the_flag_also_changes_resumed_ones(kit):
    kit.write(kit.home / "config.toml", 'styles.name = "terse"')
    assert "Be brief." in await system(await kit.session())
    await kit.command("/style default")
    kit.model.says("Hi.")
    await kit.ask()
    assert status_items(await kit.restart()) is None
    kit.settings["styles.name"] = "terse"
    assert status_items(await kit.restart()) == ["style Very Terse"]


async def test_an_unknown_style_is_a_warning_as_a_setting_and_an_error_as_a_flag(kit):
    kit.write(kit.home / "config.toml", 'styles.name = "../terse"')
    await kit.session()
    assert "no output style '../terse'" in kit.notices[0]
    await kit.stop()
    kit.settings["styles.name"] = "very tense"
    with pytest.raises(ConfigError, match="Did you mean 'Very Terse'"):
        await kit.session()


async def test_bad_files_are_read_only_when_styles_are_wanted_and_then_named(kit, terse, tmp_path):
    folder = terse.parent
    bad = {"open": "---\nname: x\n", "empty": "", "wide": "hi".encode("utf-16"), "default": "x"}
    for name, content in (bad | {"long": "x" * 20_001}).items():
        kit.write(folder / f"{name}.md", content)
    os.mkfifo(folder / "pipe.md")
    (folder / "outside.md").symlink_to(kit.write(tmp_path / "away/far.md", "private"))
    (folder / "env.md").symlink_to(kit.write(".env", "private"))
    (folder / "loop.md").symlink_to("loop.md")
    (kit.project / ".harmless").mkdir()
    (kit.project / ".harmless/output-styles").symlink_to(tmp_path / "away")
    (folder / "inside.md").symlink_to(kit.write("docs/voice.md", "Sing."))
    kit.model.says("Hi.")
    await kit.ask()
    assert kit.notices == []
    rows = json.loads(await kit.command("/style list --json"))
    assert [row["name"] for row in rows] == ["inside", "Very Terse"]
    for name in [*bad, "long", "pipe", "outside", "env", "loop", "far"]:
        assert sum(f"/{name}.md is skipped" in notice for notice in kit.notices) == 1


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + TERSE.replace("\n", "\r\n"), "\n" + TERSE.replace("name:", "Name:") + "\n\n"],
)
async def test_files_as_people_save_them(kit, terse, text):
    kit.write(terse, text)
    expected = OutputStyle("Very Terse", "Be brief.", "Few words", str(terse))
    assert list((await all_styles(kit.harness)).values()) == [expected]


async def test_styles_from_bundles_and_plugins(kit, tmp_path):
    class Plugin:
        @hookimpl(optionalhook=True)
        def register_asset_folders(self, kind):
            return [AssetFolder(tmp_path / name / kind, "user", name) for name in "ab"]

        @hookimpl
        def register_output_styles(self):
            return [OutputStyle("coded", "From code.")]

    kit.add(Plugin())
    for name in ("a/output-styles/poet", "a/output-styles/twin", "b/output-styles/twin"):
        kit.write(tmp_path / f"{name}.md", name)
    assert "now a:poet" in await kit.command("/style poet")
    assert await kit.command("/style show b:twin") == "b/output-styles/twin"
    assert await kit.command("/style show coded") == "From code."
    assert await (await kit.session()).run_command("/style twin") == 2
    assert "a:twin or b:twin" in kit.notices[-1]


def test_from_a_shell(kit):
    assert kit.run("style", "list").stdout == "  Very Terse  Few words\n"
    assert kit.run("style", "--save", "terse").returncode == 0
    assert 'name = "Very Terse"' in (kit.home / "config.toml").read_text()
    refused = kit.run("--style", "nope", "--model", "mock", "-p", "hi")
    assert (refused.returncode, "no output style 'nope'" in refused.stderr) == (2, True)
