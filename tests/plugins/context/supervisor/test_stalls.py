import pytest

from fakes.plugins import allow_all, file_tools, plugin
from harmless_hookspecs import Deny, Note, Reply, ToolCall, ToolError
from harmless_supervisor.wording import announcement

LOOK = "Let me look at the file first:"
LONG = "The parser drops the last line, because it splits before it strips. " * 4


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("supervisor", "todo")
    kit.add(file_tools())
    kit.write("a", "x")


def notes(kit):
    return [m.text for m in kit.model.requests[-1].messages if isinstance(m, Note)]


async def play(kit, *texts):
    for text in texts:
        kit.model.calls("peek", path="a") if text is None else kit.model.says(text)
    return await kit.ask()


def test_announcements():
    sure = [
        LOOK,
        "I'll run the tests now.",
        "Why does it fail? Let’s check `a.py`...",
        "Found it. Now I will fix the import.",
        "**Next, I'm going to update the README:**",
        "Let me check if the server is up.",
        "I'll use grep to find the callers.",
        f"{LONG}\n\n```py\nx = 1\n```\nNow let me apply this to your file:",
        "I need to check the config first.",
        "Now I'll look at how your parser handles it.",
        "I'll start by reading the log to see when it changed.",
        "Let me first understand the structure.",
        "Running the tests again:",
        "Now the tests:",
        "Ich schaue mir zuerst die Datei an:",
        "Je vais d'abord lire le fichier :",
        "让我先看一下这个文件：",
    ]
    assert [text for text in sure if announcement(text) != "sure"] == []
    for text in "Now running the tests...", "Katsotaan tiedostoa:":
        assert announcement(text) == "likely"
    assert announcement(f"{LONG}Let me fix that.") == "faint"


def test_final_answers():
    answers = [
        "Done.",
        "Password:",
        "The tests pass. Let me stop here.",
        "It is up on port 8000. Let me leave it running.",
        "Done. Let me flag one risk, the shared cache.",
        "Committed. Let me note the tests were not run.",
        "Understood. I'll update the file only if approved.",
        "The prompt ends with `Name:`",
        "Shall I run the tests?",
        "Let me know if you want more.",
        "Let me know which one you prefer:",
        "I'll run the migration once you confirm.",
        "If that works, I'll update the docs too.",
        "I can add tests too, if you like.",
        "I'll leave the rest as it is.",
        "I'll use tabs from now on.",
        "I'll check again when the build ends.",
        "Let's call it a day.",
        "OK. I'll continue to use tabs.",
        "I'll do my best.",
        "It is pushed. Let's see how CI does.",
        "I need to install gcc, which takes root.",
        "I'll fix it after your review.",
        "Let me add that this is untested.",
        "Just let me know.",
        "Let me see: it is 42.",
        'The comment says "Let me check the cache."',
        "Let me list the changes:\n- a\n- b",
        "The plan:\n1. I'll read the code.\n2. I'll fix it.",
        "Run this:\n```sh\nmake\n```",
        "Use this header:\n\n    def parse(text, strict):",
        "Voici les fichiers :\n- a.py",
        "修改如下：\n1. 修复了解析器。",
        "Ich werde nichts weiter ändern.",
    ]
    assert [text for text in answers if announcement(text)] == []
    assert announcement("I'll add a flag.", planning=True) is None


@pytest.mark.parametrize(
    "texts",
    [
        ("", " \n", ""),
        (LOOK, LOOK, LOOK),
        (LOOK, "", "I'll read it now."),
        ("Katsotaan tiedostoa:", "", ""),
    ],
)
async def test_a_model_that_only_stalls_fails_the_run(kit, texts):
    result = await play(kit, *texts)
    assert (result.outcome, result.exit_code, result.steps) == ("failed", 1, 3)
    assert "may be unfinished" in result.error


async def test_each_stall_of_a_long_turn_is_nudged(kit):
    kit.settings["supervisor.max_repeats"] = 0
    result = await play(kit, *[LOOK, "", None] * 4, "Done.")
    assert (result.exit_code, result.text, len(notes(kit))) == (0, "Done.", 8)


@pytest.mark.parametrize(
    ("answer", "then"),
    [
        (f"{LONG}Finally, I'll run the tests.", ""),
        (f"{LONG}Finally, I'll run the tests.", None),
        ("The line starts with FATAL ERROR:", None),
    ],
)
async def test_a_wrong_guess_costs_one_request_and_keeps_the_answer(kit, answer, then):
    result = await play(kit, answer, answer if then is None else then)
    assert (result.exit_code, result.text, result.steps) == (0, answer, 2)


async def test_with_nudges_off_silence_still_fails_and_no_guess_does(kit):
    kit.settings["supervisor.max_nudges"] = 0
    assert [(await play(kit, text)).exit_code for text in ("", LOOK)] == [1, 0]


@pytest.mark.parametrize(
    ("said", "name", "arguments"),
    [
        ("Checking.", "describe_tools", {"names": ["peek"]}),
        ("Checking.", "no_such_tool", {}),
        ("Here goes.", "todo_write", {"todos": [{"id": "1", "content": "A", "status": "pending"}]}),
    ],
)
async def test_words_before_a_call_do_not_excuse_silence(kit, said, name, arguments):
    kit.model.then(Reply(said, (ToolCall("1", name, arguments),)))
    assert (await play(kit, "", "Done.")).text == "Done."


async def test_silence_after_a_cut_neither_succeeds_nor_loses_the_start(kit):
    kit.model.then(Reply("It is ", stop="length"))
    assert (await play(kit, "", "four.")).text == "It is four."


def refuses_early(call):
    if call.name == "poke":
        raise ToolError("no")


@pytest.mark.parametrize("by", ["guard", "hook", "user", "nobody"])
async def test_a_refusal_is_never_nudged_round(kit, by):
    if by == "guard":
        guard = plugin(check_tool_call=lambda call: Deny("no") if call.name == "poke" else None)
        kit.add(guard, allow_all())
    elif by == "hook":
        kit.add(plugin(before_tool=refuses_early))
    elif by == "user":
        kit.answer("no")
    kit.model.calls("poke", path="b")
    await play(kit, "Let me try another way:", None, "", "I could not write it.")
    at_once, later = notes(kit)
    assert "way round" in at_once and "make the call" not in at_once
    assert "stays refused" in later
