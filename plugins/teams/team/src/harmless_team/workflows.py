"""Workflows: ordered steps, of which one at a time has a row. Closing it opens the next."""

from collections.abc import Iterable

from harmless_hookspecs import replace

from .names import TeamError, UnknownName, check_name, check_text, next_id, quoted
from .records import Rig, Step, Workflow
from .rows import open_row
from .seats import find_seat


def add_workflow(rig: Rig, name: str, steps: Iterable[Step]) -> Rig:
    check_name(name, "workflow")
    if any(workflow.name == name for workflow in rig.workflows):
        raise TeamError(f"The rig {rig.name} already has a workflow {name}. Choose another name.")
    checked = tuple(
        Step(find_seat(rig, step.seat).address, check_text(step.body, "step")) for step in steps
    )
    if not checked:
        raise TeamError("A workflow needs at least one step, which is a seat and a text.")
    rig = open_row(rig, checked[0].seat, checked[0].body)
    workflow = Workflow(next_id(rig.workflows), name, checked, 0, rig.rows[-1].id)
    return replace(rig, workflows=(*rig.workflows, workflow))


def find_workflow(rig: Rig, name: str) -> Workflow:
    for workflow in rig.workflows:
        if workflow.name == name:
            return workflow
    raise UnknownName(
        f"The rig {rig.name} has no workflow {quoted(name)}. "
        f"See `harmless team workflow list {rig.name}`."
    )
