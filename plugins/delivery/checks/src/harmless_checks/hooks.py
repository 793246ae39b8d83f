"""The hook by which another plugin's settings name the checks."""

from collections.abc import Iterable

from harmless_hookspecs import Harness, hookspec


@hookspec
def configured_checks(harness: Harness) -> Iterable[str] | None:
    """Name the commands to use if `checks.commands` is empty. It cannot wait for anything."""
