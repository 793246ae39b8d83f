"""What Harmless is connected to."""

from harmless_hookspecs import hookimpl

from . import command


@hookimpl
def register_hookspecs() -> list[object]:
    return [command]
