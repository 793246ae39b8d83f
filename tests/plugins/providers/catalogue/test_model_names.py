"""A model's name with no connection."""

import pytest

from fakes.vendors import FakeVendor
from harmless_hookspecs import ConfigError

LISTED = ("anthropic/claude-opus-4.8", "anthropic/claude-opus-5", "claude-3-opus", "qwen3")


@pytest.fixture
def _gateway(kit):
    kit.settings.clear()
    kit.enable("catalogue", "anthropic", "openai-compat")
    with FakeVendor(models=LISTED) as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        yield


@pytest.mark.usefixtures("_gateway")
async def test_the_usual_connection_comes_first_and_then_the_makers(kit, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "an-invented-key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("ANTHROPIC_DEFAULT_HAIKU_MODEL", "claude-haiku-4-5")
    meant = {
        "opus": "fake/anthropic/claude-opus-5",
        "claude-opus-4-8[1m]": "fake/anthropic/claude-opus-4.8",
        "qwen3": "fake/qwen3",
        "default": "fake/model",
        "haiku": "anthropic/claude-haiku-4-5",
    }
    assert {name: str(await kit.harness.find_model(name)) for name in meant} == meant
    assert str(await kit.harness.find_model("sonnet")).startswith("anthropic/claude-sonnet-")


@pytest.mark.usefixtures("_gateway")
async def test_no_other_model_stands_in_unasked(kit):
    with pytest.raises(ConfigError, match="harmless login anthropic"):
        await kit.harness.find_model("sonnet")
    with pytest.raises(ConfigError, match="Did you mean 'fake'"):
        await kit.harness.find_model("faek")
