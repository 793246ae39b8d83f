"""The hook by which a plugin gives an identity's tier a model."""

from harmless_hookspecs import Effort, Harness, hookspec


@hookspec
def find_tier(harness: Harness, tier: str) -> tuple[str, Effort | None] | None:
    """Give the model and the effort that the user set for a tier. The first answer stands."""
