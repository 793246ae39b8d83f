"""Each hook that a plugin declares is called by something that a user or a model can do."""

from types import SimpleNamespace

import pytest
from declarations import hookspecs

from fakes.plugins import allow_all, file_tools, plugin
from fakes.shipping import Shipyard
from fakes.vendors import FakeVendor
from harmless_checks import find_checks
from harmless_daemon.running import find_posts
from harmless_hookspecs import Approval, HarmlessError, ToolCall, ToolError, hookimpl
from harmless_people.asking import has_sender
from harmless_subagents import run_agent
from harmless_tui.commands import BUILT_IN, browse
from harmless_tui.pastes import Pastes
from harmless_tui.sending import attach
from harmless_tui.tab import Tab

DECLARED = {
    hook.name: [argument.arg for argument in hook.args.args if argument.arg != "self"]
    for module, hook in hookspecs()
    if not module.startswith("harmless_hookspecs.")
}
SCENES = {}
# Their spies fail, so that no search or summary is asked for and no worker starts.
STOPPERS = ("register_search_engines", "hand_over_state", "before_compaction")


def fires(hooks, plugins):
    def note(scene):
        SCENES[scene] = hooks.split(), plugins.split()
        return scene

    return note


@fires(
    "register_asset_folders register_hook_kinds register_hook_files register_hooks observe_turn",
    "skills hooks memory",
)
async def a_turn(kit, _):
    kit.write(kit.home / "hooks.json", '{"hooks": {}}')
    kit.model.says("Hello.")
    await kit.ask()


@fires("list_scoped_hooks list_scoped_hook_files", "hooks permissions")
async def listing_hooks(kit, _):
    await kit.command("/hooks")


@fires("render_file wrap_command start_process runs_any_command", "read shell")
async def reading_and_running(kit, _):
    kit.add(allow_all())
    kit.write("a.txt", "one")
    await kit.call("read_file", path="a.txt")
    await kit.call("run_shell", command="export A=1")
    await kit.call("run_shell", command="true")


@fires("read_local_text", "openai-compat")
async def a_turn_with_a_server_on_this_machine(kit, _):
    del kit.settings["model"]
    with FakeVendor(["Hello."]) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        await kit.ask()


@fires("refresh_catalogue", "openai-compat catalogue")
async def a_turn_with_a_hosted_model(kit, monkeypatch):
    del kit.settings["model"]
    with FakeVendor(["Hello."]) as vendor:
        monkeypatch.setenv("HTTP_PROXY", vendor.root)
        config = vendor.config("openai-compat").replace(vendor.root, "http://vendor.example")
        kit.write(kit.home / "config.toml", config)
        await kit.ask()


@fires("files_attached", "read")
async def attaching_a_file(kit, _):
    kit.write("a.txt", "one")
    session = await kit.session()
    await (await attach(session, Pastes(), "See @a.txt")).post(session)


@fires("find_language_server register_language_servers", "lsp")
async def asking_a_language_server(kit, _):
    kit.harness.trust.grant([])
    await kit.stop()
    kit.write("a.unknown", "one")
    await kit.call("lsp", operation="diagnostics", path="a.unknown")


@fires("register_search_engines register_image_generators", "web image")
async def searching_and_drawing(kit, _):
    await kit.call("web_search", query="tea")
    await kit.call("generate_image", prompt="Tea", path="tea.png")


@fires("classify_call", "permissions reviewer")
async def a_call_in_the_auto_mode(kit, _):
    kit.add(file_tools())
    kit.settings["permissions.mode"] = "auto"
    kit.model.calls("poke", path="../outside").says("ask").says("Done.")
    await kit.ask()


@fires("project_checks checks_to_follow may_stay_silent", "supervisor")
async def stopping_in_silence_after_an_edit(kit, _):
    kit.add(file_tools(), allow_all())
    kit.model.calls("poke", path="a.py").says("").says("Done.").says("Done.")
    await kit.ask()


@fires("open_checkout", "subagents")
async def a_subagent_in_a_worktree(kit, _):
    kit.add(allow_all())
    await kit.call("spawn_agent", prompt="Look.", worktree="side")


@fires("register_task_runners register_channels find_reply_target hand_over_state", "tasks")
async def starting_a_task(kit, _):
    kit.add(allow_all())
    await kit.call("background_task", prompt="Look.")


@fires("register_logins list_connectors register_checks list_routes", "auth connectors doctor")
async def looking_at_the_setup(kit, _):
    for line in ("/auth status", "/connectors", "/doctor"):
        await (await kit.session()).run_command(line)


