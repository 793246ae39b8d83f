"""The hook by which a plugin brings servers of its own."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harmless_hookspecs import Harness, hookspec


@hookspec
def register_mcp_servers(harness: Harness) -> Iterable[tuple[str, dict[str, Any], Path]] | None:
    """Give each server's name, its entry as in `mcpServers`, and the file that it is from.

    They count as trusted. An entry of the same name in the user's or the project's files wins.
    """
