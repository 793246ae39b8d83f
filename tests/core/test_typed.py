"""pydantic and attrs in tools' arguments and results, and in state."""

import dataclasses
import json
import random
import re
import subprocess
import sys
from datetime import date
from pathlib import Path
from typing import Annotated, Generic, Literal, NotRequired, TypedDict, TypeVar

import annotated_types
import attrs
import jsonschema
import msgspec
import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    JsonValue,
    PositiveInt,
    SecretStr,
    conint,
    field_validator,
    model_validator,
)

from fakes.plugins import plugin
from harmless_core.config.schema import Table
from harmless_core.turn.signature import Signature
from harmless_hookspecs import (
    HarmlessError,
    Record,
    Settings,
    StateKey,
    Tool,
    ToolError,
    ToolResult,
    Value,
    to_json,
    tool,
)


def even(n):
    if n % 2:
        raise ValueError("it must be even")
    return n


def split(text: str | list[str]):
    return text.split(",") if isinstance(text, str) else text


class Span(BaseModel):
    """Some lines."""

    start: int = Field(1, ge=1, alias="from")
    end: int = 9
    label: str = "x"

    @field_validator("label")
    @classmethod
    def shout(cls, label):
        return label.upper()

    @model_validator(mode="after")
    def ordered(self):
        if self.end < self.start:
            raise ValueError("it ends before it starts")
        return self


@attrs.frozen
class Box:
    size: int = attrs.field(default=2, validator=attrs.validators.le(5))
    colour: str = attrs.field(default="red", validator=attrs.validators.in_(["red", "blue"]))
    tags: list[str] = attrs.field(factory=list, converter=split)
    _serial: int = 0
    span: Span | None = None


@attrs.frozen
class Tree:
    n: Annotated[int, msgspec.Meta(le=5)]
    below: "list[Tree]" = attrs.Factory(list)


T = TypeVar("T")


@attrs.frozen
class Pair(Generic[T]):
    items: list[T]


class Crate(Value, tag="crate", rename="camel"):
    inner_box: Box
    count: PositiveInt = 1


class Pallet(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    crates: list[Crate]
    spare: Box | None = None


class Depot(BaseModel):
    pallet: Pallet
    last: Crate = Crate(Box(serial=1))


class Dated(BaseModel, strict=True):
    day: date
    pair: tuple[int, int] = Field((0, 0), validation_alias="in", serialization_alias="out")


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]


@dataclasses.dataclass
class Plain:
    n: int = Field(3, le=5)


class Keyed(TypedDict):
    n: Annotated[int, Field(le=5)]
    note: NotRequired[str]


def taking(kind, *default):
    def run(it):
        return it

    run.__annotations__, run.__defaults__ = {"it": kind}, default
    return run


PET = Annotated[Cat | Dog, Field(discriminator="kind")]
CRATE = {"type": "crate", "innerBox": {}}
# The type, what is sent, what the tool gets, something wrong, and the complaint.
CASES = [
    (Annotated[int, Field(le=5)], 5, 5, 99, "less than or equal to 5 - at `it`"),
    (Annotated[int, "words", annotated_types.Interval(gt=0, lt=3)], 2, 2, 3, "less than 3"),
    (Annotated[int, msgspec.Meta(ge=2), AfterValidator(even)], 2, 2, 0, "greater than or equal"),
    (Annotated[int, AfterValidator(even)], 2, 2, 3, "it must be even"),
    (list[PositiveInt] | None, [1], [1], [1, 0], "greater than 0 - at `it.1`"),
    (HttpUrl, "http://a.test/", HttpUrl("http://a.test/"), "a", "valid URL"),
    (conint(gt=0), 1, 1, 0, "greater than 0"),
    (JsonValue, {"a": [1]}, {"a": [1]}, None, "Field required"),
    (Pair[PositiveInt], {"items": [1]}, Pair([1]), {"items": [0]}, "it.items.0"),
    (Path, "a", Path("a"), 1, "path"),
    (Span, {"from": 2, "label": "a"}, Span(**{"from": 2, "label": "A"}), {"from": 0}, "it.from"),
    (dict[str, Span], {"a": {}}, {"a": Span()}, {"a": {"end": 0}}, "ends before it starts"),
    (tuple[Span, int], [{}, 1], (Span(), 1), [{}], "it.1"),
    (Box, {"tags": "a,b", "serial": 7}, Box(tags=["a", "b"], serial=7), {"size": 6}, "it.size"),
    (Box, {"span": {}}, Box(span=Span()), {"colour": "x"}, "'colour' must be in"),
    (Tree, {"n": 1, "below": [{"n": 2}]}, Tree(1, [Tree(2)]), {"n": 1, "below": [{"n": 6}]}, "0.n"),
    (Crate, CRATE, Crate(Box()), CRATE | {"count": 0}, "it.count"),
    (
        Depot,
        {"pallet": {"crates": [CRATE]}},
        Depot(pallet=Pallet(crates=[Crate(Box())])),
        {"pallet": {"crates": [CRATE | {"innerBox": {"size": 6}}]}},
        "it.pallet.crates.0.innerBox.size",
    ),
    (
        Dated,
        {"day": "2030-01-02", "in": [1, 2]},
        Dated(day=date(2030, 1, 2), **{"in": (1, 2)}),
        {},
        "day",
    ),
    (PET, {"kind": "dog"}, Dog(kind="dog"), {"kind": "eel"}, "'cat', 'dog'"),
    (Plain, {}, Plain(3), {"n": 6}, "it.n"),
    (Keyed, {"n": 1}, {"n": 1}, {"n": 6}, "it.n"),
]


