"""A ship record for each commit that was made or tested here."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from harmless_core import NewerFormat
from harmless_hookspecs import ConfigError, Harness, Value
from harmless_plumbing import JsonFile

Tests = Literal["passed", "failed", "not run"]


class ShipRecord(Value, frozen=True):
    commit: str
    branch: str
    tests: Tests
    """Of a work tree that held this commit and nothing else."""
    at: str
    version: Literal[1] = 1


def record_path(harness: Harness, commit: str) -> Path:
    return harness.data_dir / "ship" / harness.project_key / f"{commit}.json"


def save_record(harness: Harness, commit: str, branch: str, tests: Tests) -> Path:
    record = ShipRecord(commit, branch, tests, datetime.now(UTC).isoformat(timespec="seconds"))
    file = JsonFile(record_path(harness, commit), ShipRecord)
    try:
        file.read(on_damage=harness.log)
        file.write(record)
    except NewerFormat as error:
        harness.warn(str(error))
    return file.path


def recorded_tests(harness: Harness, commit: str) -> Tests:
    advice = "It is ignored, and --tests replaces it."
    try:
        if record := JsonFile(record_path(harness, commit), ShipRecord, advice=advice).read():
            return record.tests
    except ConfigError as error:
        harness.warn(str(error))
    return "not run"
