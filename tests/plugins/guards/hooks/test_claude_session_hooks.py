"""The events of sessions and turns."""

import pytest

from fakes.plugins import plugin
from harmless_hooks import fire
from harmless_hookspecs import HarmlessError


async def chat(kit, prompt="Hello."):
    kit.model.says("Done.")
    return await kit.ask(prompt)


async def test_a_prompt_gains_context_or_is_discarded(kit, rig):
    rig.claude("UserPromptSubmit", "grep -q secret && { echo No. >&2; exit 2; }; echo Extra.")
    assert "discarded the prompt: No." in (await kit.ask("a secret")).error
    await chat(kit)
    assert "Extra." in rig.sent
    assert "a secret" not in rig.sent


async def test_stop_sends_the_model_back_eight_times_in_each_turn(kit, rig):
    rig.claude("Stop", f"{rig.record}; echo Run the tests. >&2; exit 2")
    for _ in range(2):
        for step in range(9):
            kit.model.says(f"Done {step}.")
        result = await kit.ask()
        assert (result.outcome, result.steps) == ("done", 9)
    assert [payload["stop_hook_active"] for payload in rig.heard] == [False, *[True] * 8] * 2
    assert rig.heard[1]["last_assistant_message"] == "Done 1."
    assert "Run the tests." in rig.sent
    assert "8 times in a row" in kit.notices[0]


async def test_a_prompt_hook_can_object_to_stopping(kit, rig):
    rig.claude("Stop", {"type": "prompt", "prompt": "Finished? $ARGUMENTS", "model": "haiku"})
    kit.model.says("One.").says('{"ok":false,"reason":"Docs."}').says("Two.").says('{"ok":true}')
    assert (await kit.ask()).text == "Two."
    assert "Docs." in kit.model.requests[2].messages[-1].text


async def test_sessions_start_when_first_used_and_end(kit, rig):
    rig.claude("SessionStart", f"{rig.record}; echo Branch main.")
    rig.claude("SessionStart", "echo Careful. >&2; exit 2", matcher="resume")
    rig.claude("SessionEnd", rig.record)
    await (await kit.harness.new_session()).close()
    assert rig.heard == []
    await chat(kit)
    assert "Branch main." in rig.sent
    await chat(kit)
    session = await kit.restart()
    assert (await chat(kit)).outcome == "done"
    kit.model.says("Forked.")
    await (await session.fork()).prompt("Hi.")
    assert [p.get("source", "end") for p in rig.heard] == ["startup", "end", "resume", "fork"]
    assert kit.notices == ["A SessionStart hook says: Careful."]


async def test_context_for_a_compaction_is_in_the_very_next_request(kit, rig):
    async def before_request(session):
        if len(session.turns) == 2 and (await fire(session, "PreCompact", "auto")).objection == "":
            session.compact("A summary.", 1)
            return await session.next_request()
        return None

    kit.add(plugin("zip", before_request=before_request))
    rig.claude("SessionStart", "echo Use tabs.", matcher="compact")
    await chat(kit)
    assert "Use tabs." not in rig.sent
    await chat(kit)
    assert "Use tabs." in rig.sent


async def test_a_plugin_fires_an_event_and_gets_the_outcome(kit, rig):
    rig.claude("PreCompact", f"{rig.record}; echo Not now. >&2; exit 2", matcher="manual")
    session = await kit.session()
    assert (await fire(session, "PreCompact", "auto", trigger="auto")).objection == ""
    assert (await fire(session, "PreCompact", "manual", trigger="manual")).objection == "Not now."
    assert [payload["trigger"] for payload in rig.heard] == ["manual"]
    with pytest.raises(HarmlessError, match="Did you mean 'PreCompact'"):
        await fire(session, "Precompact")


async def test_a_child_has_the_tool_hooks_and_its_own_stop(kit, rig):
    for event in "PreToolUse", "Stop", "UserPromptSubmit", "SessionStart":
        rig.claude(event, rig.record)
    rig.claude("SubagentStop", "exit 2", matcher="explore")
    child = await (await kit.session()).child()
    kit.model.calls("list_dir").says("Done.")
    await child.prompt("Look.")
    assert [payload["hook_event_name"] for payload in rig.heard] == ["PreToolUse"]
    objections = [bool((await fire(child, "SubagentStop", "explore")).objection) for _ in range(9)]
    assert objections == [*[True] * 8, False]


async def test_an_async_hook_holds_nothing_up_and_may_wake_the_model(kit, rig):
    late = "until test -e go; do sleep 0.01; done; echo Tests fail. >&2; exit 2"
    rig.claude("PreToolUse", {"command": late, "asyncRewake": True})
    assert not (await kit.call("list_dir")).is_error
    kit.model.says("On it.")
    kit.write("go", "")
    await rig.until(lambda: "Tests fail." in rig.sent)


async def test_an_async_hook_ends_with_the_session(kit, rig, monkeypatch):
    monkeypatch.setattr("harmless_hooks._GRACE_SECONDS", 0)
    rig.claude("Stop", {"command": "echo $$ > p; mv p pid; sleep 60", "async": True})
    await chat(kit)
    await rig.until((kit.project / "pid").exists)
    await kit.stop()
    assert rig.has_ended("pid")
