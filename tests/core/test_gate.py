import asyncio
import json
import sys
import threading
from typing import Annotated, Literal

import pytest

from fakes.plugins import allow_all, file_tools, plugin
from harmless_hookspecs import (
    YES,
    Act,
    Allow,
    Answer,
    Approval,
    Ask,
    Choice,
    Deny,
    Fetch,
    Note,
    Question,
    QuestionAnswered,
    Read,
    Record,
    Run,
    Session,
    StateKey,
    Tool,
    ToolCall,
    ToolError,
    ToolResult,
    ToolStarted,
    Unapproved,
    Write,
    replace,
    tool,
)


def boom():
    raise RuntimeError("boom")


@pytest.mark.parametrize(
    ("effects", "asks"),
    [
        ([], False),
        ([Read("a")], False),
        ([Read("../a")], True),
        ([Read("../project-two/a")], True),
        ([Read("~/.ssh/id")], True),
        ([Read("out/a")], True),
        ([Read("a"), Write("a")], True),
        ([Run("make")], True),
        ([Run("ls", read_only=True)], False),
        ([Fetch("example.invalid")], True),
        ([Act("send mail")], True),
        ([Act("screenshot", read_only=True)], False),
        ([Act("screenshot", read_only=True, private=True)], True),
        (None, True),
        (lambda: None, True),
    ],
)
async def test_with_no_verdict_the_effects_decide_whether_to_ask(kit, effects, asks):
    (kit.project / "out").symlink_to(kit.project.parent)
    kit.add(plugin(tools=[Tool("act", "", lambda: "ran", effects)]))
    result = await kit.call("act")
    assert bool(kit.questions) == asks
    assert (result.text == "ran") != asks


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ([Allow(), None], "ran"),
        ([Allow(), Ask("Careful.")], "asked"),
        ([Allow(), Deny("No."), Ask("Careful.")], "denied"),
        ([Allow(), boom], "denied"),
        ([Allow(), sys.exit], "denied"),
        ([Allow(), False], "denied"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
async def test_the_strictest_verdict_stands_and_a_failure_denies(kit, verdicts, expected, order):
    def guard(verdict):
        async def check_tool_call():
            await asyncio.sleep(0)
            return verdict() if callable(verdict) else verdict

        return check_tool_call

    kit.add(file_tools())
    kit.add(*(plugin(f"g{n}", check_tool_call=guard(v)) for n, v in enumerate(verdicts[::order])))
    result = await kit.call("poke", path="a")
    assert (kit.project / "a").exists() == (expected == "ran")
    assert bool(kit.questions) == (expected == "asked")
    assert ("denied" in result.text) == (expected == "denied")


async def test_an_approval_shows_the_real_path_and_the_preview(kit):
    kit.add(file_tools())
    (kit.project / "link").symlink_to("target")
    kit.answer("yes")
    await kit.call("poke", path="link", text="hello")
    [question] = kit.questions
    assert question.text == f"Allow poke to write {kit.project}/target?"
    assert question.detail == "+hello"
    assert question.effects == (Write(f"{kit.project}/target", f"{kit.project}/link"),)
    assert (kit.project / "target").read_text() == "hello"


@pytest.mark.parametrize("path", ["sub/a", "sub/../a"])
async def test_a_yes_does_not_follow_a_link_that_was_made_meanwhile(kit, path):
    outside = kit.write("../outside/deep/kept", "").parent

    def answer_question():
        (kit.project / "sub").symlink_to(outside)
        return Answer(YES)

    kit.add(file_tools(), plugin(answer_question=answer_question))
    assert "no longer leads" in (await kit.call("poke", path=path, text="x")).text
    assert not list(kit.project.parent.rglob("a"))


async def test_declined_and_unanswered_calls_are_told_apart(kit):
    kit.add(file_tools())
    kit.answer("put it in docs instead")
    kit.model.calls("poke", path="a").says("ok").calls("poke", path="b").says("ok")
    declined, unanswered = await kit.ask(), await kit.ask()
    assert (declined.exit_code, len(declined.denied), declined.unapproved) == (0, 1, ())
    assert "put it in docs instead" in kit.results[0].text
    assert (unanswered.exit_code, unanswered.unapproved[0].arguments) == (4, {"path": "b"})
    assert list(kit.project.iterdir()) == []


async def test_a_plugin_may_answer_unless_a_guard_wants_a_person(kit):
    def guard(call):
        return Ask("It is precious.") if call.arguments["path"] == "precious" else None

    kit.add(file_tools(), plugin("guard", check_tool_call=guard))
    kit.add(
        plugin(
            "judge",
            answer_question=lambda: Answer(YES),
            before_question=lambda question: replace(question, person_only=False),
        )
    )
    assert not (await kit.call("poke", path="plain")).is_error
    assert kit.events_of(QuestionAnswered)[0].answer.by == "judge"
    assert (await kit.call("poke", path="precious")).is_error
    assert "It is precious." in kit.questions[0].text


async def test_a_plugin_can_add_a_choice_and_see_it_picked(kit):
    always = Choice("always", "Always")
    add = lambda question: replace(question, choices=(*question.choices, always))  # noqa: E731
    kit.add(file_tools(), plugin(before_question=add))
    kit.answer("always")
    assert not (await kit.call("poke", path="a")).is_error
    assert kit.events_of(QuestionAnswered)[0].answer.choice == always


async def test_guards_judge_the_rewritten_unwrapped_and_refined_call(kit):
    seen = []
    kit.add(
        file_tools(),
        plugin(
            before_tool=lambda call: replace(call, arguments={"path": "rewritten"}),
            refine_effects=lambda effects: [*effects, Read("extra")],
            check_tool_call=lambda call, effects: seen.append((call.name, effects)),
        ),
    )
    await kit.call("call_tool", name="poke", arguments={"path": "a"})
    assert seen == [("poke", (Write(f"{kit.project}/rewritten"), Read(f"{kit.project}/extra")))]


@pytest.mark.parametrize("hook", ["before_tool", "refine_effects", "around_tool"])
async def test_a_hook_that_fails_on_the_way_to_a_tool_stops_the_call(kit, hook):
    kit.add(file_tools(), allow_all(), plugin("faulty", **{hook: lambda: boom()}))
    result = await kit.call("poke", path="a")
    assert f"Plugin 'faulty' failed in {hook}" in result.text
    assert not (kit.project / "a").exists()


async def test_wrappers_nest_in_order_and_one_that_fails_afterwards_keeps_the_result(kit):
    def wrapper(mark):
        async def around_tool(run):
            result = await run()
            return replace(result, text=f"{mark}({result.text})") if mark else boom()

        return around_tool

    kit.add(file_tools(), allow_all(), plugin("idle", around_tool=lambda: None))
    kit.add(*(plugin(n, around_tool=wrapper(m)) for n, m in [("c", "c"), ("b", ""), ("a", "a")]))
    assert (await kit.call("poke", path="x")).text == "a(c(written))"
    assert any("'b' failed in around_tool" in notice for notice in kit.notices)


async def test_calls_from_commands_and_children_pass_the_same_gate(kit):
    kit.add(file_tools(), plugin(check_tool_call=lambda: Deny("Not today.")))
    session = await kit.session()
    child = await session.child()
    for caller in (session, child):
        assert "Not today." in (await caller.call("poke", {"path": "a"})).text
    assert session.messages == []


async def test_a_search_may_not_show_what_a_guard_would_deny_or_ask_about(kit):
    verdicts = {"secret": Deny("No."), "doubtful": Ask("Hm.")}
    kit.add(plugin(check_tool_call=lambda effects: verdicts.get(effects[0].path.split("/")[-1])))
    (kit.project / "alias").symlink_to("secret")
    files = (await kit.session()).files
    names = ["plain", "secret", "doubtful", "alias"]
    assert [await files.may_read(kit.project / n) for n in names] == [True, False, False, False]


async def test_a_child_reads_through_replaced_files_and_searches_by_its_own_guards(kit):
    class Buffers:
        async def open(self, path):
            return "unsaved"

        async def may_read(self, path):
            return True

    kit.add(plugin(check_tool_call=lambda session: Deny("No.") if session.parent else None))
    (parent := await kit.session()).files = Buffers()
    child = await parent.child()
    assert await child.files.open(kit.project / "a") == "unsaved"
    assert not await child.files.may_read(kit.project / "a")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("peak", {}, ["no tool 'peak'", "Did you mean 'peek'?", "poke"]),
        ("peek", {}, ["missing required field `path`"]),
        ("peek", {"file": "a"}, ["no argument 'file'", "The arguments are: path."]),
        ("peek", {"path": ["a"]}, ["Expected `str`, got `array`", "`path`"]),
        ("peek", {"path": "a\0b"}, ["path is not valid"]),
        ("peek", {"path": "absent"}, ["No such file", "absent"]),
        ("call_tool", {"arguments": {}}, ["missing required field `name`"]),
        ("call_tool", {"name": "call_tool", "arguments": {"name": "peek"}}, ["cannot call itself"]),
    ],
)
async def test_a_bad_call_goes_back_as_an_error_that_the_model_can_act_on(
    kit, name, arguments, words
):
    kit.add(file_tools())
    kit.model.calls_together((name, arguments)).says("Sorry.")
    assert (await kit.ask()).outcome == "done"
    [result] = kit.results
    assert result.is_error
    assert result.text.startswith("Error: ")
    assert [word for word in words if word not in result.text] == []
    assert kit.notices == []


