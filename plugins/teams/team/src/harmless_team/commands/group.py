"""The group to which each module adds its verbs."""

import click


@click.group()
def team() -> None:
    """Record a team of agents: its seats, and the work that each one owns.

    A SEAT is written POD-SEAT@RIG, or POD.SEAT where the rig is plain.
    Start with `harmless team boot starter`.
    """
