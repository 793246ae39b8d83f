import asyncio
import json

import pytest

from fakes.plugins import allow_all, file_tools, install, install_echo, plugin
from harmless_core import Harness, find_frontend
from harmless_hookspecs import (
    Frontend,
    HarmlessError,
    OutputStyle,
    Record,
    Settings,
    TextDelta,
    Tool,
    hookimpl,
    hookspec,
)

PRELUDE = "from harmless_hookspecs import *\n"


def user_plugin(kit, name, source):
    return kit.write(kit.home / f"plugins/{name}.py", PRELUDE + source)


def listed(kit, *flags):
    return {p["name"]: p for p in json.loads(kit.run(*flags, "plugin", "list", "--json").stdout)}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def broken(:\n", "bad.py:2: SyntaxError"),
        (
            "\nimport not_installed\n",
            "bad.py:3: ModuleNotFoundError: No module named 'not_installed'",
        ),
        ("import sys; sys.exit(1)\n", "bad.py:2: SystemExit"),
        ("@hookimpl\ndef check_tool_cal(): ...\n", "Did you mean 'check_tool_call'?"),
        ("@hookimpl\ndef check_tool_call(tool): ...\n", "{'tool'}"),
        ("@hookimpl(wrapper=True)\ndef on_event(): yield\n", "Use around_tool"),
        ("@hookimpl\ndef register_settings(): return 1\n", "must return a list of Settings"),
        (
            "@hookimpl\ndef register_options(): return [Option('--model', 'model', '')]\n",
            "is taken",
        ),
        (
            "@hookimpl\ndef register_options(): return [Option('--x', 'no.such', '')]\n",
            "not a setting",
        ),
    ],
)
async def test_a_broken_file_is_named_and_blocks_changes_but_not_reads(kit, source, words):
    user_plugin(kit, "bad", source)
    kit.add(file_tools(), allow_all())
    kit.write("a", "alpha")
    assert (await kit.call("peek", path="a")).text == "alpha"
    assert "harmless plugin disable bad" in (await kit.call("poke", path="a")).text
    assert (kit.project / "a").read_text() == "alpha"
    assert "Plugin 'bad' did not load" in kit.notices[0]
    assert words in kit.notices[0]


async def test_disabling_a_broken_plugin_lifts_the_block(kit):
    user_plugin(kit, "bad", "1 / 0")
    kit.add(file_tools(), allow_all())
    assert listed(kit)["bad"]["status"] == "failed"
    assert kit.run("plugin", "disable", "bad").returncode == 0
    assert listed(kit)["bad"]["status"] == "disabled"
    assert not (await kit.call("poke", path="a")).is_error
    assert kit.run("plugin", "enable", "bad").returncode == 0
    assert listed(kit)["bad"]["status"] == "failed"
    typo = kit.run("plugin", "disable", "badd")
    assert typo.returncode == 2
    assert "Did you mean 'bad'?" in typo.stderr


@pytest.mark.parametrize(("groups", "blocks"), [((), False), (("harmless.guards",), True)])
async def test_an_installed_plugin_that_fails_blocks_only_if_it_is_a_guard(
    kit, monkeypatch, groups, blocks
):
    install(kit, monkeypatch, "shaky", "1 / 0", *groups)
    plugins = [kit.model, file_tools(), allow_all()]
    async with Harness(kit.project, plugins=plugins, only=["shaky"]) as harness:
        result = await (await harness.new_session()).call("poke", {"path": "a"})
    assert result.is_error == blocks


def test_safe_loads_only_the_bundled_plugins(kit, monkeypatch):
    marker = "open('marker', 'w').close()"
    source = install(kit, monkeypatch, "stranger", marker)
    info = source.parents[1] / "outside_stranger-2.0.dist-info"
    kit.write(info / "METADATA", "Name: harmless-x2\nVersion: 2.0\nAuthor: The Harmless authors\n")
    points = "[harmless]\nstranger = outside_stranger\n[harmless.commands]\nodd = odd:odd\n"
    kit.write(info / "entry_points.txt", points)
    kit.write(source.parents[1] / "odd.py", marker)
    assert "no command 'odd'" in kit.run("--safe", "odd", "one").stderr
    user_plugin(kit, "mine", marker)
    plugins = listed(kit, "--safe")
    assert [plugins[n]["status"] for n in ("stranger", "mine", "print")] == [
        "skipped",
        "skipped",
        "loaded",
    ]
    assert not (kit.project / "marker").exists()
    stranger = listed(kit)["stranger"]
    assert (stranger["status"], stranger["version"], stranger["source"]) == (
        "loaded",
        "2.0",
        "installed",
    )


