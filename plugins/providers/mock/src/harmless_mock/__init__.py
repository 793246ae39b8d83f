"""A model that replays a script, offline."""

from harmless_hookspecs import Connection, Option, Provider, Settings, hookimpl

from .client import MockSettings, Replay


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("mock", MockSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [Option("--mock-script", "mock.script", "The replies that --model mock plays.", "FILE")]


@hookimpl
def register_providers() -> list[Provider]:
    # A preset with no key is never chosen as the default.
    return [Provider("mock", Replay, {"mock": Connection(default_model="replay")})]
