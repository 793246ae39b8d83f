import json
import subprocess

import pytest

from fakes.plugins import plugin
from harmless_core import Harness
from harmless_core.testing import COMMAND
from harmless_hookspecs import ConfigError, Option, Record, Settings


class Garden(Record, frozen=True):
    colour: str = "green"
    size: int = 1
    sunny: bool = False
    weeds: tuple[str, ...] = ()


GARDEN = plugin(
    "garden",
    register_settings=lambda: [Settings("garden", Garden, safe_keys=("colour", "size", "weeds"))],
    register_options=lambda: [Option("--size", "garden.size", "How big.")],
)


def shown(kit, *flags):
    rows = json.loads(kit.run(*flags, "config", "show", "--json").stdout)
    return {row["key"]: (row["value"], row["source"]) for row in rows}


def test_each_layer_beats_the_one_before_and_show_names_it(kit, monkeypatch):
    kit.write(kit.home / "config.toml", 'model = "u/m"\neffort = "low"\nmax_steps = 1\nbudget = 1')
    kit.write(".harmless/config.toml", 'model = "p/m"\neffort = "medium"\nmax_steps = 2')
    monkeypatch.setenv("HARMLESS_EFFORT", "high")
    monkeypatch.setenv("HARMLESS_MAX_STEPS", "3")
    values = shown(kit, "--max-steps", "4")
    assert [values[key] for key in ("max_wait", "budget", "model", "effort", "max_steps")] == [
        (3600, "default"),
        (1, "user"),
        ("p/m", "project"),
        ("high", "environment"),
        (4, "flag"),
    ]
    assert f"# user {kit.home}/config.toml" in kit.run("config", "show", "budget").stdout


def test_lists_add_up_so_that_no_layer_can_drop_an_entry(kit, monkeypatch):
    kit.write(kit.home / "config.toml", '[garden]\nweeds = ["a", "b"]')
    kit.write(".harmless/config.toml", "[garden]\nweeds = []")
    monkeypatch.setenv("HARMLESS_GARDEN_WEEDS", "c")
    monkeypatch.setenv("HARMLESS_GARDEN_SUNNY", "true")
    monkeypatch.setenv("HARMLESS_GARDEN_COLOUR", "123")
    kit.add(GARDEN)
    kit.settings["garden.weeds"] = ["b", "d"]
    assert kit.harness.settings(Garden) == Garden("123", 1, True, ("a", "b", "c", "d"))
    assert kit.harness.source_of("garden.sunny") == "environment"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('modle = "a/b"', ["'modle'", "Did you mean 'model'?"]),
        ('Model = "a/b"', ["'Model'", "Did you mean 'model'?"]),
        ("[garden]\ncolor = 'red'", ["'garden.color'", "Did you mean 'garden.colour'?"]),
        ("[gardn]\nsize = 1", ["'gardn'", "Did you mean 'garden'?"]),
        ("size = 1", ["Did you mean 'garden.size'?"]),
        ("[garden]\nmodel = 'a/b'", ["'garden.model'", "Did you mean 'model'?"]),
        ("[garden]\nzzz = 1", ["The keys there are: colour, size, sunny, weeds."]),
        ("[connections.a]\nbaseurl = 'x'", ["Did you mean 'connections.a.base_url'?"]),
        ("[garden]\nsize = 'big'", ["garden.size cannot be 'big'", "Expected `int`"]),
        ("max_steps = 0", ["max_steps cannot be 0"]),
        ("budget = nan", ["budget cannot be nan"]),
        ("effort = 'HIGH'", ["Did you mean 'high'?"]),
        ("garden = 3", ["garden cannot be 3"]),
        ("[model]\nname = 'x'", ["model takes a value, not a table"]),
        ("[plugins]\ndisabled = 'x'", ["plugins.disabled cannot be 'x'"]),
        ("\nmodel = ", ["not valid TOML"]),
        ("a = " + "[" * 5000, ["not valid TOML"]),
        ("model = 'é'".encode("utf-16"), ["not UTF-8"]),
        ("#" * 1_000_001, ["at most 1 MB"]),
    ],
    ids=lambda value: str(value)[:25],
)
@pytest.mark.parametrize("where", ["user", "project"])
async def test_a_mistake_gets_its_file_its_key_and_the_nearest_valid_one(kit, where, text, words):
    path = kit.write(kit.home / "config.toml" if where == "user" else ".harmless/config.toml", text)
    kit.add(GARDEN)
    if where == "project":
        await kit.session()
        assert [word for word in [str(path), *words] if word not in kit.notices[0]] == []
        kit.harness.trust.grant(kit.harness.trust.changes())
        await kit.stop()
    with pytest.raises(ConfigError) as caught:
        await kit.session()
    assert [word for word in [str(path), *words] if word not in str(caught.value)] == []


async def test_the_table_of_a_plugin_that_is_absent_stops_nothing(kit):
    kit.write(kit.home / "config.toml", "[permissions]\nmode = 'ask'\n[jira]\na = 1\nb = 2")
    await kit.session()
    [notice] = kit.notices
    assert "[jira] is ignored" in notice


