import asyncio
import json
import sys
from pathlib import Path

import pytest

from fakes.plugins import plugin
from harmless_hookspecs import (
    YES,
    Answer,
    HarmlessError,
    ModelInfo,
    ProviderError,
    Reply,
    ToolCall,
    ToolResult,
    Usage,
)
from harmless_subagents import Agent, run_agent


def spawns(kit, count, **arguments):
    calls = [("spawn_agent", {"prompt": f"Job {n}", **arguments}) for n in range(count)]
    return kit.model.calls_together(*calls)


def hang(kit, count):
    """Script requests that never end. The barrier opens when all are in flight."""
    flying = asyncio.Barrier(count + 1)

    async def forever(_):
        await flying.wait()
        await asyncio.Future()

    for _ in range(count):
        kit.model.then(forever)
    return flying


async def test_the_parent_gets_the_last_reply_and_the_child_keeps_its_own_transcript(kit, define):
    define("scout", "sandbox: read-only", "Mention geese.")
    kit.write("a.txt", "honk")
    kit.model.calls("spawn_agent", prompt="Look", agent="Scout", description="the\npond")
    kit.model.calls("read_file", path="a.txt").says("Geese.").says("Done.")
    assert (await kit.ask("Secret plans")).exit_code == 0
    result, (parent, child, *_) = kit.results[-1], kit.model.requests
    assert (result.text, kit.questions) == ("Geese.", [])
    assert [message.text for message in child.messages] == ["Look"]
    assert "Mention geese." in child.system
    assert "- scout: Mention geese." in parent.system
    assert "spawn_agent" not in child.system
    stored = kit.harness.read_session(result.details["session_id"])
    assert stored.summary.title == "Scout: the pond"
    assert "honk" in stored.transcript[2].text
    assert len(kit.harness.live_sessions) == 1


async def test_children_overlap_up_to_the_limit_and_results_keep_their_order(kit):
    kit.settings["subagents.max_parallel"] = 3
    together, live = asyncio.Barrier(3), []

    async def echo(request):
        await asyncio.wait_for(together.wait(), 30)
        live.append(len(kit.harness.live_sessions) - 1)
        return Reply(request.messages[-1].text)

    spawns(kit, 6, agent="explore")
    for _ in range(6):
        kit.model.then(echo)
    kit.model.says("Done.")
    await kit.ask()
    told = [m.text for m in kit.model.requests[-1].messages if isinstance(m, ToolResult)]
    assert told == [f"Job {n}" for n in range(6)]
    assert max(live) == 3


async def test_the_count_is_capped_for_each_turn(kit):
    kit.settings["subagents.max_per_turn"] = 2
    for _ in range(2):
        spawns(kit, 3, agent="explore").says("A").says("B").says("Done.")
        assert (await kit.ask()).text == "Done."
        (refused,) = [result for result in kit.results[-3:] if result.is_error]
        assert "max_per_turn" in refused.text


async def test_a_failure_reaches_the_parent(kit):
    spawns(kit, 1, agent="explore").then(ProviderError("Out of credit.", "quota")).says("Sorry.")
    assert (await kit.ask()).text == "Sorry."
    assert kit.results[-1].is_error
    assert "Out of credit." in kit.results[-1].text


async def test_questions_come_from_children_with_distinct_titles(kit):
    kit.settings["permissions.allow"] = ["Agent"]
    asked, both = [], asyncio.Barrier(2)

    async def answer(asker, _):
        asked.append(asker.title)
        return Answer(YES)

    def writes(name):
        async def step(_):
            await both.wait()
            return Reply(calls=(ToolCall("c", "write_file", {"path": name, "content": "x"}),))

        return step

    (await kit.session()).answerer = answer
    spawns(kit, 2, agent="build").then(writes("a")).then(writes("b"))
    kit.model.says("A").says("B").says("Done.")
    await kit.ask()
    assert sorted(asked) == ["build", "build 2"]
    assert (kit.project / "a").exists()
    assert (kit.project / "b").exists()


async def test_one_interrupt_stops_those_that_run_and_those_that_wait(kit):
    kit.settings["subagents.max_parallel"] = 2
    spawns(kit, 5, agent="explore")
    flying, session = hang(kit, 2), await kit.session()
    turn = asyncio.create_task(kit.ask())
    await asyncio.wait_for(flying.wait(), 30)
    session.abort()
    assert (await turn).outcome == "aborted"
    assert (len(kit.model.requests), list(kit.harness.live_sessions)) == (3, [session.id])


async def test_an_interrupt_between_turns_stops_the_queue_too(kit):
    kit.settings["subagents.max_parallel"] = 1
    flying, session = hang(kit, 1), await kit.session()
    runs = asyncio.gather(*(run_agent(session, "Wait.") for _ in range(3)))
    await asyncio.wait_for(flying.wait(), 30)
    session.abort()
    assert [result.outcome for result in await runs] == ["aborted"] * 3
    kit.model.says("Again.")
    assert (await run_agent(session, "Go.")).text == "Again."


async def test_children_spend_the_parents_budget(kit):
    kit.settings["budget"] = 1.0
    kit.model.info = ModelInfo(input_price=0, output_price=0)
    spawns(kit, 1, agent="explore").then(Reply("Dear.", usage=Usage(cost=1.5)))
    result = await kit.ask()
    assert (result.outcome, result.usage.cost) == ("limit", 1.5)
    assert (await run_agent(await kit.session(), "More.")).outcome == "limit"
    assert len(kit.model.requests) == 2


