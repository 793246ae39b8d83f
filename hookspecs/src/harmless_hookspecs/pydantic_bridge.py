"""The half of `conversion` that needs pydantic, which it teaches attrs classes and structs."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, cast, get_args, get_origin

import msgspec
import pydantic
from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema
from pydantic_core import core_schema, to_jsonable_python
from typing_extensions import TypedDict

from .conversion import OF_NUMBERS, OF_TEXT, Invalid, Member, aliased, members, to_data

_MOST_PROBLEMS = 10


@lru_cache(maxsize=1024)
def adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    try:
        return pydantic.TypeAdapter(_translated(kind, ()))
    except pydantic.PydanticUserError as error:
        raise TypeError(f"{error.message.partition('. ')[0]}.") from None


def convert(data: Any, kind: Any, stored: bool) -> Any:
    """By way of JSON, from which even a strict model takes a date or a tuple."""
    keys: dict[str, Any] = {"by_name": True, "by_alias": False} if stored else {}
    try:
        return adapter(kind).validate_json(json.dumps(to_data(data)), **keys)
    except pydantic.ValidationError as error:
        found = error.errors()[:_MOST_PROBLEMS]
        raise Invalid(
            [(tuple(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")) for e in found]
        ) from None


def to_stored(value: Any, kind: Any) -> Any:
    """By field names, since the alias that a field is written under may not be the one it reads."""
    data = to_jsonable_python(value, by_alias=False, round_trip=True, fallback=_attributes)
    convert(data, kind, stored=True)
    return data


def model_members(model: Any) -> Iterator[tuple[str, Member]]:
    for name, field in model.__pydantic_fields__.items():
        aliases = getattr(field.validation_alias, "choices", [field.validation_alias])
        key = next((alias for alias in aliases if isinstance(alias, str)), name)
        yield key, Member(name, name, field.rebuild_annotation())


def struct_schema(struct: Any, handler: Any) -> Any:
    read = handler.generate_schema(_record(struct, (struct,)))
    made_or_read = core_schema.union_schema([core_schema.is_instance_schema(struct), read])
    write = core_schema.plain_serializer_function_ser_schema(
        lambda value, info: _attributes(value) if info.round_trip else to_data(value), info_arg=True
    )
    return core_schema.json_or_python_schema(read, made_or_read, serialization=write)


def _attributes(value: Any) -> dict[str, Any]:
    config: Any = getattr(value, "__struct_config__", None)
    if not (config or hasattr(value, "__attrs_attrs__")):
        raise ValueError(f"a {type(value).__name__} is not JSON")
    tag = {config.tag_field: config.tag} if config and config.tag_field else {}
    return tag | {key: getattr(value, m.attribute) for key, m in members(type(value)).items()}


def _translated(kind: Any, within: tuple[Any, ...]) -> Any:
    """The same type in pydantic's terms."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return Annotated[_translated(parts[0], within), *map(_marker, parts[1:])]
    if origin in (Required, NotRequired):
        return _translated(parts[0], within)
    if _is_ours_to_read(origin) and origin not in within:
        return _record(
            origin, (*within, origin), dict(zip(origin.__parameters__, parts, strict=False))
        )
    if origin and not _is_ours_to_read(origin):
        inner = parts if origin is Literal else tuple(_translated(p, within) for p in parts)
        return kind if inner == parts else (Union if origin is UnionType else origin)[inner]
    kind = origin or kind
    if not aliased(kind) and not _is_ours_to_read(kind):
        return kind
    is_model = hasattr(kind, "model_fields")
    if kind in within:
        again = PlainValidator(lambda data: adapter(kind).validate_python(data))
        return kind if is_model else Annotated[Any, again, WithJsonSchema({"type": "object"})]
    if aliased(kind):
        meant = _translated(aliased(kind), (*within, kind))
        return kind if meant == aliased(kind) else meant
    return (_model if is_model else _record)(kind, (*within, kind))


