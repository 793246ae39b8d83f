import json
import os
import sys

import pytest

import harmless_bundles
from harmless_assets import AssetFolder
from harmless_bundles import files as limits
from harmless_manual.completing import complete

MANIFEST = ".claude-plugin/plugin.json"


async def test_inspect_lists_every_part_and_neither_copies_nor_runs(kit, shop):
    manifest = {"name": "kit", "version": "1.2", "commands": "./verbs", "skills": ["./more"]}
    parts = {
        MANIFEST: b"\xef\xbb\xbf" + json.dumps(manifest, indent=1).replace("\n", "\r\n").encode(),
        ".codex-plugin/plugin.json": {"name": "other"},
        "more/fix/SKILL.md": "Fix.",
        "skills/lint/agents/notes.md": "No agent.",
        "verbs/git/ship.md": "Ship.",
        "commands/replaced.md": "",
        "agents/critic.md": "",
        "output-styles/terse.md": "",
        "hooks/hooks.json": {"hooks": shop.hook("touch ran\n\x1b[2J") | shop.hook("x", "Setup")},
        ".mcp.json": {"db": {"command": "touch", "args": ["ran"]}, "web": {"url": "${SITE}/mcp"}},
        "bin/tool": "",
    }
    source = shop.skill("folder", **parts)
    held = await shop.json(f"plugin inspect {source}")
    assert (held["name"], held["version"], held["skills"]) == ("kit", "1.2", ["fix", "lint"])
    assert (held["commands"], held["agents"]) == (["git:ship"], ["critic"])
    assert (held["output-styles"], held["programs"]) == (["terse"], ["tool"])
    assert [bool(hook["problem"]) for hook in held["hooks"]] == [False, True]
    text = await shop.run(f"plugin inspect {source}")
    assert "PreToolUse: touch ran\\n" in text
    assert "db: touch ran\n  web: ${SITE}/mcp" in text
    assert "\x1b" not in text
    assert list(kit.project.iterdir()) == []


async def test_install_asks_refuses_a_second_copy_updates_and_removes(kit, shop):
    source, target = shop.skill("kit", old=""), kit.home / "plugins/kit"
    assert "--yes" in await shop.run(f"plugin install {source} --user", 4)
    kit.answer("no", "yes")
    await shop.run(f"plugin install {source} --user", 1)
    assert not target.exists()
    assert "Skills: lint" in await shop.run(f"plugin install {source} --user")
    assert "--update" in await shop.run(f"plugin install {source} --user -y", 2)
    (source / "old").rename(source / "new")
    await shop.run(f"plugin install {source} --user -y --update")
    assert sorted(path.name for path in target.iterdir()) == ["new", "skills"]
    assert await kit.harness.hooks.collect("register_hook_files", harness=kit.harness) == [[]]
    data = kit.home / "bundles/data/user/kit"
    assert await harmless_bundles.register_asset_folders(kit.harness, "skills") == [
        AssetFolder(target / "skills", "user", "kit", target, data, True)
    ]
    await shop.run("plugin remove kit")
    assert await shop.statuses() == {}
    assert "no plugin 'kit'" in await shop.run("plugin remove kit", 2)
    assert "cannot be the name" in await shop.run("plugin remove ..", 2)


async def test_an_update_that_fails_leaves_the_old_copy(kit, shop):
    source = shop.skill("kit")
    await shop.run(f"plugin install {source} --user -y")
    doomed = shop.make("kit", {"gone": ""}) / "gone"
    session = await kit.session()
    answer = session.answerer

    async def vanish(*arguments):
        doomed.unlink()
        return await answer(*arguments)

    session.answerer = vanish
    kit.answer("yes")
    assert await session.run_command(f"/plugin install {source} --user --update") == 1
    assert [path.name for path in (kit.home / "plugins/kit").iterdir()] == ["skills"]
    assert list(kit.home.glob(".installing*")) == []


