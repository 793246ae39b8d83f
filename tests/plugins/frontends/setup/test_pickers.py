import json
import tomllib

import pytest

from fakes.vendors import Step
from harmless_hookspecs import Tool, hookimpl
from harmless_setup import picking


@pytest.fixture(autouse=True)
def _configured(kit, vendor):
    kit.write(
        kit.home / "config.toml",
        f"""model = "scripted/model"
[connections.keyed]
provider = "openai-compat"
base_url = "{vendor.url}"
api_key_env = "KEYED_API_KEY"
default_model = "small"
[connections.fake]
provider = "openai-compat"
base_url = "{vendor.url}"
[models."org/large"]
context_window = 128000
input_price = 0.25
output_price = 2
efforts = ["low", "high"]
""",
    )


def saved(kit):
    return tomllib.loads((kit.home / "config.toml").read_text())


async def in_use(kit):
    session = await kit.session()
    return str(await session.model()), session.effort


@pytest.mark.parametrize("command", ["/model", "/backend"])
async def test_connection_then_model_then_effort(kit, vendor, command):
    kit.answer("fake", "org/large", "high")
    await kit.command(command)
    connections, models, efforts = kit.questions
    assert (connections.choices[0].key, connections.default) == ("fake", "scripted")
    assert [choice.note for choice in models.choices[:2]] == [
        "128k window, $0.25 in, $2 out per 1M",
        "price unknown",
    ]
    assert [choice.key for choice in efforts.choices] == ["keep", "low", "high"]
    await kit.ask()
    await kit.restart()
    assert (vendor.bodies[0]["model"], await in_use(kit)) == (
        "org/large",
        ("fake/org/large", "high"),
    )
    assert saved(kit)["model"] == "scripted/model"


async def test_arguments_skip_the_steps_and_save_makes_the_default(kit, monkeypatch):
    monkeypatch.setenv("KEYED_API_KEY", "dummy-key-123")
    for line, expected in [
        ("/model fake/unlisted", "fake/unlisted"),
        ("/model org/large", "fake/org/large"),
        ("/backend keyed", "keyed/small"),
    ]:
        await kit.command(line)
        assert await in_use(kit) == (expected, None)
    await kit.command("/model --save")
    await kit.command("/effort HIGH --save")
    assert (saved(kit)["model"], saved(kit)["effort"], kit.questions) == ("keyed/small", "high", [])
    for name in ("model", "backend", "effort"):
        assert json.loads(await kit.command(f"/{name} --json"))["effort"] == "high"


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("/model smal", "Did you mean 'small'?"),
        ("/model keyd/x", "Did you mean 'keyed'?"),
        ("/backend keyd", "Did you mean 'keyed'?"),
        ("/effort max", "It has: low, high."),
        ("/effort hard", "is not one of"),
    ],
)
async def test_a_mistake_changes_nothing(kit, line, error):
    await kit.command("/model fake/org/large")
    assert await (await kit.session()).run_command(line) == 2
    assert error in kit.notices[-1]
    assert await in_use(kit) == ("fake/org/large", None)


@pytest.mark.parametrize("answers", [[""], ["fake", ""], ["fake", "org/large", ""], []])
async def test_backing_out_at_any_step_changes_nothing(kit, answers):
    kit.answer(*answers)
    assert "still scripted/model" in await kit.command("/model")
    assert await in_use(kit) == ("scripted/model", None)


@pytest.mark.parametrize("listing", [Step(status=403), Step(body={"data": []}, delay=30)])
async def test_a_name_can_be_typed_when_the_listing_fails(kit, vendor, monkeypatch, listing):
    monkeypatch.setattr(picking, "LISTING_SECONDS", 0.3)
    vendor.models = listing
    await kit.command("/model fake/small")
    kit.answer("+", " mine ")
    assert "are not listed" in await kit.command("/model fake")
    assert [choice.key for choice in kit.questions[0].choices] == ["small", "+"]
    assert await in_use(kit) == ("fake/mine", None)


async def test_a_connection_with_no_credential_offers_to_take_one(kit, vendor):
    kit.enable("auth")
    vendor.key = "dummy-key-123"
    kit.answer("key", "dummy-key-123")
    await kit.command("/backend keyed")
    assert (await kit.ask()).text == "Hello."


async def test_without_auth_it_names_the_variable(kit):
    assert "KEYED_API_KEY" in await kit.command("/backend keyed")
    assert kit.questions == []


async def test_tools_are_listed_as_they_are_sent(kit):
    class Extra:
        @hookimpl
        def register_tools(self):
            return [Tool("rare", "Clears \x1b[2J.", str), Tool("pinned", "", lambda: "")]

    kit.add(Extra())
    kit.settings["tools.upfront"] = ["pinned"]
    rows = json.loads(await kit.command("/tools --json"))
    assert [(r["name"], r["plugin"].lower(), r["upfront"]) for r in rows] == [
        ("pinned", "extra", True),
        ("rare", "extra", False),
        ("call_tool", "harmless", True),
        ("describe_tools", "harmless", True),
    ]
    assert r"Clears \x1b[2J." in (await kit.command("/tools")).partition("on need")[2]


def test_in_a_shell_the_choice_is_saved(kit):
    assert kit.run("model", "fake/small").returncode == 0
    assert kit.run("-p", "hi").stdout == "Hello.\n"
