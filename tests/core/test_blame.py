"""Wherever a plugin's code fails, the message names the plugin and the log has the traceback."""

import re
import sys
from pathlib import Path

import pytest

from harmless_core.cli.launching import start_frontend
from harmless_hookspecs import HarmlessError, Launch

PROVIDER = """
class Mine(Client):
    async def stream(self, request):
        yield Reply("fine")
    {}

@hookimpl
def register_providers():
    return [Provider("mine", lambda *_: Mine(), {{"mine": Connection()}})]
"""
STREAM = "async def stream(self, request): yield "


def install(kit, source):
    kit.write(
        kit.home / "plugins/odd.py", f"import click\nfrom harmless_hookspecs import *\n{source}"
    )


def is_named(kit, message, where):
    assert f"Plugin 'odd' failed in {where}" in message
    return 'File "' in (kit.home / "logs/harmless.log").read_text()


@pytest.mark.parametrize(
    ("member", "where"),
    [
        ("def __init__(self, missing): ...", "connect for 'mine': TypeError"),
        ("async def describe(self, model): 1 / 0", "describe"),
        ("async def describe(self, model): return {}", "describe"),
        (f"{STREAM}request.tools[0].schema", "stream for 'mine': AttributeError"),
        (f"{STREAM}'text'", "stream for 'mine': TypeError: it must yield deltas and a Reply"),
        (f"{STREAM}TextDelta(None)", "stream"),
        (f"{STREAM}Reply(None)", "stream"),
        (f"{STREAM}Reply(calls=[ToolCall('1', 'f', '{{}}')])", "stream"),
        (f"{STREAM}open('/no/such/file')", "stream"),
        ("async def stream(self, request): return Reply()", "stream"),
    ],
)
@pytest.mark.filterwarnings("ignore:coroutine")
async def test_a_provider_in_a_turn(kit, member, where):
    install(kit, PROVIDER.format(member))
    kit.settings["model"] = "mine/m"
    result = await kit.ask()
    assert result.outcome == "failed"
    assert is_named(kit, result.error, where)


@pytest.mark.parametrize("method", ["list_models", "recommend", "aclose"])
async def test_a_provider_elsewhere(kit, method):
    install(kit, PROVIDER.format(f"async def {method}(self): 1 / 0"))
    with pytest.raises(HarmlessError) as failure:
        await kit.harness.find_model("mine/m" if method == "aclose" else "mine")
        await kit.stop()
    assert is_named(kit, str(failure.value), method)


@pytest.mark.parametrize("run", ["lambda launch: 1 / 0", "lambda: 0"])
async def test_a_frontend(kit, run):
    install(kit, f"@hookimpl\ndef register_frontends(): return [Frontend('f', {run}, 'headless')]")
    launch = Launch(kit.harness, kit.session, "hi", sys.stdout, sys.stderr)
    with pytest.raises(HarmlessError) as failure:
        await start_frontend(kit.harness, launch, headless=True)
    assert is_named(kit, str(failure.value), "the frontend 'f'")


@pytest.mark.parametrize(
    "body",
    [
        "def go(context): 1 / 0",
        "async def go(context): 1 / 0",
        "def go(): ...",
        "def go(context): context.session.state(StateKey('odd.n', int, lambda: 1 / 0)).get()",
    ],
)
async def test_a_command(kit, body):
    hook = "@hookimpl\ndef register_commands(): return [go]"
    install(kit, f"@click.command()\n@click.pass_obj\n{body}\n{hook}")
    assert await (await kit.session()).run_command("/go") == 1
    assert is_named(kit, kit.notices[-1], "the command '/go'")


async def test_a_memory_store_is_named_beside_the_plugin_that_called_it(kit):
    store = "class Store(Memory):\n name = 'odd'\n async def search(self, *_): 1 / 0"
    notes = " async def notes(self, scope): return []"
    install(kit, f"{store}\n{notes}\n@hookimpl\ndef register_memory(): return [Store()]")
    kit.enable("memory")
    kit.settings["memory.store"] = "odd"
    result = await kit.call("memory_search", query="tea")
    assert is_named(kit, result.text, "memory_search (run) of 'memory'")


@pytest.mark.parametrize("failure", ["int(text)", "None"])
async def test_what_a_masker_fails_on_is_withheld(kit, failure):
    masker = f"lambda text: {failure} if 'sec' + 'ret' in text else text"
    install(kit, f"@hookimpl\ndef session_opened(session): session.harness.add_masker({masker})")
    await kit.session()
    shown = kit.harness.scrub("a secret")
    assert is_named(kit, shown, "a masker")
    assert "a secret" not in shown + (kit.home / "logs/harmless.log").read_text()


async def test_an_error_that_another_plugin_catches(kit):
    install(kit, "@hookimpl\ndef session_opened(session): session.places['x'] = lambda k: open(k)")
    broken = (await kit.session()).places["x"]
    kit.harness.add_secret("KEY", "dummy-0123456789abcdef")
    with pytest.raises(OSError) as caught:
        broken("dummy-0123456789abcdef")
    log = kit.home / "logs/harmless.log"
    said = kit.harness.hooks.explain(caught.value)
    assert said.startswith("Unexpected FileNotFoundError in plugin 'odd': ")
    assert said.endswith(f"'[masked:KEY]' (see {log})")
    assert "[odd] Traceback" in log.read_text()
    with pytest.raises(TypeError) as caught:
        broken("one", "too many")
    assert "in plugin 'odd'" in kit.harness.hooks.explain(caught.value, broken)
    kit.harness.add_secret("DB", "dummy-pass\\word")
    assert "[masked:DB]" in kit.harness.hooks.explain(ValueError("dummy-pass\\word"))
    expected = HarmlessError("Renew dummy-0123456789abcdef.")
    assert kit.harness.hooks.explain(expected) == "Renew [masked:KEY]."


async def test_the_kernels_own_bug_in_a_turn_is_no_plugins(kit, monkeypatch):
    body = "async def go(context): await context.session.prompt('hi')"
    hook = "@hookimpl\ndef register_commands(): return [go]"
    install(kit, f"@click.command()\n@click.pass_obj\n{body}\n{hook}")
    monkeypatch.setattr("harmless_core.turn.loop.step_request", None)
    monkeypatch.setenv("SOME_TOKEN", "is not callable")
    with pytest.raises(TypeError) as crash:
        await (await kit.session()).run_command("/go")
    said, _, path = kit.harness.journal.crash_report(crash.value).partition(" The crash log is ")
    assert said == "Unexpected TypeError: 'NoneType' object [masked:SOME_TOKEN]\nThis is a bug."
    assert re.match(r"(?s).*Traceback.*\[masked:SOME_TOKEN]", Path(path).read_text())
    assert Path(path).stat().st_mode & 0o777 == 0o600
