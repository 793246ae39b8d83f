"""Claude Code's lists of servers. The outcomes of the first test are those of Claude Code 2.1."""

import json
from pathlib import Path

import pytest

from harmless_hookspecs import ToolError
from harmless_mcp import add_servers, policy
from harmless_mcp.accounting import account
from harmless_mcp.sessions import pool_of

USER, SHARED, LOCAL = (
    "~/.claude/settings.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
)
ALL = ["p1", "p.2", "mine", "web"]


def write(kit, path, data):
    kit.write(Path(path).expanduser(), data if isinstance(data, str) else json.dumps(data))


def names(*written):
    return [{"serverName": name} for name in written]


@pytest.fixture
async def started(kit, rig):
    """Gives the names of the servers that would start."""
    kit.enable("permissions")
    rig.configure(".mcp.json", **{"p1": {"command": "one"}, "p.2": {"command": "two"}})
    web = {"url": "https://${NOT_SET:-a}.example.invalid/mcp"}
    rig.configure(mine={"command": "own", "args": ["-v"]}, web=web)

    async def look(trusted=True):
        if trusted:
            await kit.command("/trust --yes")
            await kit.stop()
        return {row["name"] for row in await rig.rows() if row["status"] == "idle"}

    return look


@pytest.mark.parametrize(
    ("files", "left"),
    [
        ({USER: {"disabledMcpjsonServers": ["p1", "p_2", "mine"]}}, "mine web"),
        (
            {SHARED: {"disabledMcpjsonServers": ["p1"]}, LOCAL: {"enabledMcpjsonServers": ["p1"]}},
            "p_2 mine web",
        ),
        ({SHARED: {"deniedMcpServers": names("p1", "mine")}}, "p_2 web"),
        ({USER: {"allowedMcpServers": []}}, ""),
        (
            {
                USER: {"allowedMcpServers": names("mine")},
                SHARED: {"allowedMcpServers": names("p1")},
            },
            "mine p1",
        ),
        (
            {USER: {"allowedMcpServers": [*names("mine", "web"), {"serverCommand": ["one"]}]}},
            "p1 web",
        ),
    ],
)
async def test_lists_in_the_settings(kit, started, files, left):
    for path, data in files.items():
        write(kit, path, data)
    assert await started() == set(left.split())


@pytest.mark.parametrize(
    ("data", "left"),
    [
        ({"deniedMcpServers": [{"serverUrl": "*://A.example.invalid"}]}, "p1 p_2 mine"),
        ({"deniedMcpServers": [{"serverCommand": ["own"]}, "p1"]}, "p_2 mine web"),
        ('{"disabledMcpjsonServers": "p1", /* and */}', "p_2 mine web"),
        ('{"disabledMcpjsonServers": ["p1"', "mine web"),
        ({"deniedMcpServers": [{"name": "p1"}]}, ""),
        ({"allowedMcpServers": [{"\ud800": 1}, *names("\ud800", "p1")]}, "p1"),
        ({"allowedMcpServers": [7, *names("p1")]}, "p1"),
        ("[", "p1 p_2 mine web"),
    ],
)
async def test_an_odd_list_bars_what_it_might_mean(kit, started, data, left):
    write(kit, USER, data)
    assert await started() == set(left.split())


@pytest.mark.parametrize("moved", [False, True])
async def test_choices_in_claude_codes_menus(kit, rig, started, tmp_path, monkeypatch, moved):
    if moved:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    here = {"disabledMcpjsonServers": ["p1", "mine"], "disabledMcpServers": ["web"]}
    projects = {str(kit.project): here, "/other": {"disabledMcpServers": ALL}, "/odd": 3}
    write(
        kit, tmp_path / "moved/.claude.json" if moved else "~/.claude.json", {"projects": projects}
    )
    assert await started() == {"p_2", "mine"}
    assert "It is in disabledMcpServers in /" in await kit.command("/mcp list")
    rows = {row.key: row.used for row in await account(kit.harness)}
    assert (rows["mcpServers.p1"], rows["mcpServers.p.2"]) == (False, True)
    assert not kit.questions


async def test_an_untrusted_project_narrows_and_cannot_widen(kit, started):
    write(kit, USER, {"allowedMcpServers": names("mine", "p1")})
    write(kit, SHARED, {"allowedMcpServers": names("web"), "deniedMcpServers": names("mine")})
    assert await started(trusted=False) == set()


async def test_a_strangers_long_lists_are_not_searched_for_each_entry(kit, rig, monkeypatch):
    looks = []
    monkeypatch.setattr(policy, "server_name", lambda name: looks.append(name) or name)
    monkeypatch.setattr(policy, "fits_url", lambda *pair: looks.append(pair))
    rig.configure(".mcp.json", **{f"s{n}": {"url": "http://127.0.0.1/"} for n in range(50)})
    urls = [{"serverUrl": f"http://127.0.0.1/{n}"} for n in range(50)]
    lists = {"deniedMcpServers": urls, "allowedMcpServers": urls}
    write(kit, SHARED, lists | {"disabledMcpjsonServers": [f"s{n}" for n in range(49, 99)]})
    assert [row["status"] for row in await rig.rows()] == ["untrusted"] * 49 + ["rejected"]
    assert len(looks) < 200


async def test_a_rejected_entry_leaves_the_users_own(kit, rig, started):
    rig.configure(p1={"command": "own"})
    write(kit, LOCAL, {"disabledMcpjsonServers": ["p1"]})
    assert await started() == {"p1", "p_2"}
    assert pool_of(await kit.session()).find("p1").definition.entry.command == "own"


async def test_a_flags_or_an_editors_server_is_barred_too(kit, rig):
    write(kit, USER, {"deniedMcpServers": names("flag", "editor")})
    kit.settings["mcp.given"] = [json.dumps({"flag": rig.scripted()})]
    kit.settings["mcp.strict"] = True
    await add_servers(await kit.session(), {"editor": rig.scripted()}, source="the editor")
    assert [row["status"] for row in await rig.rows("--check")] == ["barred", "barred"]
    with pytest.raises(ToolError, match="is barred"):
        pool_of(await kit.session()).find("editor")
    assert not rig.lines


async def test_an_organisations_files(kit, started, tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "_SYSTEM", (tmp_path,))
    write(kit, tmp_path / "managed-mcp.json", {"mcpServers": {"x": {"command": "one"}}})
    assert await started() == {"p1"}


@pytest.mark.parametrize(
    ("pattern", "url", "fits"),
    [
        ("https://a.test", "https://A.test.:443/x?y", True),
        ("https://a.test", "https://a.test:8443/", False),
        ("https://a.test/*", "https://a.test", True),
        ("https://a.test/x", "https://a.test/X", False),
        ("https://*.a.test/*", "https://b.test/.a.test/", False),
        ("https://a.test*", "https://a.test@b.test/", False),
        ("http://localhost:*/*", "http://localhost:3/x", True),
        ("http://[::1]:3/x?y=*", "http://[::1]:3/x?y=1", True),
        ("*", "http://a.test:3/x", True),
    ],
)
def test_urls(pattern, url, fits):
    assert policy.fits_url(pattern, url) == fits