def _is_ours_to_read(kind: Any) -> bool:
    if not isinstance(kind, type) or hasattr(kind, "__pydantic_config__"):
        return False
    if hasattr(kind, "__attrs_attrs__") or issubclass(kind, msgspec.Struct):
        return True
    return bool(members(kind)) and not issubclass(kind, tuple)


def _marker(marker: Any) -> Any:
    if isinstance(words := getattr(marker, "documentation", marker), str):
        return Field(description=words)
    if not isinstance(marker, msgspec.Meta):
        return marker
    if marker.tz is not None:
        raise TypeError("Meta(tz=) cannot be enforced here. Use pydantic's AwareDatetime.")
    given = {
        name: getattr(marker, name) for name in (*OF_NUMBERS, *OF_TEXT, "description", "examples")
    }
    given["json_schema_extra"] = marker.extra_json_schema
    return Field(**{name: value for name, value in given.items() if value is not None})


def _model(model: Any, within: tuple[Any, ...]) -> Any:
    """A subclass reads the fields that the model would only take ready-made."""
    changed: dict[str, Any] = {
        name: (inner, field)
        for name, field in model.model_fields.items()
        if (inner := _translated(field.annotation, within)) != field.annotation
    }
    if not changed:
        return model

    def restore(made: Any) -> Any:
        object.__setattr__(made, "__class__", model)
        return made

    reader = pydantic.create_model(model.__name__, __base__=model, __doc__=model.__doc__, **changed)
    return Annotated[reader, AfterValidator(restore)]


def _record(kind: Any, within: tuple[Any, ...], given: Mapping[Any, Any] = {}) -> Any:
    """Its fields are read as a TypedDict, and given to its own constructor.

    `given` is what its type variables stand for.
    """
    fields, hints = members(kind), {}
    # A validator speaks of the value that a converter makes, not of the one that is sent.
    validators = {
        f.alias: f.validator for f in getattr(kind, "__attrs_attrs__", ()) if not f.converter
    }
    for key, field in fields.items():
        markers = [*_constraints(validators.get(key))]
        if isinstance(field.default, str | int | float):
            markers.append(Field(json_schema_extra={"default": field.default}))
        hint: Any = Annotated[field.type, Field(), *markers]
        if given and hint.__parameters__:
            hint = hint[tuple(given.get(variable, Any) for variable in hint.__parameters__)]
        hint = _translated(hint, within)
        hints[key] = hint if field.default is msgspec.NODEFAULT else NotRequired[hint]
    config: Any = getattr(kind, "__struct_config__", None)
    if config and config.tag_field:
        hints[config.tag_field] = Literal[config.tag]

    def build(values: dict[str, Any]) -> Any:
        try:
            return kind(**{fields[key].name: values[key] for key in values if key in fields})
        except (TypeError, ValueError) as error:
            # attrs' validators put the field and the value after the message.
            raise ValueError(*error.args[:1]) from error

    reader = cast(Any, TypedDict)(kind.__name__, hints)
    extra = "forbid" if config and config.forbid_unknown_fields else "ignore"
    reader.__doc__, reader.__pydantic_config__ = kind.__doc__, {"extra": extra}
    return Annotated[reader, AfterValidator(build)]


def _constraints(validator: Any) -> Iterator[Any]:
    """attrs' own validators as fields, so that the schema shows them."""
    match type(validator).__name__:
        case "_AndValidator":
            for each in validator._validators:
                yield from _constraints(each)
        case "_OptionalValidator":
            yield from _constraints(validator.validator)
        case "_NumberValidator":
            yield Field(**{validator.compare_func.__name__: validator.bound})
        case "_MinLengthValidator":
            yield Field(min_length=validator.min_length)
        case "_MaxLengthValidator":
            yield Field(max_length=validator.max_length)
        case "_MatchesReValidator":
            yield Field(json_schema_extra={"pattern": validator.pattern.pattern})
        case "_InValidator" if isinstance(validator.options, tuple | list):
            yield Field(json_schema_extra={"enum": to_data(list(validator.options))})
