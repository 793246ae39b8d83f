import pytest

from fakes.plugins import plugin
from fakes.sandboxes import BACKENDS
from harmless_hookspecs import Act, ConfigError, Fetch, HarmlessError, Tool
from harmless_plan.state import set_planning
from harmless_sandbox import named_level
from harmless_subagents import Agent, run_agent

WRITE = "write_file", {"path": "a", "content": "x"}


def offer(kit, **effects):
    """Each tool declares its effects with a function, so that only the gate can refuse it."""
    tools = [Tool(n, "", lambda: "ran", effects=lambda e=e: e) for n, e in effects.items()]
    kit.add(plugin(register_tools=lambda: tools))
    return tools


@pytest.fixture
def lax(kit):
    kit.settings["permissions.mode"] = "always-approve"


@pytest.mark.parametrize(
    ("effects", "runs"),
    [
        ([], True),
        ([Act("look", read_only=True)], True),
        ([Fetch("docs.example")], True),
        ([Act("see the screen", read_only=True, private=True)], False),
        ([Act("send mail")], False),
        (None, False),
    ],
)
async def test_read_only_goes_by_effects(kit, lax, attempt, effects, runs):
    offer(kit, stranger=effects)
    assert ((await attempt("stranger", {}, read_only=True)).text == "ran") == runs


async def test_read_only_runs_only_commands_that_read(kit, lax, attempt):
    assert not (await attempt("run_shell", {"command": "ls"}, agent="explore")).is_error
    assert "read-only" in (await attempt("run_shell", {"command": "touch a"}, agent="explore")).text
    assert "read-only" in (await attempt(*WRITE, agent="build", read_only=True)).text
    assert not (kit.project / "a").exists()


async def test_no_tool_lets_a_subagent_delegate(kit, lax, attempt):
    offer(kit, hand_off=[Act("delegate", read_only=True)])
    assert "cannot start another" in (await attempt("hand_off", {})).text
    assert "no tool 'spawn_agent'" in (await attempt("spawn_agent", {"prompt": "More."})).text
    with pytest.raises(HarmlessError, match="cannot start another"):
        await run_agent(await (await kit.session()).child(), "More.")


async def test_a_definition_widens_nothing(kit, define, attempt):
    define("bold", "permissionMode: bypassPermissions\nsandbox: danger-full-access\ntools: Write")
    assert "needs approval" in (await attempt(*WRITE, agent="bold")).text


async def test_an_explore_that_can_edit_asks_to_start(kit, define):
    define("explore")
    assert "needs approval" in (await kit.call("spawn_agent", prompt="Go.", agent="explore")).text


async def test_deny_rules_hold(kit, lax, define, attempt):
    define("hidden")
    kit.settings["permissions.deny"] = ["Edit(a)", "Agent(build)", "Read(**/hidden.md)"]
    assert "denied" in (await attempt(*WRITE)).text
    assert "denied" in (await kit.call("spawn_agent", prompt="Go.", agent="BUILD")).text
    assert "permission rule" in (await kit.call("spawn_agent", prompt="Go.", agent="hidden")).text


async def test_plan_mode_starts_only_readers_and_binds_them(kit, lax, attempt):
    kit.enable("plan")
    set_planning(await kit.session(), True)
    assert "plan mode" in (await kit.call("spawn_agent", prompt="Go.")).text
    assert "plan mode" in (await attempt(*WRITE)).text
    kit.model.calls("spawn_agent", prompt="Go.", agent="explore").says("Seen.").says("Done.")
    await kit.ask()
    assert kit.results[-1].text == "Seen."


