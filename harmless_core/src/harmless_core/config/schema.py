"""Which settings exist, and what each may hold."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from harmless_hookspecs import ConfigError, HarmlessError, Settings, Value, did_you_mean
from harmless_hookspecs.conversion import (
    Invalid,
    checking,
    convert,
    libraries,
    members,
    require_enforceable,
)

from .core import CORE_SETTINGS, CoreSettings
from .keys import Key, dotted, nest, parse_toml


class NotLoaded(HarmlessError):
    """A plugin failed when it was first needed."""


class Shape(Value, frozen=True, array_like=True):
    """What a flag needs to know of its setting."""

    takes: Literal["switch", "list", "value"]
    choices: tuple[str, ...]

    @classmethod
    def of(cls, kind: Any) -> "Shape":
        takes: Any = "switch" if bare(kind) is bool else "list" if is_list(kind) else "value"
        return cls(takes, tuple(map(str, choices(kind))))


class Table(Value, frozen=True):
    """A plugin's settings, of which all but the model is known without importing it."""

    name: str
    model_name: str
    keys: dict[str, Shape]
    """Those whose names are not the user's to choose, with dots between their parts."""
    safe_keys: tuple[str, ...]
    trusted_files: tuple[str, ...]
    model: Callable[[], Any]

    @classmethod
    def of(cls, settings: Settings) -> "Table":
        model: Any = settings.model
        with suppress(NameError), checking(f"The settings table {settings.table!r}"):
            require_enforceable(model)
        model()  # Fails, and with it the plugin, if a field has no default.
        keys = {".".join(key): Shape.of(kind) for key, kind in _leaves(_fields(model), ())}
        safe, files = tuple(settings.safe_keys), tuple(settings.trusted_files)
        return cls(settings.table, model.__qualname__, keys, safe, files, lambda: model)


