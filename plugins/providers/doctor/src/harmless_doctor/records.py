"""What probes and benchmarks found, in a file for each model."""

import hashlib
from pathlib import Path

from harmless_core import NewerFormat
from harmless_hookspecs import Harness, Value, replace
from harmless_plumbing import JsonFile, timestamp

_ADVICE = "It is passed over until the next probe."


class Abilities(Value, frozen=True):
    """None is what the probe could not tell."""

    streaming: bool | None = None
    usage: bool | None = None
    tool_calls: bool | None = None


class Speed(Value, frozen=True):
    """In seconds. All but the warm-up are medians."""

    warm_up: float
    first_token: float
    total: float
    tokens_per_second: float | None


class ModelRecord(Value, frozen=True):
    model: str
    abilities: Abilities | None = None
    speed: Speed | None = None
    updated_at: str = ""
    version: int = 1


def load_records(harness: Harness) -> dict[str, ModelRecord]:
    found = []
    for path in _folder(harness).glob("*.json"):
        try:
            found.append(JsonFile(path, ModelRecord, advice=_ADVICE).read(harness.log))
        except NewerFormat as error:
            harness.warn(str(error))
    return {record.model: record for record in sorted(filter(None, found), key=lambda r: r.model)}


def update_record(harness: Harness, model: str, **changes: Abilities | Speed) -> None:
    name = hashlib.sha256(model.encode(errors="replace")).hexdigest()[:16]
    file = JsonFile(_folder(harness) / f"{name}.json", ModelRecord, advice=_ADVICE)
    old = file.read(harness.log) or ModelRecord(model)
    file.write(replace(old, updated_at=timestamp(), **changes))


def _folder(harness: Harness) -> Path:
    return harness.data_dir / "doctor" / "models"
