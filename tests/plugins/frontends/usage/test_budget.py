import json
import time

import pytest

from harmless_hookspecs import Reply, Section, Tool, ToolCall, Usage, UserMessage, hookimpl, replace


class Extras:
    @hookimpl
    def register_context(self):
        return [Section("lore", "x" * 4000)]

    @hookimpl
    def register_tools(self):
        return [
            Tool("mcp__docs__search", "y" * 2000, lambda: "z" * 1200, [], upfront=True),
            Tool("mcp__tracker__list", "Deferred.", lambda: "", []),
        ]


class Meddler:
    change = None

    @hookimpl
    def before_request(self, request):
        return self.change(request) if self.change else None


@pytest.fixture(autouse=True)
def _enabled(kit):
    kit.enable("usage")
    kit.write(kit.home / "config.toml", f"model = {kit.settings.pop('model')!r}")


async def budget(kit):
    found = json.loads(await kit.command("/budget --json"))
    return found, {(c["group"], c["name"].lower()): c["tokens"] for c in found["charges"]}


async def turn(kit, tokens, cached):
    kit.model.expect_new_prefix()
    usage = Usage(tokens, 1, cache_read=cached or 0, cache_write=0 if cached is None else 10)
    kit.model.then(Reply("Yes.", usage=usage))
    assert (await kit.ask("Go")).outcome == "done"


async def breaks(kit):
    return [(b["cause"].lower(), b["tokens"]) for b in (await budget(kit))[0]["cache_breaks"]]


async def test_each_plugin_server_and_file_is_charged(kit):
    kit.enable("instructions")
    kit.add(Extras())
    kit.write("AGENTS.md", "w" * 800)
    await kit.call("mcp__docs__search")
    found, charged = await budget(kit)
    assert charged["plugin", "extras"] == 1000
    assert 500 < charged["server", "docs"] < 540
    assert charged["server", "tracker"] == 5
    assert 200 < charged["file", "agents.md"] < 220
    assert charged["conversation", "results of mcp__docs__search"] == 300
    assert not found["calibrated"]
    kit.write("AGENTS.md", "v" * 800)
    assert 420 < (await budget(kit))[1]["file", "agents.md"] < 470
    assert "MCP servers" in await kit.command("/budget")


async def test_the_figures_are_scaled_to_the_servers_count(kit):
    kit.add(Extras())
    estimated = (await budget(kit))[0]["tokens"]
    await turn(kit, 2 * estimated, None)
    found, charged = await budget(kit)
    assert found["calibrated"]
    assert charged["plugin", "extras"] == pytest.approx(2000, abs=5)
    assert found["tokens"] == pytest.approx(2 * estimated + 2, abs=3)
    (await kit.session()).compact("Summary.", keep=1)
    assert not (await budget(kit))[0]["calibrated"]


async def test_they_are_scaled_by_a_reply_whose_call_was_translated(kit):
    kit.settings["max_steps"] = 1
    call = ToolCall("c", "call_tool", {"name": "describe_tools"})
    kit.model.then(Reply(calls=(call,), usage=Usage(20_000, 1)))
    await kit.ask("word " * 8000)
    assert (await budget(kit))[0]["calibrated"]


async def test_a_conversation_that_only_grows_breaks_nothing(kit):
    for tokens, cached in [(10_000, 0), (20_000, 9984), (21_000, 19_900)]:
        await turn(kit, tokens, cached)
    assert "Nothing has been seen to break" in await kit.command("/budget")


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda s: s.use("scripted/other"), "a change of model to scripted/other"),
        (lambda s: s.use(effort="high"), "a change of effort"),
        (lambda s: s.compact("Summary.", keep=1), "a compaction"),
        (lambda s: s.rewind(s.turns[0].id), "a rewind"),
        (lambda s: None, "the server, for no reason seen here"),
    ],
)
async def test_what_broke_the_cache_is_named_across_restarts(kit, act, cause):
    await turn(kit, 10_000, 0)
    if waiting := act(await kit.restart()):
        await waiting
    await kit.restart()
    await turn(kit, 10_100, 1000)
    await turn(kit, 10_200, 10_100)
    await kit.restart()
    assert await breaks(kit) == [(cause, 9000)]
    assert "about 9,000 tokens were billed again" in await kit.command("/budget")


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda r: replace(r, tools=r.tools[1:]), "tools"),
        (lambda r: replace(r, system="Other."), "the system prompt"),
        (lambda r: replace(r, messages=[UserMessage("Cut."), *r.messages[1:]]), "earlier messages"),
    ],
)
async def test_a_plugin_is_named_when_it_starts_and_when_it_stops(kit, change, what):
    kit.add(meddler := Meddler())
    await turn(kit, 10_000, 0)
    meddler.change = change
    await turn(kit, 11_000, 0)
    await turn(kit, 12_000, 11_000)
    meddler.change = None
    await turn(kit, 13_000, 0)
    assert await breaks(kit) == [(f"a change of {what} by the plugin meddler", 22_000)]


async def test_a_pause_is_named_only_if_it_cost_something(kit, monkeypatch):
    start = time.time()
    for minutes, cached in [(0, 0), (10, 10_000), (20, 0)]:
        monkeypatch.setattr(time, "time", lambda minutes=minutes: start + 60 * minutes)
        await turn(kit, 10_000 + minutes, cached)
    assert await breaks(kit) == [("a pause of over 5 minutes", 10_010)]


async def test_a_server_that_reports_no_caching_gets_no_invented_count(kit):
    await turn(kit, 10_000, None)
    await turn(kit, 11_000, None)
    await (await kit.session()).use(effort="low")
    await turn(kit, 12_000, None)
    assert await breaks(kit) == [("a change of effort", None)]


def test_in_a_shell_it_shows_a_new_sessions_prompt_and_leaves_no_session(kit):
    found = json.loads(kit.run("--model", "mock", "budget", "--json").stdout)
    assert {"prompt", "shell", "todo"} <= {charge["name"] for charge in found["charges"]}
    assert not list(kit.home.glob("sessions/*/*/messages.jsonl"))