def test_a_file_with_an_installed_plugins_name_does_not_displace_it(kit):
    user_plugin(kit, "permissions", "")
    plugins = listed(kit)
    assert (plugins["permissions"]["source"], plugins["user:permissions"]["status"]) == (
        "installed",
        "loaded",
    )


async def test_a_plugin_saved_with_a_byte_order_mark_and_crlf_loads(kit):
    source = (
        PRELUDE + "@hookimpl\ndef register_tools():\n    return [Tool('t', '', lambda: 'é', [])]\n"
    )
    kit.write(kit.home / "plugins/windows.py", source.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (await kit.call("t")).text == "é"


@pytest.mark.parametrize(("prefer", "winner"), [([], "user"), (["packaged"], "packaged")])
async def test_a_clash_has_a_visible_winner_that_the_user_can_change(
    kit, monkeypatch, prefer, winner
):
    source = "@hookimpl\ndef register_tools(): return [Tool('same', '', lambda: {!r}, [])]"
    install(kit, monkeypatch, "packaged", source.format("packaged"))
    user_plugin(kit, "user", source.format("user"))
    kit.enable("packaged")
    kit.settings["plugins.prefer"] = prefer
    assert (await kit.call("same")).text == winner
    await kit.call("same")
    told = "Plugins 'packaged' and 'user' both supply 'same'; 'user' wins."
    assert kit.notices == ([] if prefer else [f"{told} Choose with the setting plugins.prefer."])


async def test_plugins_are_called_first_to_last_and_then_by_name(kit):
    order = []
    for name, options in [
        ("a", {"trylast": True}),
        ("z", {"tryfirst": True}),
        ("m", {}),
        ("b", {}),
    ]:
        opened = hookimpl(**options)(lambda name=name: order.append(name))
        kit.add(plugin(name, session_opened=opened))
    await kit.session()
    assert order == ["z", "b", "m", "a"]


class Inedible:
    def __str__(self):
        raise ValueError


class Specs:
    @staticmethod
    @hookspec
    def season(dish): ...


async def test_a_plugin_can_have_hooks_of_its_own(kit):
    optional = hookimpl(optionalhook=True)

    async def pepper(dish):
        return f"{dish}+pepper"

    async def register_hookspecs():
        return [Specs]

    kit.add(plugin("a", season=optional(lambda dish: f"{dish}+salt")))
    kit.add(plugin("wrong", season=optional(lambda plate: plate)))
    kit.add(plugin("owner", register_hookspecs=register_hookspecs))
    kit.add(plugin("b", season=optional(pepper), absent_owners_hook=optional(lambda: None)))
    hooks = kit.harness.hooks
    assert await hooks.collect("season", dish="x") == ["x+salt", "x+pepper"]
    assert await hooks.first("season", dish="x") == "x+salt"
    assert await hooks.chain("season", "dish", dish="x") == "x+salt+pepper"
    with pytest.raises(HarmlessError, match="'a' failed in season"):
        await hooks.strict.collect("season", dish=Inedible())
    assert await hooks.collect("season", dish=Inedible()) == []
    warning = kit.harness.warnings[0]
    assert "'wrong' did not load" in warning


async def test_a_plugins_own_hook_merges_by_name_as_the_kernels_do(kit):
    def offering(name, *items):
        return plugin(name, season=hookimpl(optionalhook=True)(lambda: items))

    kit.add(plugin("owner", register_hookspecs=lambda: [Specs]))
    kit.add(offering("a", OutputStyle("salt", "a"), OutputStyle("pepper", "a")))
    kit.add(offering("b", OutputStyle("salt", "b")))
    kit.add(offering("wrong", "mustard"))
    kit.settings["plugins.prefer"] = ["b"]
    merged = await kit.harness.hooks.merge("season", OutputStyle, dish="x")
    assert {name: item.text for name, item in merged.items()} == {"salt": "b", "pepper": "a"}
    [warning] = kit.harness.warnings
    assert "'wrong' failed in season" in warning
    with pytest.raises(HarmlessError, match="'wrong' failed in season"):
        await kit.harness.hooks.strict.merge("season", OutputStyle, dish="x")


@pytest.mark.parametrize(
    ("setting", "found"), [("", "first"), ("second", "second"), ("p", "first")]
)
async def test_a_command_hands_the_terminal_to_the_frontend_that_the_user_chose(
    kit, setting, found
):
    kinds = {"p": "headless", "first": "interactive", "second": "interactive"}
    kit.add(plugin(register_frontends=lambda: [Frontend(n, print, k) for n, k in kinds.items()]))
    kit.settings |= {"frontend": setting} if setting else {}
    assert (await find_frontend(kit.harness, "interactive")).name == found
    assert await find_frontend(kit.harness, "service") is None


async def test_a_plugin_with_a_settings_field_that_has_no_default_fails_alone(kit):
    class Needy(Record, frozen=True):
        must: int

    kit.add(plugin("needy", register_settings=lambda: [Settings("needy", Needy)]))
    kit.model.says("ok")
    assert (await kit.ask()).text == "ok"
    assert "'must'" in kit.notices[0]


async def test_failing_observers_and_contributors_are_charged_by_name_and_the_turn_goes_on(kit):
    async def later(event):
        raise ValueError("later")

    kit.add(plugin("now", on_event=lambda: 1 / 0), plugin("later", on_event=later))
    kit.add(plugin("single", register_tools=lambda: Tool("t", "", print)))
    kit.model.says("ok")
    assert (await kit.ask()).text == "ok"
    await asyncio.sleep(0)
    assert sorted(notice.split("'")[1] for notice in kit.notices) == ["later", "now", "single"]
    rows = {row["name"]: row for row in json.loads(await kit.command("/plugin list --json"))}
    assert rows["now"]["failures"] > 1
    assert "[now] Traceback" in (kit.home / "logs/harmless.log").read_text()


async def test_a_slow_async_observer_holds_up_nothing_and_misses_nothing(kit):
    release, heard = asyncio.Event(), []

    async def on_event(event):
        await release.wait()
        heard.append(event)

    kit.add(plugin(on_event=on_event))
    kit.model.says("ok")
    assert (await kit.ask()).text == "ok"
    assert heard == []
    release.set()
    await kit.stop()
    assert heard == kit.events
    assert TextDelta("ok") in heard


def test_what_a_plugin_prints_goes_to_the_log_under_its_name(kit):
    install_echo(kit)
    user_plugin(
        kit,
        "noisy",
        "import os, sys\nprint('at import')\n"
        "@hookimpl\ndef on_event():\n"
        "    print('out'); print('err', file=sys.stderr); os.system('echo child')\n",
    )
    done = kit.run("-p", "hi", "--output-format", "stream-json", "--quiet")
    assert json.loads(done.stdout.splitlines()[-1])["result"] == "echo 1: hi"
    assert all(json.loads(line)["type"] for line in done.stdout.splitlines())
    assert done.stderr == ""
    log = (kit.home / "logs/harmless.log").read_text()
    assert all(s in log for s in ("[noisy] at import", "[noisy] out", "[noisy] err", "child\n"))


def test_a_plugin_can_see_what_became_of_the_others(kit):
    user_plugin(kit, "broken", "raise ValueError('no luck')")
    kit.write(".harmless/plugins/theirs.py", "")
    plugins = {found.name: found for found in kit.harness.plugins}
    assert (plugins["broken"].status, plugins["theirs"].status) == ("failed", "untrusted")
    assert "no luck" in plugins["broken"].error
    assert kit.harness.trust.ignored == (".harmless/plugins/theirs.py",)


async def test_a_suggested_command_gets_the_flags_that_lead_back(kit):
    async def waits():
        await asyncio.sleep(0)

    kit.add(plugin("where", repeat_flags=lambda command: ["--at", f"my {command}"]))
    kit.add(plugin("slow", repeat_flags=waits))
    await (await kit.session()).run_command("/plugin enable absent")
    assert "See `harmless --at 'my plugin' plugin list`." in kit.notices[-1]
    assert "'slow' failed in repeat_flags" in kit.notices[0]
    prose = "A harmless change to .harmless config"
    assert kit.harness.hint(prose) == prose


async def test_an_error_gets_the_flags_once_and_keeps_what_it_quotes(kit):
    def refuse():
        once = kit.harness.hint("`harmless config`")
        raise HarmlessError(f"'a harmless config' is wrong. Run {once} or `harmless trust`.")

    kit.add(plugin("where", repeat_flags=lambda: ["--at", "x"], before_prompt=refuse))
    assert (await (await kit.session()).prompt("Hi")).error == (
        "'a harmless config' is wrong. Run `harmless --at x config` or `harmless --at x trust`."
    )
