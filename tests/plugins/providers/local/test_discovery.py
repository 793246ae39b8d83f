import json
import socket

import pytest

import harmless_local
from fakes.local_servers import FakeLlamaCpp, FakeLmStudio, FakeMlx, FakeOllama, FakeVllm, Weights
from fakes.vendors import Call, Step
from harmless_hookspecs import ConfigError, Connection, ProviderError
from harmless_local import ModelReport, discover, report
from harmless_local.settings import PRESETS

KINDS = {
    "ollama": FakeOllama,
    "lm-studio": FakeLmStudio,
    "llama-cpp": FakeLlamaCpp,
    "mlx": FakeMlx,
    "vllm": FakeVllm,
}


@pytest.mark.parametrize("kind", KINDS)
async def test_a_server_is_known_by_its_answers_and_runs_a_turn(kit, serve, monkeypatch, kind):
    calls = [Call("read_file", {"path": "a"}), Call("read_file", {"path": "b"})]
    server = serve(KINDS[kind]([Step(calls=calls, reasoning="Hm."), "Done\u2028é."]))
    for preset in PRESETS.values():
        monkeypatch.setenv(preset.base_url_env, server.url)
    kit.write("a", "alpha")
    kit.write("b", "beta")
    assert [(f.connection, f.address) for f in await discover(kit.harness)] == [(kind, server.root)]
    result = await kit.ask()
    assert (result.text, result.usage.cost, result.usage.estimated) == ("Done\u2028é.", 0, False)
    first, second = server.chats[1]["messages"][-2:]
    assert "alpha" in first["content"]
    assert "beta" in second["content"]
    assert kit.notices == [f"No model is set, so the local {kind}/small is used."]


async def test_nothing_is_probed_when_a_model_is_set(kit, serve):
    other = serve(FakeOllama())
    serve(FakeVllm(["Hi."]))
    kit.settings["model"] = "vllm/small"
    assert (await kit.ask()).text == "Hi."
    assert other.paths == []


async def test_nothing_is_probed_when_discovery_is_off(kit, serve, monkeypatch):
    server = serve(FakeOllama())
    monkeypatch.setenv("HARMLESS_LOCAL_DISCOVER", "false")
    assert await discover(kit.harness) == []
    assert "No model is chosen" in (await kit.ask()).error
    assert server.paths == []


async def test_a_silent_or_foreign_server_hides_no_other(kit, serve, monkeypatch):
    serve(FakeVllm())
    serve(FakeMlx()).answer = lambda *_: (200, {"data": [1]})
    serve(FakeLlamaCpp(models={"odd": Weights("wide")}))
    monkeypatch.setattr(harmless_local, "_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("OLLAMA_BASE_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert [found.connection for found in await discover(kit.harness)] == ["vllm"]


@pytest.mark.parametrize(("loaded", "chosen"), [(None, "a-coder:7b"), (8192, "chat:latest")])
async def test_a_connection_alone_gets_its_fittest_model_and_says_which(kit, serve, loaded, chosen):
    models = {
        "big-coder:cloud": Weights(cloud=True),
        "code-embed:latest": Weights(512, embedding=True),
        "old-coder:latest": Weights(4096, tools=False),
        "chat:latest": Weights(loaded),
        "a-coder:7b": Weights(),
    }
    server = serve(FakeOllama(["Hi."], models=models))
    kit.settings["model"] = "ollama"
    await kit.ask()
    assert server.chats[0]["model"] == chosen
    assert kit.notices[0].startswith(f"Using ollama/{chosen}, of 3 models")


async def test_a_server_with_no_chat_model_says_so(kit, serve):
    serve(FakeOllama(models={"embed": Weights(embedding=True)}))
    with pytest.raises(ConfigError, match="has no chat model"):
        await kit.harness.find_model("ollama")
    with pytest.raises(ConfigError, match="No model is chosen"):
        await kit.harness.find_model()


async def test_mlx_uses_the_model_that_it_was_started_with_and_gets_a_cap(kit, serve):
    server = serve(FakeMlx(["Hi."], models={"a": Weights(), "b": Weights()}))
    await kit.ask()
    assert (server.chats[0]["model"], server.chats[0]["max_tokens"]) == ("default_model", 8192)


async def test_the_report_of_a_model(kit, serve):
    serve(FakeLlamaCpp(models={"small": Weights(4096, 8192, tools=False)}))
    found = await report(kit.harness, await kit.harness.find_model("llama-cpp/any-name"))
    assert found == ModelReport("small", 4096, 8192, tools=False, size=1000, loaded=True)
    assert await report(kit.harness, await kit.harness.find_model("scripted/model")) is None


def test_the_command_needs_no_configuration(kit, serve):
    serve(FakeOllama(["Hello."]))
    done = kit.run("-p", "Hi")
    assert (done.returncode, done.stdout) == (0, "Hello.\n")
    assert "ollama/small" in done.stderr
    offers = {
        offer["connection"]: offer for offer in json.loads(kit.run("models", "--json").stdout)
    }
    assert offers["ollama"]["models"]["small"]["context_window"] == 32_768


async def test_with_discovery_off_a_usual_address_is_not_asked_for_models(kit, serve, monkeypatch):
    server = serve(FakeVllm())
    monkeypatch.setitem(PRESETS, "vllm", Connection(base_url=server.url))
    monkeypatch.setenv("HARMLESS_LOCAL_DISCOVER", "false")
    with pytest.raises(ProviderError, match="discover is off"):
        await kit.harness.list_models("vllm")
    assert server.paths == []