@pytest.mark.parametrize(("kind", "sent", "got", "wrong", "complaint"), CASES)
def test_arguments_are_described_and_enforced(kind, sent, got, wrong, complaint):
    signature = Signature(taking(kind))
    assert "$ref" not in json.dumps(signature.schema())
    jsonschema.validate({"it": sent}, signature.schema())
    assert signature.validate({"it": sent}) == {"it": got}
    with pytest.raises(ToolError) as refusal:
        signature.validate({"it": wrong})
    assert complaint in str(refusal.value)


def test_the_schema_shows_constraints_defaults_and_descriptions():
    def run(box: Box, n: int = Field(3, le=5, description="How many", alias="count")): ...

    schema = Signature(run).schema()
    assert schema["required"] == ["box"]
    count, box = schema["properties"]["count"], schema["properties"]["box"]["properties"]
    assert count == {"type": "integer", "maximum": 5, "default": 3, "description": "How many"}
    assert box["size"] == {"type": "integer", "maximum": 5, "default": 2}
    assert box["colour"]["enum"] == ["red", "blue"]
    assert box["span"]["description"] == "Some lines."
    assert box["span"]["properties"]["from"]["minimum"] == 1


def test_the_schema_and_the_check_agree():
    signature, chance = Signature(taking(list[Box])), random.Random(1)
    oracle, verdicts = jsonschema.Draft202012Validator(signature.schema()), set()
    options = {"size": [0, 5, 6], "colour": ["red", "x"], "span": [{"from": 0}, {"from": 3}]}
    for _ in range(100):
        sent = {"it": [{k: chance.choice(v) for k, v in options.items() if chance.random() < 0.5}]}
        try:
            accepted = bool(signature.validate(sent))
        except ToolError:
            accepted = False
        assert accepted == oracle.is_valid(sent), sent
        verdicts.add(accepted)
    assert verdicts == {True, False}


async def test_a_call_takes_and_returns_models(kit):
    @tool(effects=[])
    def widen(span: Span, n: int = Field(3, le=5, alias="by")):
        """Widen a span."""
        return [span.model_copy(update={"end": span.end + n})]

    kit.add(plugin(tools=[widen]))
    assert json.loads((await kit.call("widen", span={})).text) == [
        {"from": 1, "end": 12, "label": "x"}
    ]
    assert (await kit.call("widen", span={}, by=99)).text == (
        "Error: bad arguments: Input should be less than or equal to 5 - at `by`."
    )
    assert "The arguments are: span, by." in (await kit.call("widen", span={}, n=1)).text


async def test_details_are_json_with_secrets_masked(kit):
    kit.add(plugin(tools=[Tool("show", "", lambda: ToolResult("", details={"it": span}), [])]))
    span = Span(label="SECRET-12345")
    kit.harness.journal.secrets.add("KEY", "SECRET-12345")
    expected = {"it": {"from": 1, "end": 9, "label": "[masked:KEY]"}}
    assert (await kit.call("show")).details == expected
    assert expected in [getattr(m, "details", None) for m in (await kit.restart()).transcript]


