"""The terminal frontend of Harmless."""

from harmless_hookspecs import Frontend, Launch, Option, Settings, hookimpl

from . import hooks
from .settings import TuiSettings


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("tui", TuiSettings, safe_keys=TuiSettings.__struct_fields__)]


@hookimpl
def register_options() -> list[Option]:
    return [Option("--plain", "tui.plain", "Talk in plain lines, with no colour or animation.")]


@hookimpl
def register_frontends() -> list[Frontend]:
    return [Frontend("tui", _run, "interactive")]


async def _run(launch: Launch) -> int:
    from .frontend import run  # noqa: PLC0415

    return await run(launch)
