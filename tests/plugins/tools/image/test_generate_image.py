import pytest

from fakes.pictures import opened, picture
from fakes.vendors import FakeVendor, Step
from fakes.vendors.images import generated
from harmless_hookspecs import Credential, hookimpl

PNG = picture()
KEY = "dummy-key-for-images"


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("image", "permissions", "plan")
    kit.settings["permissions.mode"] = "accept-edits"


@pytest.fixture
def vendor(kit, monkeypatch):
    kit.enable("openai", "xai")
    monkeypatch.setenv("PAINT_KEY", KEY)
    with FakeVendor(key=KEY) as server:
        connection = {"provider": "openai", "base_url": server.url, "api_key_env": "PAINT_KEY"}
        kit.settings |= {f"connections.paint.{key}": value for key, value in connection.items()}
        kit.settings["image.model"] = "paint"
        yield server
    assert server.refusals == []


async def generate(kit, path="art/cat.png", prompt="A cat"):
    return await kit.call("generate_image", prompt=prompt, path=path)


@pytest.mark.parametrize(
    ("provider", "model"), [("openai", "gpt-image-2.6-flare"), ("xai", "grok-imagine-image-2.0")]
)
async def test_each_provider_writes_the_image(kit, vendor, provider, model):
    kit.settings["connections.paint.provider"] = provider
    vendor.then(Step(body=generated(PNG)))
    result = await generate(kit)
    assert result.text == "Created art/cat.png, 40x30, with paint."
    assert (kit.project / "art/cat.png").read_bytes() == PNG
    assert opened(result.images[0]).size == (40, 30)
    assert [(body["model"], body["prompt"]) for body in vendor.bodies] == [(model, "A cat")]


@pytest.mark.parametrize(("name", "kind"), [("a.JPG", "JPEG"), ("a.webp", "WEBP")])
async def test_the_file_is_what_its_name_says(kit, vendor, name, kind):
    kit.settings["image.model"] = "paint/gpt-image-2.6-sunburst"
    vendor.then(Step(body=generated(picture(mode="RGBA", size=(2100, 10)))))
    await generate(kit, name)
    written = opened((kit.project / name).read_bytes())
    assert (written.format, written.size) == (kind, (2100, 10))
    assert vendor.bodies[0]["model"] == "gpt-image-2.6-sunburst"


async def test_it_refuses_with_no_generator(kit):
    result = await generate(kit)
    assert result.is_error and "Nothing is set up to generate images" in result.text


async def test_it_refuses_with_no_key(kit):
    kit.enable("openai", "xai")
    kit.settings["connections.xai.idle_timeout"] = 5
    assert "there is none for: xai" in (await generate(kit)).text


async def test_a_chatgpt_login_does_not_count(kit, vendor):
    class Login:
        @hookimpl
        def find_credential(self):
            return Credential(KEY, "token", login="openai")

    kit.add(Login())
    assert "needs an API key" in (await generate(kit)).text


async def test_a_connection_that_the_user_did_not_pick_needs_approval(kit, vendor):
    del kit.settings["image.model"]
    assert (await generate(kit)).is_error
    assert "from paint (127.0.0.1)" in repr(kit.questions[0]) and vendor.requests == []
    kit.answer("yes")
    vendor.then(Step(body=generated(PNG)))
    assert not (await generate(kit)).is_error


async def test_the_sessions_own_connection_comes_first(kit, vendor):
    del kit.settings["image.model"]
    kit.settings |= {"connections.own.provider": "xai", "connections.own.base_url": vendor.url}
    kit.settings |= {"connections.own.api_key_env": "PAINT_KEY", "model": "own/grok"}
    vendor.then(Step(body=generated(PNG)))
    result = await (await kit.session()).call("generate_image", {"prompt": "A", "path": "a.png"})
    assert result.text.endswith("with own.") and kit.questions == []


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (Step(status=400, body={"error": {"message": "Image is unsafe"}}), "unsafe. Nothing was"),
        (Step(status=401, body={"error": {"message": f"Bad {KEY}"}}), "the key in PAINT_KEY"),
        (Step(body={"data": [{"url": "elsewhere"}]}), "holds no image data"),
        (Step(body="<html>"), "did not answer with JSON"),
        (Step(body=generated(PNG[:60])), "damaged"),
    ],
)
async def test_a_failure_leaves_the_old_file(kit, vendor, step, words):
    old = kit.write("art/cat.png", b"old")
    vendor.then(step)
    result = await generate(kit)
    assert result.is_error and words in result.text and KEY not in result.text
    assert old.read_bytes() == b"old" and len(vendor.requests) == 1


