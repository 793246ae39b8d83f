"""Settings from every source, laid over each other."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from operator import eq
from typing import Any, Literal, TypeVar

from harmless_hookspecs import ConfigError, HeldSetting, Value
from harmless_hookspecs.conversion import Invalid, convert, members, to_data

from .keys import Key, dotted, flatten, nest, parse_key
from .schema import NotLoaded, Schema

R = TypeVar("R")

Source = Literal["default", "supplied", "user", "project", "environment", "flag"]
_WEAKEST_FIRST = ("default", "supplied", "user", "project", "environment", "flag")
_MISSING = "Field required"
_OF_THE_PROCESS = ("environment", "flag")


class Setting(Value, frozen=True):
    key: Key
    value: Any
    source: Source
    origin: str = ""
    """The file, variable or flag."""


class Config:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.named: set[str] = set()
        """The keys that are set, and the tables that they lie in, dotted."""
        self._settings: list[Setting] = []
        self._built: dict[type, Any] = {}

    def checked(
        self, values: Mapping[Key, Any], origin: str, absent: Collection[str] = ()
    ) -> dict[Key, Any]:
        """The valid values. The others become problems, unless their plugin is `absent`."""
        valid = {}
        for key, value in values.items():
            if key[0] in absent and not self.schema.knows_table(key[0]):
                continue
            if self.schema.is_foreign(key):
                warning = f"{origin}: [{key[0]}] is ignored, because no installed plugin reads it."
                self.warnings = list(dict.fromkeys([*self.warnings, warning]))
                continue
            try:
                self.schema.check(key, value)
            except NotLoaded:
                continue
            except ConfigError as error:
                if (problem := f"{origin}: {error}") not in self.problems:
                    self.problems.append(problem)
            else:
                valid[key] = value
        return valid

    def lay(self, values: Mapping[Key, Any], source: Source, origin: str) -> None:
        """Put values in their layer, in place of what the same origin gave for those keys."""
        kept = [s for s in self._settings if not (s.origin == origin and s.key in values)]
        added = [Setting(k, v, source, origin) for k, v in values.items() if v is not None]
        self._settings = kept + added
        self._settle()

    def drop(self, origin: str) -> None:
        if any(setting.origin == origin for setting in self._settings):
            self._settings = [setting for setting in self._settings if setting.origin != origin]
            self._settle()

    def values_of(self, key: Key) -> list[Any]:
        """What each layer says, the strongest first."""
        return [setting.value for setting in reversed(self._settings) if setting.key == key]

    def lay_environment(self) -> None:
        given = {name: text for name, text in os.environ.items() if name.startswith("HARMLESS_")}
        for key in self.schema.fixed_keys():
            variable = "_".join(("HARMLESS", *key)).upper().replace("-", "_")
            if text := given.get(variable):
                try:
                    self.lay({key: self.schema.parse(key, text)}, "environment", variable)
                except NotLoaded:
                    continue
                except ConfigError as error:
                    self.problems.append(f"{variable}: {error}")

    def copy_flags(self, earlier: "Config") -> None:
        for flag in earlier._settings:
            if flag.source == "flag" and not self.schema.is_foreign(flag.key):
                self.lay({flag.key: flag.value}, "flag", flag.origin)

    def held(self, keys: Collection[Key]) -> tuple[HeldSetting, ...]:
        """What flags and the environment set, and these keys wherever they were set."""
        return tuple(
            HeldSetting(dotted(row.key), row.value, row.source)
            for row in self.in_force({key[0] for key in keys})
            if row.source in _OF_THE_PROCESS
            or (row.key in keys and row.value not in (None, (), []))
        )

    def hold(self, held: Iterable[HeldSetting]) -> None:
        """Put these in place of this process's own, and of the files'. Lists still add up."""
        rows = [Setting(parse_key(h.key), h.value, h.source, "inherited") for h in held]
        fixed = {row.key for row in rows if not _adds_up(row.value)}
        self._settings = [
            s for s in self._settings if s.source not in _OF_THE_PROCESS and s.key not in fixed
        ]
        for row in rows:
            if row.source == "default":
                continue
            if self.schema.is_foreign(row.key):
                self.problems.append(f"No loaded plugin keeps the inherited {dotted(row.key)}.")
            elif self.checked({row.key: row.value}, row.origin):
                self._settings.append(row)
        self._settle()

    def require_valid(self) -> None:
        if self.problems:
            raise ConfigError("\n".join(self.problems))
        for name in sorted(self.named & self.schema.tables.keys()):
            if self.schema.has_validators(name):
                self.get(self.schema.tables[name].model())

    def check_change(self, key: Key, value: Any) -> None:
        """What was wrong before, or is still to be set, does not stand in its way."""
        self.schema.check(key, value)
        if self.schema.has_validators(name := key[0]):
            now = self._merged()
            before = self.schema.complaints(name, nest(now).get(name, {}))
            for path, text in self.schema.complaints(name, nest(now | {key: value})[name]):
                is_own = path[: len(key)] == key
                if is_own or ((path, text) not in before and text != _MISSING):
                    raise ConfigError(f"{dotted(path)}: {text}. Nothing was changed.")

    def get(self, model: type[R]) -> R:
        if model not in self._built:
            tables, name = self.schema.tables, self.schema.table_of(model)
            root = nest(self._merged())
            values = root.get(name, {}) if name else {k: root[k] for k in root if k not in tables}
            try:
                self._built[model] = convert(values, model)
            except Invalid as error:
                lines = (self._located((name, *path), text) for path, text in error.problems)
                raise ConfigError("\n".join(lines)) from None
            except ValueError as error:
                raise ConfigError(f"The settings in [{name}] do not fit: {error}") from None
        built: R = self._built[model]
        return built

    def source_of(self, key: Key) -> Source:
        return next((s.source for s in reversed(self._settings) if s.key == key), "default")

    def in_force(self, tables: Collection[str] | None = None) -> list[Setting]:
        """Each setting with its source. A list appears once for each source that adds to it.

        `tables` are those whose defaults are wanted, since each means importing its plugin.
        """
        rows: dict[Key, list[Setting]] = {}
        for setting in (*self._defaults(tables), *self._settings):
            earlier = rows.get(setting.key, []) if _adds_up(setting.value) else []
            rows[setting.key] = [*(row for row in earlier if row.source != "default"), setting]
        return sorted(
            (row for group in rows.values() for row in group if row.value != {}),
            key=lambda row: (len(row.key) > 1, dotted(row.key)),
        )

    def _located(self, path: Key, text: str) -> str:
        place = path[:-1] if text == _MISSING else path
        near = (s for s in self._settings if all(map(eq, s.key, place)))
        origins = ", ".join(dict.fromkeys(s.origin for s in near)) or "The defaults"
        return f"{origins}: {dotted(path)}: {text}."

    def _settle(self) -> None:
        self._settings.sort(key=lambda s: _WEAKEST_FIRST.index(s.source))
        self.named = {".".join(s.key[: n + 1]) for s in self._settings for n in range(len(s.key))}
        self._built.clear()

    def _defaults(self, tables: Collection[str] | None) -> Iterator[Setting]:
        for name, table in self.schema.tables.items():
            if name and tables is not None and name not in tables:
                continue
            with suppress(NotLoaded):
                for key, value in flatten(_by_key(table.model()()), (name,) if name else ()):
                    yield Setting(key, value, "default")

    def _merged(self) -> dict[Key, Any]:
        merged: dict[Key, Any] = {}
        for setting in self._settings:
            value = setting.value
            if _adds_up(value) and _adds_up(earlier := merged.get(setting.key, ())):
                value = [*earlier, *(item for item in value if item not in earlier)]
            merged[setting.key] = value
        return merged


def _by_key(value: Any) -> Any:
    """Under the keys that are read, which a model's aliases may not be written under."""
    if isinstance(data := to_data(value), dict) and (fields := members(type(value))):
        return {key: _by_key(getattr(value, field.attribute)) for key, field in fields.items()}
    return data


def _adds_up(value: Any) -> bool:
    """Lists add up so that no layer can drop another's restrictions."""
    return isinstance(value, list | tuple)