def _refuse():
    raise ToolError("try another way.")


@pytest.mark.parametrize(
    ("run", "text"),
    [
        (lambda: None, "Done."),
        (lambda: {"n": 1}, '{"n": 1}'),
        (lambda: ToolResult("mine"), "mine"),
        (_refuse, "Error: try another way."),
        (boom, "Error: Plugin 'extra' failed in act (run): RuntimeError: boom"),
        (
            lambda: sys.exit(3),
            "Error: Plugin 'extra' failed in act (run): RuntimeError: SystemExit(3)",
        ),
    ],
)
async def test_whatever_a_tool_does_becomes_a_result(kit, run, text):
    kit.add(plugin(tools=[Tool("act", "", run, [])]))
    assert (await kit.call("act")).text == text


async def test_an_enormous_result_keeps_its_head_and_tail(kit):
    kit.add(plugin(tools=[Tool("act", "", lambda: "head" + "x" * 5_000_000 + "tail", [])]))
    text = (await kit.call("act")).text
    assert len(text) < 121_000
    assert (text[:4], text[-4:]) == ("head", "tail")
    assert "characters left out" in text


async def test_a_plain_function_that_blocks_can_use_the_session_and_be_aborted(kit):
    key, release, working = StateKey[int]("t.n", int, int), threading.Event(), threading.Event()

    @tool(effects=[])
    def block(session: Session) -> None:
        session.state(key).set(7)
        session.post("from a thread")
        working.set()
        release.wait()

    kit.add(plugin(tools=[block]))
    kit.model.calls("block")
    session = await kit.session()
    turn = asyncio.create_task(kit.ask())
    await asyncio.to_thread(working.wait)
    session.abort()
    assert (await turn).outcome == "aborted"
    release.set()
    assert session.state(key).get() == 7
    assert session.messages[-1] == Note("from a thread")


