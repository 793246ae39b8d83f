import pytest

from harmless_hookspecs import ConfigError, hookimpl, replace


@pytest.mark.parametrize(
    "line", ["/clear", "/frob it", "/Frob?", "/a:b-c\nmore", "/?", "/run it", "/日本"]
)
async def test_an_unknown_word_is_not_sent(kit, line):
    result = await kit.ask(line)
    assert (result.exit_code, kit.model.requests) == (2, [])
    assert "There is no command /" in result.error
    assert not (await kit.session()).turns


@pytest.mark.parametrize(
    "line", ["/etc/hosts is odd", "/tmp is full", "/api/v1 fails", "/index.html", " /frob", "/ 2"]
)
async def test_a_path_or_a_word_after_a_space_is_sent(kit, line):
    kit.model.says("So.")
    assert (await kit.ask(line)).text == "So."
    assert kit.model.requests[0].messages[-1].text == line


async def test_steering_is_no_way_round(kit):
    with pytest.raises(ConfigError, match="/config is a command, and cannot run here"):
        await (await kit.session()).steer("/config show")


async def test_a_plugin_may_replace_the_word_or_take_it(kit):
    class Words:
        @hookimpl
        def before_prompt(self, message):
            return replace(message, text=message.text.replace("/hi", "Hello") + "!")

        @hookimpl
        def takes_command(self, name):
            return name == "mine"

    kit.add(Words())
    kit.model.says("1").says("2")
    assert [(await kit.ask(line)).exit_code for line in ("/hi", "/mine", "/other")] == [0, 0, 2]
    assert [turn.prompt for turn in (await kit.session()).turns] == ["Hello!", "/mine!"]
