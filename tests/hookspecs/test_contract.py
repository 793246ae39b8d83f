import inspect
import sys
from pathlib import Path

import pytest

import harmless_hookspecs as contract
from fakes.plugins import file_tools, plugin
from harmless_core.cli.launching import start_frontend
from harmless_core.cli.root import _settled, _understand

ROOT = Path(__file__).parents[2]
HOOKS = {n: f for n, f in vars(contract.specifications).items() if hasattr(f, "harmless_spec")}


@pytest.mark.parametrize("hook", HOOKS)
def test_each_hook_is_in_the_guide(hook):
    assert f"`{hook}`" in (ROOT / "docs/plugins.md").read_text()


async def test_each_hook_fires(kit):
    """One plugin that implements every hook lives through a session."""
    fired = set()
    kit.enable("styles", "memory", "shell", "permissions", "sandbox", "secrets", "undo", "sessions")
    kit.add(file_tools(), plugin("listener", **{n: lambda n=n: fired.add(n) for n in HOOKS}))
    kit.model.then(contract.ProviderError("Busy.", "transient", retry_after=0))
    kit.answer("yes")
    await kit.call("poke", path="a")
    await kit.call("Poke", path="a")
    harness, session = kit.harness, await kit.session()
    kit.model.says("A title")
    await session.complete(contract.Request([contract.UserMessage("?")]), role="title")
    await kit.ask("/unknown")
    await kit.command("/trust --yes")
    await kit.command("/sandbox workspace-write")
    session.state(contract.ONE_SHOT).set(True)
    kit.write("../other/.env", "")
    await kit.call("run_shell", command="touch made; sh -c 'cat ../other/.e$(echo n)v'")
    await kit.command("/config show")
    await kit.command("/models")
    await kit.command("/plugin list")
    await harness.credential("scripted")
    await kit.command("/style list")
    await kit.command("/memory list")
    _, root, _ = await _understand(harness, ["--max-steps", "9"], has_terminal=False)
    await root.help(everything=False)
    await _settled(harness, sys.stderr)
    with pytest.raises(contract.ConfigError):
        await harness.find_model("nameless")
    harness.hint("harmless config")
    contract.pick_mode(session, contract.shown_mode(session).name)
    contract.live_status(harness)
    await kit.command("/session show")
    await harness.outside_sessions()
    launch = contract.Launch(harness, harness.new_session, None, sys.stdout, sys.stderr)
    with pytest.raises(contract.ConfigError):
        await start_frontend(harness, launch, headless=False)
    await kit.stop()
    del kit.settings["model"]
    with pytest.raises(contract.ConfigError):
        await kit.harness.find_model()
    assert fired == set(HOOKS)


@pytest.mark.parametrize("protocol", ["Session", "Harness"])
async def test_the_kernel_has_each_member_that_the_contract_promises(kit, protocol):
    made = await kit.session() if protocol == "Session" else kit.harness
    promised = getattr(contract, protocol)
    for name, member in vars(promised).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            actual = getattr(made, name)
            assert inspect.iscoroutinefunction(actual) == inspect.iscoroutinefunction(member), name
            assert (
                list(inspect.signature(actual).parameters)
                == list(inspect.signature(member).parameters)[1:]
            )


async def test_calling_a_hook_whose_plugin_is_absent_says_so(kit):
    with pytest.raises(contract.HarmlessError, match="'render_file', which no loaded plugin"):
        await kit.harness.hooks.first("render_file")


async def test_the_kit_shows_why_a_plugin_did_not_load(kit, caplog):
    kit.add(plugin(register_tool=lambda: None))
    await kit.session()
    assert "Did you mean 'register_tools'?" in caplog.text


def test_printable_spells_out_what_a_terminal_would_obey():
    assert (
        contract.printable("a\r\n\tb\x1b[2J\r\x9b\u202e\udc80é")
        == "a\n\tb\\x1b[2J\\r\\x9b\\u202e\\udc80é"
    )
