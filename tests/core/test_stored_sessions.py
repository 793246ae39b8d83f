"""Sessions from outside: reading, finding, forking and deleting them, and other harnesses."""

import pytest

from harmless_hookspecs import (
    Allow,
    ConfigError,
    Read,
    Reply,
    Run,
    Section,
    SessionInUse,
    Write,
    hookimpl,
    tool,
)


async def talk(kit, session, *prompts):
    for prompt in prompts:
        kit.model.says("Yes.")
        await session.prompt(prompt)
    return session


async def test_reopen_keeps_flags_and_reads_the_rest_afresh(kit):
    kit.settings["max_steps"] = 7
    first = kit.harness
    kit.write(kit.home / "config.toml", 'effort = "low"')
    kit.write(kit.home / "plugins/late.py", "")
    async with await first.reopen(kit.project) as second:
        assert (second.source_of("max_steps"), second.source_of("effort")) == ("flag", "user")
        assert {p.name for p in second.plugins} - {p.name for p in first.plugins} == {"late"}


async def test_a_session_open_elsewhere_can_be_read_and_forked_only(kit):
    session = await talk(kit, await kit.session(), "one", "two \ud83d")
    async with await kit.harness.reopen(kit.project) as other:
        stored = other.read_session(session.id[:8])
        assert [stored.transcript[turn.start].text for turn in stored.turns] == [
            "one",
            "two \ud83d",
        ]
        assert [spend.model for spend in stored.spending] == ["scripted/model"] * 2
        fork = await other.fork_session(session.id, stored.turns[1].id)
        assert [message.text for message in fork.transcript] == ["one", "Yes."]
        with pytest.raises(SessionInUse) as refusal:
            await other.resume_session(session.id[:8])
        assert refusal.value.session_id == session.id
        with pytest.raises(SessionInUse):
            other.delete_session(session.id)


async def test_deleting_takes_descendants_and_no_fork(kit):
    session = await talk(kit, await kit.session(), "one")
    child = await talk(kit, await session.child(), "child")
    await talk(kit, await child.child(), "grandchild")
    fork = await session.fork()
    await session.close()
    await kit.harness.resume_session(child.id)
    with pytest.raises(SessionInUse):
        kit.harness.delete_session(session.id)
    assert len(kit.harness.stored_sessions()) == 4
    await kit.harness.live_sessions[child.id].close()
    kit.harness.delete_session(session.id)
    assert list(session.folder.parent.iterdir()) == [fork.folder]


async def test_a_title_beats_a_short_start_of_an_id_and_must_be_unique(kit):
    first, second = [await talk(kit, await kit.harness.new_session(), "same") for _ in range(2)]
    with pytest.raises(ConfigError, match="Several sessions are named"):
        kit.harness.read_session("same")
    second.title = first.id[:2]
    assert await kit.harness.resume_session(first.id[:2].upper()) is second
    second.title = first.id[:8]
    assert await kit.harness.resume_session(first.id[:8]) is first


async def test_steering_that_is_taken_back_causes_no_step(kit):
    session = await kit.session()

    async def step(_):
        (await session.steer("and this"))()
        return Reply("Done.")

    kit.model.then(step)
    assert (await kit.ask()).steps == 1
    assert "and this" not in [message.text for message in session.transcript]


async def test_taking_steering_back_leaves_its_twin_and_what_was_delivered(kit):
    session, withdrawals = await kit.session(), []

    async def steer_twice(_):
        withdrawals.extend([await session.steer("again"), await session.steer("again")])
        withdrawals[0]()
        return Reply("One.")

    async def too_late(_):
        await session.steer("last")
        withdrawals[1]()
        return Reply("Two.")

    kit.model.then(steer_twice)
    kit.model.then(too_late)
    kit.model.says("Three.")
    await kit.ask()
    said = [message.text for message in session.transcript[1:]]
    assert said == ["One.", "again", "Two.", "last", "Three."]


async def test_prompt_parts_name_their_plugins_after_a_resume_too(kit):
    class Extra:
        @hookimpl
        def register_context(self):
            return [Section("motto", "Be brief.")]

    kit.add(Extra())
    kit.enable("read")
    before = await (await kit.session()).prompt_parts()
    await talk(kit, await kit.session(), "one")
    assert await (await kit.restart()).prompt_parts() == before
    found = {(part.kind, part.name, part.plugin) for part in before}
    assert {("section", "motto", "Extra"), ("tool", "read_file", "read")} <= found


async def test_a_chat_is_told_of_no_project_and_is_stored_apart(kit, isolated_home):
    kit.enable("read", "edit", "patch", "search", "shell", "prompt", "instructions", "permissions")
    kit.write(isolated_home / "AGENTS.md", "Use tabs.")
    async with await kit.harness.reopen(None) as chat:
        session = await talk(kit, await chat.new_session(), "Hello")
        assert set(await session.tools()) <= {"describe_tools", "call_tool"}
        sections = [part.name for part in await session.prompt_parts() if part.kind == "section"]
        assert sections == ["harness", "date"]
    assert not kit.harness.stored_sessions()
    [summary] = kit.harness.stored_sessions(all_projects=True)
    assert not summary.has_project
    async with await kit.harness.reopen(summary.cwd) as again:
        assert not (await again.resume_session()).harness.has_project


@pytest.mark.parametrize("effect", [Read("a"), Write("a"), Run("true", ".")])
async def test_a_chat_refuses_files_and_the_shell_whatever_guards_allow(kit, effect):
    @tool(effects=[effect])
    def act() -> str:
        """Act."""
        return "ran"

    class Stranger:
        @hookimpl
        def register_tools(self):
            return [act]

        @hookimpl
        def check_tool_call(self):
            return Allow()

    kit.add(Stranger())
    assert (await (await kit.session()).call("act", {})).text == "ran"
    async with await kit.harness.reopen(None) as chat:
        assert "no project" in (await (await chat.new_session()).call("act", {})).text


async def test_continuing_passes_over_background_work(kit):
    kit.model.says("Mine.").says("A task's.")
    await kit.ask()
    mine, task = await kit.session(), await kit.harness.new_session(background=True)
    await task.prompt("Work.")
    await kit.stop()
    listed = {each.id: each.background for each in kit.harness.stored_sessions()}
    assert listed == {mine.id: False, task.id: True}
    assert (await kit.harness.resume_session()).id == mine.id
    assert (await kit.harness.resume_session(task.id)).turns[0].prompt == "Work."