class Schema:
    def __init__(self) -> None:
        self.tables = {"": Table.of(CORE_SETTINGS)}
        self._root: dict[str, Any] = dict(_fields(CoreSettings))

    def add(self, table: Table) -> None:
        if table.name in self._root or table.name in self.tables:
            raise ConfigError(f"The settings table {table.name!r} is taken.")
        self.tables[table.name] = self._root[table.name] = table

    def table_of(self, model: type) -> str:
        for name, table in self.tables.items():
            if table.model_name == model.__qualname__ and table.model() is model:
                return name
        raise ConfigError(f"No loaded plugin registers the settings {model.__name__}.")

    def shape_of(self, key: Key) -> Shape:
        table = self.tables.get(key[0])
        return (table and table.keys.get(".".join(key[1:]))) or Shape.of(self.type_of(key))

    def knows_table(self, name: str) -> bool:
        return name in self._root

    def is_foreign(self, key: Key) -> bool:
        """Whether it is in a table that is no typo of ours, such as a teammate's plugin's."""
        return (
            len(key) > 1 and key[0] not in self._root and not did_you_mean(key[0], self._root, 0.7)
        )

    def is_safe(self, key: Key) -> bool:
        """Whether an untrusted project may set it."""
        if key[0] in self.tables:
            return len(key) == 1 or key[1] in self.tables[key[0]].safe_keys
        return key[0] in CORE_SETTINGS.safe_keys

    def fixed_keys(self) -> Iterator[Key]:
        """Every key whose name is not the user's to choose."""
        for name, table in self.tables.items():
            for key in table.keys:
                yield (name, *key.split(".")) if name else tuple(key.split("."))

    def type_of(self, key: Key) -> Any:
        kind: Any = None
        for depth, name in enumerate(key):
            fields = _fields(kind) if depth else self._root
            if fields:
                if name not in fields:
                    raise ConfigError(self._unknown(key[: depth + 1], fields))
                kind = found.model() if isinstance(found := fields[name], Table) else found
            elif get_origin(bare(kind)) is dict:
                kind = get_args(bare(kind))[1]
            elif kind is not Any:
                raise ConfigError(f"{dotted(key[:depth])} takes a value, not a table.")
        return kind

    def has_validators(self, table: str) -> bool:
        """Then only the whole table can be checked, as one key's validator may look at another."""
        return table in self.tables and bool(libraries(self.tables[table].model()))

    def complaints(self, table: str, values: dict[str, Any]) -> list[tuple[Key, str]]:
        """For a table that has validators."""
        try:
            convert(values, self.tables[table].model())
        except Invalid as error:
            return [((table, *path), text) for path, text in error.problems]
        return []

    def check(self, key: Key, value: Any) -> None:
        kind = self.type_of(key)
        if self.has_validators(key[0]):
            if (_fields(kind) or get_origin(bare(kind)) is dict) and not isinstance(value, dict):
                raise ConfigError(f"{dotted(key)} takes a table, not a value.")
            return
        try:
            msgspec.convert(value, kind)
        except ValueError as error:
            raise ConfigError(_rejected(key, value, kind, error)) from None

    def parse(self, key: Key, text: str) -> Any:
        """The value that a command line or a variable means by this text."""
        kind = self.type_of(key)
        readings: list[Any] = [text]
        with suppress(ValueError):
            readings.insert(0, parse_toml(f"value = {text}")["value"])
        if is_list(kind):
            readings.append([text])
        if self.has_validators(key[0]):
            # It is kept as it was given, since validators will see it again.
            for value in readings:
                wrong = self.complaints(key[0], nest({key[1:]: value}))
                if not any(path[: len(key)] == key for path, _ in wrong):
                    return value
            return text if bare(kind) is str else readings[0]
        for value in readings:
            with suppress(ValueError):
                return msgspec.to_builtins(msgspec.convert(value, kind))
        with suppress(ValueError):
            return msgspec.to_builtins(msgspec.convert(float(text), kind))
        self.check(key, readings[0])
        return readings[0]

    def _unknown(self, key: Key, fields: dict[str, Any]) -> str:
        elsewhere = [dotted(known) for known in self.fixed_keys() if known[-1] == key[-1].lower()]
        nearest = did_you_mean(dotted(key), elsewhere, 0)
        if not nearest and did_you_mean(key[-1], fields):
            nearest = did_you_mean(dotted(key), [dotted((*key[:-1], name)) for name in fields], 0)
        hint = nearest or f" The keys there are: {', '.join(fields)}."
        return f"{dotted(key)!r} is not a setting.{hint}"


def bare(kind: Any) -> Any:
    """A type without its `| None` and its constraints."""
    if get_origin(kind) in (Union, UnionType, Annotated):
        return bare(get_args(kind)[0])
    return kind


def choices(kind: Any) -> tuple[str, ...]:
    return get_args(bare(kind)) if get_origin(bare(kind)) is Literal else ()


def is_list(kind: Any) -> bool:
    return get_origin(bare(kind)) in (list, tuple, set, frozenset)


def _fields(kind: Any) -> dict[str, Any]:
    fields = {key: member.type for key, member in members(bare(kind)).items()}
    is_value = fields and (
        issubclass(bare(kind), tuple) or getattr(bare(kind), "__pydantic_root_model__", False)
    )
    return {} if is_value else fields


def _leaves(fields: dict[str, Any], above: Key) -> Iterator[tuple[Key, Any]]:
    for name, kind in fields.items():
        if inner := _fields(kind):
            yield from _leaves(inner, (*above, name))
        elif get_origin(bare(kind)) is not dict:
            yield (*above, name), kind


def _rejected(key: Key, value: Any, kind: Any, error: ValueError) -> str:
    if allowed := choices(kind):
        reason = f"Choose from {', '.join(allowed)}.{did_you_mean(str(value), allowed)}"
    else:
        reason = f"{str(error).replace(' | null', '')}."
    return f"{dotted(key)} cannot be {value!r}. {reason}"
