"""Edges between seats, and the launch order that two kinds of them decide."""

from graphlib import CycleError, TopologicalSorter

from harmless_hookspecs import replace

from .names import TeamError, check_choice
from .records import EDGE_KINDS, Edge, Rig
from .seats import find_seat


def add_edge(rig: Rig, source: str, kind: str, target: str) -> Rig:
    edge = Edge(
        check_choice(kind, EDGE_KINDS, "kind of edge"),
        find_seat(rig, source).address,
        find_seat(rig, target).address,
    )
    if edge.source == edge.target:
        raise TeamError(f"An edge cannot join {edge.source} to itself. Name two seats.")
    if edge in rig.edges:
        raise TeamError(f"The edge {describe_edge(edge)} is already recorded.")
    rig = replace(rig, edges=(*rig.edges, edge))
    launch_order(rig)
    return rig


def launch_order(rig: Rig) -> list[str]:
    """Every address. Of the seats that are ready, the one declared earliest comes next."""
    place = {seat.address: index for index, seat in enumerate(rig.seats)}
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(place, ()))
    for edge in rig.edges:
        if edge.kind == "delegates_to":
            sorter.add(edge.target, edge.source)
        elif edge.kind == "spawned_by":
            sorter.add(edge.source, edge.target)
    try:
        sorter.prepare()
    except CycleError as error:
        raise TeamError(
            f"The launch order would be a cycle: {' before '.join(error.args[1])}. "
            "Make one of these edges a kind that sets no order, such as collaborates_with."
        ) from None
    order: list[str] = []
    ready: set[str] = set()
    while ready := ready.union(sorter.get_ready()):
        order.append(min(ready, key=place.__getitem__))
        ready.remove(order[-1])
        sorter.done(order[-1])
    return order


def describe_edge(edge: Edge) -> str:
    return f"{edge.source} {edge.kind} {edge.target}"


def shape_of(rig: Rig) -> dict[str, object]:
    return {"name": rig.name, "seats": rig.seats, "edges": rig.edges, "order": launch_order(rig)}
