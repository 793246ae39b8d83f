"""Context packs: named sets of a project's documents, composed for a situation."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports

if TYPE_CHECKING:
    from .composing import profile
    from .manifest import PackError
    from .store import pack_names
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "PackError": ".manifest",
            "pack_names": ".store",
            "profile": ".composing",
        },
    )

__all__ = ["PackError", "pack_names", "profile"]
