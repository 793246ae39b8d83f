"""Intent and proof for Harmless projects."""

from pathlib import Path
from typing import Annotated

from harmless_hookspecs import (
    Effect,
    Read,
    Session,
    StateKey,
    Tool,
    ToolError,
    Write,
    hookimpl,
    tool,
    when,
)

from .evidence import (
    Judgment,
    Progress,
    Verdict,
    add_judgment,
    add_proof,
    describe_progress,
    describe_slice,
    read_progress,
    read_proof,
)
from .specs import (
    JUDGMENTS,
    SPEC,
    Slice,
    add_mission,
    add_project,
    add_slice,
    list_slices,
    mission_folder,
    proof_file,
    read_slice,
    slice_folder,
)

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

JUDGE = StateKey[str]("scope.judge", str, str, "session", inherited=True)
"""The name on the session's judgments. The model has no say in it."""

ROOT = StateKey[str]("scope.root", str, str, "session", inherited=True)
"""The folder that holds `missions/`, where that is not the session's workspace."""


@hookimpl
@when(project=True, file="missions")
@when(project=True, state=ROOT)
def register_tools(session: Session) -> list[Tool]:
    if not (root_of(session) / "missions").is_dir():
        return []
    return [scope_read, scope_proof, scope_judge]


def root_of(session: Session) -> Path:
    return session.resolve(session.state(ROOT).get() or ".")


def _reads(session: Session, mission: str = "", slice: str = "", proof: str = "") -> list[Effect]:
    root = root_of(session)
    if not (mission and slice):
        return [Read(str(root / SPEC)), Read(str(root / "missions"))]
    folder = slice_folder(root, mission, slice)
    paths = [root / SPEC, mission_folder(root, mission) / SPEC, folder / SPEC]
    paths.append(proof_file(folder, proof) if proof else folder / JUDGMENTS)
    return [Read(str(path)) for path in paths]


def _writes_proof(session: Session, mission: str, slice: str, name: str) -> list[Effect]:
    return [Write(str(proof_file(slice_folder(root_of(session), mission, slice), name)))]


def _writes_judgment(session: Session, mission: str, slice: str) -> list[Effect]:
    return [Write(str(slice_folder(root_of(session), mission, slice) / JUDGMENTS))]


@tool(effects=_reads)
def scope_read(
    session: Session,
    mission: str = "",
    slice: Annotated[str, "Leave it out to list the slices"] = "",
    proof: Annotated[str, "Read this proof of the slice instead"] = "",
) -> str:
    """Read a slice of work: its intent, its numbered items, their verdicts and its proofs."""
    root = root_of(session)
    if not (slice or proof):
        names = list_slices(root, mission or None)
        return describe_progress(*(read_progress(root, *each) for each in names))
    if not (mission and slice):
        raise ToolError("Give both `mission` and `slice`. With no arguments, they are listed.")
    if proof:
        return read_proof(root, mission, slice, proof)
    return describe_slice(read_slice(root, mission, slice), read_progress(root, mission, slice))


@tool(effects=_writes_proof, preview=lambda text: text)
def scope_proof(
    session: Session,
    mission: str,
    slice: str,
    name: Annotated[str, "Such as unit-tests. A proof is never replaced"],
    text: Annotated[str, "The evidence: what was run, and what it showed"],
) -> str:
    """Store evidence under a slice, for a judgment to cite."""
    add_proof(root_of(session), mission, slice, name, session.harness.scrub(text))
    return f"Stored the proof {name}."


@tool(effects=_writes_judgment)
def scope_judge(
    session: Session,
    mission: str,
    slice: str,
    item: Annotated[int, "Its number in the specification"],
    verdict: Verdict,
    reason: str,
    evidence: Annotated[str, "The name of a stored proof"],
) -> str:
    """Judge one item of a slice, in your own name. `withdraw` opens it again."""
    root, reason = root_of(session), session.harness.scrub(reason)
    judge = session.state(JUDGE).get() or f"session {session.id}"
    add_judgment(root, mission, slice, item, verdict, judge=judge, reason=reason, evidence=evidence)
    progress = describe_progress(read_progress(root, mission, slice))
    return f"Item {item}: {verdict}, by {judge}.\n{progress}"