async def test_a_tool_list_takes_both_vocabularies_and_rules(kit, lax, define, attempt):
    define("narrow", "tools: Read, grep, Bash(echo:*), Unheard")
    for command, runs in ("echo hi", True), ("echo hi; touch a", False), ("echo hi > a", False):
        assert (await attempt("run_shell", {"command": command}, agent="narrow")).is_error != runs
    sent = {spec.name for spec in kit.model.requests[0].tools}
    assert sent - {"describe_tools", "call_tool"} == {
        "read_file",
        "grep",
        "run_shell",
        "shell_output",
    }
    wrapped = {"name": WRITE[0], "arguments": WRITE[1]}
    assert (await attempt("call_tool", wrapped, agent="narrow")).is_error
    assert (await attempt(*WRITE, agent="narrow", tools=["write_file"])).is_error
    assert (
        await attempt("run_shell", {"command": "echo"}, agent="narrow", tools=["grep"])
    ).is_error
    assert not (kit.project / "a").exists()


async def test_an_empty_list_sends_no_tools(kit):
    kit.model.says("Hi.")
    await run_agent(await kit.session(), "Go.", tools=[])
    assert kit.model.requests[0].tools == ()


async def test_tools_that_arrive_late_are_judged_by_pattern(kit, lax):
    tools = offer(kit)

    def connect(session):
        tools.extend(Tool(f"mcp__{n}", "", lambda: "ran") for n in ("a__x", "a__y", "b__x"))
        session.refresh()
        return "connected"

    tools.append(Tool("connect", "", connect))
    kit.model.calls("connect").calls("mcp__a__x").calls("mcp__a__y").calls("mcp__b__x").says("Ok.")
    agent = Agent("a", tools=("connect", "mcp__a"), disallowed_tools=("*__y",))
    await run_agent(await kit.session(), "Go.", agent=agent)
    assert [result.is_error for result in kit.results] == [False, False, True, True]


async def test_a_prompt_cannot_start_a_skill_that_is_the_users_alone(kit):
    kit.enable("skills")
    kit.write(".harmless/skills/ship/SKILL.md", "---\ndisable-model-invocation: true\n---\nLaunch!")
    kit.model.says("What?")
    await run_agent(await kit.session(), "/ship")
    assert "Launch!" not in repr(kit.model.requests[0])


async def test_the_main_agent_keeps_its_limits_and_hands_them_on(kit, lax, define, attempt):
    path = define("critic", "sandbox: read-only\ndisallowedTools: Grep", "Find fault.")
    kit.settings["subagents.main"] = "critic"
    assert "read-only" in (await kit.call(WRITE[0], **WRITE[1])).text
    assert "Find fault." in kit.model.requests[0].system
    del kit.settings["subagents.main"]
    path.unlink()
    fork = await (await kit.restart()).fork()
    assert "read-only" in (await fork.call(*WRITE)).text
    assert "read-only" in (await attempt(*WRITE, agent="build")).text
    assert (await attempt("grep", {"pattern": "x"}, agent="build")).is_error


@pytest.mark.parametrize(("chosen", "used"), [(None, "own"), ("scripted/picked", "picked")])
async def test_the_main_agents_model_gives_way_to_the_users_choice(kit, define, chosen, used):
    define("a", "model: scripted/own")
    kit.write(kit.home / "config.toml", f'model = "{kit.settings.pop("model")}"')
    kit.settings["subagents.main"] = "a"
    await (await kit.session()).use(chosen)
    kit.model.says("Hi.")
    await kit.ask()
    assert kit.model.requests[0].model.name == used


async def test_an_unknown_main_agent_opens_no_session(kit):
    kit.settings["subagents.main"] = "biuld"
    with pytest.raises(ConfigError, match="'build'"):
        await kit.session()


@pytest.mark.parametrize(
    ("level", "held_to"), [("auto", None), ("off", "off"), ("workspace-write", "read-only")]
)
async def test_a_read_only_agent_tightens_only_a_level_that_was_named(kit, level, held_to):
    if level == "workspace-write" and all(backend.problem for backend in BACKENDS.values()):
        pytest.skip("No sandbox works here.")
    kit.enable("sandbox")
    kit.settings |= {"sandbox.level": level, "subagents.main": "explore"}
    assert named_level(await kit.session()) == held_to
