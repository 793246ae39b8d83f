"""The Harmless kernel. Its names load on first use, which keeps `harmless --version` instant."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import run
    from .cli.arguments import root_flags
    from .cli.groups import ListingGroup
    from .cli.launching import find_frontend
    from .config.keys import parse_toml
    from .harness import Harness
    from .plugins.discovery import is_bundled
    from .signals import on_stop_signal
    from .storage import NewerFormat, read_stored, write_private, write_whole

__version__ = "0.1.0"
__all__ = [
    "Harness",
    "ListingGroup",
    "NewerFormat",
    "__version__",
    "find_frontend",
    "is_bundled",
    "on_stop_signal",
    "parse_toml",
    "read_stored",
    "root_flags",
    "run",
    "write_private",
    "write_whole",
]

_HOMES = {
    ".api": ["run"],
    ".cli.arguments": ["root_flags"],
    ".cli.groups": ["ListingGroup"],
    ".cli.launching": ["find_frontend"],
    ".config.keys": ["parse_toml"],
    ".harness": ["Harness"],
    ".plugins.discovery": ["is_bundled"],
    ".signals": ["on_stop_signal"],
    ".storage": ["NewerFormat", "read_stored", "write_private", "write_whole"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
