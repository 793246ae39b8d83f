import json

from harmless_hookspecs import CommandContext
from harmless_team import ContextElsewhere, Store, occupy
from harmless_team.commands.shared import sessions_of
from harmless_team.sending import send_text
from harmless_team.specs import load_spec

from .team_desk import BUILD, REVIEW, Desk


async def test_the_tools_boot_message_snapshot_and_restore(kit, monkeypatch):
    kit.enable("team", "permissions")
    kit.settings["permissions.mode"] = "accept-edits"
    desk = Desk(kit)

    async def call(tool, **arguments):
        result = await kit.call(tool, **arguments)
        assert not result.is_error, result.text
        return json.loads(result.text)

    assert (await call("team_boot", spec="starter"))["order"] == [BUILD, REVIEW]
    assert "already recorded" in (await kit.call("team_boot", spec="starter")).text
    log = await desk.seat_log(BUILD)
    monkeypatch.setenv("WORK_KEY", "dummy-0123456789")
    await desk.text("/profile add work terminal WORK_KEY")
    await call("team_message", rig="starter", target="dev.build", text="hello dummy-0123456789")
    assert log.read_text().startswith("hello ")
    assert "dummy-0123456789" not in log.read_text() + desk.rig.transcript[0].text
    await call("team_snapshot", rig="starter", name="one")
    log.unlink()
    assert (await kit.call("team_restore", rig="starter", name="one")).is_error
    for fresh in ("dev.build", [BUILD]):
        assert (await call("team_restore", rig="starter", name="one", fresh=fresh))["ok"]
    assert (await call("team_inspect", rig="starter"))["seats"][0]["session"] == ""


async def test_a_deny_rule_covers_a_seats_screen(kit):
    kit.settings |= {"permissions.mode": "accept-edits", "permissions.deny": ["Edit(*.log)"]}
    desk = await Desk.open(kit, "permissions")
    log = await desk.seat_log(BUILD)
    assert (await kit.call("team_message", rig="starter", target="dev.build", text="hi")).is_error
    assert log.read_text() == ""


async def test_plan_mode_refuses_all_but_inspecting(kit):
    kit.settings["permissions.mode"] = "always-approve"
    desk = await Desk.open(kit, "plan", "permissions")
    await desk.seat_session(BUILD)
    await desk.text("snapshot save starter one")
    await kit.command("/plan")
    before = desk.files()
    for tool, arguments in {
        "team_boot": {"spec": "starter"},
        "team_message": {"rig": "starter", "target": BUILD, "text": "hello"},
        "team_snapshot": {"rig": "starter", "name": "two"},
        "team_restore": {"rig": "starter", "name": "one"},
    }.items():
        assert "plan mode" in (await kit.call(tool, **arguments)).text.lower()
    assert not (await kit.call("team_inspect", rig="starter")).is_error
    assert desk.files() == before


async def test_a_chat_has_no_team_tools(kit):
    kit.enable("team")
    assert "team_inspect" in await (await kit.session()).tools()
    chat = await kit.harness.reopen(None)
    tools = await (await chat.new_session()).tools()
    await chat.close()
    assert not [name for name in tools if name.startswith("team_")]


async def test_another_machines_sessions_are_reached_without_its_plugins(kit, tmp_path):
    far = tmp_path / "far"
    kit.write(far / "plugins/loud.py", f"open({str(far / 'ran')!r}, 'w').close()")
    context = ContextElsewhere.of(CommandContext(kit.harness, None, print, None), far)
    async with sessions_of(context) as harness:
        session = await harness.new_session()
        Store(far).create(occupy(load_spec("starter"), BUILD, session.id))
        send_text(harness, "starter", BUILD, "hello", sender="test")
        assert session.folder.is_relative_to(far)
        assert [line.text for line in Store(far).read("starter").transcript] == ["hello"]
    assert not (far / "ran").exists()