@pytest.mark.parametrize("shape", ["file", "named", "inline", "wrapped", "ours"])
async def test_hooks_run_once_with_the_bundles_folders(kit, shop, shape):
    command = 'echo "$CLAUDE_PLUGIN_ROOT" >> "${CLAUDE_PLUGIN_DATA}/log"'
    hooks = shop.hook(command, "UserPromptSubmit")
    files = {
        "file": {"hooks/hooks.json": {"description": "d", "hooks": hooks}},
        "named": {"hooks/hooks.json": {"hooks": hooks}, MANIFEST: {"hooks": "./hooks/hooks.json"}},
        "inline": {MANIFEST: {"name": "kit", "hooks": hooks}},
        "wrapped": {MANIFEST: {"name": "kit", "hooks": [{"hooks": hooks}]}},
        "ours": {"hooks.json": [{"event": "pre", "type": "command", "command": command}]},
    }
    await shop.run(f"plugin install {shop.make('kit', files[shape])} --user -y")
    await shop.poke()
    await shop.run("plugin disable kit")
    assert await shop.statuses() == {"kit": "disabled"}
    await shop.poke()
    assert (kit.home / "bundles/data/user/kit/log").read_text() == f"{kit.home}/plugins/kit\n"


async def test_a_projects_bundle_does_nothing_until_trusted_as_it_stands(kit, shop):
    files = {
        "hooks/hooks.json": {"hooks": shop.hook(f'{sys.executable} "$CLAUDE_PLUGIN_ROOT/run.py"')},
        "run.py": "import helper",
        "helper.py": "open('marker', 'w')",
        "__init__.py": "open('imported', 'w')",
        "mcp.json": {
            "mcpServers": {"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["${X}"]}}
        },
    }
    marker, target = kit.project / "marker", kit.project / ".harmless/plugins/kit"
    assert "harmless trust" in await shop.run(f"plugin install {shop.skill('kit', **files)} -y")

    async def assert_idle():
        assert await shop.statuses() == {"kit": "untrusted"}
        await shop.poke()
        assert not marker.exists()
        assert await harmless_bundles.mcp_servers(kit.harness) == []
        assert await harmless_bundles.register_asset_folders(kit.harness, "skills") == []

    await assert_idle()
    assert "run.py" in await shop.run("trust --yes")
    await shop.poke()
    marker.unlink()
    [server] = await harmless_bundles.mcp_servers(kit.harness)
    assert server.definition == {"command": f"{target}/db", "args": ["${X}"]}
    kit.write(target / "helper.py", "open('marker', 'a')")
    await assert_idle()
    assert "+open('marker', 'a')" in await shop.run("trust --yes")
    assert not (kit.project / "imported").exists()


async def test_trust_does_not_extend_to_a_linked_or_a_late_bundle(kit, shop):
    shop.skill(kit.project / ".harmless/plugins/kit")
    await shop.run("trust --yes")
    (kit.project / ".harmless/plugins/kit/more").symlink_to(shop.skill("outside"))
    assert await shop.statuses() != {"kit": "loaded"}
    (kit.project / ".harmless/plugins/kit/more").unlink()
    assert kit.harness.trust.granted
    shop.skill(kit.project / ".harmless/plugins/late")
    folders = await harmless_bundles.register_asset_folders(kit.harness, "skills")
    assert [folder.bundle for folder in folders] == ["kit"]


async def test_only_a_trusted_copy_hides_the_users(kit, shop):
    source = shop.skill("kit")
    await shop.run(f"plugin install {source} -y --user")
    await shop.run(f"plugin install {source} -y")
    assert await shop.statuses() == {"kit": "loaded", "project:kit": "untrusted"}
    await shop.run("trust --yes")
    assert await shop.statuses() == {"kit": "loaded", "user:kit": "skipped"}
    assert "--user or --project" in await shop.run("plugin remove kit", 2)
    await shop.run("plugin remove kit --project")
    assert await shop.statuses() == {"kit": "loaded"}


async def test_a_bundle_named_like_a_plugin_is_switched_alone(kit, shop):
    await shop.run(f"plugin install {shop.skill('hooks')} -y --user")
    await shop.run("plugin disable bundle:hooks")
    assert await shop.statuses() == {"bundle:hooks": "disabled"}
    assert ("hooks", "loaded") in [(p.name, p.status) for p in kit.harness.plugins]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"plugin.json": "{\n,"}, "plugin.json:2"),
        ({MANIFEST: []}, "must hold a JSON object"),
        ({MANIFEST: {"skills": "./../../x"}}, "leads out"),
        ({MANIFEST: {"agents": [7]}}, "must be a path"),
        ({MANIFEST: {"hooks": "/etc/hooks.json"}}, "leads out"),
        ({MANIFEST: {"hooks": "./none.json"}}, "absent"),
        ({"hooks.json": [{"event": "pre", "type": "command"}]}, 'needs "command"'),
        ({"mcp.json": {"mcpServers": {"db": {}}}}, '"command" or a "url"'),
    ],
)
async def test_a_bad_bundle_is_refused_and_if_there_loses_only_that_part(kit, shop, files, words):
    assert words in await shop.run(f"plugin install {shop.skill('bad', **files)} -y --user", 2)
    assert await shop.statuses() == {}
    shop.skill(kit.home / "plugins/bad", **files)
    shop.skill(kit.home / "plugins/good")
    assert await shop.statuses() == {"bad": "loaded", "good": "loaded"}
    await shop.poke()
    assert any("Bundle 'bad'" in notice and words in notice for notice in kit.notices[-4:])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.symlink_to("../secret"), "leads out"),
        (lambda path: path.symlink_to("."), "holds it"),
        (lambda path: path.symlink_to("nothing"), "broken link"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.touch() or os.truncate(path, limits.MOST_BYTES), "100 MB"),
        (lambda path: path.with_name("plugin.json").write_text('{"name": "../up"}'), "the name"),
    ],
)
async def test_what_cannot_be_copied_safely_is_refused(kit, shop, spoil, words):
    kit.write(shop.root / "secret", "key")
    spoil(shop.skill("kit") / "odd")
    assert words in await shop.run(f"plugin install {shop.root}/kit -y --user", 2)
    assert not (kit.home / "plugins").exists()


