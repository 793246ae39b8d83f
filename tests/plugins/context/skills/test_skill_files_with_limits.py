"""A limit in a skill or a command holds, or the file is refused."""

import pytest

PATHS = ".harmless/skills/look/SKILL.md", ".harmless/commands/look.md"
pytestmark = pytest.mark.parametrize("path", PATHS)


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("skills", "edit", "permissions")
    kit.settings["permissions.mode"] = "accept-edits"


@pytest.mark.parametrize(
    "head",
    [
        "\ufeff\r\n<!-- Ours. -->\r\n---\r\nallowed-tools: Read\r\n---",
        "# Look\n\n---\ndisallowed-tools: Write\n---",
        "---\ndisallowedTools: Write\n---",
        "---\nallowedTools: Read\n---",
    ],
)
async def test_the_limit_holds(kit, path, head):
    kit.write(path, f"{head}\nLook around.")
    kit.model.calls("write_file", path="a", content="").says("Done.")
    assert (await kit.ask("/look")).denied
    assert not (kit.project / "a").exists()


@pytest.mark.parametrize(
    "head",
    [
        "---\nalowed-tools: Read\n---",
        "---\ndenied-tools: Write\n---",
        "---\ndisable-model-invokation: true\n---",
        "By Ada.\n---\nallowed-tools: Read\n---",
    ],
)
async def test_an_unclear_file_is_skipped(kit, path, head):
    kit.write(path, f"{head}\nLook around.")
    assert "look" not in await kit.command("/skill list --commands")
    assert f"{path} is skipped" in kit.notices[0]


async def test_an_entry_that_bars_nothing_keeps_it_from_loading(kit, path):
    kit.write(path, "---\ndisallowed-tools: Wirte\n---\nLook around.")
    assert "Did you mean 'Write'?" in (await kit.ask("/look")).error
