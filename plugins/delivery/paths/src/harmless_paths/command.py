"""`/path` and `harmless path`."""

import click

from harmless_core import ListingGroup

from . import branching, choosing
from .showing import paths


@click.group(
    cls=ListingGroup,
    commands=[branching.fork, branching.switch, choosing.diff, choosing.pick, choosing.drop],
)
def path() -> None:
    """Branch the conversation and the files together."""


path.add_command(paths, "list")