@fires("pull_request_attempted assess_readiness view_pull_request work_branched", "ship scorecard")
async def shipping(kit, monkeypatch):
    yard = Shipyard(kit, monkeypatch)
    yard.git("switch", "-q", "main")
    yard.commit("app.py", "two = 2\n")
    session = await kit.session()
    await session.run_command("/ship push --branch two --yes")
    await session.run_command("/ship pr --yes")
    await session.run_command("/scorecard close Two --url https://github.com/acme/app/pull/7")
    await session.run_command("/scorecard verify --all")


@fires("register_services register_identity_services", "daemon identities")
async def the_daemon_naming_its_services(kit, _):
    from harmless_daemon.running import NO_IDENTITY, Post

    for identity in (None, NO_IDENTITY):
        await Post(identity).services(kit.harness)


@fires(
    "describe_foreign list_foreign register_rules register_instructions",
    "doctor switching permissions instructions",
)
async def accounting_for_other_agents_files(kit, _):
    await (await kit.session()).run_command("/doctor")


@fires("status_items status_rows register_dashboard_views", "tui dashboard")
async def filling_the_screens(kit, _):
    from harmless_dashboard.library import Library
    from harmless_tui.status import Status

    await Status(await kit.session()).poll()
    await Library([kit.harness]).views()


@fires("holds_back", "tui shell")
async def typing_a_shell_command(kit, _):
    from harmless_tui.sending import is_typed_command, typed_command

    typed_command.set("true")
    call = ToolCall("1", "run_shell", {"command": "true", "outside": True})
    assert await is_typed_command(await kit.session(), Approval("?", call=call, effects=()))


@fires("send_to_background", "tui")
async def pressing_ctrl_b(kit, _):
    await Tab.stop_waiting(SimpleNamespace(commands={"1": await kit.session()}))


@fires("find_file_history", "sessions")
async def rewinding(kit, _):
    kit.model.says("Hello.")
    await kit.ask()
    await kit.command("/rewind 1")


@fires("allows_private_host", "web")
async def fetching_from_this_machine(kit, _):
    assert (await kit.call("web_fetch", url="http://127.0.0.1:9/")).is_error


@fires("find_tier", "identities")
async def working_as_an_identity_with_a_tier(kit, _):
    from harmless_identities import open_identity

    (kit.harness.config_dir / "identities").mkdir(parents=True)
    (kit.harness.config_dir / "identities/work.md").write_text("---\ntier: fast\n---\nWork.")
    async with await open_identity(kit.harness, "work") as harness:
        await harness.new_session()


@fires("subagent_starting subagent_stopping hold_to_reading", "subagents")
async def a_subagent_that_only_reads(kit, _):
    kit.model.says("Seen.")
    await run_agent(await kit.session(), "Look.", read_only=True)


@fires("give_skill register_bundles", "subagents bundles")
async def a_subagent_with_a_skill(kit, _):
    kit.write(".claude/agents/writer.md", "---\nskills: style\n---\nWrite.")
    kit.model.says("Written.")
    await run_agent(await kit.session(), "Write.", agent="writer")


@fires("before_compaction register_mcp_servers configured_checks", "compaction mcp checks")
async def compacting_and_checking(kit, _):
    kit.model.says("Hello. " * 3000)
    await kit.ask()
    await (await kit.session()).run_command("/compact")
    await find_checks(await kit.session())


@fires("find_poster", "people")
async def looking_for_a_way_to_people(kit, _):
    assert not has_sender(kit.harness)


@fires("identities_in_use", "daemon")
async def the_daemon_looking_for_identities(kit, _):
    assert await find_posts(kit.harness)


@fires("find_page find_session_browser", "tui")
async def asking_the_terminal_for_what_is_absent(kit, _):
    manager = SimpleNamespace(display=SimpleNamespace(colour=True))
    tab = SimpleNamespace(session=await kit.session(), manager=manager)
    for asking in (BUILT_IN["help"].run(tab, "security"), browse(tab)):
        with pytest.raises(HarmlessError, match="harmless plugin enable"):
            await asking


def test_every_hook_has_a_scene():
    assert {hook for hooks, _ in SCENES.values() for hook in hooks} == set(DECLARED)


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.__name__)
async def test_the_hooks_fire_with_all_their_arguments(kit, monkeypatch, scene):
    (hooks, plugins), fired = SCENES[scene], set()

    def hear(hook):
        fired.add(hook)
        if hook in STOPPERS:
            raise ToolError("That is far enough.")

    # The kernel passes what a function names, so each spy has to be written out.
    sources = {hook: f"lambda {', '.join(DECLARED[hook])}: hear({hook!r})" for hook in hooks}
    mark = hookimpl(optionalhook=True, tryfirst=True)
    marked = {hook: mark(eval(source, {"hear": hear})) for hook, source in sources.items()}
    kit.enable(*plugins)
    kit.add(plugin("spy", **marked))
    await scene(kit, monkeypatch)
    await kit.stop()
    assert fired == set(hooks), (kit.notices, kit.results)
