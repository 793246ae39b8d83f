"""Settings as a pydantic model and as an attrs class."""

import json

import attrs
import pytest
from pydantic import BaseModel, Field, HttpUrl, SecretStr, field_validator, model_validator

from fakes.plugins import plugin
from harmless_core.cli.root import _understand
from harmless_hookspecs import ConfigError, Option, Settings


class Host(BaseModel):
    url: HttpUrl
    weight: int


@attrs.frozen
class Retry:
    times: int = attrs.field(default=1, validator=attrs.validators.le(5))


class Modelled(BaseModel, arbitrary_types_allowed=True):
    low: int = Field(4, ge=0)
    high: int = Field(5, validation_alias="top")
    name: str = "a"
    retry: Retry = Retry()
    hosts: dict[str, Host] = {}
    key: SecretStr | None = None

    @field_validator("name")
    @classmethod
    def marked(cls, name):
        return f"<{name}>"

    @model_validator(mode="after")
    def ordered(self):
        if self.low > self.high:
            raise ValueError("low is above top")
        return self


@attrs.frozen
class Attributed:
    low: int = attrs.field(default=4, validator=attrs.validators.ge(0))
    high: int = attrs.field(default=5, alias="top")
    name: str = attrs.field(default="a", converter=lambda name: f"<{name}>")
    retry: Retry = Retry()
    hosts: dict[str, Host] = attrs.Factory(dict)
    key: SecretStr | None = None

    def __attrs_post_init__(self):
        if self.low > self.high:
            raise ValueError("low is above top")


@pytest.fixture(params=[Modelled, Attributed])
def model(request, kit):
    table = Settings("mine", request.param, safe_keys=("low", "retry"))
    option = Option("--times", "mine.retry.times", "How often.")
    kit.add(plugin(register_settings=lambda: [table], register_options=lambda: [option]))
    return request.param


async def test_every_layer_is_read(kit, model, monkeypatch):
    kit.write(
        kit.home / "config.toml", '[mine]\ntop = 2\nhosts.a = {url = "http://a.test", weight = 1}'
    )
    kit.write(".harmless/config.toml", "[mine]\nlow = 1\ntop = 99")
    monkeypatch.setenv("HARMLESS_MINE_NAME", "7")
    await _understand(kit.harness, ["--times", "3"], has_terminal=False)
    found = kit.harness.settings(model)
    assert type(found) is model
    assert (found.low, found.high, found.name, found.retry) == (1, 2, "<7>", Retry(3))
    assert found.hosts == {"a": Host(url="http://a.test", weight=1)}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("low = -1", "mine.low: Input should be greater than or equal to 0."),
        ("retry.times = 6", "mine.retry.times: Input should be less than or equal to 5."),
        ("low = 6", "mine: low is above top."),
        ("hosts.a.weight = 1", "mine.hosts.a.url: Field required."),
        ("retry = 1", "mine.retry takes a table, not a value."),
        ("lwo = 1", "'mine.lwo' is not a setting. Did you mean 'mine.low'?"),
    ],
)
async def test_a_wrong_value_is_named_with_its_file(kit, model, text, complaint):
    file = kit.write(kit.home / "config.toml", f"[mine]\n{text}")
    with pytest.raises(ConfigError) as refusal:
        await kit.session()
    assert str(refusal.value) == f"{file}: {complaint}"


async def test_config_shows_and_sets_them(kit, model):
    for change in "name b", "top 9", "low 8", "key hunter2", "hosts.a.weight 1":
        await kit.command(f"/config set mine.{change}")
    await kit.command("/config set mine.hosts.a.url http://a.test")
    saved = (kit.home / "config.toml").read_text()
    for change, complaint in [("low 10", "low is above top"), ("retry.times x", "valid integer")]:
        assert await (await kit.session()).run_command(f"/config set mine.{change}") == 2
        assert complaint in kit.notices[-1]
    assert (kit.home / "config.toml").read_text() == saved
    await kit.stop()
    found = kit.harness.settings(model)
    assert (found.name, found.key.get_secret_value()) == ("<b>", "hunter2")
    rows = json.loads(await kit.command("/config show mine --json"))
    assert {row["key"].removeprefix("mine."): row["value"] for row in rows} == {
        "low": 8,
        "top": 9,
        "name": "b",
        "key": "[masked]",
        "retry.times": 1,
        "hosts.a.url": "http://a.test",
        "hosts.a.weight": 1,
    }
