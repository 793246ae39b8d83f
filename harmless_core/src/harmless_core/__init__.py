"""The Harmless kernel. Its names load on first use, which keeps `harmless --version` instant."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .api import run
    from .cli.arguments import root_flags
    from .cli.groups import ListingGroup
    from .cli.launching import find_frontend
    from .config.keys import parse_toml
    from .harness import Harness
    from .signals import on_stop_signal
    from .storage import NewerFormat, read_stored, write_private, write_whole

__version__ = "0.1.0"
__all__ = [
    "Harness",
    "ListingGroup",
    "NewerFormat",
    "__version__",
    "find_frontend",
    "lazy_exports",
    "on_stop_signal",
    "parse_toml",
    "read_stored",
    "root_flags",
    "run",
    "write_private",
    "write_whole",
]


def lazy_exports(package: str, modules: dict[str, str]) -> "Callable[[str], object]":
    """A `__getattr__` for a package, which imports each name from its module on first use."""

    def export(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(modules[name], package), name)

    return export


if not TYPE_CHECKING:
    __getattr__ = lazy_exports(
        __name__,
        {
            "Harness": ".harness",
            "ListingGroup": ".cli.groups",
            "NewerFormat": ".storage",
            "find_frontend": ".cli.launching",
            "parse_toml": ".config.keys",
            "read_stored": ".storage",
            "on_stop_signal": ".signals",
            "root_flags": ".cli.arguments",
            "run": ".api",
            "write_private": ".storage",
            "write_whole": ".storage",
        },
    )
