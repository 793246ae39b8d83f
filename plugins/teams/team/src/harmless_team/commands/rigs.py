"""The verbs for a rig's shape."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import edges
from ..records import EDGE_KINDS, Rig
from ..store import Store
from .references import rig_from
from .shared import describe_seat, show


@click.command()
@json_option
@click.pass_obj
def list_rigs(context: CommandContext, as_json: bool) -> None:
    """List the rigs."""
    names = Store.of(context).names()
    none = context.harness.hint("There are no rigs. Try `harmless team boot starter`.")
    show(context, [{"name": name} for name in names], names or none, as_json)


@click.command()
@click.argument("spec")
@json_option
@click.pass_obj
def preview(context: CommandContext, spec: str, as_json: bool) -> None:
    """Show what `boot` would record, and write nothing."""
    _show_shape(context, rig_from(context, spec), "Would record", as_json)


@click.command()
@click.argument("spec")
@json_option
@click.pass_obj
def boot(context: CommandContext, spec: str, as_json: bool) -> None:
    """Record a rig from a spec. Nothing is started.

    SPEC is starter, a JSON file, or a folder with a rig.json.
    """
    _show_shape(context, Store.of(context).create(rig_from(context, spec)), "Recorded", as_json)


@click.command(epilog=f"KIND is one of {', '.join(EDGE_KINDS)}.")
@click.argument("source", metavar="SEAT")
@click.argument("kind")
@click.argument("target", metavar="SEAT")
@json_option
@click.pass_obj
def edge(context: CommandContext, source: str, kind: str, target: str, as_json: bool) -> None:
    """Record an edge from one seat to another."""
    store = Store.of(context)
    name = store.rig_of(source if "@" in source else target)
    added = store.change(name, edges.add_edge, source, kind, target).edges[-1]
    show(context, added, edges.describe_edge(added), as_json)


@click.command()
@click.argument("rig")
@json_option
@click.pass_obj
def list_edges(context: CommandContext, rig: str, as_json: bool) -> None:
    """List a rig's edges."""
    every = Store.of(context).read(rig).edges
    show(context, every, map(edges.describe_edge, every), as_json)


@click.command()
@click.argument("rig")
@json_option
@click.pass_obj
def launch_order(context: CommandContext, rig: str, as_json: bool) -> None:
    """List a rig's seats in the order in which they start."""
    order = edges.launch_order(Store.of(context).read(rig))
    show(context, order, order, as_json)


def _show_shape(context: CommandContext, rig: Rig, verb: str, as_json: bool) -> None:
    order = edges.launch_order(rig)
    lines = [
        f"{verb} the rig {rig.name}.",
        "Seats:",
        *(f"  {describe_seat(seat)}" for seat in rig.seats),
        "Edges:" if rig.edges else "No edges.",
        *(f"  {edges.describe_edge(each)}" for each in rig.edges),
        f"Launch order: {', '.join(order)}",
    ]
    data = {"name": rig.name, "seats": rig.seats, "edges": rig.edges, "order": order}
    show(context, data, lines, as_json)
