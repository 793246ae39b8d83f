"""Proofs, the judgments that cite them, and the progress that follows from both."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from harmless_core import NewerFormat, write_whole
from harmless_hookspecs import ConfigError, HarmlessError, Value, did_you_mean
from harmless_plumbing import timestamp

from .specs import (
    JUDGMENTS,
    MOST_CHARACTERS,
    Slice,
    checked_text,
    confined,
    create,
    locked,
    proof_file,
    proofs_in,
    read_file,
    read_slice,
    slice_folder,
)

Verdict = Literal["accept", "reject", "withdraw"]
_Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
_STANDING = {"accept": "accepted", "reject": "rejected", "withdraw": "open"}


class Judgment(Value, frozen=True):
    item: Annotated[str, msgspec.Meta(pattern=r"^[1-9][0-9]*\Z")]
    judge: _Text
    verdict: Verdict
    reason: _Text
    evidence: _Text
    at: _Text
    version: Literal[1] = 1


class Progress(Value, frozen=True):
    mission: str
    slice: str
    status: Literal["proved", "rejected", "open"]
    items: int
    accepted: int
    rejected: int
    open: int
    deciding: dict[str, Judgment]
    """By item, the last judgment whose proof is still there."""
    proofs: tuple[str, ...]


def add_proof(root: Path, mission: str, slice: str, name: str, text: str) -> Path:
    path = proof_file(slice_folder(root, mission, slice), name)
    read_slice(root, mission, slice)
    return create(root, path, checked_text("proof", text).removesuffix("\n") + "\n")


def read_proof(root: Path, mission: str, slice: str, name: str) -> str:
    read_slice(root, mission, slice)
    return read_file(confined(root, _existing_proof(slice_folder(root, mission, slice), name)))


def add_judgment(
    root: Path,
    mission: str,
    slice: str,
    item: int,
    verdict: Verdict,
    *,
    judge: str,
    reason: str,
    evidence: str,
) -> Judgment:
    count = len(read_slice(root, mission, slice).items)
    if not 1 <= item <= count:
        raise ConfigError(f"The slice has no item {item}. Its items are 1 to {count}.")
    if verdict not in get_args(Verdict):
        raise ConfigError(f"{verdict!r} is no verdict. Use accept, reject or withdraw.")
    judge, reason = checked_text("judge", judge).strip(), checked_text("reason", reason).strip()
    folder = slice_folder(root, mission, slice)
    with locked(root):
        evidence = _existing_proof(folder, evidence).stem
        at = timestamp()
        judgment = Judgment(str(item), judge, verdict, reason, evidence, at)
        # As they were stored, so that fields which someone else added are kept.
        stored, _ = _read_judgments(root, folder)
        text = json.dumps([*stored, msgspec.to_builtins(judgment)], indent=2, ensure_ascii=False)
        if len(text) >= MOST_CHARACTERS:
            raise HarmlessError(f"{folder / JUDGMENTS} is full. Remove its oldest judgments.")
        write_whole(confined(root, folder / JUDGMENTS), f"{text}\n".encode())
    return judgment


def read_progress(root: Path, mission: str, slice: str) -> Progress:
    count = len(read_slice(root, mission, slice).items)
    folder = slice_folder(root, mission, slice)
    proofs = tuple(proofs_in(confined(root, folder / "proof").parent))
    _, judgments = _read_judgments(root, folder)
    latest = {each.item: each for each in judgments if each.evidence in proofs}
    deciding = {item: latest[item] for item in map(str, range(1, count + 1)) if item in latest}
    verdicts = [judgment.verdict for judgment in deciding.values()]
    accepted, rejected = verdicts.count("accept"), verdicts.count("reject")
    return Progress(
        mission,
        slice,
        "proved" if accepted == count else "rejected" if rejected else "open",
        count,
        accepted,
        rejected,
        count - accepted - rejected,
        deciding,
        proofs,
    )


def _existing_proof(folder: Path, name: str) -> Path:
    path = proof_file(folder, name)
    if path.stem not in (proofs := proofs_in(folder)):
        raise ConfigError(
            f"The slice has no proof {name!r}.{did_you_mean(name, proofs)} Store the proof first."
        )
    return path


def _read_judgments(root: Path, folder: Path) -> tuple[list[Any], list[Judgment]]:
    path = confined(root, folder / JUDGMENTS)
    if not path.exists():
        return [], []
    try:
        stored = msgspec.json.decode(read_file(path))
        for each in stored if isinstance(stored, list) else ():
            if (
                isinstance(each, dict)
                and isinstance(found := each.get("version"), int)
                and found > 1
            ):
                raise NewerFormat(path, found)
        return stored, msgspec.convert(stored, list[Judgment])
    except (msgspec.DecodeError, RecursionError) as error:
        raise HarmlessError(f"{path} is damaged: {error}. It is left as it is; mend it.") from None


def describe_progress(*slices: Progress) -> str:
    lines = [
        f"{each.mission} {each.slice}: {each.status} "
        f"({each.accepted} accepted, {each.rejected} rejected, {each.open} open)"
        for each in slices
    ]
    return "\n".join(lines) or "There are no slices. `harmless scope slice` adds one."


def describe_slice(slice: Slice, progress: Progress) -> str:
    items = []
    for number, item in enumerate(slice.items, 1):
        judgment = progress.deciding.get(str(number))
        items.append(f"{number}. [{_STANDING[judgment.verdict] if judgment else 'open'}] {item}")
        if judgment:
            said = f"{judgment.judge}, citing {judgment.evidence}: {judgment.reason}"
            items.append(f"   {' '.join(said.split())}")
    return "\n\n".join(
        [
            f"# Project\n{slice.project_intent}",
            f"# Mission {slice.mission}\n{slice.mission_intent}",
            f"# Slice {slice.name}\n{slice.intent}",
            "\n".join(["# Specification", *items]),
            f"Proofs: {', '.join(progress.proofs) or 'none'}\n{describe_progress(progress)}",
        ]
    )
