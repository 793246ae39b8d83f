"""Between JSON and the types that authors write for arguments, results, settings and state.

msgspec reads what it understands in full. A type that holds anything else, such as a pydantic
model, an attrs class or a constraint of theirs, goes to pydantic, which is imported only then.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import lru_cache
from importlib import import_module
from inspect import getmodule
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec
from msgspec import NODEFAULT

_NATIVE = {
    "builtins",
    "typing",
    "types",
    "collections.abc",
    "datetime",
    "decimal",
    "uuid",
    "msgspec",
}
# pydantic passes over the other annotated_types, such as Timezone.
_CONSTRAINTS = {"Gt", "Ge", "Lt", "Le", "MultipleOf", "MinLen", "MaxLen", "Predicate", "Not"}
_PYDANTIC_HOOKS = ("__get_pydantic_core_schema__", "__get_pydantic_json_schema__")
OF_NUMBERS = ("gt", "ge", "lt", "le", "multiple_of")
OF_TEXT = ("min_length", "max_length", "pattern")


class Invalid(ValueError):
    def __init__(self, problems: list[tuple[tuple[str, ...], str]]) -> None:
        texts = (f"{text} - at `{'.'.join(path)}`" if path else text for path, text in problems)
        super().__init__("; ".join(texts))
        self.problems = problems
        """The path to each wrong value, and what is wrong with it."""


class Member(NamedTuple):
    """A field of a class."""

    name: str
    """As its constructor takes it."""
    attribute: str
    type: Any
    default: Any = NODEFAULT


def convert(data: Any, kind: Any, *, strict: bool = True, stored: bool = False) -> Any:
    """Raises `ValueError`. `stored` is for what `to_stored` made."""
    if libraries(kind):
        return _bridge().convert(data, kind, stored)
    return msgspec.convert(data, kind, strict=strict)


def json_schema(kind: Any) -> dict[str, Any]:
    if libraries(kind):
        return dict(_bridge().adapter(kind).json_schema())
    return msgspec.json.schema(kind)


def to_data(value: Any) -> Any:
    """As others see it: a pydantic model under its aliases, and an unknown object as its text."""
    return msgspec.to_builtins(value, enc_hook=_unknown)


def to_stored(value: Any, kind: Any) -> Any:
    """As `convert` reads it back. Raises `ValueError` if it would not."""
    return _bridge().to_stored(value, kind) if libraries(kind) else msgspec.to_builtins(value)


def pydantic_schema(struct: Any, source: Any, handler: Any) -> Any:
    """So that a struct can be a field of a pydantic model."""
    return _bridge().struct_schema(struct, handler)


def require_enforceable(kind: Any) -> None:
    """attrs alone does not pay for importing pydantic until a value is read."""
    if libraries(kind) - {"attr"}:
        # As a field, since an alias means nothing elsewhere.
        _bridge().adapter(msgspec.defstruct("Holder", [("it", kind)]))


@contextmanager
def checking(place: str) -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise TypeError(f"{place}: {error}") from None


def libraries(kind: Any) -> frozenset[str]:
    """Of each part that msgspec would refuse or pass over. "secret" stands for a `SecretStr`."""
    try:
        return _libraries(kind)
    except TypeError:  # Metadata that cannot be hashed has a better message coming.
        return _libraries.__wrapped__(kind)


def with_field(kind: Any, default: Any) -> tuple[Any, Any]:
    """`n: int = Field(3, le=5)` as the type `Annotated[int, Field(3, le=5)]`, with no default."""
    if type(default).__name__ in ("FieldInfo", "_CountingAttr"):
        return Annotated[kind, default], NODEFAULT
    return kind, default


def members(kind: Any) -> dict[str, Member]:
    """The fields of a class, by the key that each is read from."""
    is_class = isinstance(kind, type) and not get_origin(kind)
    return _members(kind) if is_class and kind.__module__ not in _NATIVE else {}


def aliased(kind: Any) -> Any:
    """What a `type` statement or a `NewType` stands for."""
    return getattr(kind, "__value__", None) or getattr(kind, "__supertype__", None)


@lru_cache(maxsize=1024)
def _libraries(kind: Any) -> frozenset[str]:
    return frozenset(_search(kind, set(), in_model=False))


@lru_cache(maxsize=1024)
def _members(kind: Any) -> dict[str, Member]:
    if hasattr(kind, "__pydantic_fields__"):
        return dict(_bridge().model_members(kind))
    found: Iterable[tuple[str, str, str, Any, Any]] = ()
    fields: Iterable[Any]
    if issubclass(kind, msgspec.Struct):
        fields = msgspec.structs.fields(kind)
        found = ((f.encode_name, f.name, f.name, f.type, _default(f)) for f in fields)
    elif hasattr(kind, "__attrs_attrs__"):
        # The constructor's annotations say what a converter takes.
        hints = _hints(kind) | _hints(kind.__init__, getattr(getmodule(kind), "__dict__", None))
        fields = (f for f in kind.__attrs_attrs__ if f.init)
        found = ((f.alias, f.alias, f.name, hints.get(f.alias, Any), _default(f)) for f in fields)
    elif hasattr(kind, "__dataclass_fields__"):
        hints, fields = _hints(kind), kind.__dataclass_fields__.values()
        fields = (f for f in fields if f.init and get_origin(hints[f.name]) is not ClassVar)
        found = ((f.name, f.name, f.name, hints[f.name], _default(f)) for f in fields)
    elif issubclass(kind, dict | tuple):  # A TypedDict or a NamedTuple.
        optional = getattr(kind, "__optional_keys__", ())
        found = (
            (k, k, k, v, None if k in optional else NODEFAULT) for k, v in _hints(kind).items()
        )
    return {key: Member(name, own, *with_field(*rest)) for key, name, own, *rest in found}


def _hints(owner: Any, names: dict[str, Any] | None = None) -> dict[str, Any]:
    return get_type_hints(owner, names, include_extras=True)


def _default(field: Any) -> Any:
    """Or the function that makes it."""
    given = field.default, getattr(field, "default_factory", NODEFAULT)
    absent = ("NoDefaultType", "_Nothing", "_MISSING_TYPE")
    return next((value for value in given if type(value).__name__ not in absent), NODEFAULT)


def _search(kind: Any, seen: set[Any], in_model: bool) -> Iterator[str]:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        yield from _judge(get_origin(parts[0]) or parts[0], parts[1:], in_model)
        yield from _search(parts[0], seen, in_model)
    elif origin:
        for part in () if origin is Literal else (origin, *parts):
            yield from _search(part, seen, in_model)
    elif (meant := aliased(kind)) and kind not in seen:
        seen.add(kind)
        yield from _search(meant, seen, in_model)
    elif isinstance(kind, type) and kind not in seen and kind.__module__ not in _NATIVE:
        seen.add(kind)
        is_model = hasattr(kind, "__pydantic_fields__")
        if hasattr(kind, "__attrs_attrs__"):
            yield "attr"
        elif is_model or not (members(kind) or issubclass(kind, msgspec.Struct | Enum)):
            yield "secret" if hasattr(kind, "get_secret_value") else "pydantic"
        for key, member in members(kind).items():
            with checking(f"{kind.__name__}.{key}"):
                yield from _search(member.type, seen, is_model)


def _judge(base: Any, markers: Iterable[Any], in_model: bool) -> Iterator[str]:
    unfit = OF_TEXT if base in (int, float) else OF_NUMBERS if base in (str, list, dict) else ()
    for marker in markers:
        library, name = _library(type(marker)), type(marker).__name__
        if any(getattr(marker, bound, None) is not None for bound in unfit):
            raise TypeError(f"{marker!r:.100} cannot be enforced on {base.__name__}.")
        # pydantic's `conint` and its like leave None for a constraint that is not given.
        if isinstance(marker, str | None) or (isinstance(marker, msgspec.Meta) and not in_model):
            continue
        if name == "FieldInfo" or hasattr(marker, "__is_annotated_types_grouped_metadata__"):
            yield from _judge(base, getattr(marker, "metadata", marker), in_model)
        elif any(hasattr(marker, hook) for hook in _PYDANTIC_HOOKS):
            base, unfit = None, ()  # A validator may change the type.
        elif (
            library != "pydantic"
            and name != "Doc"
            and not (library == "annotated_types" and name in _CONSTRAINTS)
        ):
            raise TypeError(f"{marker!r:.100} cannot be enforced. Use pydantic's Field.")
        yield "pydantic"


def _library(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _unknown(value: Any) -> Any:
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json", by_alias=True, fallback=to_data)
    return str(value)


def _bridge() -> Any:
    return import_module(".pydantic_bridge", __package__)
