"""Each start is a process of its own, since only a new one has imported nothing."""

import json
import os
import subprocess
import sys

import pytest

from fakes.plugins import install
from harmless_core import Harness

START = """
import asyncio, json, os, sys
os.access = lambda path, _: os.path.isfile(path)  # A read-only install: the home has the manifest.
from harmless_core import Harness
from harmless_hookspecs import to_json

async def main():
    async with Harness(only=["shop"], settings=json.loads(sys.argv[1])) as harness:
        session = await harness.new_session()
        tools, commands = await session.tools(), await harness.commands()
        print(to_json({
            "tools": {t.name: t.description for t in tools.values() if t.plugin == "shop"},
            "connections": await harness.connections(),
            "help": commands["stock"].summary() if "stock" in commands else None,
            "flags": [flag for flag in harness.startup.options if "shop" in flag],
            "imported": "outside_shop" in sys.modules,
            "result": (await session.call("price", {"n": 2})).text,
            "settings": len(harness.config.in_force()),
            "warnings": harness.warnings,
        }))

asyncio.run(main())
"""
SHOP = '''
import click, os
from .words import ABOUT

class Shop(Record, frozen=True):
    each: int = 3

@tool(effects=[])
def price(session: Session, n: int) -> int:
    """Say the price."""
    return n * session.harness.settings(Shop).each

@click.command()
def stock():
    """Count the stock."""

@hookimpl
def register_tools():
    return [price, Tool("about", ABOUT, lambda: "")]

@hookimpl
def register_settings():
    return [Settings("shop", Shop)]

@hookimpl
def register_options():
    return [Option("--shop-each", "shop.each", "")]

@hookimpl
def register_commands():
    return [stock]

@hookimpl
def register_providers(harness):
    return [Provider("shop", lambda *_: None, {"shop": Connection(default_model="m")})]
'''


@pytest.fixture
def package(kit, monkeypatch):
    folder = install(kit, monkeypatch, "shop", SHOP).parent
    kit.write(folder / "words.py", "from shop_words import ABOUT")
    kit.write(folder.parent / "shop_words.py", 'ABOUT = "Old."')
    return folder


@pytest.fixture
def start(kit, package):
    def run(settings=None, **variables):
        command = [sys.executable, "-B", "-c", START, json.dumps(settings or {})]
        options = {"cwd": kit.project, "env": os.environ | variables}
        return json.loads(subprocess.check_output(command, **options))

    return run


def test_a_plugin_is_imported_when_it_has_work_and_a_bad_manifest_only_costs_time(kit, start):
    first = start()
    assert first["imported"] and not first["warnings"]
    assert (first["result"], first["help"]) == ("6", "Count the stock.")
    assert start() == first | {"imported": False}
    assert start({"shop.each": 5}) == first | {"result": "10"}
    assert start(HARMLESS_PLUGINS_DISABLED="shop")["tools"] == {}
    [manifest] = (kit.home / "cache").glob("manifest-*")
    manifest.write_bytes(manifest.read_bytes()[:-9])
    assert start() == first
    manifest.unlink()
    manifest.mkdir()
    assert start() == first


def test_a_change_to_what_a_plugin_imports_or_to_where_it_is_found_shows(kit, package, start):
    start()
    kit.write(package.parent / "shop_words.py", 'ABOUT = "Newer."')
    assert start()["tools"]["about"] == "Newer."
    kit.write(kit.home / "checkout/shop_words.py", 'ABOUT = "Mine."')
    assert start(PYTHONPATH=f"{kit.home}/checkout:{package.parent}")["tools"]["about"] == "Mine."


def test_a_plugin_that_fails_when_it_is_first_needed_is_named(kit, package, start):
    kit.write(package / "words.py", 'import os\nABOUT = "Old."\nassert "SHUT" not in os.environ')
    start()
    late, at_once = start(SHUT="1"), start({"shop.each": 5}, SHUT="1")
    assert "Plugin 'shop' did not load" in late["result"]
    assert at_once["tools"] == {}
    for seen in (late, at_once):
        [warning] = seen["warnings"]
        assert "Plugin 'shop' did not load" in warning and "AssertionError" in warning


def test_what_hangs_on_the_environment_is_not_kept(kit, package, start):
    kit.write(package / "words.py", 'import os\nABOUT = os.environ["SHOP_KEY"]')
    assert start(SHOP_KEY="invented-1")["tools"]["about"] == "invented-1"
    assert start(SHOP_KEY="invented-2")["tools"]["about"] == "invented-2"
    assert "invented" not in next((kit.home / "cache").glob("manifest-*")).read_text()


def test_a_guard_has_the_hooks_that_it_has_now(kit, monkeypatch, start):
    source = f"""{SHOP}
def arm():
    if os.environ.get("SHUT"):
        globals()["check_tool_call"] = hookimpl(lambda: Deny("shut"))

arm()
"""
    install(kit, monkeypatch, "shop", source, "harmless.guards")
    assert start()["result"] == "6"
    assert "shut" in start(SHUT="1")["result"]


@pytest.mark.parametrize(
    ("file", "content", "status"),
    [
        ("2.0.dist-info/METADATA", b"", "loaded"),
        ("2.0.dist-info/METADATA", b"Author: Andr\xe9\n", "loaded"),
        ("2.0.dist-info/METADATA", b"Requires-Dist: harmless>=0.1.*\n", "failed"),
        ("2.0.dist-info/entry_points.txt", b"[harmless]\r\n?\nodd=outside_odd", "loaded"),
        ("1.0.dist-info/entry_points.txt", b"[harmless]\nodd = outside_odd", "loaded"),
    ],
)
def test_a_package_with_odd_records_harms_no_other(kit, monkeypatch, file, content, status):
    kit.write(install(kit, monkeypatch, "odd", "").parents[1] / f"outside_odd-{file}", content)
    plugins = Harness(kit.project, only=["odd", "read"]).plugins
    found = [(p.name, p.status) for p in plugins if p.name.endswith(("odd", "read"))]
    assert found == [("odd", status), ("read", "loaded")]
