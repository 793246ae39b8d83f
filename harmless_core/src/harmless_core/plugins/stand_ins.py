"""What stands for a plugin's fixed contributions until it is imported.

Each kind is made `of` the real thing, is kept in the manifest, and is `revived` as a value whose
functions import the plugin when they are called.
"""

from collections.abc import Callable
from typing import Any, Literal, Self

import click

from harmless_hookspecs import (
    Condition,
    Connection,
    Effect,
    Frontend,
    Option,
    Provider,
    Settings,
    Tool,
    Value,
)

from ..config.schema import Shape, Table
from ..turn.deferred import spec_of

Real = Callable[[str], Any]
"""Imports the plugin, and gives its contribution of this name."""


class Forwarder(Value, frozen=True):
    real: Real
    name: str
    part: str

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return getattr(self.real(self.name), self.part)(*arguments, **keywords)


class CommandStandIn(click.Command):
    """It has only a name and a line of help. `load` gives the command to run."""

    def __init__(self, name: str, summary: str, real: Real) -> None:
        super().__init__(name, short_help=summary)
        self.load: Callable[[], click.Command] = lambda: real(name)


class _Tool(Value, frozen=True, tag="tool", omit_defaults=True):
    name: str
    description: str
    parameters: dict[str, Any]
    effects: tuple[Effect, ...] | Literal["computed"] | None = None
    preview: bool = False
    upfront: bool = False
    concurrent: bool = False
    offered: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, tool: Tool) -> Self:
        effects: Any = "computed" if callable(tool.effects) else tool.effects
        schema, has_preview = spec_of(tool).parameters, bool(tool.preview)
        marks = tool.upfront, tool.concurrent, tool.offered
        return cls(tool.name, tool.description, schema, effects, has_preview, *marks)

    def revived(self, real: Real) -> Tool:
        name = self.name
        return Tool(
            name,
            self.description,
            Forwarder(real, name, "run"),
            Forwarder(real, name, "effects") if isinstance(self.effects, str) else self.effects,
            Forwarder(real, name, "preview") if self.preview else None,
            self.upfront,
            self.concurrent,
            self.parameters,
            offered=self.offered,
        )


class _Provider(Value, frozen=True, tag="provider"):
    name: str
    presets: dict[str, Connection]
    secondary: bool

    @classmethod
    def of(cls, provider: Provider) -> Self:
        return cls(provider.name, provider.presets, provider.secondary)

    def revived(self, real: Real) -> Provider:
        connect = Forwarder(real, self.name, "connect")
        return Provider(self.name, connect, self.presets, self.secondary)


class _Frontend(Value, frozen=True, tag="frontend"):
    name: str
    kind: Literal["interactive", "headless", "service"]

    @classmethod
    def of(cls, frontend: Frontend) -> Self:
        return cls(frontend.name, frontend.kind)

    def revived(self, real: Real) -> Frontend:
        return Frontend(self.name, Forwarder(real, self.name, "run"), self.kind)


class _Command(Value, frozen=True, tag="command"):
    name: str
    summary: str

    @classmethod
    def of(cls, command: click.Command) -> Self:
        return cls(str(command.name), summary_of(command))

    def revived(self, real: Real) -> CommandStandIn:
        return CommandStandIn(self.name, self.summary, real)


class _Option(Value, frozen=True, tag="option"):
    option: Option

    @classmethod
    def of(cls, option: Option) -> Self:
        return cls(option)

    def revived(self, real: Real) -> Option:
        return self.option


class _Table(Value, frozen=True, tag="table"):
    name: str
    model_name: str
    keys: dict[str, Shape]
    safe_keys: tuple[str, ...]
    trusted_files: tuple[str, ...]

    @classmethod
    def of(cls, settings: Settings) -> Self:
        table = Table.of(settings)
        return cls(table.name, table.model_name, table.keys, table.safe_keys, table.trusted_files)

    def revived(self, real: Real) -> Table:
        name, safe, files = self.name, self.safe_keys, self.trusted_files
        return Table(name, self.model_name, self.keys, safe, files, lambda: real(name).model)


StandIn = _Tool | _Provider | _Frontend | _Command | _Option | _Table

RECORDED: dict[str, tuple[type, Callable[[Any], StandIn]]] = {
    "register_tools": (Tool, _Tool.of),
    "register_providers": (Provider, _Provider.of),
    "register_frontends": (Frontend, _Frontend.of),
    "register_commands": (click.Command, _Command.of),
    "register_options": (Option, _Option.of),
    "register_settings": (Settings, _Table.of),
}


def summary_of(command: click.Command) -> str:
    return command.get_short_help_str(150)