async def test_the_limit_on_time(kit, vendor):
    kit.settings["image.timeout"] = 0.2
    vendor.then(Step(body=generated(PNG), delay=100))
    assert "limit of 0.2 s (image.timeout)" in (await generate(kit)).text


async def test_the_limit_on_size(kit, vendor):
    vendor.then(Step(body=bytes(70_000_001)))
    assert "over the limit of 70 MB" in (await generate(kit)).text


@pytest.mark.parametrize(
    ("path", "prompt", "words"),
    [
        ("a.py", "A cat", "must end in"),
        ("folder.png", "A cat", "not a regular file"),
        ("a.png", " ", "is empty"),
        ("a.png", "cat " * 9000, "Shorten it"),
    ],
    ids=range(4),
)
async def test_a_bad_call_costs_nothing(kit, vendor, path, prompt, words):
    (kit.project / "folder.png").mkdir()
    assert words in (await generate(kit, path, prompt)).text
    assert vendor.requests == []


async def test_an_image_that_cannot_be_written_is_kept(kit, vendor):
    kit.write("art", "a file, not a folder")
    vendor.then(Step(body=generated(PNG)))
    result = await generate(kit)
    (spare,) = (await kit.session()).folder.glob("generated-*.png")
    assert result.is_error and str(spare) in result.text and spare.read_bytes() == PNG


async def test_neither_plan_mode_nor_a_chat_generates(kit, vendor):
    await kit.command("/plan")
    assert "plan" in (await generate(kit)).text.lower() and vendor.requests == []
    chat = await kit.harness.reopen(None)
    try:
        assert "generate_image" not in await (await chat.new_session()).tools()
    finally:
        await chat.close()


async def test_any_plugin_can_generate(kit):
    class Flat:
        name = "flat"

        @hookimpl(optionalhook=True)
        def register_image_generators(self):
            return [self]

        async def host(self):
            return "localhost"

        async def generate(self, prompt, model):
            return picture(colour=prompt)

    kit.add(Flat())
    kit.settings["image.model"] = "flat"
    assert opened((await generate(kit, prompt="blue")).images[0]).getpixel((0, 0)) == (0, 0, 255)


async def test_calls_in_one_reply_each_get_their_own_file(kit, vendor):
    files = {"a.png": picture(colour="blue"), "b.png": PNG}
    vendor.then(*(Step(body=generated(data)) for data in files.values()))
    kit.model.calls_together(*(("generate_image", {"prompt": "A", "path": p}) for p in files))
    kit.model.says("Done.")
    await kit.ask()
    assert {name: (kit.project / name).read_bytes() for name in files} == files


@pytest.mark.parametrize(
    ("usage", "prices", "cost"),
    [
        ({"cost_in_usd_ticks": 700_000_000}, None, 0.07),
        ({"input_tokens": 1000, "output_tokens": 4000}, (5, 40), 0.165),
        ({"input_tokens": 1000, "output_tokens": 4000}, None, None),
        ({}, (5, 40), None),
        ({}, (0, 0), 0),
    ],
)
async def test_an_image_is_charged_to_the_session(kit, vendor, usage, prices, cost):
    if prices:
        facts = dict(zip(("input_price", "output_price"), prices, strict=True))
        kit.settings["models"] = {"paint/gpt-image-2.6-flare": facts}
    vendor.then(Step(body=generated(PNG) | {"usage": usage}))
    await generate(kit)
    (spend,) = [each for each in (await kit.session()).spending if each.role]
    assert (spend.model, spend.role) == ("paint/gpt-image-2.6-flare", "image")
    assert spend.usage.cost == pytest.approx(cost)


@pytest.mark.parametrize(
    ("usage", "words"),
    [
        ({"cost_in_usd_ticks": 700_000_000}, "having spent $0.0700"),
        ({}, "the price of paint/gpt-image-2.6-flare is unknown"),
    ],
)
async def test_no_image_is_bought_past_the_budget(kit, vendor, usage, words):
    kit.settings["budget"] = 0.05
    vendor.then(Step(body=generated(PNG) | {"usage": usage}))
    session, call = await kit.session(), {"prompt": "A cat", "path": "cat.png"}
    assert not (await session.call("generate_image", call)).is_error
    assert words in (await session.call("generate_image", call)).text
    assert len(vendor.requests) == 1
