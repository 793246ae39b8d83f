"""`harmless team snapshot`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import snapshots
from ..store import Store
from .shared import show

_fresh_option = click.option(
    "--fresh", metavar="SEAT", multiple=True, help="A seat that returns without its session."
)


@click.group()
def snapshot() -> None:
    """Store a copy of a rig, and put it back."""


@snapshot.command()
@click.argument("rig")
@click.argument("name")
@json_option
@click.pass_obj
def save(context: CommandContext, rig: str, name: str, as_json: bool) -> None:
    """Store a copy under a new name."""
    saved = snapshots.save_snapshot(Store.of(context), rig, name)
    data = {"name": name, "rig": rig, "at": saved.at}
    show(context, data, f"Saved the snapshot {name} of {rig}.", as_json)


@snapshot.command()
@click.argument("rig")
@click.argument("name")
@_fresh_option
@json_option
@click.pass_obj
def check(
    context: CommandContext, rig: str, name: str, fresh: tuple[str, ...], as_json: bool
) -> None:
    """Say how each seat would return. Nothing is written."""
    report = snapshots.check_snapshot(Store.of(context), rig, name, fresh)
    verdict = (
        "It can be restored." if report.ok else "To restore it, make each failed seat --fresh."
    )
    show(context, report, [*_lines(report), verdict], as_json)


@snapshot.command()
@click.argument("rig")
@click.argument("name")
@_fresh_option
@json_option
@click.pass_obj
def restore(
    context: CommandContext, rig: str, name: str, fresh: tuple[str, ...], as_json: bool
) -> None:
    """Replace the whole rig with the copy, unless a seat failed."""
    report = snapshots.restore_snapshot(Store.of(context), rig, name, fresh)
    show(context, report, [*_lines(report), f"Restored {rig} from {name}."], as_json)


def _lines(report: snapshots.SnapshotCheck) -> list[str]:
    return [f"{each.status:<7}  {each.seat}" for each in report.seats]
