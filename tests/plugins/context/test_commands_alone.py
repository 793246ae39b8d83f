import pytest


@pytest.mark.parametrize(
    ("plugins", "command"),
    [
        ("memory", "memory"),
        ("skills", "skill"),
        ("packs", "context"),
        ("bundles", "plugin marketplace"),
        ("permissions", "permissions"),
        ("mcp", "mcp"),
    ],
)
async def test_a_group_alone_gives_its_list(kit, plugins, command):
    kit.enable(plugins)
    text, data = [await kit.command(f"/{command} list {flag}") for flag in ("", "--json")]
    assert text != data
    assert await kit.command(f"/{command}") == text
    assert await kit.command(f"/{command} --json") == data
    assert await kit.command(f"/{command} --json list") == data
