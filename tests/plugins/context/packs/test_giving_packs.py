"""The scripted model refuses a request that does not extend the one before."""

import re
from pathlib import Path

import pytest

from harmless_hookspecs import ConfigError, ModelInfo

GUIDE = Path(__file__).parents[4] / "docs/configuration.md"
TOUR, ROLLBACK = "Start at main.py", "Run undo.sh"


@pytest.fixture(autouse=True)
def pack(kit):
    kit.enable("packs", "permissions")
    manifest = re.search("```markdown\n(# Files.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    kit.write("packs/app/PACK.md", manifest)
    kit.write("packs/app/tour.md", TOUR)
    kit.write("packs/app/deploy.md", f"# Deploy\nUnwanted\n## Rolling back\n{ROLLBACK}")


async def sent(kit):
    kit.model.says("Yes.")
    assert (await kit.ask()).outcome == "done"
    request = kit.model.requests[-1]
    text = "\n".join([request.system, *(message.text for message in request.messages)])
    return re.findall(f"{TOUR}|{ROLLBACK}|Unwanted|no longer applies", text)


async def test_nothing_is_sent_unless_a_pack_is_named(kit):
    assert await sent(kit) == []


@pytest.mark.parametrize("way", ["flag", "setting", "command"])
async def test_fresh_pieces_come_first_and_the_others_after_each_compaction(kit, way):
    if way == "flag":
        kit.settings["packs.name"] = "app"
    elif way == "setting":
        kit.write(".harmless/config.toml", '[packs]\nname = "app"')
    else:
        assert await sent(kit) == []
        await kit.command("/context use app")
    assert await sent(kit) == [TOUR]
    session = await kit.restart()
    assert await sent(kit) == [TOUR]
    for _ in range(2):
        session.compact("So far.", 0)
        assert await sent(kit) == [ROLLBACK]
        session = await kit.restart()
        assert await sent(kit) == [ROLLBACK]
    await kit.command("/context drop")
    assert await sent(kit) == [ROLLBACK, "no longer applies"]


async def test_with_no_pieces_for_a_compaction_the_fresh_ones_stay(kit):
    kit.write("packs/app/PACK.md", "# Files\ntour.md\n# fresh\ntour.md")
    await kit.command("/context use app")
    await sent(kit)
    (await kit.session()).compact("So far.", 0)
    assert await sent(kit) == [TOUR]


@pytest.mark.parametrize(
    ("settings", "window", "said"),
    [
        ({"packs.name": "ap"}, 9000, "Did you mean 'app'"),
        ({"permissions.deny": ["Read(deploy.md)"]}, 9000, "your rules keep"),
        ({}, 6, "over half of the model's window"),
    ],
)
async def test_a_flag_that_cannot_be_met_stops_the_start(kit, settings, window, said):
    kit.settings |= {"packs.name": "app"} | settings
    kit.model.info = ModelInfo(context_window=window)
    with pytest.raises(ConfigError, match=said):
        await kit.session()


async def test_a_pack_that_breaks_is_named_once_and_stops_no_turn(kit):
    await kit.command("/context use app")
    (kit.project / "packs/app/tour.md").unlink()
    assert await sent(kit) == await sent(kit) == []
    (notice,) = kit.notices
    assert "packs/app/tour.md is missing" in notice
