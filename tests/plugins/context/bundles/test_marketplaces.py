import pytest

import harmless_bundles

LISTING = ".claude-plugin/marketplace.json"


async def test_a_marketplace_as_they_are_published(kit, shop):
    remote = shop.commit(shop.skill("remote", "sub/skills/far/SKILL.md"), "v1")
    entries = [
        {"name": "docs", "source": "./", "strict": False, "skills": ["./skills/pdf"]},
        {"name": "bare", "source": "bare", "mcpServers": {"db": {"command": "db"}}},
        {
            "name": "far",
            "source": {"source": "git-subdir", "url": remote, "path": "sub", "ref": "v1"},
        },
        {"name": "hub", "source": {"source": "github", "repo": "owner/name"}},
        {"name": "zip", "source": {"source": "archive", "url": "x"}},
        {"name": "out", "source": "../remote/sub"},
        {"name": "../up", "source": "./"},
        "nonsense",
        {"name": "up", "source": {"source": "git-subdir", "url": remote, "path": "../.."}},
        {"name": "liar", "source": "./kits/liar"},
    ]
    listing = {"name": "team", "metadata": {"pluginRoot": "./kits"}, "plugins": entries}
    files = {
        LISTING: listing,
        "skills/pdf/SKILL.md": "",
        "kits/bare/commands/go.md": "",
        "kits/liar/commands/go.md": "",
        "kits/liar/plugin.json": {"name": "other"},
    }
    url = shop.commit(shop.skill("market", **files))
    assert "marketplace add" in await shop.run("plugin install bare@team -y", 2)
    await shop.run(f"plugin marketplace add {url}")
    [market] = await shop.json("plugin marketplace list")
    assert [p["name"] for p in market["plugins"] if p["problem"]] == ["zip", "out", "../up", "#8"]

    for name in ("docs", "bare", "far"):
        await shop.run(f"plugin install {name}@team -y --user")
    refusals = {
        "zip": "'archive'",
        "out": "leads out",
        "up": "leads out",
        "liar": "agree",
        "doc": "docs",
    }
    for name, words in refusals.items():
        assert words in await shop.run(f"plugin install {name}@team -y --user", 2)
    assert "hub@team" in await shop.run("plugin inspect hub", 2)

    await shop.run("plugin marketplace remove team")
    assert await shop.json("plugin marketplace list") == []
    folders = await harmless_bundles.register_asset_folders(kit.harness, "skills")
    plugins = kit.home / "plugins"
    assert [f.path for f in folders] == [plugins / "docs/skills/pdf", plugins / "far/skills"]
    assert [(s.bundle, s.name) for s in await harmless_bundles.mcp_servers(kit.harness)] == [
        ("bare", "db")
    ]
    assert (await shop.json("plugin inspect docs"))["skills"] == ["pdf"]


@pytest.mark.parametrize(
    "listing",
    [
        {},
        {"marketplace.json": {"plugins": [{"name": "kit"}]}},
        {"marketplace.json": b'\xef\xbb\xbf{"plugins":\r\n[{"name": "kit", "source": "kit"}]}\r\n'},
        {
            ".agents/plugins/marketplace.json": {
                "plugins": [{"name": "kit", "source": {"source": "local", "path": "./kit"}}]
            }
        },
    ],
)
async def test_other_layouts(shop, listing):
    shop.skill("market/kit", **{"plugin.json": {"name": "kit"}})
    await shop.run(f"plugin marketplace add {shop.make('market', listing)}")
    await shop.run("plugin install kit@market -y --user")
    assert await shop.statuses() == {"kit": "loaded"}
    await shop.run("plugin marketplace remove market")
    assert (shop.root / "market/kit/plugin.json").exists()


async def test_adding_again_needs_update_and_a_bad_one_replaces_nothing(shop):
    async def offered():
        return [p["name"] for p in (await shop.json("plugin marketplace list"))[0]["plugins"]]

    url = shop.commit(shop.make("market", {"a/plugin.json": {}}))
    await shop.run(f"plugin marketplace add {url}")
    shop.commit(shop.make("market", {"b/plugin.json": {}}))
    assert "--update" in await shop.run(f"plugin marketplace add {url}", 2)
    assert await offered() == ["a"]
    await shop.run(f"plugin marketplace add {url} --update")
    shop.commit(shop.make("market", {"marketplace.json": "{"}))
    assert "not valid JSON" in await shop.run(f"plugin marketplace add {url} --update", 2)
    assert await offered() == ["a", "b"]


async def test_owner_and_repository_name_one_on_github(kit, shop, isolated_home):
    listing = {"name": "team", "plugins": [{"name": "kit", "source": "./"}]}
    shop.commit(shop.skill("owner/kits.git", **{"marketplace.json": listing}), tag="v1")
    with (isolated_home / ".gitconfig").open("a") as file:
        file.write(f'\n[url "{shop.root.as_uri()}/"]\ninsteadOf = https://github.com/\n')
    await shop.run("plugin marketplace add owner/kits@v1")
    (market,) = await shop.json("plugin marketplace list")
    assert market["source"] == "https://github.com/owner/kits.git#v1"
    assert [offer["name"] for offer in market["plugins"]] == ["kit"]
