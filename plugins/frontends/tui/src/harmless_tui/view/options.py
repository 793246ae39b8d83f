"""What the user has chosen to see."""

from attrs import define


@define
class Options:
    reasoning: bool = False
    """The model's reasoning, in full."""
    verbose: bool = False
    """Each call's arguments and result."""
    trace: bool = False
    """The calls of child sessions."""