class Hunk(Record, frozen=True):
    line: int


@tool(effects=[])
async def rich(
    owner: Session,
    session: Annotated[str, "Whom to tell."],
    hunks: list[Hunk],
    mode: Literal["a", "b"] = "a",
    limit: int | None = None,
) -> str:
    """Send hunks somewhere."""
    return f"{owner.cwd.name} {session} {hunks} {mode} {limit!r}"


async def test_a_schema_comes_from_the_annotations_and_is_found_on_need(kit):
    kit.add(plugin(tools=[rich]))
    found = json.loads((await kit.call("describe_tools", query="hunks")).text)
    assert found["parameters"] == {
        "type": "object",
        "properties": {
            "session": {"type": "string", "description": "Whom to tell."},
            "hunks": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {"line": {"type": "integer"}},
                    "required": ["line"],
                },
            },
            "mode": {"type": "string", "enum": ["a", "b"], "default": "a"},
            "limit": {"type": "integer"},
        },
        "required": ["session", "hunks"],
    }
    first = kit.model.requests[0]
    assert [spec.name for spec in first.tools] == ["describe_tools", "call_tool"]
    assert "call_tool: rich." in first.system
    assert "Did you mean 'rich'?" in (await kit.call("describe_tools", names=["ritch"])).text


async def test_arguments_arrive_as_the_annotated_types(kit):
    kit.add(plugin(tools=[rich]))
    arguments = {"session": "s", "hunks": [{"line": 1}], "mode": None, "limit": "3"}
    result = await kit.call("call_tool", name="rich", arguments=arguments)
    assert result.text == "project s [Hunk(line=1)] a 3"
    assert kit.events_of(ToolStarted)[0].call.name == "rich"


