"""The read_file and list_dir tools, and what the tools that change files share with them."""

from harmless_hookspecs import Tool, hookimpl, when

from . import reading
from .content import (
    LARGEST_TRACKED,
    UNDECODABLE,
    as_shown,
    digest,
    is_binary,
    last_seen,
    line_break,
    require_text,
)
from .listing import list_dir, not_found
from .reading import read_file

__all__ = [
    "LARGEST_TRACKED",
    "UNDECODABLE",
    "as_shown",
    "digest",
    "is_binary",
    "last_seen",
    "line_break",
    "not_found",
    "require_text",
]


@hookimpl
def register_hookspecs() -> list[object]:
    return [reading]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [read_file, list_dir]
