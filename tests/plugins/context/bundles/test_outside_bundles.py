import io
import json
import os
import shutil
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harmless_assets import OutsideBundle
from harmless_bundles import list_foreign, mcp_servers, register_language_servers
from harmless_hookspecs import hookimpl

MANIFEST = ".claude-plugin/plugin.json"


@pytest.fixture
def outside(kit):
    offered = []

    class Elsewhere:
        @hookimpl(optionalhook=True)
        def register_bundles(self):
            return offered

    kit.add(Elsewhere())
    kit.enable("skills")
    return offered


def guard(shop, words):
    return {"hooks/hooks.json": {"hooks": shop.hook(f'echo "{words}" >&2; exit 2')}}


async def test_it_is_used_where_it_lies_and_never_written(kit, shop, outside):
    files = {
        "hooks/hooks.json": {"hooks": shop.hook('python3 "$PLUGIN_ROOT/run.py"')},
        "run.py": "import helper",
        "helper.py": "import os, sys\nprint(os.environ['CLAUDE_PLUGIN_DATA'], file=sys.stderr)\n"
        "sys.exit(2)",
    }
    outside.append(OutsideBundle("kit", root := shop.skill("1.0.0", **files)))
    before = sorted(root.rglob("*"))
    assert f"{kit.home}/bundles/data/user/kit" in (await shop.poke()).text
    assert sorted(root.rglob("*")) == before
    assert "kit:lint" in await shop.run("skill list")
    assert "Skills: lint" in await shop.run("plugin inspect kit")
    assert "plugin disable kit" in await shop.run("plugin remove kit", 2)
    await shop.run("plugin disable kit")
    assert await shop.statuses() == {"kit": "disabled"}
    assert (await shop.poke()).text == "written"


async def test_our_copy_wins_and_then_the_first_that_is_whole(kit, shop, outside):
    for name, only in (("a", True), ("b", False), ("c", False)):
        outside.append(OutsideBundle("kit", shop.make(name, guard(shop, f"from {name}")), only))
    assert "from b" in (await shop.poke()).text
    shop.make(kit.home / "plugins/kit", guard(shop, "from ours"))
    assert "from ours" in (await shop.poke()).text
    assert sorted((await shop.statuses()).values()) == ["loaded", *["skipped"] * 3]


async def test_only_guards_are_used_until_the_answer_changes(kit, shop, outside):
    files = {".mcp.json": {"db": {"command": "db"}}, ".lsp.json": {"x": {"command": "x"}}}
    root = shop.skill("kit", **files, **guard(shop, "no"), **{"bin/tool": ""})
    outside.append(OutsideBundle("kit", root, guards_only=True))
    assert (await kit.call("poke", path="a")).is_error
    session = await kit.session()
    assert await mcp_servers(kit.harness) == await register_language_servers(kit.harness) == []
    assert str(root) not in kit.harness.child_environment(session)["PATH"]
    assert "lint" not in await kit.command("/skill list")
    outside[0] = OutsideBundle("kit", root)
    assert "lint" in await kit.command("/skill list")
    assert kit.harness.child_environment(session)["PATH"].endswith(f":{root}/bin")
    assert str(root) not in kit.harness.child_environment()["PATH"]


@pytest.mark.parametrize(
    ("files", "part"),
    [
        ({MANIFEST: "{"}, "manifest"),
        ({MANIFEST: {"hooks": "./none.json"}}, "hooks"),
        ({MANIFEST: {"commands": {"a": {}}}}, "commands"),
        ({".mcp.json": {"db": 7}}, "mcpServers.db"),
        ({".lsp.json": b"\xff"}, "lspServers"),
    ],
)
async def test_a_bad_part_is_named_and_the_guard_holds(kit, shop, outside, files, part):
    outside.append(OutsideBundle("kit", shop.make("kit", files | guard(shop, "stopped"))))
    assert "stopped" in (await shop.poke()).text
    assert any(f"without a part ({part})" in notice for notice in kit.notices)
    rows = await list_foreign(kit.harness)
    assert [(row.key, row.used) for row in rows] == [("", True), (part, False)]