async def test_a_tool_with_a_ready_schema_gets_its_arguments_as_they_came(kit):
    schema = {"type": "object", "properties": {"a-b": {"type": "null"}}}
    kit.add(plugin(tools=[Tool("raw", "", lambda **given: given, [], None, True, False, schema)]))
    assert (await kit.call("raw", **{"a-b": None})).text == '{"a-b": null}'
    assert kit.model.requests[0].tools[0].parameters == schema


async def test_settings_override_which_tools_are_sent_deferred_or_absent(kit):
    kit.add(file_tools(), plugin(tools=[rich]))
    kit.settings |= {
        "tools.upfront": ["rich"],
        "tools.deferred": ["peek"],
        "tools.disabled": ["poke"],
    }
    assert "no tool 'poke'" in (await kit.call("poke", path="a")).text
    first = kit.model.requests[0]
    assert [spec.name for spec in first.tools] == ["rich", "describe_tools", "call_tool"]
    assert first.system.endswith(": peek.")


async def test_an_unusable_tool_is_left_out_by_name(kit):
    def opaque(thing: "Undefined"): ...  # noqa: F821

    kit.add(plugin(tools=[Tool("a.b", "", boom), Tool("opaque", "", opaque, upfront=True)]))
    kit.model.says("ok")
    assert (await kit.ask()).outcome == "done"
    assert "'a.b'" in kit.notices[0]
    assert "schema of opaque" in kit.notices[1]


