"""The Harmless kernel. Its names load on first use, which keeps `harmless --version` instant."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import run
    from .approvals import approval_words, spelt_out
    from .cli.flags import root_flags
    from .cli.groups import ListingGroup
    from .cli.launching import find_frontend
    from .config.keys import parse_toml
    from .harness import Harness
    from .plugins.discovery import is_bundled
    from .signals import on_stop_signal
    from .storage import NewerFormat, read_stored, write_private, write_whole
    from .turn.deferred import spec_of

__version__ = "0.1.0"
__all__ = [
    "Harness",
    "ListingGroup",
    "NewerFormat",
    "__version__",
    "approval_words",
    "find_frontend",
    "is_bundled",
    "on_stop_signal",
    "parse_toml",
    "read_stored",
    "root_flags",
    "run",
    "spec_of",
    "spelt_out",
    "write_private",
    "write_whole",
]

# A name is looked for in each in turn, so the quickest to import come first.
_HOMES = "storage config.keys turn.deferred plugins.discovery harness cli.launching cli.flags"
_HOMES += " cli.groups signals approvals api"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = (import_module(f".{home}", __name__) for home in _HOMES.split())
        return next(getattr(home, name) for home in homes if hasattr(home, name))
