import json
from urllib.parse import urlsplit

import pytest

from fakes.vendors import Call, FakeVendor, Step, sse
from harmless_doctor.ranking import memory

CALL = Step(calls=[Call("read_file", {"path": "config.py"})], reasoning="Let me look.")


@pytest.mark.parametrize("provider", ["openai-compat", "openai", "anthropic"])
async def test_deep_passes_in_each_dialect(kit, vendor, doctor, provider):
    kit.enable(provider)
    kit.settings["connections.fake.provider"] = provider
    vendor.then("1, 2, 3", CALL, "It sets a port.")
    found = await doctor("--deep")
    assert (found["fault"], vendor.refusals) == ({}, [])
    assert "deep" not in found["warning"]
    assert "PORT = 8" in json.dumps(vendor.bodies[2])
    assert str(kit.project) not in json.dumps(vendor.bodies)
    [record] = json.loads(await kit.command("/doctor models --json"))
    assert record["abilities"] == {"streaming": True, "usage": True, "tool_calls": True}


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (['{"name": "read_file", "arguments": {"path": "config.py"}}'], "local.text_calls"),
        (["I cannot."], "made none"),
        ([Step(calls=[Call("read_file", '{"path": ')])], "another than it was told"),
        ([CALL, Step(status=400)], "Tool calls: fake answered 400"),
    ],
)
async def test_deep_tells_how_tool_calls_fail(kit, vendor, doctor, steps, words):
    vendor.then("1, 2, 3", *steps)
    assert words in (await doctor("--deep"))["fault"]["deep"]
    [record] = json.loads(await kit.command("/doctor models --json"))
    assert record["abilities"]["tool_calls"] is False


async def test_deep_notices_no_streaming_and_no_usage(kit, vendor, doctor):
    whole = {"choices": [{"index": 0, "delta": {"content": "1, 2"}, "finish_reason": "stop"}]}
    vendor.then(Step(raw=sse(whole, "[DONE]")), CALL, "Done.")
    warning = (await doctor("--deep"))["warning"]["deep"]
    assert "did not come in pieces" in warning
    assert "reports none" in warning


async def test_deep_says_that_it_spends_and_gives_up_on_a_silent_model(kit, vendor):
    kit.settings["doctor.probe_timeout"] = 0.1
    vendor.then(Step("1", delay=5))
    assert await (await kit.session()).run_command("/doctor --deep") == 1
    first, report = [event.text for event in kit.events if type(event).__name__ == "Output"]
    assert "spends tokens" in first
    assert "doctor.probe_timeout" in report


async def test_bench_keeps_the_warm_up_apart_and_adds_to_the_record(kit, vendor, doctor):
    assert "No model has been tried" in await kit.command("/doctor models")
    vendor.then("1, 2, 3", CALL, "Done.", Step("1, 2", delay=0.2), Step("1, 2", pace=0.02))
    await doctor("--deep")
    kit.write(kit.home / "doctor/models/damaged.json", "{")
    [record] = json.loads(await kit.command("/doctor bench --runs 1 --json"))
    assert record["speed"]["warm_up"] >= 0.2
    assert 0.02 <= record["speed"]["first_token"] < record["speed"]["total"]
    assert record["abilities"]["tool_calls"] is True
    assert "fake/model  yes      yes    yes" in await kit.command("/doctor models")


class Ollama(FakeVendor):
    """Holds models of these sizes. Only those in `callers` really call tools."""

    def __init__(self, sizes, callers):
        super().__init__()
        self.sizes, self.callers, self.tried = sizes, callers, []

    def answer_get(self, request):
        rows = [{"name": name, "digest": name, "size": size} for name, size in self.sizes.items()]
        return Step(body={"models": rows if request.path == "/api/tags" else []})

    def answer(self, request):
        body = json.loads(request.data)
        if urlsplit(request.path).path == "/api/show":
            tools = [] if body["model"] == "chat:1b" else ["tools"]
            return Step(body={"capabilities": ["completion", *tools], "model_info": {}}), None
        self.tried.append(body["model"])
        message = {"role": "assistant", "content": "Fine."}
        if body.get("tools") and body["model"] in self.callers:
            function = {"name": "read_file", "arguments": {"path": "config.py"}}
            message["tool_calls"] = [{"function": function}]
        line = {"message": message, "done": True, "done_reason": "stop", "eval_count": 2}
        step = Step(headers={"content-type": "application/x-ndjson"})
        return step, [json.dumps(line).encode() + b"\n"]


@pytest.fixture
def ollama(kit, monkeypatch, closed_url):
    kit.enable("doctor", "local")
    del kit.settings["model"]
    sizes = {"chat:1b": 3000, "huge:1t": memory() * 2, "small:1b": 1000, "boaster:2b": 2000}
    with Ollama(sizes, ["small:1b", "huge:1t"]) as server:
        monkeypatch.setenv("HARMLESS_LOCAL_DISCOVER", "true")  # The others lead to a closed port.
        monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
        yield server


async def test_recommend_and_autotune(kit, ollama, closed_url):
    addresses = {c.base_url for c in (await kit.harness.connections()).values() if c.base_url}
    assert addresses == {closed_url, ollama.url}
    ranking = json.loads(await kit.command("/doctor recommend --json"))
    assert [(row["model"], row["fits"]) for row in ranking["models"]] == [
        ("ollama/boaster:2b", True),
        ("ollama/small:1b", True),
        ("ollama/huge:1t", False),
        ("ollama/chat:1b", True),
    ]
    assert ollama.tried == []
    assert "ollama/small:1b is the best" in await kit.command("/doctor autotune")
    assert not (kit.home / "config.toml").exists()
    assert "first choice is ollama/small:1b" in await kit.command("/doctor recommend")
    await kit.command("/doctor autotune apply")
    assert (kit.home / "config.toml").read_text() == 'model = "ollama/small:1b"\n'
    assert str(await (await kit.session()).model()) == "ollama/small:1b"
    assert ollama.tried == ["boaster:2b"] * 2 + ["small:1b"] * 3


async def test_autotune_changes_nothing_when_no_model_passes(kit, ollama):
    ollama.callers = []
    assert await (await kit.session()).run_command("/doctor autotune apply") == 1
    assert not (kit.home / "config.toml").exists()


@pytest.mark.parametrize(
    ("plugins", "code", "words"), [([], 2, "plugin enable"), (["local"], 1, "No local")]
)
async def test_recommend_with_nothing_to_rank(kit, plugins, code, words):
    kit.enable("doctor", *plugins)
    assert await (await kit.session()).run_command("/doctor recommend") == code
    assert words in kit.notices[-1]
