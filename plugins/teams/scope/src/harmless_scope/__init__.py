"""Intent and proof for Harmless projects."""

from harmless_hookspecs import Session, Tool, hookimpl, when

from .evidence import Judgment, Progress, add_judgment, add_proof, read_progress, read_proof
from .specs import Slice, add_mission, add_project, add_slice, list_slices, read_slice
from .tools import JUDGE, ROOT, root_of, scope_judge, scope_proof, scope_read

__all__ = [
    "JUDGE",
    "ROOT",
    "Judgment",
    "Progress",
    "Slice",
    "add_judgment",
    "add_mission",
    "add_project",
    "add_proof",
    "add_slice",
    "list_slices",
    "read_progress",
    "read_proof",
    "read_slice",
]


@hookimpl
@when(project=True, file="missions")
@when(project=True, state=ROOT)
def register_tools(session: Session) -> list[Tool]:
    if not (root_of(session) / "missions").is_dir():
        return []
    return [scope_read, scope_proof, scope_judge]
