"""What a server tells the model, and what it asks of us."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from harmless_hookspecs import Answer, QuestionWithdrawn, to_json
from harmless_mcp import wait_for_servers

FORM = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "default": "Ada"},
        "age": {"type": "integer", "minimum": 1},
        "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small\x1b"}]},
        "tags": {"type": "array", "items": {"type": "string", "enum": ["a", "b"]}},
        "sure": {"type": "boolean", "default": False},
    },
    "required": ["name"],
}
PAGE = {"mode": "url", "message": "Pay.", "url": "http://127.0.0.1/pay", "elicitationId": "1"}


async def relay(kit, method, params, *answers):
    kit.answer("yes", *answers)
    return json.loads((await kit.call("mcp__db__relay", method=method, params=params)).text)


async def test_instructions_are_waited_for_once_and_bounded(kit, rig):
    kit.settings["mcp.first_wait"] = 120
    rig.configure(db=rig.scripted() | {"env": {"INSTRUCTIONS": "Ask db first." + "x" * 9000}})
    kit.model.says("One.").says("Two.")
    await kit.ask()
    assert "MCP" not in (await (await (await kit.session()).child(tools=[])).next_request()).system
    await kit.stop()
    kit.model.expect_new_prefix()
    await kit.ask()
    assert len(rig.pids) == 1
    for request in kit.model.requests:
        assert "Ask db first." in request.system
        assert len(request.system) < 3000


async def test_late_instructions_come_as_a_note(kit, rig):
    rig.configure(db=rig.scripted() | {"env": {"INSTRUCTIONS": "Ask db first."}})
    await rig.approved("mcp__db__echo")
    first, second = kit.model.requests
    assert first.system == second.system
    assert to_json(second.messages).count("Ask db first.") == 1


async def test_a_mute_server_is_waited_for_only_once(kit, rig, hasty):
    rig.configure(db=rig.scripted("mute"))
    for kit.settings["mcp.first_wait"] in (0.01, 999):
        kit.model.says("Hello.")
        assert (await kit.ask()).outcome == "done"
        assert [row["status"] for row in await rig.rows()] != ["failed"]
        await kit.stop()


async def test_roots_follow_the_workspace(kit, rig, tmp_path):
    kit.enable("permissions")
    rig.configure(db=rig.scripted("asking"))
    assert len((await relay(kit, "roots/list", {}))["roots"]) == 1
    (added := tmp_path / "an other").mkdir()
    await kit.command(f"/add-dir '{added}'")
    roots = (await relay(kit, "roots/list", {}))["roots"]
    assert [root["uri"] for root in roots] == [kit.project.as_uri(), added.as_uri()]
    assert rig.lines.count("roots changed") == 1


async def test_forms(kit, rig):
    rig.configure(db=rig.scripted("asking"))

    async def form(*answers, schema=FORM):
        asked = {"message": "Who?", "requestedSchema": schema}
        return await relay(kit, "elicitation/create", asked, *answers)

    typed = ["fill", "", "1.5", "0", "36", "1", "3", "2, 1", "1", "send"]
    content = {"name": "Ada", "age": 36, "size": "s", "tags": ["b", "a"], "sure": True}
    assert await form(*typed) == {"action": "accept", "content": content}
    assert kit.questions[1].text == "The MCP server db asks: Who?"
    assert "size: Small\\x1b\ntags: b, a\nsure: Yes" in kit.questions[-1].detail
    assert (await form("defaults"))["content"] == {"name": "Ada", "sure": False}
    assert await form("fill", "Bo", "", "skip", "", "2", "no") == {"action": "decline"}
    assert await form("fill", "Bo") == {"action": "cancel"}
    assert await form() == {"action": "decline"}
    assert await form("yes", schema=FORM | {"properties": {}}) == {
        "action": "accept",
        "content": {},
    }


async def test_pages(kit, rig, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER", f"sh -c 'echo $0 >> {tmp_path}/opened' %s")
    rig.configure(db=rig.scripted("asking"))
    assert await relay(kit, "elicitation/create", PAGE) == {"action": "decline"}
    refused = await relay(kit, "elicitation/create", PAGE | {"url": "file:///a"})
    assert "not a web address" in refused["message"]
    assert await relay(kit, "elicitation/create", PAGE, "self") == {"action": "accept"}
    assert PAGE["url"] in kit.questions[-1].detail
    assert not (tmp_path / "opened").exists()
    kit.answer("yes", "open")
    error = {"code": -32042, "message": "Pay first.", "data": {"elicitations": [PAGE]}}
    assert "The user is opening its page" in (await kit.call("mcp__db__refuse", **error)).text
    await rig.until((tmp_path / "opened").exists)


@pytest.mark.parametrize("attended", [False, True])
async def test_a_server_that_keeps_asking_runs_out_of_time(attended):
    from harmless_mcp.connection import _Call

    call = _Call(SimpleNamespace(answerer=attended, parent=None), 0.05)

    async def nag():
        async with call.clock:
            for _ in range(20):
                await call.ask(asyncio.sleep(0 if attended else 0.01))
                await asyncio.sleep(0.01 if attended else 0)

    with pytest.raises(TimeoutError):
        await nag()


@pytest.mark.parametrize("aborted", [False, True])
async def test_a_question_stops_the_clock_and_goes_with_its_call(kit, rig, aborted):
    rig.configure(db=rig.scripted("asking") | {"tool_timeout_sec": 120 if aborted else 0.4})
    session = await kit.session()
    await wait_for_servers(session)

    async def slowly(_, question):
        if question.text.startswith("The MCP server"):
            if aborted:
                session.abort()
            await asyncio.sleep(0.45)
        return Answer(next(one for one in question.choices if one.key in ("yes", "self")))

    session.answerer = slowly
    kit.model.calls("mcp__db__relay", method="elicitation/create", params=PAGE)
    if aborted:
        await kit.ask()
        await rig.until(lambda: any(isinstance(e, QuestionWithdrawn) for e in kit.events))
    else:
        kit.model.says("Done.")
        await kit.ask()
        assert kit.results[-1].text == '{"action": "accept"}'