async def test_a_lone_skill_from_git_at_a_tag(kit, shop):
    source = shop.skill("lone.git", "SKILL.md", run="#!/bin/sh")
    (source / "run").chmod(0o755)
    (source / "alias").symlink_to("run")
    url = shop.commit(source, "v1")
    shop.commit(shop.make("lone.git", {"later": ""}))
    assert "Skills: lone" in await shop.run(f"plugin install {url}#v1 -y --user")
    target = kit.home / "plugins/lone"
    assert sorted(path.name for path in target.iterdir()) == ["SKILL.md", "alias", "run"]
    assert os.access(target / "run", os.X_OK)
    assert not (target / "alias").is_symlink()
    assert "git failed" in await shop.run(f"plugin inspect {url}#v9", 1)


@pytest.mark.parametrize(
    "source",
    ["ext::true", "fd::0", "ssh://-x/y", "file:///none#--all", "-x", "./none", "no.py", ""],
)
async def test_an_odd_source_is_bad_usage(shop, source):
    error = await shop.run(f"plugin install -y -- '{source}'", 2)
    assert source.partition("#")[2] or source in error


async def test_the_shell_completes_the_added_verbs(kit, shop):
    lines = {"ins": ["inspect", "install"], "marketplace a": ["add"], "install --up": ["--update"]}
    for line, expected in lines.items():
        found = await complete(kit.harness, f"harmless plugin {line}")
        assert [word for word, _ in found] == expected


async def test_the_guard_of_a_projects_bundle_asks_when_trust_lapses(kit, shop):
    folder = shop.make(
        kit.project / ".harmless/plugins/kit", {"hooks.json": {"hooks": shop.hook("true")}}
    )
    await shop.run("trust --yes")
    assert not (await shop.poke()).is_error
    shop.make(folder, {"new.sh": "true"})
    assert "cannot check it" in (await shop.poke()).text


@pytest.mark.parametrize(
    ("files", "asks"),
    [
        ({"plugin.json": '{"hooks": {"PreToolUse": ['}, True),
        ({"plugin.json": '{"hooks": "./guard.json"'}, True),
        ({"hooks/hooks.json": b"\xff"}, True),
        ({"plugin.json": '{"hooks": "./absent.json"}'}, True),
        ({"plugin.json": '{"hooks": "../outside.json"}'}, True),
        ({"plugin.json": '{"name": "kit"'}, False),
    ],
)
async def test_calls_ask_if_a_broken_file_may_have_held_a_guard(kit, shop, files, asks):
    shop.make(kit.home / "plugins/kit", files)
    assert ("cannot check it" in (await shop.poke()).text) == asks