async def test_set_keeps_comments_line_endings_the_mark_and_the_link(kit):
    real = kit.write(kit.home / "dotfiles.toml", '\ufeff# mine\r\n\r\nmodel = "a/b"  # why\r\n')
    (kit.home / "config.toml").symlink_to(real)
    kit.add(GARDEN)
    await kit.command("/config set garden.size 7")
    await kit.command("/config set max_steps 3")
    assert (kit.home / "config.toml").is_symlink()
    assert real.read_bytes().startswith('\ufeff# mine\r\n\r\nmodel = "a/b"  # why\r\n'.encode())
    assert b"\n" not in real.read_bytes().replace(b"\r\n", b"")
    assert kit.harness.settings(Garden).size == 7
    assert shown(kit)["max_steps"] == (3, "user")
    await kit.command("/config unset garden.size")
    assert kit.harness.settings(Garden).size == 1
    assert "size" not in real.read_text()


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("model", "local/qwen", "local/qwen"),
        ("budget", ".5", 0.5),
        ("tools.disabled", "grep", ["grep"]),
        ("tools.disabled", '["a", "b"]', ["a", "b"]),
        ('models."gpt-5.5".context_window', "1000", 1000),
        ("connections.c.options.flag", "true", True),
        ("connections.c.base_url", "http://127.0.0.1:1/v1", "http://127.0.0.1:1/v1"),
    ],
)
async def test_set_reads_a_value_as_its_keys_type(kit, key, text, value):
    kit.settings.clear()
    await kit.command(f"/config set '{key}' '{text}'")
    rows = json.loads(await kit.command("/config show --json"))
    assert [row["value"] for row in rows if row["source"] == "user"] == [value]


def test_set_refuses_a_bad_key_or_value_and_never_resets_a_malformed_file(kit):
    path = kit.write(kit.home / "config.toml", "max_steps = 1\n")
    for arguments in (["modle", "x"], ["max_steps", "-1"], ["a b", "1"], ["permissions", "x"]):
        assert kit.run("config", "set", *arguments).returncode == 2
    assert path.read_text() == "max_steps = 1\n"
    path.write_text("max_steps = 1\nmodel = \n")
    done = kit.run("config", "set", "max_steps", "2")
    assert done.returncode == 2
    assert "line 2" in done.stderr
    assert path.read_text() == "max_steps = 1\nmodel = \n"


def test_a_typo_can_be_mended_with_the_commands(kit):
    kit.write(kit.home / "config.toml", "modle = 'a/b'\n")
    assert kit.run("config", "show").returncode == 2
    assert kit.run("config", "unset", "modle").returncode == 0
    assert kit.run("config", "show").returncode == 0


def test_eight_processes_saving_at_once_lose_nothing(kit):
    names = ["read", "edit", "patch", "shell"]
    lines = [["config", "set", f"models.m{n}.max_output", "9"] for n in range(4)]
    lines += [["plugin", "disable", name] for name in names]
    running = [subprocess.Popen([*COMMAND, *line], cwd=kit.project) for line in lines]
    assert [process.wait() for process in running] == [0] * 8
    values = shown(kit)
    assert sorted(values["plugins.disabled"][0]) == sorted(names)
    assert [values[f"models.m{n}.max_output"][0] for n in range(4)] == [9] * 4


def test_show_masks_a_header_that_holds_a_key(kit):
    kit.write(kit.home / "config.toml", "[connections.c.headers]\nX-Api-Key = 'sk-dummy-123456'")
    assert shown(kit)["connections.c.headers.X-Api-Key"] == ("[masked]", "user")


def test_without_harmless_home_the_xdg_folders_are_used(kit, monkeypatch):
    monkeypatch.delenv("HARMLESS_HOME")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(kit.home / "c"))
    monkeypatch.setenv("XDG_DATA_HOME", str(kit.home / "d"))
    kit.run("config", "set", "max_steps", "2")
    kit.run("trust", "--yes")
    assert (kit.home / "c/harmless/config.toml").read_text() == "max_steps = 2\n"
    assert (kit.home / "d/harmless/trust").is_dir()


async def test_a_program_can_disable_plugins_in_its_harness_and_in_one_that_it_reopens(kit):
    given = {"only": ["read", "edit", "todo"], "settings": {"plugins.disabled": ["todo"]}}
    async with Harness(kit.project, home=kit.home, **given) as first:
        other = await first.reopen(kit.project, settings={"plugins.disabled": ["edit"]})
        await other.close()
    loaded = [[p.name for p in each.plugins if p.status == "loaded"] for each in (first, other)]
    assert loaded == [["edit", "read"], ["read"]]


def test_show_puts_what_was_set_after_the_defaults(kit):
    kit.write(kit.home / "config.toml", "budget = 3")
    before, after = kit.run("config", "show").stdout.split("\nbudget = 3")
    assert "# default" in before and "# default" not in after


async def test_config_and_plugin_alone_show_how_things_stand(kit):
    kit.write(kit.home / "config.toml", "max_steps = 7")
    shown = await kit.command("/config")
    assert "max_steps = 7" in shown and "max_retries" not in shown
    assert "max_retries" in await kit.command("/config show")
    rows = json.loads(await kit.command("/config --json"))
    assert [row["key"] for row in rows] == ["max_steps", "model"]
    assert await kit.command("/plugin") == await kit.command("/plugin list")