async def test_the_marketplaces_entry_and_the_users_options(kit, shop, outside):
    entry = {
        "strict": False,
        "hooks": shop.hook('echo "$CLAUDE_PLUGIN_OPTION_LEVEL" >&2; exit 2'),
        "userConfig": {"level": {"default": 1}, "port": {"default": 2}, "key": {"required": True}},
        "lspServers": {
            "x": {"command": "${CLAUDE_PLUGIN_ROOT}/x", "args": ["${user_config.port}"]}
        },
        "mcpServers": {"db": {"command": "db", "args": ["${user_config.key}"]}},
    }
    root = shop.make("kit", {"README.md": ""})
    outside.append(OutsideBundle("kit", root, entry=entry, options={"level": "strictest"}))
    assert "strictest" in (await shop.poke()).text
    ((name, server, _),) = await register_language_servers(kit.harness)
    assert (name, server["command"], server["args"]) == ("x", f"{root}/x", ["2"])
    assert await mcp_servers(kit.harness) == []
    assert any("userConfig.key: it has no value" in notice for notice in kit.notices)


async def test_a_server_of_codexs_starts_in_its_bundle(kit, shop, outside):
    servers = {"mcp_servers": {"db": {"command": "node", "args": ["db.js"], "cwd": "."}}}
    root = shop.make("kit", {".codex-plugin/plugin.json": {}, ".mcp.json": servers})
    outside.append(OutsideBundle("kit", root))
    assert [server.definition["cwd"] for server in await mcp_servers(kit.harness)] == [str(root)]


async def test_programs_come_after_the_users_own(kit, shop, outside):
    kit.enable("shell")
    root = shop.make("kit", dict.fromkeys(("bin/greet", "bin/cat"), "#!/bin/sh\necho bundled\n"))
    for program in (root / "bin").iterdir():
        program.chmod(0o755)
    outside.append(OutsideBundle("kit", root))
    result = await kit.call("run_shell", command="greet; echo own | cat")
    assert result.text.split()[:2] == ["bundled", "own"]


@pytest.fixture
def registry(tmp_path):
    """Publishes packages as npm's registry lays them out."""
    (top := tmp_path / "registry").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=top)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"

        def publish(name, files, **fields):
            manifest = {"name": name, "version": "1.0.0", **fields}
            with tarfile.open(top / f"{name}.tgz", "w:gz") as archive:
                for path, text in (files | {"package.json": json.dumps(manifest)}).items():
                    member = tarfile.TarInfo(f"package/{path}")
                    member.size = len(text)
                    archive.addfile(member, io.BytesIO(text.encode()))
            versions = {"1.0.0": manifest | {"dist": {"tarball": f"{url}/{name}.tgz"}}}
            listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": versions}
            (top / name).write_text(json.dumps(listing))
            return url

        yield publish
        server.shutdown()


@pytest.mark.skipif(not (shutil.which("npm") or os.environ.get("CI")), reason="needs npm")
async def test_an_npm_source_brings_its_dependencies_and_runs_no_script(kit, shop, registry):
    mark = shop.root.with_name("ran")
    scripts = dict.fromkeys(("preinstall", "postinstall", "prepare"), f"touch {mark}")
    registry("helper", {}, scripts=scripts)
    # An npm that was started in the clone would obey this file, and make the mark.
    files = {".npmrc": f"logs-dir={mark}", "package.json": {"name": "dep", "scripts": scripts}}
    needs = {"helper": "1", "dep": f"git+{shop.commit(shop.make('dep', files))}"}
    url = registry("kit", {"commands/go.md": "Go."}, scripts=scripts, dependencies=needs)
    source = {"source": "npm", "package": "kit", "version": "^1", "registry": url}
    unsafe = [{"package": "--global"}, {"version": "file:/etc"}, {"version": ".."}, {"registry": 7}]
    offers = [{"name": f"bad{n}", "source": source | change} for n, change in enumerate(unsafe)]
    listing = {"name": "team", "plugins": [{"name": "kit", "source": source}, *offers]}
    await shop.run(f"plugin marketplace add {shop.make('team', {'marketplace.json': listing})}")
    (market,) = await shop.json("plugin marketplace list")
    assert [bool(offer["problem"]) for offer in market["plugins"]] == [False, *[True] * 4]
    await shop.run("plugin install kit@team -y --user")
    assert (kit.home / "plugins/kit/node_modules/helper/package.json").is_file()
    assert (kit.home / "plugins/kit/node_modules/dep/package.json").is_file()
    assert await shop.statuses() == {"kit": "loaded"}
    assert not mark.exists()


async def test_one_that_lies_in_the_project_cannot_be_given_hooks(kit, shop, outside):
    kit.enable("permissions")
    outside.append(OutsideBundle("kit", shop.make(kit.project / "kit", {"commands/go.md": "Go."})))
    for name in ("hooks/hooks.json", ".claude-plugin/plugin.json", "mcp.json", "notes.md"):
        assert (await kit.call("poke", path=f"kit/{name}")).is_error == (name != "notes.md")
