"""Context packs: named sets of a project's documents, composed for a situation."""

from .composing import profile
from .manifest import PackError, pack_names

__all__ = ["PackError", "pack_names", "profile"]
