"""Walking a project's files as git and the guards would have it."""

from .globs import Selection, expand_posix_classes, split_root
from .tree import Tree

__all__ = ["Selection", "Tree", "expand_posix_classes", "split_root"]
