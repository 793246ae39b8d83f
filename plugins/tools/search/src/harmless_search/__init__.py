"""The grep and glob tools."""

from harmless_hookspecs import Settings, Tool, hookimpl, when

from .contents import grep
from .names import glob
from .report import SearchSettings


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("search", SearchSettings, safe_keys=("output_bytes", "max_paths"))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [grep, glob]