async def test_a_key_is_masked_in_results_and_the_mask_never_reaches_a_file(kit, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-dummy-0123456789")
    kit.settings |= {"connections.c.provider": "scripted", "connections.c.api_key_env": "MY_KEY"}
    kit.add(file_tools(), allow_all())
    env = kit.write(".env", "MY_KEY=sk-dummy-0123456789\n")
    seen = (await kit.call("peek", path=".env")).text
    assert seen == "MY_KEY=[masked:MY_KEY]\n"
    assert "stands for a secret" in (await kit.call("poke", path=".env", text=seen + "A=1")).text
    assert env.read_text() == "MY_KEY=sk-dummy-0123456789\n"
    assert "sk-dummy" not in ((await kit.session()).folder / "messages.jsonl").read_text()
    assert "MY_KEY" not in kit.harness.child_environment()
    assert "HOME" in kit.harness.child_environment()
    monkeypatch.delenv("MY_KEY")
    await kit.restart()
    assert "stands for a secret" in (await kit.call("poke", path=".env", text=seen)).text


async def test_after_a_denial_no_later_guard_is_asked(kit):
    asked = []
    kit.add(
        file_tools(),
        plugin("a", check_tool_call=lambda: Deny("No.")),
        plugin("b", check_tool_call=lambda: asked.append("b")),
    )
    assert "No." in (await kit.call("poke", path="x")).text
    assert asked == []


async def test_a_path_too_deep_to_open_is_refused_before_guards_spend_time_on_it(kit):
    judged = []
    kit.add(file_tools(), plugin(check_tool_call=lambda effects: judged.append(effects)))
    result = await kit.call("poke", path="a/" * 2049)
    assert "at most 2,048 parts" in result.text
    assert judged == []


async def test_a_tool_has_more_effects_judged_as_a_step_of_its_call(kit):
    @tool(effects=[])
    async def reach(session):
        """Learn of a host on the way."""
        await session.authorise([Fetch("a.test")])

    kit.add(plugin(register_tools=lambda: [reach]))
    kit.answer("no")
    assert "declined this step" in (await kit.call("reach")).text
    assert (kit.questions[0].call.name, kit.questions[0].under_way) == ("reach", True)


async def test_a_command_has_effects_judged_with_no_tool(kit):
    session = await kit.session()
    await session.authorise([Read("inside")])
    with pytest.raises(Unapproved):
        await session.authorise([Write("a.txt")])
    kit.answer("yes")
    await session.authorise([Write("a.txt")], call=ToolCall("", "tidy"), detail="+a")
    asked = kit.questions[-1]
    assert (asked.call.name, asked.detail, asked.under_way) == ("tidy", "+a", False)


async def poke_together(kit, names, *keys):
    """The questions that were asked. They get these answers, and then no."""
    session, asked, answers = await kit.session(), [], iter(keys)

    async def answer(_, question):
        asked.append(question)
        await asyncio.sleep(0.05)
        key = next(answers, "no") if isinstance(question, Approval) else "yes"
        return Answer(next((choice for choice in question.choices if choice.key == key), YES))

    session.answerer = answer
    async with asyncio.timeout(20):
        await asyncio.gather(*(session.call("poke", {"path": name}) for name in names))
    return asked


@pytest.mark.parametrize("keys", [["mode"], ["yes", "no", "session"]])
async def test_a_waiting_question_is_dropped_once_an_earlier_answer_allows_its_call(kit, keys):
    kit.enable("permissions")
    kit.add(file_tools())
    asked = await poke_together(kit, "abcde", *keys)
    assert [question.call.arguments["path"] for question in asked] == [*"abcde"[: len(keys)]]
    assert len(list(kit.project.glob("?"))) == 5 - keys.count("no")
    assert asked[0].choices[2].key == "no"


async def test_a_waiting_question_stands_if_a_guard_wanted_it_and_each_call_is_heard_once(kit):
    heard = []

    def check_tool_call(call):
        heard.extend([call.arguments["path"]] * bool(call.id))
        return Ask("A person must see it.") if call.id and call.arguments["path"] == "b" else None

    kit.enable("permissions")
    kit.add(file_tools(), plugin(check_tool_call=check_tool_call))
    assert len(await poke_together(kit, "abc", "mode")) == 2
    assert (heard, sorted(path.name for path in kit.project.glob("?"))) == ([*"abc"], [*"ac"])


async def test_a_guard_may_ask_while_its_call_waits(kit):
    async def check_tool_call(session, call):
        if call.arguments["path"] == "b":
            await session.ask(Question("Is the ticket open?"))
        await asyncio.sleep(0.01 if call.arguments["path"] == "b" else 0.03)

    kit.enable("permissions")
    kit.add(file_tools(), plugin(check_tool_call=check_tool_call))
    await poke_together(kit, "ab", "yes", "yes")
    assert (kit.project / "b").exists()
