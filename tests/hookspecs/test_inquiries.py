"""A question whose plugin is absent gets an empty answer, and never a wider one."""

import pytest

import harmless_dashboard
import harmless_hookspecs as contract


async def test_with_no_plugin_the_answers_are_empty(kit):
    session = await kit.session()
    assert contract.shown_mode(session) is None
    assert not contract.in_mode(session, "always-approve")
    assert contract.workspace_folders(session) == [session.cwd]
    assert contract.background_jobs(session) == []
    assert contract.live_status(kit.harness) == {}
    with pytest.raises(contract.ConfigError, match="harmless plugin enable undo"):
        contract.require_plugin(kit.harness, "undo")


async def test_plan_is_shown_over_a_mode_that_asks(kit):
    kit.enable("permissions", "plan")
    session = await kit.session()
    for name, on in [("auto", ["auto"]), ("plan", ["ask", "plan"]), ("ship", ["ship"])]:
        contract.pick_mode(session, name)
        assert [mode.name for mode in contract.modes_of(session).values() if mode.on] == on
        assert contract.shown_mode(session).name == name


async def test_with_nothing_to_ask_consent_no_other_connection_is_used(kit):
    session = await kit.session()
    assert await contract.routed_model(session, "scripted/other") == "scripted/other"
    assert await contract.routed_model(session, "elsewhere/model") is None
    assert "stands in for 'elsewhere/model'" in kit.notices[-1]


async def test_the_terminal_finds_the_dashboard_and_the_manual(kit):
    kit.enable("tui", "dashboard", "manual")
    hooks = kit.harness.hooks
    assert await hooks.first("find_session_browser") is harmless_dashboard.browse
    assert "sandbox" in await hooks.first("find_page", topic="security", exact=False)
    assert await hooks.first("find_page", topic="absent", exact=True) is None