def test_to_json_takes_one_kind_inside_another():
    [crate] = json.loads(to_json(Pallet(crates=[Crate(Box(span=Span()))])))["crates"]
    assert crate["innerBox"]["span"] == {"from": 1, "end": 9, "label": "x"}


async def test_state_comes_back_after_a_resume(kit):
    kept = {StateKey(f"x.{n}", case[0], None): case[2] for n, case in enumerate(CASES)}
    await kit.call("describe_tools")
    for key, value in kept.items():
        (await kit.session()).state(key).set(value)
    session = await kit.restart()
    for key, value in kept.items():
        back = session.state(key).get()
        # Span's validator shouts whatever it reads, its own default too.
        assert repr(back) == repr(value).replace("label='x'", "label='X'")


async def test_state_that_would_not_come_back_is_refused(kit):
    state = (await kit.session()).state(StateKey("x.n", PositiveInt, lambda: 1))
    with pytest.raises(HarmlessError, match=r"'x\.n' cannot be stored: .* greater than 0"):
        state.set(0)
    with pytest.raises(TypeError, match=r"'x\.key': a secret is never stored"):
        StateKey("x.key", SecretStr | None, lambda: None)


@dataclasses.dataclass
class Unit:
    name: str


class Metered(BaseModel):
    n: Annotated[int, msgspec.Meta(le=5)] = 0


@pytest.mark.parametrize(
    "kind",
    [
        Annotated[int, Unit("m")],
        Annotated[int, range(5)],
        Annotated[int, even],
        Annotated[int, attrs.validators.le(5)],
        Annotated[date, annotated_types.Timezone(None)],
        Annotated[str, Field(le=5)],
        Annotated[int, msgspec.Meta(max_length=5)],
        list[Annotated[int, 5]] | None,
        Metered,
    ],
    ids=lambda kind: re.sub(" at 0x\\w+", "", repr(kind)),
)
def test_what_cannot_be_enforced_is_refused_where_it_is_declared(kind):
    with pytest.raises(TypeError, match=r"tool 'run': its parameter 'it': .* cannot be enforced"):
        tool(taking(kind))
    with pytest.raises(TypeError, match=r"state 'x': .* cannot be enforced"):
        StateKey("x", kind, list)
    with pytest.raises(TypeError, match=r"table 'x': Table\.it: .* cannot be enforced"):
        Table.of(Settings("x", msgspec.defstruct("Table", [("it", kind, None)], bases=(Record,))))


def test_nor_can_an_attrs_field_as_a_default_or_an_unknown_class():
    with pytest.raises(TypeError, match=r"'it': .* cannot be enforced"):
        tool(taking(int, attrs.field(default=1)))
    with pytest.raises(TypeError, match=r"'it': .*Random"):
        tool(taking(random.Random))


async def test_the_refusal_names_the_plugin(kit):
    source = "from typing import *\nfrom harmless_hookspecs import *\n"
    kit.write(kit.home / "plugins/odd.py", f"{source}@tool\ndef f(n: Annotated[int, 5]): ...")
    [warning] = kit.harness.warnings
    assert "'odd'" in warning
    assert "The tool 'f': its parameter 'n': 5 cannot be enforced" in warning


async def test_a_type_that_is_defined_after_its_tool_is_checked_too(kit):
    source = """
from typing import *
from harmless_hookspecs import *
@tool
def f(n: "Later"): ...
Later = Annotated[int, 5]
@hookimpl
def register_tools(): return [f]
"""
    kit.write(kit.home / "plugins/odd.py", source)
    assert "f" not in await (await kit.session()).tools()
    assert re.search("'odd' .* tool 'f': its parameter 'n': 5 cannot be", kit.harness.warnings[0])


def test_a_turn_that_uses_neither_imports_neither(kit):
    script = kit.write("s.toml", '[[reply]]\ncalls = [{name = "list_dir"}]\n[[reply]]\ntext = "ok"')
    command = [sys.executable, "-X", "importtime", "-m", "harmless_core", "-p", "hi"]
    command += ["--model", "mock", "--mock-script", script]
    for _ in "cold", "warm":
        done = subprocess.run(command, cwd=kit.project, capture_output=True, text=True, check=True)
    log = kit.home / "logs/harmless.log"
    text = done.stderr + (log.read_text() if log.exists() else "")
    imported = {line.rpartition("|")[2].strip() for line in text.splitlines()}
    assert "msgspec" in imported
    assert imported.isdisjoint({"pydantic", "pydantic_core", "attr", "attrs"})
