"""The hook through which a provider's plugin adds its sign-in."""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from typing import TYPE_CHECKING

from harmless_hookspecs import Harness, hookspec

if TYPE_CHECKING:
    from .flows import Flow


@hookspec
def register_logins(harness: Harness) -> Iterable["Flow"]:
    """Add ways to sign in. Yours wins over a built-in one of the same name."""
