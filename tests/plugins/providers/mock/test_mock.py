import os
import re
from pathlib import Path

import pytest

import harmless_mock
from fakes.plugins import file_tools
from harmless_hookspecs import (
    ConfigError,
    ReasoningDelta,
    Request,
    TextDelta,
    UserMessage,
    hookimpl,
    tool,
)

THREE = "".join(f'[[reply]]\ntext = "{word}"\n' for word in ("one", "two", "three"))


@pytest.fixture(autouse=True)
def _mock(kit):
    kit.enable("mock")
    kit.settings = {"model": "mock", "mock.script": "script.toml"}


async def test_streams_reasoning_and_text_and_makes_real_calls(kit):
    class Echo:
        @hookimpl
        def register_tools(self):
            return [tool(name="echo", effects=[])(echo)]

    def echo(text: str):
        return text

    kit.add(Echo())
    script = """\ufeff
        [[reply]]
        reasoning = "Let me think."
        calls = [
            { name = "echo", arguments = { text = "é" } },
            { name = "echo", arguments = { text = 2030-01-02 } },
        ]
        [[reply]]
        text = " All  done."
    """
    kit.write("script.toml", script.replace("\n", "\r\n"))
    result = await kit.ask()
    assert [result.text for result in kit.results] == ["é", "2030-01-02"]
    assert [event.text for event in kit.events_of(ReasoningDelta)] == ["Let ", "me ", "think."]
    assert [event.text for event in kit.events_of(TextDelta)] == [" ", "All  ", "done."]
    assert (result.text, result.usage.cost) == (" All  done.", 0)


async def test_the_position_follows_resume_compaction_and_rewind(kit):
    kit.write("script.toml", THREE)
    assert (await kit.ask()).text == "one"
    session = await kit.restart()
    assert (await kit.ask()).text == "two"
    session.compact("Summary.", 0)
    assert (await kit.ask()).text == "three"
    assert (await kit.ask()).text == "The mock script script.toml has ended: it has no reply 4."
    session.rewind(session.turns[1].id)
    assert (await kit.ask()).text == "two"


async def test_other_models_side_requests_and_children_use_no_replies(kit):
    kit.write("script.toml", THREE)
    session = await kit.session()
    await session.use("scripted")
    kit.model.says("Hello.")
    await kit.ask()
    await session.use("mock")
    assert "does not cover" in (await session.complete(Request([UserMessage("Title?")]))).text
    assert "does not cover" in (await (await session.child()).prompt("Go.")).text
    assert (await kit.ask()).text == "one"


async def test_an_untrusted_project_cannot_choose_the_script(kit):
    kit.settings = {}
    kit.write("script.toml", THREE)
    kit.write(".harmless/config.toml", 'model = "mock/script.toml"\nmock.script = "script.toml"')
    assert "none is set. Pass --mock-script" in (await kit.ask()).text


async def test_it_is_not_the_default_model(kit):
    del kit.settings["model"]
    with pytest.raises(ConfigError, match="No model is chosen"):
        await kit.harness.find_model()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "is not a file"),
        ("", "missing required field `reply`"),
        ("[[reply]]\ntext = hello", "line 2"),
        ("[[replies]]", "unknown field `replies`"),
        (THREE + "[[reply]]\ntxt = 'a'", "in reply 4: Object contains unknown field `txt`"),
        ("[[reply]]", "neither text nor calls"),
        ("[[reply]]\ncalls = [{ name = 1 }]", "calls[0].name"),
        (THREE.encode("utf-16"), "Save it as UTF-8"),
        pytest.param("#" * 10_000_001, "over 10 MB", id="huge"),
    ],
)
async def test_a_bad_script_is_explained(kit, content, cause):
    if content is None:
        os.mkfifo(kit.project / "script.toml")
    else:
        kit.write("script.toml", content)
    result = await kit.ask()
    assert result.exit_code == 2
    assert "script.toml" in result.error
    assert cause in result.error


async def test_the_script_in_the_readme_runs_from_the_command_line(kit):
    readme = Path(harmless_mock.__file__).parents[2] / "README.md"
    kit.write("script.toml", re.search(r"```toml\n(.*?)```", readme.read_text(), re.S)[1])
    kit.write("README.md", "A project.")
    done = kit.run("--model", "mock", "--mock-script", "script.toml", "-p", "What is this?")
    assert (done.returncode, done.stdout) == (0, "It says: 1\tA project.\n")
    assert "> read_file README.md" in done.stderr
    assert "Error" not in done.stderr


async def test_a_reply_can_show_the_results_of_the_calls_before_it(kit):
    kit.add(file_tools())
    kit.write("a", "one")
    kit.write("b", "{result}")
    a, b = (f'{{ name = "peek", arguments = {{ path = "{path}" }} }}' for path in "ab")
    shown = '[[reply]]\ntext = "{got} <{result}>"\n'
    kit.write(
        "script.toml", f"[[reply]]\ncalls = [{b}]\n[[reply]]\ncalls = [{a}, {b}]\n{shown * 2}"
    )
    assert (await kit.ask()).text == "{got} <one\n{result}>"
    assert (await kit.ask()).text == "{got} <>"
