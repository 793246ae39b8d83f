"""The base of every value that passes between plugins."""

import json
import re
from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from .conversion import pydantic_schema, to_data

__all__ = ["Record", "Value", "replace", "snake_case", "to_json"]


class Value(msgspec.Struct, frozen=True, weakref=True):
    """An immutable, serialisable value. `replace(value, field=...)` makes a changed copy."""

    __get_pydantic_core_schema__: ClassVar[Any] = classmethod(pydantic_schema)


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Data that a person or a model wrote, so that an unknown key is a mistake."""

    __get_pydantic_core_schema__: ClassVar[Any] = classmethod(pydantic_schema)


def snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def to_json(value: Any, *, indent: int | None = None) -> str:
    """Serialise as ASCII, which can hold any Python string and has no stray line breaks."""
    return json.dumps(to_data(value), indent=indent)