@pytest.mark.parametrize(("own", "setting"), [(2, None), (None, 2), (5, 2), (2, 5)])
async def test_the_lower_step_limit_holds(kit, own, setting):
    kit.settings |= {"subagents.max_steps": setting} if setting else {}
    kit.model.calls("list_dir").calls("list_dir")
    result = await run_agent(await kit.session(), "Go.", agent=Agent("a", max_steps=own))
    assert (result.outcome, len(kit.model.requests)) == ("limit", 2)


async def test_a_worktree_needs_a_plugin_that_opens_it(kit):
    with pytest.raises(HarmlessError, match="worktree plugin"):
        await run_agent(await kit.session(), "Go.", worktree="side")
    assert len(kit.harness.live_sessions) == 1


@pytest.mark.parametrize(("fields", "more"), [("", {"worktree": "w"}), ("isolation: worktree", {})])
async def test_a_child_works_in_its_checkout(kit, define, tmp_path, fields, more):
    (side := tmp_path / "side").mkdir()
    define("apart", fields)
    kit.add(plugin(open_checkout=lambda name: side))
    kit.settings["permissions.mode"] = "accept-edits"
    spawns(kit, 1, agent="apart", **more).calls("write_file", path="a", content="x")
    kit.model.says("Wrote.").says("Done.")
    await kit.ask()
    assert ((side / "a").exists(), (kit.project / "a").exists()) == (True, False)
    assert str(side) in kit.results[-1].text


async def test_bad_calls_are_refused_before_any_question(kit):
    assert "'explore'?" in (await kit.call("spawn_agent", prompt="Go.", agent="explor")).text
    assert "empty" in (await kit.call("spawn_agent", prompt=" ")).text
    assert kit.questions == []


@pytest.mark.parametrize(
    ("written", "used"),
    [
        ("tier: fast", "scripted/small"),
        ("model: Haiku", "scripted/small"),
        ("model: opus", "scripted/model"),
        ("model: inherit", "scripted/model"),
        ("model: scripted/other", "scripted/other"),
        ("model: gpt-unheard-of", "scripted/model"),
        ("", "scripted/cheap"),
    ],
)
async def test_models(kit, define, written, used):
    kit.enable("router")
    kit.settings["router.tiers.fast"] = "scripted/small"
    kit.settings["router.roles"] = {"subagent": "scripted/cheap"}
    define("a", f"{written}\neffort: High")
    kit.model.says("Hi.")
    await run_agent(await kit.session(), "Go.", agent="a")
    assert (str(kit.model.requests[0].model), kit.model.requests[0].effort) == (used, "high")
    assert bool(kit.notices) == ("unheard" in written)


@pytest.mark.parametrize(
    ("answer", "used"), [((), "scripted"), (("no",), "scripted"), (("yes",), "far")]
)
async def test_another_connection_needs_consent(kit, define, answer, used):
    kit.enable("router")
    kit.write(kit.home / "config.toml", '[connections.far]\nprovider = "scripted"\n')
    define("a", "model: far/model")
    kit.answer(*answer)
    kit.model.says("Hi.")
    await run_agent(await kit.session(), "Go.", agent="a")
    assert "far" in kit.questions[0].text
    assert kit.model.requests[0].model.connection == used


def hooks(kit, **events):
    kit.enable("hooks")
    groups = {event: [{"matcher": m, "hooks": [hook]}] for event, (m, hook) in events.items()}
    kit.write(Path.home() / ".claude/settings.json", json.dumps({"hooks": groups}))


async def test_hooks_brief_a_subagent_and_send_it_back(kit):
    script = kit.write(
        kit.home / "hook.py",
        "import json, sys\n"
        "got = json.load(sys.stdin)\n"
        "if got['hook_event_name'] == 'SubagentStart':\n"
        "    said = {'hookEventName': 'SubagentStart', 'additionalContext': got['agent_type']}\n"
        "    print(json.dumps({'hookSpecificOutput': said}))\n"
        "elif got['last_assistant_message'] == 'Lazy.':\n"
        "    print(json.dumps({'decision': 'block', 'reason': 'Look harder.'}))\n",
    )
    hook = "explore", {"type": "command", "command": f"{sys.executable} {script}"}
    hooks(kit, SubagentStart=hook, SubagentStop=hook)
    kit.model.says("Lazy.").says("Thorough.").says("Lazy.")
    assert (await run_agent(await kit.session(), "Go.", agent="explore")).text == "Thorough."
    texts = [message.text for message in kit.model.requests[1].messages]
    assert texts == [
        "explore",
        "Go.",
        "Lazy.",
        "A SubagentStop hook says that you are not done: Look harder.",
    ]
    assert (await run_agent(await kit.session(), "Go.", agent="build")).text == "Lazy."


async def test_an_agent_hook_can_judge_a_subagent_that_holds_the_only_place(kit):
    kit.settings |= {"subagents.max_parallel": 1, "permissions.mode": "always-approve"}
    hooks(kit, PreToolUse=("Write", {"type": "agent", "prompt": "Is it wise?"}))
    kit.model.calls("write_file", path="a", content="x").calls("write_file", path="b", content="x")
    kit.model.says('{"ok": false, "reason": "Unwise."}').says("Oh.")
    await asyncio.wait_for(run_agent(await kit.session(), "Write."), 30)
    own, judged = (result.text for result in kit.results)
    assert "read-only" in own
    assert "Unwise." in judged
    assert not [*kit.project.iterdir()]
